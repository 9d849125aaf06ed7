package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// An Op says what a [Ref] does.
type Op uint8

// These ops start a chain: their Name says what they reach.
const (
	// Module is an import, re-export, require or import() of a specifier.
	Module Op = iota + 1
	// Row is a row of a cordis file that loads a specifier.
	Row
	// Patch is a row of a cordis file that changes the row with an id.
	Patch
	// Dependency is a package, or a specifier, that a package.json lists.
	Dependency
	// Inject is a service that a plugin waits for.
	Inject
	// Service is ctx.name, which throws if there is no such service.
	Service
	// Lookup is ctx.get('name'), which may give undefined.
	Lookup
	// Listen and Emit are the two ends of an event.
	Listen
	Emit
	// Record is a persisted record type that is tested for or written.
	Record
	// Slot is a slot of the browser's interface that is filled or drawn.
	Slot
	// Provide is a service that the project provides, perhaps in place of the Harness's.
	Provide
	// Bundle is the id under which a browser bundle registers itself. Field is its package's name.
	Bundle
	// Codec is the codec Args[0] of a result in the Typert manifest that a package exports.
	Codec
)

// These ops go on from the ref in Of.
const (
	// Member reads the property Name. Of a Module, it is an imported name.
	Member Op = iota + 32
	// Call calls Of with Args, and New constructs it.
	Call
	New
	// Await is the value of the promise Of.
	Await
	// Element is one element of the list Of.
	Element
	// Instance is a value that is annotated with, or cast to, the type Of.
	Instance
	// Literal is a value of the project's, Args[0], where a value of Of is expected.
	Literal
	// Parameter is the parameter Index of a listener, where Of is a Listen, or
	// of the function given as argument Argument, where Of is a Call. With a Name,
	// the function is that property of the argument; dots lead to one inside another.
	Parameter
	// Compare compares Of with the string Name.
	Compare
	// Narrow is Of, where its property Field is known to be the string Name. Of a
	// Record, it is a whole record of that type.
	Narrow
	// Configure starts the plugin Of, as ctx.plugin does, with the config Args[0] if there is one.
	Configure
)

// A Ref is one step that the project takes into the Harness. The expression
// ctx.sessions.get(id) is three: a Service, a Member of it, and a Call of that.
type Ref struct {
	// File is the file that uses it, and At where it is written.
	File *File
	At   textfile.Site
	Op   Op
	Of   *Ref
	Name string

	// Args are the arguments of a Call or New; Spread says that more may follow.
	// A Listen has its listener, and a Slot the arguments of its registration.
	Args   []Arg
	Spread bool
	// Markup marks the Call that is a JSX element, whose one argument is its attributes.
	Markup bool
	// Guard is the test under which the ref runs; see [Decider]. Conditional says
	// that it stands in a branch of its function, whatever that branch tests.
	// Caught says that it stands in a try block that has a catch.
	Guard               *Test
	Conditional, Caught bool
	// Fate says what becomes of a Call's result.
	Fate Fate
	// Argument and Index place a Parameter, counting from 0. The Records of a file
	// that are compared with one value have the same Index, unless that is 0.
	Argument, Index int
	// Subjects are what a Record is compared with, or appended by, of the Harness's.
	// For an Instance, they are the services that are given its type.
	Subjects []*Ref

	// Field is where a Dependency is listed, such as "dsh.client.inject", or the property that a Narrow tests.
	// It is "group" for an Inject that is a key with a list of names, as in {optional: ['a']},
	// the name of the method for a Listen, and [RegisterFactory] for a Slot that is a factory.
	Field string
	// Mirror names the project's own type, where the ref stands for a member
	// that this type declares and a Harness value is cast to.
	Mirror string
	// TypeOnly says that an import is erased before the code runs.
	TypeOnly bool
	// Optional says that the project allows for the thing's absence: it tests
	// for it, marks it optional, or loads it inside a try.
	Optional bool
	// Counted says that the project allows for more than one signature of a
	// Member: it asks for its length, or declares overloads.
	Counted bool

	// chain numbers the steps that lead here, and twins are other refs with the same
	// steps that this one stands for in some cell.
	chain int32
	twins []*Ref
	// written is its node, and from the cell that Of, or the context, was taken from. Both are set only while linking.
	written site
	from    *cell
	// doubt is about this step alone. untyped says that the compiler has lost the type of Of.
	doubt   Doubt
	untyped bool
	// implied marks a step that only leads to others, and is no use itself.
	implied bool
	// guess is set on a root that was reached from a context known by name alone.
	guess *guess
	// partial marks an Instance of which the type has only some members.
	partial bool
	// interop marks a Module whose "default" a bundler's helper may have made the module itself.
	interop bool
	// depth is the number of refs before this one in its chain.
	depth int
}

// A Fate is what becomes of the result of a call.
type Fate uint8

// The fates. Of several, a call has the last in this list.
const (
	// Dropped: the result is ignored, or only stored.
	Dropped Fate = iota
	// PassedOn: it is returned or passed on, to code that may await it.
	PassedOn
	// Opened: a property of it is read, or it is looped over.
	Opened
	// Awaited: it is awaited, or dropped on purpose with void.
	Awaited
)

// Place returns the ref's file and line.
func (r *Ref) Place() textfile.Place { return r.At.Place }

// Root returns the ref that starts r's chain.
func (r *Ref) Root() *Ref {
	for r.Of != nil {
		r = r.Of
	}
	return r
}

// Untyped reports whether a cast or a type of the project's hides r from the compiler.
func (r *Ref) Untyped() bool { return r.untyped || r.Mirror != "" || r.Of != nil && r.Of.Untyped() }

// IsImport reports whether r is a name taken from a module.
func (r *Ref) IsImport() bool { return r.Op == Member && r.Of.Op == Module }

// String spells r's chain much as code would, such as "ctx.sessions.get().id".
func (r *Ref) String() string {
	switch r.Op {
	case Service, Lookup, Provide:
		return "ctx." + r.Name
	case Member:
		if r.IsImport() {
			return r.Name
		}
		return r.Of.String() + "." + r.Name
	case Call, New:
		return r.Of.String() + "()"
	case Element:
		return r.Of.String() + "[]"
	case Parameter:
		return fmt.Sprintf("(parameter %d of %s)", r.Index+1, strings.TrimSuffix(r.Of.String()+"."+r.Name, "."))
	case Listen, Emit, Record, Slot:
		return "'" + r.Name + "'"
	case Await, Instance, Literal, Narrow, Compare, Configure:
		return r.Of.String()
	}
	return r.Name
}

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
