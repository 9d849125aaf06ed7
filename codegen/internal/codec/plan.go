package codec

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// A dshPlan says how the values of one Go type are decoded and encoded. It is read from the type.
// The last field of a struct holds what the others do not: an object's other keys, or a union's
// other members.
type dshPlan struct {
	kind reflect.Kind
	// raw marks JSON that is kept as it is, and bytes a plain []byte, which is written in base64.
	raw, bytes bool
	// elem is what a pointer, a slice or a map holds.
	elem   *dshPlan
	fields []dshField
	// union marks a struct of which one field is set, and tag is the key that tells its objects apart.
	union bool
	tag   string
}

// A dshField is a key of an object, or a member of a union.
type dshField struct {
	plan     *dshPlan
	key      string
	optional bool
	// always is the one value that the key can have, if it is valid.
	always reflect.Value
	// when lists the values of a union's tag that choose the member.
	when []string
}

var dshPlans sync.Map // of *dshPlan, by reflect.Type

func dshPlanOf(t reflect.Type) *dshPlan {
	p, ok := dshPlans.Load(t)
	if !ok {
		p, _ = dshPlans.LoadOrStore(t, dshMakePlan(t, map[reflect.Type]*dshPlan{}))
	}
	return p.(*dshPlan)
}

func dshMakePlan(t reflect.Type, made map[reflect.Type]*dshPlan) *dshPlan {
	if p := made[t]; p != nil {
		return p
	}
	p := &dshPlan{kind: t.Kind()}
	made[t] = p
	switch p.kind {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		p.bytes = t == reflect.TypeOf([]byte{})
		p.raw, p.elem = !p.bytes && t.Elem().Kind() == reflect.Uint8, dshMakePlan(t.Elem(), made)
	case reflect.Struct:
		last := t.NumField() - 1
		p.tag, p.union = t.Field(last).Tag.Lookup("union")
		for i := 0; i < last; i++ {
			field := t.Field(i)
			f := dshField{plan: dshMakePlan(field.Type, made)}
			f.key, f.optional = strings.CutSuffix(field.Tag.Get("json"), ",omitzero")
			if f.key == "-," {
				f.key = "-"
			}
			if values, ok := field.Tag.Lookup("when"); ok {
				f.when = strings.Split(values, "|")
			}
			if value, ok := field.Tag.Lookup("always"); ok {
				f.always = dshConstant(field.Type, value)
			}
			p.fields = append(p.fields, f)
		}
	}
	return p
}

func dshConstant(t reflect.Type, text string) reflect.Value {
	switch t.Kind() {
	case reflect.Bool:
		return reflect.ValueOf(text == "true")
	case reflect.Float64:
		number, _ := strconv.ParseFloat(text, 64)
		return reflect.ValueOf(number)
	default:
		return reflect.ValueOf(text)
	}
}

// find returns the index of the field with that key, or -1. Keys mostly come in order, so it starts at next.
func (p *dshPlan) find(key []byte, next int) int {
	for range p.fields {
		if next == len(p.fields) {
			next = 0
		}
		if p.fields[next].key == string(key) {
			return next
		}
		next++
	}
	return -1
}

// takes reports whether a value that starts with that byte can be of the plan's type.
func (p *dshPlan) takes(first byte) bool {
	switch p.kind {
	case reflect.Pointer:
		return p.elem.takes(first)
	case reflect.String:
		return first == '"'
	case reflect.Bool:
		return first == 't' || first == 'f'
	case reflect.Float64:
		return first == '-' || '0' <= first && first <= '9'
	case reflect.Slice:
		return !p.bytes && first == '[' || p.bytes && first == '"'
	default:
		return first == '{'
	}
}
