package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
)

// A dshDecoder fills Go values from JSON text, in one pass.
type dshDecoder struct {
	dshScanner
	// path leads to the value that the error is about.
	path string
}

// dshDecode sets what target points to. It keeps no part of data.
func dshDecode(data []byte, target any) error {
	v, d := reflect.ValueOf(target).Elem(), dshDecoder{dshScanner: dshScanner{data: data}}
	v.SetZero()
	d.value(dshPlanOf(v.Type()), v)
	if d.end(); d.err != nil {
		return fmt.Errorf("%s%s: %w", v.Type().Name(), d.path, d.err)
	}
	return nil
}

// dshUnmarshal is dshDecode for package encoding/json, by whose custom null changes nothing.
func dshUnmarshal(data []byte, target any) error {
	if string(data) == "null" {
		return nil
	}
	return dshDecode(data, target)
}

func (d *dshDecoder) value(p *dshPlan, v reflect.Value) {
	switch {
	case p.raw:
		v.SetBytes(bytes.Clone(d.skip()))
	case p.kind == reflect.String:
		v.SetString(string(d.text()))
	case p.kind == reflect.Float64:
		v.SetFloat(d.float())
	case p.union:
		d.union(p, v)
	case p.kind == reflect.Struct:
		d.object(p, v)
	case p.kind == reflect.Pointer:
		if !d.word("null") {
			v.Set(reflect.New(v.Type().Elem()))
			d.value(p.elem, v.Elem())
		}
	case p.kind == reflect.Slice:
		d.array(p, v)
	case p.kind == reflect.Map:
		d.entries(p, v)
	case d.word("true"):
		v.SetBool(true)
	case !d.word("false"):
		d.expected("true or false")
	}
}

func (d *dshDecoder) float() float64 {
	text := d.number()
	// Nearly every number is a small count, which needs no rounding.
	var whole int64
	for i, c := range text {
		if c-'0' > 9 || i == 15 {
			number, err := strconv.ParseFloat(string(text), 64)
			if err != nil {
				d.fail("%w", err)
			}
			return number
		}
		whole = whole*10 + int64(c-'0')
	}
	return float64(whole)
}

// failed reports whether there is an error, and then puts a step before its path.
func (d *dshDecoder) failed(key string) bool {
	if d.err != nil {
		d.path = "." + key + d.path
	}
	return d.err != nil
}

func (d *dshDecoder) array(p *dshPlan, v reflect.Value) {
	more := d.open('[', ']', dshMaxDepth)
	if !more {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	for i := 0; more; i, more = i+1, d.more(']') {
		v.Grow(1)
		v.SetLen(i + 1)
		if d.value(p.elem, v.Index(i)); d.err != nil {
			d.failed(strconv.Itoa(i))
		}
	}
}

func (d *dshDecoder) entries(p *dshPlan, v reflect.Value) {
	v.Set(reflect.MakeMap(v.Type()))
	for more := d.open('{', '}', dshMaxDepth); more; more = d.more('}') {
		key, item := string(d.key()), reflect.New(v.Type().Elem()).Elem()
		if d.value(p.elem, item); !d.failed(key) {
			v.SetMapIndex(reflect.ValueOf(key), item)
		}
	}
}

func (d *dshDecoder) object(p *dshPlan, v reflect.Value) {
	var few [32]bool
	var extra map[string]json.RawMessage
	seen, next := slices.Grow(few[:0], len(p.fields))[:len(p.fields)], 0
	for more := d.open('{', '}', dshMaxDepth); more; more = d.more('}') {
		key := d.key()
		i := p.find(key, next)
		if i >= 0 {
			if seen[i] { // as in JavaScript, the last of two counts
				v.Field(i).SetZero()
				delete(extra, p.fields[i].key)
			}
			seen[i], next = true, i+1
		}
		// An optional field is nil where its key is absent, so a null is kept with the other keys.
		if i >= 0 && (!p.fields[i].optional || p.fields[i].plan.raw || d.peek() != 'n') {
			d.field(&p.fields[i], v.Field(i))
			continue
		}
		if extra == nil {
			extra = map[string]json.RawMessage{}
		}
		name := string(key)
		extra[name] = bytes.Clone(d.skip())
	}
	if extra != nil {
		v.Field(len(p.fields)).Set(reflect.ValueOf(extra))
	}
	for i := range p.fields {
		if !seen[i] && !p.fields[i].optional {
			d.fail("the key %q is missing", p.fields[i].key)
		}
	}
}

func (d *dshDecoder) field(f *dshField, v reflect.Value) {
	switch {
	case !f.always.IsValid():
		d.value(f.plan, v)
	case f.plan.kind == reflect.String:
		if text := d.text(); string(text) != f.always.String() {
			d.fail("expected %q, but found %q", f.always.String(), string(text))
		}
		v.SetString(f.always.String())
	default:
		if d.value(f.plan, v); !v.Equal(f.always) {
			d.fail("expected %v, but found %v", f.always, v)
		}
	}
	d.failed(f.key)
}

func (d *dshDecoder) union(p *dshPlan, v reflect.Value) {
	first := d.peek()
	var tag []byte
	if first == '{' && p.tag != "" {
		if tag = d.lookAhead(p.tag); d.err != nil {
			return
		}
	}
	for i := range p.fields {
		f := &p.fields[i]
		chosen := f.when == nil && f.plan.takes(first)
		for _, value := range f.when {
			chosen = chosen || tag != nil && value == string(tag)
		}
		if chosen {
			d.value(f.plan, v.Field(i))
			return
		}
	}
	v.Field(len(p.fields)).SetBytes(bytes.Clone(d.skip()))
}

// lookAhead returns the value under a key of the object that is next, or nil, and stays before that object.
func (d *dshDecoder) lookAhead(key string) (value []byte) {
	at, depth := d.at, d.depth
	for more := d.open('{', '}', dshMaxDepth); more; more = d.more('}') {
		if string(d.key()) != key {
			d.skip()
			continue
		}
		if d.peek() == '"' {
			value = d.text()
		} else {
			value = d.skip()
		}
		break
	}
	if d.err == nil {
		d.at, d.depth = at, depth
	}
	return value
}
