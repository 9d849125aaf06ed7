package types

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// An Answer is yes, no or unknown. The lesser of two is the answer for both, and the greater for either.
type Answer uint8

// The answers.
const (
	No Answer = iota
	Unknown
	Yes
)

func answer(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// Past these limits on one comparison, in types inside one another and in all, the answer is unknown.
const (
	maxCompareDepth = 16
	maxComparisons  = 20_000
)

// Assignable says whether a value of one type may be used where the other is wanted. It never says no
// where the compiler, in strict mode, says yes. It ignores what has no effect when the code runs, such as readonly.
//
// The types may be of two commits. A name that both declare is then one type, since code that uses
// the name, or hands on a value of it, gets whatever the commit that it runs on declares.
func Assignable(from, to *Type) Answer { return new(relation).related(from, to) }

// A relation is one comparison.
type relation struct {
	// locked says that the caller holds the lock of the types' universe.
	locked bool
	known  map[[2]*Type]Answer
	depth  int
}

func read[T any](r *relation, l *lazy[T]) T {
	if r.locked {
		return l.get()
	}
	return l.force()
}

// all returns the answer for all items together.
func all[T any](items []T, ask func(T) Answer) Answer {
	least := Yes
	for i := 0; i < len(items) && least > No; i++ {
		least = min(least, ask(items[i]))
	}
	return least
}

// some returns the best answer for any item.
func some[T any](items []T, ask func(T) Answer) Answer {
	return Yes - all(items, func(item T) Answer { return Yes - ask(item) })
}

func (r *relation) related(from, to *Type) Answer {
	switch {
	case from == to && from.Kind != Opaque && from.Kind != Union, to.Has(Any, Top) && to.Flags&Inexact == 0:
		return Yes
	case from.isPrimitive() && to.isPrimitive() && !isSameName(from, to):
		return primitives(from, to)
	case r.depth > maxCompareDepth || len(r.known) > maxComparisons:
		return Unknown
	case r.known == nil:
		r.known = map[[2]*Type]Answer{}
	}
	pair := [2]*Type{from, to}
	if _, ok := r.known[pair]; !ok {
		r.known[pair] = Yes // a type that holds itself fits if all the rest of it does
		r.depth++
		r.known[pair] = r.compare(from, to)
		r.depth--
	}
	return r.known[pair]
}

// isSameName reports whether two types are known by name alone to be one, but for their type arguments.
func isSameName(a, b *Type) bool {
	return a.Name != "" && a.Name == b.Name && (a.universe != b.universe || a.File == "" && b.File == "")
}

func (r *relation) compare(from, to *Type) Answer {
	switch {
	case isSameName(from, to):
		return r.arguments(from, to)
	case from.Has(Any) && from.Flags&Inexact == 0:
		return answer(to != Never)
	case from.Kind == Union:
		a := some(to.Operands, func(operand *Type) Answer {
			return answer(isSameName(from, operand) && r.related(from, operand) == Yes)
		})
		if a = max(a, all(from.Operands, func(operand *Type) Answer { return r.related(operand, to) })); from.Flags&Inexact != 0 {
			return max(a, Unknown)
		}
		return a
	case from.Kind == Opaque && to.Kind != Union, to.Kind == Opaque:
		return Unknown
	case to.Kind == Union:
		return r.toUnion(from, to)
	case from.Kind == Object && read(r, from.members).Incomplete != "" && to.Kind != Object:
		return Unknown // it may extend anything
	case from.isNullish() || to.isPrimitive():
		return No
	case to.Kind == NonPrimitive:
		return answer(!from.isPrimitive() && from.Kind != Top)
	case to.Kind == Object:
		return r.toObject(from, read(r, to.members))
	case from.Kind == Object: // it may have all the members of one of the language's types
		m := read(r, from.members)
		return min(Unknown, answer(to.Kind == Native || m.Get("then") != nil || m.Get("length") != nil))
	case from.Kind != to.Kind || from.Kind == Native:
		return No
	case to.Places != nil:
		return Unknown
	}
	return r.related(read(r, from.elem), read(r, to.elem))
}

func primitives(from, to *Type) Answer {
	switch {
	case from.Kind != to.Kind || to.Literal && from.Literal && from.Value != to.Value:
		return No
	case to.branded:
		return Unknown
	}
	return answer(from.Literal || !to.Literal)
}

// arguments compares two instances of one generic type, whose variance is not known.
func (r *relation) arguments(from, to *Type) Answer {
	least := Yes
	for i := range min(len(from.Args), len(to.Args)) {
		a := r.related(from.Args[i], to.Args[i])
		if a == No && from.Kind != Native && (from.Kind == Opaque && from.elem == nil || r.related(to.Args[i], from.Args[i]) != No) {
			a = Unknown
		}
		least = min(least, a)
	}
	return least
}

func (r *relation) toUnion(from, to *Type) Answer {
	a := some(to.Operands, func(operand *Type) Answer { return r.related(from, operand) })
	if to.Flags&Inexact != 0 {
		a = min(a, Unknown)
	}
	if a > No || from.Kind != Object {
		return max(a, min(Unknown, answer(from.Kind == Opaque || from.Kind == Top && to.Has(Object))))
	}
	// The compiler also tries an object once for each value of its tags.
	return min(Unknown, some(read(r, from.members).List(), func(tag *Member) Answer {
		having := slices.DeleteFunc(slices.Clone(to.parts), func(part *Type) bool { return read(r, part.members).Get(tag.Name) == nil })
		return answer(len(having) > 1 && (tag.Optional || len(read(r, tag.typ).Parts()) > 1))
	}))
}

func (r *relation) toObject(from *Type, to *Members) Answer {
	have, inherent := read(r, from.members), builtinMembers
	switch {
	case from.Kind == Top:
		return No
	case from.Kind == Native || from.branded || to.erased || have != nil && have.erased:
		return Unknown
	case have.Get("") != nil || have.Get("constructor") != nil:
		inherent = functionMembers
	case have != nil || from.Kind == NonPrimitive:
		inherent = nil
	}
	a := all(to.List(), func(want *Member) Answer {
		got := have.Get(want.Name)
		switch {
		case got != nil:
			return r.member(got, want)
		case have != nil && have.Incomplete != "", want.Has(ts.Computed), slices.Contains(inherent, want.Name), slices.Contains(objectMembers, want.Name):
			return Unknown
		}
		return answer(want.Optional)
	})
	if a > No && to.Index != nil && have != nil {
		a = min(a, max(Unknown, all(have.List(), func(got *Member) Answer { return r.related(read(r, got.typ), read(r, to.Index.typ)) })))
		if have.Index != nil {
			a = min(a, r.related(read(r, have.Index.typ), read(r, to.Index.typ)))
		}
	}
	// The compiler has rules of its own for a class, and for a type that requires nothing.
	if to.Incomplete != "" || to.Class || !slices.ContainsFunc(to.List(), func(want *Member) bool { return have.Get(want.Name) != nil }) && (to.Len() > 0 || to.Index != nil) {
		return min(a, Unknown)
	}
	return a
}

func (r *relation) member(got, want *Member) Answer {
	switch {
	case got == want:
		return Yes
	case got.Optional && !want.Optional:
		return No
	case got.Signatures != nil && want.Signatures != nil:
		return all(want.Signatures, func(to *Signature) Answer {
			return some(got.Signatures, func(from *Signature) Answer { return r.signature(from, to) })
		})
	}
	return r.orMissing(read(r, got.typ), read(r, want.typ), want.Optional)
}

// orMissing compares two types, where the second may also take undefined.
func (r *relation) orMissing(from, to *Type, optional bool) Answer {
	if optional {
		to = to.OrUndefined()
	}
	return r.related(from, to)
}

func (r *relation) signature(from, to *Signature) Answer {
	f, t := from.Syntax(), to.Syntax()
	fromTypes, toTypes := read(r, from.types), read(r, to.types)
	least, _ := f.Arity()
	if _, most := t.Arity(); fromTypes == nil || toTypes == nil || f.TypeParams != "" || t.TypeParams != "" || most < 0 {
		return Unknown // the compiler infers type arguments, and spreads tuples
	} else if least > most {
		return min(Unknown, answer(read(r, fromTypes[least-1]).Has(Undefined, Opaque)))
	}
	a := Yes
	if result := read(r, toTypes[len(t.Params)]); result != Void {
		a = r.related(read(r, fromTypes[len(f.Params)]), result)
	}
	for i := 0; i < min(len(f.Params), len(t.Params)) && a > No; i++ {
		takes, given := read(r, fromTypes[i]), read(r, toTypes[i])
		param := r.orMissing(given, takes, f.Params[i].Optional)
		if f.Params[i].Rest {
			param = Unknown
		} else if param < Yes && (t.Kind == ts.Method || t.Kind == ts.Constructor) { // the compiler compares a method's parameters both ways
			param = max(param, r.orMissing(takes, given, t.Params[i].Optional))
		}
		a = min(a, param)
	}
	return a
}
