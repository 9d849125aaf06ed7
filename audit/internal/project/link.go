package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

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

// A builtin is the behaviour of a value that a model made, such as a context or require.
type builtin interface {
	// property returns the property name of self, or nil if it is not followed.
	property(at site, self *value, name string) *value
	// invoke puts into out the result of calling self.
	invoke(at site, self *value, out *cell)
}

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
	// callers holds the calls of each function, by its result variable.
	callers map[*summary.Node][]site
	// asks holds, for a call that asks whether something exists, the refs of that thing.
	asks map[*summary.Node]*cell
	// patched holds the members of the Harness's values that the project sets.
	patched map[chainKey]bool
	// mocked holds the modules that tests replace.
	mocked map[mock]bool
	types  *typeReader
	// described holds the arguments of each call, by its first. describable is how many more values may be described in full.
	described             map[*summary.Operand][]Arg
	describable, followed int
}

// link passes values through the units until nothing more changes.
func link(layout *layout, units []*unit) linked {
	l := &linker{
		layout: layout, units: make(map[string]*unit, len(units)), own: Own{}, chains: map[chainKey]int32{}, classMembers: map[string]bool{},
		callers: map[*summary.Node][]site{}, asks: map[*summary.Node]*cell{}, described: map[*summary.Operand][]Arg{}, mocked: map[mock]bool{},
		patched: map[chainKey]bool{},
	}
	l.apply, l.types = l.withOperand, &typeReader{linker: l, mirrors: map[mirrorKey]bool{}}
	plugins := &cordis{l, map[*value]bool{}, map[*cell]bool{}}
	l.context = plugins.guessed(nil)
	// A model holds what is known of one library or tool. It observes every node, and adds the flows that the code does not spell out.
	observers := []func(site, *cell){bundler{l, plugins}.observe, plugins.observe, slots{l}.observe, records{l}.observe, newStartup(l, units).observe, language{l}.observe}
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
	visit(l.types.annotate)
	for _, u := range units {
		plugins.observeFile(u)
	}
	visit(func(at site, out *cell) {
		for _, observe := range observers {
			observe(at, out)
		}
		l.evaluate(at, out)
	})
	visit(bundler{l, plugins}.guess)
	visit(plugins.guess)
	visit(language{l}.guess)
	for i := 0; i < len(l.unlessKnown); i++ {
		l.unlessKnown[i]()
		l.settle()
	}
	found := linked{refs: l.finish(units), own: l.own, made: l.made}
	for _, u := range units {
		found.unfollowed = append(found.unfollowed, u.unfollowed()...)
	}
	return found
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
	case summary.Text:
		l.add(out, &value{kind: textKind, text: n.Name, at: at})
	case summary.Module:
		l.load(at, n.Name, out)
	case summary.Import:
		loaded := l.newCell()
		l.eachOf(textKind, of, func(specifier *value) { l.load(at, specifier.text, loaded) })
		l.add(out, &value{kind: promiseKind, inner: loaded})
	case summary.Member, summary.Index, summary.Call, summary.New, summary.Element, summary.Instance, summary.Narrow:
		l.watch(of, watcher{to: out, in: at.unit, node: at.id})
	case summary.Compare:
		l.watch(of, watcher{in: at.unit, node: at.id})
	case summary.Await:
		l.await(at, of, out)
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
	}
}

// withOperand does what a node does with one value of its operand.
func (l *linker) withOperand(at site, v *value) {
	switch n, of, out := at.node, at.cell(at.node.Of), at.cell(at.id); {
	case n.Kind == summary.Member:
		l.member(at, of, v, n.Name, out)
	case n.Kind == summary.Index:
		l.index(at, v, out)
	case n.Kind == summary.Call, n.Kind == summary.New:
		l.call(at, of, v, out)
	case n.Kind == summary.Element:
		l.element(at, of, v, out)
	case n.Kind == summary.Instance:
		l.add(out, l.instanceOf(at, v))
	case n.Kind == summary.Narrow && v.kind == refKind:
		l.add(out, l.step(at, of, v.ref, Ref{Op: Narrow, Field: n.Name, Name: at.Nodes[n.With].Name}))
	case n.Kind == summary.Narrow:
		l.add(out, v)
	case n.Kind == summary.Compare && v.kind == refKind:
		l.step(at, of, v.ref, Ref{Op: Compare, Name: n.Name})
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
		l.types.declarations(u)
		for id := range u.cells {
			l.markUses(u.Nodes[id].Flags, &u.cells[id])
		}
	}
	return l.listed()
}

// supplies notes something that a file gives the project. What a test gives is a mock.
func (l *linker) supplies(u *unit, own owned) {
	if own.name = strings.Clone(own.name); !u.file.Test {
		l.own[own] = true
	}
}

// A value is one thing that an expression may be. Its kind says which fields count.
type value struct {
	kind kind
	ref  *Ref
	// guess is set on a context that is known by its name alone.
	guess  *guess
	object *object
	shape  *shape
	// inner is what a list or a map holds, a promise gives, or a declared function returns.
	inner *cell
	// text is a string's content, or a built-in's name.
	text string
	// at is where a string, a list or a function is written.
	at site
	// builtin is the behaviour of a context or a built-in.
	builtin builtin
	// receiver is what a built-in method belongs to.
	receiver *value
	// result is the one value for the instances of a class, or for the promises of an async function.
	result *value
}

type kind uint8

const (
	contextKind  kind = iota // a cordis Context
	refKind                  // something of the Harness
	textKind                 // a string that may be a name
	objectKind               // an object literal, an instance, or a module of the project's
	functionKind             // a function of the project's, whose node is at
	classKind                // likewise a class; object is its instance
	listKind
	mapKind
	promiseKind
	shapeKind    // an object that is known by a type of the project's
	declaredKind // a function that is known by its type
	builtinKind  // a function of the language, of the module loader or of cordis
)

func (v *value) is(k kind) bool { return v != nil && v.kind == k }

// method returns the built-in method of that name of a value.
func (v *value) method(b builtin, name string) *value {
	return &value{kind: builtinKind, builtin: b, text: name, receiver: v}
}

// A site is a node of a file, or a part of one. With no node, it is the file as a whole.
type site struct {
	*unit
	id   summary.ID
	node *summary.Node
	span summary.Span
}

// part returns the site of one of the node's operands.
func (s site) part(operand summary.Operand) site { return site{s.unit, s.id, s.node, operand.At} }

func (s site) locate() textfile.Site { return s.file.locate(s.span) }

func (f *File) locate(span summary.Span) textfile.Site {
	return f.lines.Site(f.Name, textfile.Span{Start: int(span.Start), End: int(max(span.Start, span.End))})
}

// body yields the nodes of the function whose result variable is at a site, with those of the functions inside it.
func (s site) body(yield func(site) bool) {
	for id := s.id + 1; int(id) < len(s.Nodes) && (s.Nodes[id].Kind != summary.Function || s.Nodes[id].With != s.id); id++ {
		if !yield(s.site(id)) {
			return
		}
	}
}

// from returns a call without the arguments before first.
func (s site) from(first int) site {
	call := *s.node
	call.Args = call.Args[min(first, len(call.Args)):]
	return site{s.unit, s.id, &call, s.span}
}

// method returns the name of the method that a node calls, and that of its receiver; or "".
func (s site) method() (receiver, name string) {
	if callee := &s.Nodes[s.node.Of]; s.node.Kind == summary.Call && callee.Kind == summary.Member {
		return s.Nodes[callee.Of].Name, callee.Name
	}
	return "", ""
}

// argument returns the cell of a call's argument, or an empty one if it is not known.
func (s site) argument(index int) *cell {
	args := s.node.Args
	if index >= len(args) || slices.ContainsFunc(args[:index+1], isSpread) {
		return s.cell(summary.Unknown)
	}
	return s.cell(args[index].Node)
}

func isComputed(operand summary.Operand) bool { return operand.Flags.Has(summary.Computed) }

func isSpread(operand summary.Operand) bool { return operand.Flags.Has(summary.Spread) }

// IsObjectMember reports whether every object has a member of that name.
func IsObjectMember(name string) bool {
	return slices.Contains([]string{"constructor", "toString", "valueOf", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "__proto__", "prototype"}, name)
}

// IsFunctionMember reports whether every function has a member of that name.
func IsFunctionMember(name string) bool {
	return name == "call" || name == "apply" || name == "bind" || name == "name" || name == "length"
}

// IsPromiseMethod reports whether name is a method of every promise.
func IsPromiseMethod(name string) bool { return name == "then" || name == "catch" || name == "finally" }
