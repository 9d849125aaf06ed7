package resolve

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
)

// A Direction says which way a value goes.
type Direction bool

// The directions.
const (
	Given Direction = true  // by the project to the Harness
	Taken Direction = false // by the project from the Harness
)

// Suits reports whether code that was written for a property, a variable, an alias or a function may
// still work with a later declaration of it. One with no type written says nothing.
func Suits(old, now harness.Decl, way Direction) bool {
	switch {
	case way == Taken && now.Has(ts.Optional) && !old.Has(ts.Optional):
		return false
	case ts.SameText(old.Decl, now.Decl):
		return true
	case !old.Has(ts.Callable) || !now.Has(ts.Callable):
		return old.Type == "" || now.Type == "" || suits(old.Held(), now.Held(), way, old.Has(ts.Optional) && now.Has(ts.Optional))
	}
	// The arguments go the other way than the function does.
	wasLeast, _ := old.Arity()
	least, _ := now.Arity()
	return (way == Given || least <= wasLeast) && parametersSuit(old, now, len(old.Params), !way) && suits(old.Overload().Result(), now.Overload().Result(), way, false)
}

// parametersSuit compares the first n parameters of two functions.
func parametersSuit(old, now harness.Decl, n int, way Direction) bool {
	for i, p := range old.Params[:n] {
		if i >= len(now.Params) || !suits(old.Overload().Param(i), now.Overload().Param(i), way, p.Optional && now.Params[i].Optional) {
			return false
		}
	}
	return true
}

// CallSuits reports whether the arguments that a call passes, and the result if it uses that, are as good as they were.
func CallSuits(call *project.Ref, old, now harness.Decl) bool {
	passed := len(old.Params)
	if !call.Spread {
		passed = min(passed, len(call.Args))
	}
	was, is := old.Overload().Result(), now.Overload().Result()
	if call.Fate == project.Awaited {
		was, is = was.Awaited(), is.Awaited()
	}
	return ts.SameText(old.Decl, now.Decl) || parametersSuit(old, now, passed, Given) && (call.Fate == project.Dropped || suits(was, is, Taken, false))
}

// SlotSuits is [Suits] for all that a slot declares but its kind.
func SlotSuits(from, to *Release, old, now harness.Decl) bool {
	return ts.SameText(old.Decl, now.Decl) || !slices.ContainsFunc(from.MembersOf(old.Held()).Symbols, func(was harness.Symbol) bool {
		is := to.MembersOf(now.Held()).Get(was.Name)
		return was.Name != "kind" && (is.Absent() || is.Present() && !Suits(was.Decls[0], is.Decls[0], Taken))
	})
}

// SameParameter reports whether the ith parameter of one function and the jth of another have one name, and may have one type.
func SameParameter(old harness.Decl, i int, now harness.Decl, j int) bool {
	was, is := old.Overload().Param(i), now.Overload().Param(j)
	return old.Params[i].Name == now.Params[j].Name && types.Assignable(was, is) != types.No && types.Assignable(is, was) != types.No
}

// suits reports whether code that was written for one type may still work with another. If
// optional is set, both take undefined whether they say so or not.
func suits(old, now *types.Type, way Direction, optional bool) bool {
	from, to := old, now
	if way == Taken {
		from, to = now, old
	}
	if now == types.Never {
		return old == now // nothing is left to give or to take
	} else if optional {
		to = to.OrUndefined()
	}
	// A new alternative does no harm to code that reads the value, unless it may now get nothing.
	gained := way == Taken && now.Kind == types.Union && (old.Has(types.Undefined, types.Null) || !now.Has(types.Undefined, types.Null))
	return to == types.Void || types.Assignable(from, to) != types.No || gained && types.Assignable(old, now) != types.No
}
