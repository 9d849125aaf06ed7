package summary

import (
	"errors"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// MaxNesting is how deep expressions and statements may nest in one another.
const MaxNesting = 4000

// A scanner goes once through the tokens of a file. Its methods take the token
// to start at, and return the one to go on at.
type scanner struct {
	*ts.File
	scopes
	out   *Summary
	typed bool
	frame frame
	// names keeps one copy of each name, so that the summary does not keep the text.
	names map[string]string
	// narrowings are the comparisons that are known to hold.
	narrowings []narrowing
	// jumped says that the last block ends in a jump, such as return.
	jumped  bool
	nesting int
	err     error
}

// A frame is what holds inside one function.
type frame struct {
	// this and result are the variables for "this" and for what is returned.
	this, result ID
	// class is the class whose body this is in, or nil.
	class *class
	// where holds Conditional and Trying, and guard is [Node.Guard], for the code being read.
	where Flags
	guard ID
	// loaded is the last module that was loaded with require or import().
	loaded ID
	// onType says that the innermost switch is on something's "type".
	onType bool
	// subject is what that switch is on, and outside what is assumed around it.
	subject ID
	outside assumptions
}

// Read summarizes text, the decoded content of a file. The name gives its
// language, and is the file of any error.
func Read(name string, text []byte) (_ *Summary, err error) {
	defer func() {
		if placed, ok := errors.AsType[*textfile.Error](err); ok {
			placed.File = name // and not the one that stands for its language
		}
	}()
	language, code := scripts(name, text)
	tokens, err := ts.Tokenize(language, code)
	if err != nil {
		return nil, err
	}
	defer tokens.Release()
	module, err := tokens.Module()
	if err != nil {
		return nil, err
	}
	out := &Summary{Nodes: make([]Node, 2, 2+len(tokens.Tokens)/2), Module: module, Tags: tokens.Tags(), Lines: textfile.StartsOf(text)}
	s := &scanner{File: tokens, out: out, typed: ts.IsTypeScript(language), names: map[string]string{}}
	s.scopes = scopes{innermost: map[string]*binding{}, merged: map[ID]ID{}}
	s.open()
	s.imports(ts.IsDeclarations(language))
	s.statements(0, len(s.Tokens))
	s.exports()
	s.finish()
	module.Decls = slices.DeleteFunc(module.Decls, func(d ts.Decl) bool { return d.Kind == ts.Function || d.Kind == ts.Variable })
	return out, s.err
}

// add adds a node that is written at token i.
func (s *scanner) add(n Node, i int) ID {
	n.At, n.Name, n.Flags, n.Guard = s.span(i), s.keep(n.Name), n.Flags|s.frame.where, s.frame.guard
	s.out.Nodes = append(s.out.Nodes, n)
	return ID(len(s.out.Nodes) - 1)
}

func (s *scanner) node(id ID) *Node { return &s.out.Nodes[id] }

// span returns where token i is, without the quotes of a string.
func (s *scanner) span(i int) Span {
	if i < 0 || i >= len(s.Tokens) {
		return Span{}
	}
	t := s.Tokens[i]
	if t.Kind == ts.String {
		return Span{t.Start + 1, t.End - 1}
	}
	return Span{t.Start, t.End}
}

func (s *scanner) keep(name string) string {
	kept, ok := s.names[name]
	if !ok && name != "" {
		kept = strings.Clone(name)
		s.names[kept] = kept
	}
	return kept
}

// mark notes what the code does with a value.
func (s *scanner) mark(id ID, flags Flags) {
	if id > Nothing {
		s.node(id).Flags |= flags
	}
}

// derive adds a node that goes on from of, unless nothing is known of that.
func (s *scanner) derive(kind Kind, of ID, i int) ID {
	if of <= Nothing {
		return Unknown
	}
	return s.add(Node{Kind: kind, Of: of}, i)
}

func (s *scanner) flow(from, to ID, i int) ID {
	if from == Nothing || to <= Nothing {
		return Unknown
	}
	return s.add(Node{Kind: Flow, Of: from, With: to}, i)
}

// define notes the value that a variable is given where it is declared.
func (s *scanner) define(variable, v ID) {
	if variable > Nothing && v != variable {
		if v == Unknown || s.node(variable).With != Unknown {
			s.mark(variable, Reassigned)
		}
		s.node(variable).With = v
	}
}

// either returns a value that is a or b.
func (s *scanner) either(a, b ID, i int) ID {
	if a <= Nothing && b <= Nothing {
		return min(a, b)
	}
	both := s.add(Node{}, i)
	s.flow(a, both, i)
	s.flow(b, both, i)
	return both
}

// nested calls read, unless the code nests too deep.
func (s *scanner) nested(read func(int) (ID, int), i int) (ID, int) {
	if s.nesting == MaxNesting && s.err == nil {
		s.err = s.Place(i).Errorf("the code nests deeper than the limit of %d", MaxNesting)
	}
	if s.err != nil {
		return Unknown, len(s.Tokens)
	}
	s.nesting++
	v, next := read(i)
	s.nesting--
	return v, next
}

// Code may use a name above the line that declares it. So a name gets a
// variable in the scope where it is met, and when that scope closes without
// having declared it, the variable is merged with the one of the scope outside.
type scopes struct {
	// innermost holds the binding of each name that is nearest to the code being read.
	innermost map[string]*binding
	// opened lists the bindings of each open scope, outermost first.
	opened [][]*binding
	// hoisted are the names that "var" has declared in the functions being read.
	hoisted []string
	// merged maps a variable to the one that it turned out to be.
	merged map[ID]ID
}

type binding struct {
	name     string
	node     ID
	depth    int
	declared bool
	// hidden is the binding of the same name further out.
	hidden *binding
}

func (s *scanner) open() { s.opened = append(s.opened, nil) }

// bind returns the present scope's binding of a name, which is written at token i.
func (s *scanner) bind(name string, i int) *binding {
	b := s.innermost[name]
	if depth := len(s.opened) - 1; b == nil || b.depth != depth {
		b = &binding{name: name, node: s.add(Node{Name: name}, i), depth: depth, hidden: b}
		s.innermost[name], s.opened[depth] = b, append(s.opened[depth], b)
	}
	return b
}

// variable returns the variable that the name at token i stands for.
func (s *scanner) variable(i int) ID { return s.bind(s.Text(i), i).node }

// declare is variable for a name that the present scope declares.
func (s *scanner) declare(i int) ID {
	b := s.bind(s.Text(i), i)
	b.declared = true
	return b.node
}

// hoist is variable for a name that the present function declares with "var".
func (s *scanner) hoist(i int) ID {
	s.hoisted = append(s.hoisted, s.Text(i))
	return s.variable(i)
}

// declareHoisted gives the present scope, which is a function's, the names
// that were hoisted since there were that many.
func (s *scanner) declareHoisted(since int) {
	for _, name := range s.hoisted[since:] {
		s.bind(name, -1).declared = true
	}
	s.hoisted = s.hoisted[:since]
}

func (s *scanner) close() {
	outer := len(s.opened) - 2
	for _, b := range s.opened[outer+1] {
		switch {
		case b.declared:
			s.innermost[b.name] = b.hidden
		case b.hidden != nil && b.hidden.depth == outer:
			s.innermost[b.name], s.merged[b.node] = b.hidden, b.hidden.node
			s.node(b.hidden.node).Flags |= s.node(b.node).Flags &^ (Conditional | Trying)
		default:
			b.depth, s.opened[outer] = outer, append(s.opened[outer], b)
		}
	}
	s.opened = s.opened[:outer+1]
}

// finish closes the file's own scope, drops the variables that were merged with
// others, and numbers the nodes that are left afresh.
func (s *scanner) finish() {
	s.declareHoisted(0)
	for _, b := range s.opened[0] {
		if !b.declared {
			s.node(b.node).Kind = Global
		}
	}
	renumbered, kept := make([]ID, len(s.out.Nodes)), s.out.Nodes[:0]
	for id, n := range s.out.Nodes {
		if into, merged := s.merged[ID(id)]; merged {
			renumbered[id] = renumbered[into] // the outer variable is the older one
		} else {
			renumbered[id], kept = ID(len(kept)), append(kept, n)
		}
	}
	renumber := func(operands []Operand) {
		for i := range operands {
			operands[i].Node = renumbered[operands[i].Node]
		}
	}
	for i := range kept {
		n := &kept[i]
		if n.Of, n.Guard = renumbered[n.Of], renumbered[n.Guard]; n.Kind != Annotation {
			n.With = renumbered[n.With]
		}
		renumber(n.Args)
	}
	renumber(s.out.Exports)
	s.out.Nodes = kept
}
