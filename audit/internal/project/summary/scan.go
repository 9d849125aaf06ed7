package summary

import (
	"errors"
	"slices"
	"sync"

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
	// operands holds those of the lists that are being read, the innermost last.
	operands []Operand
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
// language, and is the file of any error. The names in the summary share the text's memory.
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
	nodes := spareNodes.Get().(*[]Node)
	out := &Summary{Nodes: append(slices.Grow((*nodes)[:0], len(tokens.Tokens)/2), Node{}, Node{}), Module: module, Tags: tokens.Tags(), Lines: textfile.StartsOf(text)}
	s := &scanner{File: tokens, out: out, typed: ts.IsTypeScript(language), scopes: scopes{innermost: make(map[string]*int, len(tokens.Tokens)/32)}}
	s.open()
	s.imports(ts.IsDeclarations(language))
	s.statements(0, len(s.Tokens))
	s.exports()
	written := out.Nodes
	if s.finish(); len(written) < maxSpareNodes {
		out.Nodes, *nodes = slices.Clone(out.Nodes), written
		clear(written) // or they would keep the text
		spareNodes.Put(nodes)
	}
	module.Decls = slices.DeleteFunc(module.Decls, func(d ts.Decl) bool { return d.Kind == ts.Function || d.Kind == ts.Variable })
	return out, s.err
}

// spareNodes holds the lists in which the nodes of a file are collected, before their number
// is known. A file with more than maxSpareNodes keeps its list, so that it is not in memory twice.
var spareNodes = sync.Pool{New: func() any { return new([]Node) }}

const maxSpareNodes = 100_000

// add adds a node that is written at token i.
func (s *scanner) add(n Node, i int) ID {
	n.At, n.Flags, n.Guard = s.span(i), n.Flags|s.frame.where, s.frame.guard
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

// takeOperands removes and returns the operands that were read since there were that many.
func (s *scanner) takeOperands(since int) []Operand {
	taken := append([]Operand(nil), s.operands[since:]...)
	s.operands = s.operands[:since]
	return taken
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
