package codec

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// ErrMismatch is the error, under errors.Is, for JSON that does not fit its type: a required key is
// missing, or holds something else. The rest is decoded all the same. Such a field is zero, and its
// struct's Extra has what stood there, or nil for nothing, so that encoding gives the same JSON.
var ErrMismatch = errors.New("not as the Harness declares it")

// A dshDecoder fills Go values from JSON text, in one pass.
type dshDecoder struct {
	dshScanner
	// mismatch is the first error that was set aside, and path leads to the value that it is about.
	mismatch error
	path     string
	// broken is set once the text is known to be no JSON.
	broken bool
}

// dshDecode sets what target points to, and returns target unless nothing of data fits. It keeps no part of data.
func dshDecode(data []byte, target any) (any, error) {
	v, d := reflect.ValueOf(target).Elem(), dshDecoder{dshScanner: dshScanner{data: data}}
	d.value(dshPlanOf(v.Type()), v)
	switch d.end(); {
	case d.err != nil:
		return nil, fmt.Errorf("%s: %w", v.Type().Name(), d.err)
	case d.mismatch != nil:
		return target, fmt.Errorf("%s%s is %w: %w", v.Type().Name(), d.path, ErrMismatch, d.mismatch)
	}
	return target, nil
}

// dshUnmarshal is dshDecode for package encoding/json, by whose custom null changes nothing.
func dshUnmarshal(data []byte, target any) error {
	if string(data) == "null" {
		return nil
	}
	reflect.ValueOf(target).Elem().SetZero()
	_, err := dshDecode(data, target)
	return err
}

func (d *dshDecoder) value(p *dshPlan, v reflect.Value) {
	switch {
	case p.raw:
		v.SetBytes(bytes.Clone(d.skip()))
	case p.bytes:
		data, err := base64.StdEncoding.DecodeString(string(d.text()))
		if v.SetBytes(data); err != nil {
			d.fail("%w", err)
		}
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

// fits reports whether all that has been read fits its type.
func (d *dshDecoder) fits() bool { return d.err == nil && d.mismatch == nil }

func (d *dshDecoder) array(p *dshPlan, v reflect.Value) {
	more := d.open('[', ']', dshMaxDepth)
	if !more {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	for i := 0; more; i, more = i+1, d.more(']') {
		v.Grow(1)
		v.SetLen(i + 1)
		fitted := d.fits()
		if d.value(p.elem, v.Index(i)); fitted && !d.fits() {
			d.path = "[" + strconv.Itoa(i) + "]" + d.path
		}
	}
}

func (d *dshDecoder) entries(p *dshPlan, v reflect.Value) {
	v.Set(reflect.MakeMap(v.Type()))
	for more := d.open('{', '}', dshMaxDepth); more; more = d.more('}') {
		key, item, fitted := string(d.key()), reflect.New(v.Type().Elem()).Elem(), d.fits()
		if d.value(p.elem, item); fitted && !d.fits() {
			d.path = "[" + strconv.Quote(key) + "]" + d.path
		}
		v.SetMapIndex(reflect.ValueOf(key), item)
	}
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
