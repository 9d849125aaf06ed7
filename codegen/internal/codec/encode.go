package codec

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A dshEncoder writes Go values as JSON text.
type dshEncoder struct {
	out   []byte
	depth int
	err   error
}

func dshMarshal(value any) ([]byte, error) {
	v, e := reflect.ValueOf(value), dshEncoder{}
	if e.value(dshPlanOf(v.Type()), v); e.err != nil {
		return nil, e.err
	}
	return e.out, nil
}

func (e *dshEncoder) value(p *dshPlan, v reflect.Value) {
	switch {
	case e.err != nil:
	case p.raw && v.Len() == 0, p.kind == reflect.Pointer && v.IsNil():
		e.out = append(e.out, "null"...)
	case p.raw:
		s := dshScanner{data: v.Bytes()}
		e.out = append(e.out, s.skip()...)
		s.end()
		e.err = s.err
	case p.kind == reflect.Pointer:
		e.value(p.elem, v.Elem())
	case p.bytes:
		e.out = dshQuote(e.out, base64.StdEncoding.EncodeToString(v.Bytes()))
	case p.kind == reflect.String:
		e.out = dshQuote(e.out, v.String())
	case p.kind == reflect.Bool, p.kind == reflect.Float64:
		var text []byte
		text, e.err = json.Marshal(v.Interface())
		e.out = append(e.out, text...)
	case p.union:
		e.union(p, v)
	case e.depth >= dshMaxDepth:
		e.err = fmt.Errorf("values nest deeper than the limit of %d", dshMaxDepth)
	default:
		e.depth++
		e.items(p, v)
		e.depth--
	}
}

// items writes a slice, a map or a struct. A nil slice or map is an empty one.
func (e *dshEncoder) items(p *dshPlan, v reflect.Value) {
	if p.kind == reflect.Slice {
		e.out = append(e.out, '[')
		for i := 0; i < v.Len(); i++ {
			e.comma()
			e.value(p.elem, v.Index(i))
		}
		e.out = append(e.out, ']')
		return
	}
	e.out = append(e.out, '{')
	if p.kind == reflect.Struct {
		v = reflect.ValueOf(e.fields(p, v))
		p = dshPlanOf(v.Type())
	}
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		e.member(key.String(), p.elem, v.MapIndex(key))
	}
	e.out = append(e.out, '}')
}

// fields writes the fields of a struct, and returns the other keys of its Extra. Where a field is
// zero and Extra has its key, Extra counts.
func (e *dshEncoder) fields(p *dshPlan, v reflect.Value) map[string]json.RawMessage {
	extra := maps.Clone(v.Field(len(p.fields)).Interface().(map[string]json.RawMessage))
	for i, f := range p.fields {
		value := v.Field(i)
		kept, inExtra := extra[f.key]
		delete(extra, f.key)
		switch {
		case !value.IsZero():
		case kept != nil:
			value = reflect.ValueOf(kept)
			f.plan = dshPlanOf(value.Type())
		case inExtra || f.optional:
			continue
		case f.always.IsValid():
			value = f.always
		}
		e.member(f.key, f.plan, value)
	}
	return extra
}

func (e *dshEncoder) comma() {
	if last := e.out[len(e.out)-1]; last != '[' && last != '{' {
		e.out = append(e.out, ',')
	}
}

func (e *dshEncoder) member(key string, p *dshPlan, v reflect.Value) {
	e.comma()
	e.out = append(dshQuote(e.out, key), ':')
	e.value(p, v)
}

func (e *dshEncoder) union(p *dshPlan, v reflect.Value) {
	var set []reflect.Value
	for i := 0; i <= len(p.fields); i++ {
		if !v.Field(i).IsNil() {
			set = append(set, v.Field(i))
		}
	}
	if len(set) != 1 {
		e.err = fmt.Errorf("exactly one field of %s must be set, not %d", v.Type().Name(), len(set))
		return
	}
	e.value(dshPlanOf(set[0].Type()), set[0])
}
