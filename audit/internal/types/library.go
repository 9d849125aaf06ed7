package types

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// A libraryType is a type of TypeScript's standard library. One that wraps gives, or holds, values of its first type argument.
type libraryType struct {
	kind  Kind
	wraps bool
}

var library = map[string]libraryType{
	"Promise": {Promise, true}, "PromiseLike": {Promise, true}, "Array": {Array, true}, "ReadonlyArray": {Array, true},
	"Set": {Native, true}, "ReadonlySet": {Native, true}, "Iterable": {Opaque, true}, "IterableIterator": {Opaque, true}, "AsyncIterable": {Opaque, true},
	"Map": {kind: Native}, "ReadonlyMap": {kind: Native}, "AbortSignal": {kind: Native}, "Date": {kind: Native},
	"RegExp": {kind: Native}, "URL": {kind: Native}, "Uint8Array": {kind: Native},
}

// Peel takes off a type expression what makes no difference to its members: undefined and null in a
// union, and wrappers such as Readonly. If what is left is a promise or an iterable, it returns
// [Promise] or [Array] and the type inside; otherwise the kind is [Opaque]. It resolves no name.
func Peel(t ts.Type) (Kind, ts.Type) {
	parts := slices.DeleteFunc(t.Parts(), ts.Type.IsNothing)
	switch wrapper := t.Kind == ts.NamedType && t.From == "" && len(t.Args) > 0; {
	case t.Kind == ts.UnionType && len(parts) == 1:
		return Peel(parts[0])
	case wrapper && (t.Name == "Readonly" || t.Name == "NoInfer" || t.Name == "NonNullable"):
		return Peel(t.Args[0])
	case wrapper && library[t.Name].kind == Promise:
		return Promise, t.Args[0]
	case wrapper && library[t.Name].wraps, t.Kind == ts.ArrayType:
		return Array, t.Args[0]
	}
	return Opaque, t
}

// library returns a named type that the commit does not declare, for a reason.
func (sc scope) library(t ts.Type, reason string) *Type {
	arg := func(i int) *Type { return sc.eval(t.Args[i]) }
	switch name, n := t.Name, len(t.Args); {
	case n == 1 && (name == "Readonly" || name == "NoInfer"):
		return arg(0)
	case n == 1 && name == "NonNullable":
		return sc.filter(arg(0), func(part *Type) Answer { return answer(!part.isNullish()) })
	case n == 2 && (name == "Extract" || name == "Exclude"):
		all, test := arg(0), arg(1)
		return sc.filter(all, func(part *Type) Answer {
			a := sc.extends(sc.partOf(all, part), test)
			if name == "Exclude" {
				return Yes - a
			}
			return a
		})
	case n == 1 && (name == "Partial" || name == "Required"):
		return sc.distribute(arg(0), func(part *Type) *Type { return sc.withOptional(part, name == "Partial") })
	case n == 2 && (name == "Pick" || name == "Omit"):
		return sc.pick(t, arg(0), arg(1), name == "Pick")
	case n == 2 && name == "Record":
		value := sc.later(func() *Type { return arg(1) })
		return sc.keyed(t, arg(0), func(*Type) Member { return Member{typ: value} })
	}
	known := library[t.Name]
	made := &Type{Kind: known.kind, Reason: reason}
	if known.wraps && len(t.Args) > 0 {
		made.elem = sc.later(func() *Type { return arg(0) })
	}
	if made.elem != nil && (known.kind == Array || known.kind == Promise) {
		return made
	}
	if made.Kind != Native {
		made.Kind = Opaque
	} else {
		t.Name = strings.TrimPrefix(t.Name, "Readonly")
	}
	made.Name, made.Args, made.universe = t.Name, each(t.Args, sc.eval), sc.Universe
	return sc.intern(key{op: "library", text: t.Name + " " + reason}, made.Args, func() *Type { return made })
}

// errorMembers are what a class inherits from one of the language's error classes.
var errorMembers = ts.ParseType("{name: string; message: string; stack?: string; cause?: unknown}").Members

func isErrorClass(t *Type) bool {
	return t.Kind == Opaque && (t.Name == "Error" || t.Name == "TypeError" || t.Name == "RangeError")
}

// objectMembers are the members that every object has, and functionMembers those of every function.
// builtinMembers has those that strings, numbers, arrays and promises add.
var (
	objectMembers   = strings.Fields("constructor toString toLocaleString valueOf hasOwnProperty isPrototypeOf propertyIsEnumerable")
	functionMembers = strings.Fields("apply arguments bind call caller length name prototype")
	builtinMembers  = strings.Fields(`at catch charAt charCodeAt codePointAt concat copyWithin endsWith entries every fill filter finally
		find findIndex findLast findLastIndex flat flatMap forEach includes indexOf isWellFormed join keys lastIndexOf length localeCompare map
		match matchAll normalize padEnd padStart pop push reduce reduceRight repeat replace replaceAll reverse search shift slice some sort
		splice split startsWith substr substring then toExponential toFixed toLocaleLowerCase toLocaleUpperCase toLowerCase toPrecision
		toReversed toSorted toSpliced toUpperCase toWellFormed trim trimEnd trimLeft trimRight trimStart unshift values with
		anchor big blink bold fixed fontcolor fontsize italics link small strike sub sup`)
)
