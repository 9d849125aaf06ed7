package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// A Doubt is the reason that a value is not proved to be the Harness's, or to
// reach the Harness as it is written. Of several, the greatest counts.
type Doubt uint8

// The doubts.
const (
	// Proved is no doubt: the value comes from an import, from an entry point
	// that a manifest or a row loads, or from a type of the Harness's.
	Proved Doubt = iota
	// Ambiguous says that another value may be there too, for which the code is meant.
	Ambiguous
	// Widened says that a cast, a type of the project's or a @ts-ignore allows more than the Harness's type does.
	Widened
	// Named says that the value comes from something that is a context only by its name.
	Named
	// Wrapped says that a Proxy, or a method that the project replaces, may have changed the value.
	Wrapped
	// InTest says that the value is in a test, where all but an import may be a mock.
	InTest
)

// Settles reports whether the doubt is gone once the use is seen to hold at
// another commit, which shows that the code is written for the Harness's value.
func (d Doubt) Settles() bool { return d <= Widened }

// String gives the reason as a clause.
func (d Doubt) String() string {
	return [...]string{
		Proved:    "the value is the Harness's",
		Ambiguous: "this may be another value too",
		Widened:   "a cast or a type of the project's allows for it",
		Named:     "no entry point is seen to lead here, so this may be another kind of context",
		Wrapped:   "a wrapper of the project's may change it",
		InTest:    "in a test, this may be a mock",
	}[d]
}

// Doubt returns the greatest doubt about the steps that lead to r.
func (r *Ref) Doubt() (doubt Doubt) {
	inTest := func(step *Ref) bool { return step.File != nil && step.File.Test }
	if r.Op != Module && r.Op != Dependency && !r.IsImport() && (inTest(r) || inTest(r.Root())) {
		return InTest
	}
	for step := r; step != nil; step = step.Of {
		// A wider type allows for a member that the Harness lacks. Past one that it has, the value is the Harness's again.
		if step.doubt != Widened || step == r || r.Op != Call {
			doubt = max(doubt, step.doubt)
		}
	}
	return doubt
}

// raise makes reason the doubt, if it holds and there is no greater one.
func (d *Doubt) raise(reason Doubt, holds bool) {
	if holds {
		*d = max(*d, reason)
	}
}

// weigh gives a ref the doubts that follow from the cell that its step was taken from, once all values are known.
func (l *linker) weigh(ref *Ref) {
	from, at := ref.from, ref.written
	ref.doubt.raise(Widened, slices.Contains(ref.File.unchecked, ref.At.Line))
	if from == nil {
		return
	}
	if ref.Op == Member || ref.Op == Service {
		ref.doubt.raise(Wrapped, slices.ContainsFunc(from.values, func(v *value) bool { return v.is(objectKind) && v.object.intercepts(ref.Name) }))
	}
	if ref.Of == nil {
		return
	}
	ref.doubt.raise(Ambiguous, from.isMixed())
	ref.untyped = from.doubts&untyped != 0
	ref.doubt.raise(Widened, from.doubts&widened != 0)
	switch ref.Op {
	case Call:
		ref.doubt.raise(Wrapped, ref.Of.Op == Member && l.patched[chainKey{of: ref.Of.Of.chain, name: ref.Of.Name}])
	case Member:
		_, cast := at.site(at.node.Of).definition()
		ref.doubt.raise(Widened, cast && ref.untyped && !from.has(shapeKind))
	case Compare:
		// A parameter or a property on the way may take any string.
		compared, cast := at.site(at.node.Of).definition()
		ref.doubt.raise(Widened, (cast || !compared.readsHarness()) && from.inlet == nil)
	}
}

// definition follows a node back, through constants and casts, to the expression
// that it always stands for. It also reports whether there is a cast on the way.
func (s site) definition() (_ site, cast bool) {
	for range maxChain {
		switch n := s.node; {
		case n.Kind == summary.Narrow:
			s = s.site(n.Of)
		case n.Kind == summary.Variable && n.With > summary.Nothing && !n.Flags.Has(summary.Reassigned):
			s, cast = s.site(n.With), cast || n.Flags.Has(summary.Cast)
		default:
			return s, cast
		}
	}
	return s, cast
}

// readsHarness reports whether the node at a site takes its values straight from
// the Harness, and not out of a variable, an object or a function of the project's.
func (s site) readsHarness() bool {
	isOwn := func(v *value) bool {
		return v.kind != refKind && v.kind != contextKind && v.kind != shapeKind && !v.receiver.is(contextKind) && v.text != "require"
	}
	switch s.node.Kind {
	case summary.Member, summary.Index, summary.Call, summary.Await:
		return !slices.ContainsFunc(s.cell(s.node.Of).values, isOwn)
	}
	return s.node.Kind == summary.Module || s.node.Kind == summary.Import
}
