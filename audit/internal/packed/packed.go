// Package packed stores plain Go values in the cache, in a binary form that only
// the same build of the program reads.
//
// A warm run is mostly this decoding. So each type is compiled once into a plan,
// unexported fields are included, and the strings of a decoded value are slices
// of the entry, not copies. Pointers are followed, so a value must be a tree.
// A field with the tag `packed:"-"` is left out. An empty slice or map comes back as nil.
package packed

import (
	"encoding/binary"
	"reflect"
	"sync"
	"unsafe"

	"github.com/dshlock/dshlock/lock/files/cache"
)

// Encode returns a value's binary form.
func Encode[T any](value *T) string {
	c := writers.Get().(*coder)
	c.out = c.out[:0]
	planOf(reflect.TypeFor[T]()).run(c, unsafe.Pointer(value))
	if len(c.out) > largeValue {
		return asString(c.out)
	}
	defer writers.Put(c)
	return string(c.out)
}

// writers holds buffers for the many small values. A large value keeps its own.
var writers = sync.Pool{New: func() any { return new(coder) }}

const largeValue = 64 << 10

// Decode fills in a zero value, and reports whether the data was whole.
func Decode[T any](data string, value *T) bool {
	c := coder{reading: true, in: data}
	planOf(reflect.TypeFor[T]()).run(&c, unsafe.Pointer(value))
	return !c.failed && c.in == ""
}

// Get fills in a zero value with what was put under a key, and reports whether there was any.
func Get[T any](c *cache.Cache, key cache.Key, value *T) bool {
	data, ok := c.Get(key)
	return ok && Decode(asString(data), value)
}

// Put stores a value under a key, if it can.
func Put[T any](c *cache.Cache, key cache.Key, value *T) {
	if c != nil {
		data := Encode(value)
		c.Put(key, unsafe.Slice(unsafe.StringData(data), len(data)))
	}
}

// asString returns data, which nothing changes afterwards, without copying it.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// A coder writes or reads. One plan serves both directions.
type coder struct {
	reading, failed bool
	in              string
	out             []byte
}

// number writes n, or reads a number in its place.
func (c *coder) number(n uint64) uint64 {
	if !c.reading {
		c.out = binary.AppendUvarint(grown(c.out, binary.MaxVarintLen64), n)
		return n
	}
	n = 0
	for i := 0; i < len(c.in) && i < binary.MaxVarintLen64; i++ {
		if n |= uint64(c.in[i]&0x7f) << (7 * i); c.in[i] < 0x80 {
			c.in = c.in[i+1:]
			return n
		}
	}
	c.failed, c.in = true, ""
	return 0
}

// grown returns out with room for more bytes. It doubles, where append would add only a quarter.
func grown(out []byte, more int) []byte {
	if cap(out)-len(out) >= more {
		return out
	}
	return append(make([]byte, 0, 2*len(out)+more), out...)
}

// length is a number that the rest of the input must have room for.
func (c *coder) length(n int) int {
	count := c.number(uint64(n))
	if c.reading && count > uint64(len(c.in)) {
		c.failed, c.in = true, ""
		return 0
	}
	return int(count)
}

func (c *coder) text(s *string) {
	switch n := c.length(len(*s)); {
	case n == 0:
	case c.reading:
		*s, c.in = c.in[:n], c.in[n:]
	default:
		c.out = append(grown(c.out, n), *s...)
	}
}

// A plan writes or reads the value of one type at an address.
type plan struct {
	run func(*coder, unsafe.Pointer)
}

var plans sync.Map // reflect.Type to *plan

func planOf(t reflect.Type) *plan {
	p, ok := plans.Load(t)
	if !ok {
		p, _ = plans.LoadOrStore(t, compiler{}.plan(t))
	}
	return p.(*plan)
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
