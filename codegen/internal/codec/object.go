package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// object fills a struct. Its last field gets whatever no other field can hold.
func (d *dshDecoder) object(p *dshPlan, v reflect.Value) {
	var extra map[string]json.RawMessage
	keep := func(key string, value []byte) {
		if extra == nil {
			extra = map[string]json.RawMessage{}
			v.Field(len(p.fields)).Set(reflect.ValueOf(extra))
		}
		extra[key] = bytes.Clone(value)
	}
	var few [32]bool
	seen, next := slices.Grow(few[:0], len(p.fields))[:len(p.fields)], 0
	for more := d.open('{', '}', dshMaxDepth); more; more = d.more('}') {
		key := d.key()
		i := p.find(key, next)
		if i < 0 || d.err != nil {
			name := string(key)
			keep(name, d.skip())
			continue
		}
		f, field := &p.fields[i], v.Field(i)
		if seen[i] { // as in JavaScript, the last of two counts
			field.SetZero()
			delete(extra, f.key)
		}
		seen[i], next = true, i+1
		if rest := d.field(f, field); rest != nil {
			keep(f.key, rest)
		}
	}
	for i := range p.fields {
		if f := &p.fields[i]; !seen[i] && !f.optional && d.err == nil {
			if keep(f.key, nil); d.mismatch == nil {
				d.mismatch = fmt.Errorf("the key %q is missing", f.key)
			}
		}
	}
}

// field fills a field, or else leaves it zero and returns the text that it cannot hold.
func (d *dshDecoder) field(f *dshField, v reflect.Value) []byte {
	at, depth, fitted := d.at, d.depth, d.mismatch == nil
	switch {
	case f.optional && !f.plan.raw && d.peek() == 'n': // nil would say that the key is absent
		return d.skip()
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
	if fitted && !d.fits() {
		d.path = "." + f.key + d.path
	}
	if d.err == nil || d.broken {
		return nil
	}
	if d.mismatch == nil {
		d.mismatch = d.err
	}
	v.SetZero()
	d.at, d.depth, d.err = at, depth, nil
	text := d.skip()
	d.broken = d.err != nil
	return text
}
