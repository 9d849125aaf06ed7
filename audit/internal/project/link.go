package project

import "github.com/dshlock/dshlock/audit/internal/project/summary"

// A unit is a code file while it is being linked.
type unit struct {
	*summary.Summary
	file *File
	// cells has one for each node.
	cells []cell
	// exports is the object of what it exports, and module what importing it gives.
	exports *value
	module  *cell
	// types is made when first needed.
	types *typeIndex
}

func (u *unit) cell(id summary.ID) *cell { return &u.cells[id] }

func (u *unit) site(id summary.ID) site { return site{u, id, &u.Nodes[id], u.Nodes[id].At} }

// A linker passes values through the summaries of a project's files, and lists
// a [Ref] wherever one of the Harness's is used.
type linker struct {
	flow
	layout *layout
	units  map[string]*unit
	own    Own
	// context is the value of every variable that is known to hold one.
	context *value
	// made has every ref, listed or not, and chains numbers their chains.
	made   []*Ref
	chains map[chainKey]int32
	// unlessKnown is the work that depends on what has not flowed somewhere, and may pass values on.
	unlessKnown []func()
	// afterwards is the work that needs all values to have settled.
	afterwards []func()
	// classMembers has the name of every member of the project's classes.
	classMembers map[string]bool
	// injected holds the lists and objects that were read as a plugin's inject.
	injected map[*value]bool
	// callers holds the calls of each function, by its result variable.
	callers map[*summary.Node][]site
	// slotProbes holds the slots that each call of slots.spec asks for.
	slotProbes map[*summary.Node]*cell
	// mocked holds the modules that tests replace.
	mocked  map[mock]bool
	mirrors mirrors
	// described holds the arguments of each call, by its first. describable is how many more values may be described in full.
	described           map[*summary.Operand][]Arg
	describable         int
	typeSteps, followed int
}

// link passes values through the units until nothing more changes.
func link(layout *layout, units []*unit) linked {
	l := &linker{
		layout: layout, units: make(map[string]*unit, len(units)), own: Own{}, context: &value{kind: contextKind},
		chains: map[chainKey]int32{}, classMembers: map[string]bool{}, injected: map[*value]bool{},
		callers: map[*summary.Node][]site{}, slotProbes: map[*summary.Node]*cell{},
		described: map[*summary.Operand][]Arg{}, mocked: map[mock]bool{}, mirrors: mirrors{listed: map[mirrorKey]bool{}},
	}
	for _, u := range units {
		l.units[u.file.Name], u.cells = u, make([]cell, len(u.Nodes))
		u.exports = &value{kind: objectKind, object: &object{at: site{unit: u}, parts: u.Exports}}
		u.module = l.newCell(u.exports)
		l.describable += len(u.Nodes)
	}
	visit := func(step func(site, *cell)) {
		for _, u := range units {
			for id := summary.Nothing + 1; int(id) < len(u.Nodes); id++ {
				step(u.site(id), u.cell(id))
			}
		}
		l.settle()
	}
	// Types come first, as they decide what a cell lets in. Guesses come last, where nothing else is known.
	visit(l.annotate)
	for _, u := range units {
		l.pluginParts(site{unit: u}, u.Exports)
	}
	visit(l.evaluate)
	visit(l.guessLoader)
	visit(l.guessContext)
	for i := 0; i < len(l.unlessKnown); i++ {
		l.unlessKnown[i]()
		l.settle()
	}
	return linked{refs: l.finish(units), own: l.own, chains: int32(len(l.chains)), made: l.made}
}

// evaluate sets up what one node does with the values of its operands.
func (l *linker) evaluate(at site, out *cell) {
	n := at.node
	of := at.cell(n.Of)
	switch n.Kind {
	case summary.Or:
		l.connect(of, out)
		l.connect(at.cell(n.With), out)
	case summary.And:
		l.connect(at.cell(n.With), out)
	case summary.Global:
		l.add(out, l.global(at))
	case summary.Text:
		l.add(out, &value{kind: textKind, text: n.Name, at: at})
	case summary.Module:
		l.load(at, n.Name, out)
	case summary.Import:
		loaded := l.newCell()
		l.eachOf(textKind, of, func(specifier *value) { l.load(at, specifier.text, loaded) })
		l.add(out, &value{kind: promiseKind, inner: loaded})
	case summary.Member:
		l.each(of, out, func(owner *value) { l.member(at, of, owner, n.Name, out) })
	case summary.Index:
		l.each(of, out, func(owner *value) { l.index(at, owner, out) })
	case summary.Call, summary.New:
		l.callByName(at)
		l.interop(at, out)
		l.each(of, out, func(callee *value) { l.call(at, of, callee, out) })
	case summary.Await:
		l.await(at, of, out)
	case summary.Element:
		l.each(of, out, func(list *value) { l.element(at, of, list, out) })
	case summary.Instance:
		l.each(of, out, func(class *value) { l.add(out, l.instanceOf(at, class)) })
	case summary.Object:
		l.objectLiteral(at, out)
	case summary.Array:
		l.arrayLiteral(at, out)
	case summary.Function:
		l.add(out, &value{kind: functionKind, at: at})
	case summary.Class:
		l.class(at, out)
	case summary.Flow:
		l.connect(of, at.cell(n.With))
	case summary.Store:
		l.store(at)
	case summary.Narrow:
		l.narrow(at, of, out)
	case summary.Compare:
		l.eachOf(refKind, of, func(v *value) { l.step(at, of, v.ref, Ref{Op: Compare, Name: n.Name}) })
	case summary.TypeTest:
		l.typeTest(at, of)
	}
}

// finish works out what needs every value, and returns the refs to list.
func (l *linker) finish(units []*unit) []*Ref {
	for _, u := range units {
		for id := range u.cells {
			if summary.ID(id) != summary.Nothing {
				u.cells[id].spreadDoubts()
			}
		}
	}
	for _, c := range l.extra {
		c.spreadDoubts()
	}
	for i := 0; i < len(l.afterwards); i++ {
		l.afterwards[i]()
	}
	for _, u := range units {
		l.declarations(u)
		for id := range u.cells {
			l.markUses(u.Nodes[id].Flags, &u.cells[id])
		}
	}
	return l.listed()
}

// supplies notes something that a file gives the project. What a test gives is a mock.
func (l *linker) supplies(u *unit, own owned) {
	if !u.file.Test {
		l.own[own] = true
	}
}
