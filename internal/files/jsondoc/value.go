// Package jsondoc reads JSON with the line of every value, edits it without
// losing unknown keys, and writes it in the stored form that digests cover.
package jsondoc

import (
	"slices"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Kind is one of JSON's types.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// A Value is a JSON value. The nil *Value stands for a missing one, and every
// method that reads accepts it.
type Value struct {
	// Place is where the value starts or, for a member of an object, its key.
	Place textfile.Place
	Kind  Kind
	// Key is the value's name in the object that holds it.
	Key string
	// Text is a string's content, or the literal of a number or a boolean.
	Text string
	// Items are an array's elements or an object's members, in the order read.
	Items []*Value
}

// Is reports whether v exists and has that kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Get follows keys through objects. It returns nil where one is missing.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		i := v.index(key)
		if i < 0 {
			return nil
		}
		v = v.Items[i]
	}
	return v
}

func (v *Value) index(key string) int {
	return slices.IndexFunc(v.Members(), func(member *Value) bool { return member.Key == key })
}

// Members returns an object's members, and nil for any other value.
func (v *Value) Members() []*Value {
	if !v.Is(Object) {
		return nil
	}
	return v.Items
}

// Elements returns an array's elements, and nil for any other value.
func (v *Value) Elements() []*Value {
	if !v.Is(Array) {
		return nil
	}
	return v.Items
}

// Str returns a string's content, and "" for any other value.
func (v *Value) Str() string {
	if !v.Is(String) {
		return ""
	}
	return v.Text
}

// True reports whether v is the boolean true.
func (v *Value) True() bool { return v.Is(Bool) && v.Text == "true" }

// PlaceOf returns the place of the value under keys or, if it is missing, of
// the innermost object on the way to it. v must exist.
func (v *Value) PlaceOf(keys ...string) textfile.Place {
	for _, key := range keys {
		next := v.Get(key)
		if next == nil {
			break
		}
		v = next
	}
	return v.Place
}

// Set makes From(value) the member key of the object v, and returns that member.
func (v *Value) Set(key string, value any) *Value {
	member := *From(value)
	member.Key = key
	if i := v.index(key); i >= 0 {
		v.Items[i] = &member
	} else {
		v.Items = append(v.Items, &member)
	}
	return &member
}

// Delete removes the member key of the object v, if it has one.
func (v *Value) Delete(key string) {
	if i := v.index(key); i >= 0 {
		v.Items = slices.Delete(v.Items, i, i+1)
	}
}

// Clone returns a copy that shares nothing with v.
func (v *Value) Clone() *Value {
	if v == nil {
		return nil
	}
	clone := *v
	clone.Items = make([]*Value, len(v.Items))
	for i, item := range v.Items {
		clone.Items[i] = item.Clone()
	}
	return &clone
}
