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

// A Comparison says whether code that suited the declaration old may still suit now.
type Comparison struct {
	from, to *Release
	old, now harness.Decl
}

// Compare returns the comparison of a declaration of from with one of to.
func Compare(from, to *Release, old, now harness.Decl) Comparison {
	return Comparison{from, to, old, now}
}

// Declaration compares two properties, variables, aliases or functions. One with no type written says nothing.
func (c Comparison) Declaration(old, now *ts.Decl, way Direction) bool {
	switch {
	case way == Taken && now.Has(ts.Optional) && !old.Has(ts.Optional):
		return false
	case old.Has(ts.Callable) && now.Has(ts.Callable):
		return c.Signature(old, now, way)
	}
	return old.Type == "" || now.Type == "" || ts.SameText(old, now) || suits(c.old.Held(), c.now.Held(), way, old.Has(ts.Optional) && now.Has(ts.Optional))
}

// Signature compares two functions. The arguments go the other way than the function does.
func (c Comparison) Signature(old, now *ts.Decl, way Direction) bool {
	if !old.Has(ts.Callable) || !now.Has(ts.Callable) || ts.SameText(old, now) {
		return true
	}
	wasLeast, _ := old.Arity()
	least, _ := now.Arity()
	return (way == Given || least <= wasLeast) && c.parameters(len(old.Params), !way) && suits(c.old.Overload().Result(), c.now.Overload().Result(), way, false)
}

// parameters compares the first n parameters.
func (c Comparison) parameters(n int, way Direction) bool {
	for i, p := range c.old.Params[:n] {
		if i >= len(c.now.Params) || !suits(c.old.Overload().Param(i), c.now.Overload().Param(i), way, p.Optional && c.now.Params[i].Optional) {
			return false
		}
	}
	return true
}

// Call reports whether the arguments that a call passes, and the result if it uses that, are as good as they were.
func (c Comparison) Call(ref *project.Ref) bool {
	if ts.SameText(c.old.Decl, c.now.Decl) {
		return true
	}
	passed := len(c.old.Params)
	if !ref.Spread {
		passed = min(passed, len(ref.Args))
	}
	old, now := c.old.Overload().Result(), c.now.Overload().Result()
	if ref.Fate == project.Awaited {
		old, now = c.from.awaited(old), c.to.awaited(now)
	}
	return c.parameters(passed, Given) && (ref.Fate == project.Dropped || suits(old, now, Taken, false))
}

// Slot compares two declarations of a slot, apart from its kind.
func (c Comparison) Slot() bool {
	return ts.SameText(c.old.Decl, c.now.Decl) || !slices.ContainsFunc(c.from.MembersOf(c.old.Held()).Symbols, func(was harness.Symbol) bool {
		is := c.to.MembersOf(c.now.Held()).Get(was.Name)
		return was.Name != "kind" && (is.Absent() || is.Present() && !Compare(c.from, c.to, was.Decls[0], is.Decls[0]).Declaration(was.Decls[0].Decl, is.Decls[0].Decl, Taken))
	})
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
