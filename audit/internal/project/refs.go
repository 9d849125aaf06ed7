package project

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// maxChain is the most steps of one chain that are followed.
const maxChain = 16

// A chainKey is one step from a chain. Refs with the same chain lead to the same thing in any commit.
type chainKey struct {
	of   int32
	op   Op
	side Side
	name string
	// a and b are the number of a call's arguments, or the position of a parameter.
	a, b int
}

// start makes a ref that starts a chain.
func (l *linker) start(at site, op Op, name string) *Ref {
	return l.place(at, &Ref{Op: op, Name: name}, chainKey{op: op, side: at.file.Side, name: name})
}

// step returns the value one step on from of, which was taken from the cell
// from. It returns nil where the chain is too long to follow.
func (l *linker) step(at site, from *cell, of *Ref, next Ref) *value {
	if of.depth >= maxChain {
		return nil
	}
	next.Of, next.depth, next.from = of, of.depth+1, from
	key := chainKey{of: of.chain, op: next.Op, name: next.Name, a: next.Argument, b: next.Index}
	if next.Op == Call {
		key.a = len(at.node.Args)
		if key.a > 0 && at.Nodes[at.node.Args[0].Node].Kind == summary.Text {
			key.name = at.Nodes[at.node.Args[0].Node].Name // it may choose the result's type
		}
	}
	return refValue(l.place(at, &next, key))
}

func (l *linker) place(at site, ref *Ref, key chainKey) *Ref {
	ref.File, ref.At, ref.written = at.file, at.locate(), at
	ref.Conditional = at.node != nil && at.node.Flags.Has(summary.Conditional)
	ref.Caught = at.node != nil && at.node.Flags.Has(summary.Trying)
	return l.number(ref, key)
}

// number gives a ref the number of its chain, and keeps it. Its name is copied, or it would keep the file's whole text.
func (l *linker) number(ref *Ref, key chainKey) *Ref {
	ref.Name, ref.Field = strings.Clone(ref.Name), strings.Clone(ref.Field)
	if l.chains[key] == 0 {
		l.chains[key] = int32(len(l.chains) + 1)
	}
	ref.chain, l.made = l.chains[key], append(l.made, ref)
	return ref
}

func refValue(ref *Ref) *value { return &value{kind: refKind, ref: ref} }

// markUses tells the refs in a cell what the code does with that cell.
func (l *linker) markUses(flags summary.Flags, c *cell) {
	if !flags.Has(summary.Tested | summary.PassedOn | summary.Voided | summary.Counted) {
		return
	}
	for _, v := range c.values {
		if v.kind == functionKind && flags.Has(summary.PassedOn) {
			v.at.Nodes[v.at.node.With].Flags |= summary.Escapes
		}
		if v.kind != refKind {
			continue
		}
		if flags.Has(summary.Tested) {
			v.ref.markOptional()
		}
		if flags.Has(summary.Voided) {
			v.ref.markFate(Awaited)
		} else if flags.Has(summary.PassedOn) {
			v.ref.markFate(PassedOn)
		}
		v.ref.Counted = v.ref.Counted || flags.Has(summary.Counted)
	}
}

// markOptional notes that the code asks whether r exists.
func (r *Ref) markOptional() {
	if r.Optional {
		return
	}
	if r.Optional = true; r.Op == Await || r.Op == Narrow {
		r.Of.markOptional()
	}
	for _, twin := range r.twins {
		twin.markOptional()
	}
}

// markFate notes what becomes of r, if it is the result of a call.
func (r *Ref) markFate(fate Fate) {
	if r.Fate < fate {
		r.Fate = fate
		for _, twin := range r.twins {
			twin.markFate(fate)
		}
	}
}

// A mock is a module that a test file replaces.
type mock struct {
	file      *File
	specifier string
}

// listed completes the refs that were made, and returns those that can fail.
func (l *linker) listed() (refs []*Ref) {
	type tested struct {
		file  *File
		chain int32
	}
	guarded := map[tested]bool{}
	for _, ref := range l.made {
		l.weigh(ref)
		switch {
		case ref.Op == Await || ref.Op == Member && IsPromiseMethod(ref.Name):
			ref.Of.markFate(Awaited)
		case (ref.Op == Member || ref.Op == Element) && ref.doubt == Proved:
			ref.Of.markFate(Opened)
		}
		if ref.Op == Member && (ref.Of.Op == Service || ref.Of.Op == Lookup) {
			ref.Of.File.ask(ref.Of.Name, ref.Name)
		}
		if ref.Optional && ref.Mirror == "" {
			guarded[tested{ref.File, ref.chain}] = true
		}
	}
	tests := guards{l, map[testKey]*Test{}}
	for _, ref := range l.made {
		root := ref.Root()
		// A test anywhere in the file counts, as in "if (a.b) a.b()".
		spreads := ref.Op == Member || ref.Op == Lookup || ref.Op == Service || ref.Op == Slot
		if spreads && guarded[tested{ref.File, ref.chain}] || ref.IsImport() && (ref.Of.Optional || l.mocked[mock{ref.File, ref.Of.Name}]) {
			ref.Optional = true
		}
		if ref.canFail() && (root.guess == nil || root.guess.confirmed || !root.guess.refuted) {
			refs, ref.Guard = append(refs, ref), tests.of(ref.written)
		}
		ref.from, ref.twins, ref.written = nil, nil, site{} // so that the cells can be freed
	}
	return refs
}

func (f *File) ask(service, member string) {
	if f.Asks == nil {
		f.Asks = map[string]map[string]bool{}
	}
	if f.Asks[service] == nil {
		f.Asks[service] = map[string]bool{}
	}
	f.Asks[service][member] = true
}

func (r *Ref) canFail() bool {
	return !r.implied && r.Op != Await && r.Op != Element && r.Op != Instance && r.Op != Narrow && r.Op != Provide
}

// names calls makeRef for each string that an argument of a call may be.
func (l *linker) names(call site, argument int, makeRef func(name string, at site) *Ref) {
	from := call.argument(argument)
	l.eachOf(textKind, from, func(name *value) {
		l.locateName(makeRef(name.text, call.part(call.node.Args[argument])), from, name)
	})
}

// locateName moves a ref to where its name is written, if the place that uses it has several.
func (l *linker) locateName(ref *Ref, from *cell, name *value) {
	l.afterwards = append(l.afterwards, func() {
		if len(from.values) > 1 {
			ref.At = name.at.locate()
		}
	})
}
