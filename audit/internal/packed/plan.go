package packed

import (
	"encoding"
	"reflect"
	"sync"
	"unsafe"
)

// A plan writes or reads the value of one type at an address.
type plan struct {
	run func(*coder, unsafe.Pointer)
}

var (
	plans     sync.Map // reflect.Type to *plan
	compiling sync.Mutex
)

func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	compiling.Lock()
	defer compiling.Unlock()
	p := compiler{}.plan(t)
	plans.Store(t, p)
	return p
}

// A compiler holds the plans that are being made, so that a type may contain itself.
type compiler map[reflect.Type]*plan

func (made compiler) plan(t reflect.Type) *plan {
	if made[t] == nil {
		made[t] = new(plan)
		made[t].run = made.compile(t)
	}
	return made[t]
}

func (made compiler) compile(t reflect.Type) func(*coder, unsafe.Pointer) {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[marshaler]()) {
		return marshaled(t)
	}
	switch t.Kind() {
	case reflect.String:
		return func(c *coder, at unsafe.Pointer) { c.text((*string)(at)) }
	case reflect.Bool:
		return func(c *coder, at unsafe.Pointer) {
			if number[uint8](c, at); c.reading {
				*(*uint8)(at) &= 1
			}
		}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64,
		reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return map[uintptr]func(*coder, unsafe.Pointer){1: number[uint8], 2: number[uint16], 4: number[uint32], 8: number[uint64]}[t.Size()]
	case reflect.Array:
		element, count, size := made.plan(t.Elem()), t.Len(), t.Elem().Size()
		return func(c *coder, at unsafe.Pointer) { element.each(c, at, count, size) }
	case reflect.Slice:
		return made.slice(t)
	case reflect.Struct:
		return made.fields(t)
	case reflect.Pointer:
		return made.pointer(t)
	case reflect.Map:
		return made.entries(t)
	}
	panic("packed: a " + t.String() + " cannot be stored")
}

func number[T uint8 | uint16 | uint32 | uint64](c *coder, at unsafe.Pointer) {
	if n := c.number(uint64(*(*T)(at))); c.reading {
		*(*T)(at) = T(n)
	}
}

func (p *plan) each(c *coder, first unsafe.Pointer, count int, size uintptr) {
	for i := 0; i < count && !c.failed; i++ {
		p.run(c, unsafe.Add(first, uintptr(i)*size))
	}
}

func (made compiler) slice(t reflect.Type) func(*coder, unsafe.Pointer) {
	element, size := made.plan(t.Elem()), t.Elem().Size()
	return func(c *coder, at unsafe.Pointer) {
		// Every slice has the same header.
		header := (*[]struct{})(at)
		count := c.length(len(*header))
		if count > 0 && c.reading {
			reflect.NewAt(t, at).Elem().Grow(count)
			*header = (*header)[:count:count]
		}
		element.each(c, unsafe.Pointer(unsafe.SliceData(*header)), count, size)
	}
}

func (made compiler) fields(t reflect.Type) func(*coder, unsafe.Pointer) {
	type field struct {
		*plan
		offset uintptr
	}
	var fields []field
	for f := range t.Fields() {
		if f.Tag.Get("packed") != "-" {
			fields = append(fields, field{made.plan(f.Type), f.Offset})
		}
	}
	return func(c *coder, at unsafe.Pointer) {
		for _, f := range fields {
			f.run(c, unsafe.Add(at, f.offset))
		}
	}
}

func (made compiler) pointer(t reflect.Type) func(*coder, unsafe.Pointer) {
	element := made.plan(t.Elem())
	return func(c *coder, at unsafe.Pointer) {
		target, count := (*unsafe.Pointer)(at), uint64(0)
		if *target != nil {
			count = 1
		}
		if c.number(count) == 0 {
			return
		}
		if c.reading {
			*target = reflect.New(t.Elem()).UnsafePointer()
		}
		element.run(c, *target)
	}
}

func (made compiler) entries(t reflect.Type) func(*coder, unsafe.Pointer) {
	keyPlan, valuePlan := made.plan(t.Key()), made.plan(t.Elem())
	return func(c *coder, at unsafe.Pointer) {
		m := reflect.NewAt(t, at).Elem()
		count := c.length(m.Len())
		if count > 0 && c.reading {
			m.Set(reflect.MakeMapWithSize(t, count))
		}
		for entries := m.MapRange(); count > 0 && !c.failed; count-- {
			key, value := reflect.New(t.Key()), reflect.New(t.Elem())
			if !c.reading && entries.Next() {
				key.Elem().SetIterKey(entries)
				value.Elem().SetIterValue(entries)
			}
			keyPlan.run(c, key.UnsafePointer())
			if valuePlan.run(c, value.UnsafePointer()); c.reading {
				m.SetMapIndex(key.Elem(), value.Elem())
			}
		}
	}
}

type marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func marshaled(t reflect.Type) func(*coder, unsafe.Pointer) {
	return func(c *coder, at unsafe.Pointer) {
		value, text := reflect.NewAt(t, at).Interface().(marshaler), ""
		if !c.reading {
			data, _ := value.MarshalBinary() // what is cut short does not decode
			text = asString(data)
		}
		if c.text(&text); c.reading && value.UnmarshalBinary([]byte(text)) != nil {
			c.failed = true
		}
	}
}
