package usage

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/npm"
)

// MaxNesting is how deep expressions and statements may nest in one another.
const MaxNesting = 4000

// A scanner goes once through the tokens of a file, keeping track of what each
// name in scope holds. Its methods take the token to start at, and return the
// one to go on at.
type scanner struct {
	*tsread.File
	result
	module *module
	typed  bool
	flow   *flow
	// mocked lists the modules that a test replaces.
	mocked []string

	scope *scope
	vars  map[string]*variable
	// types are those declared inside functions.
	types     map[string]*tsread.Decl
	frame     frame
	nesting   int
	typeSteps int
	// mirrored holds the casts whose members were listed.
	mirrored map[mirrorKey]bool
	mirrors  int
}

// A frame is what holds inside one function.
type frame struct {
	// name is the function's name as a [slot] has it, or "".
	name  string
	scope *scope
	class *class
	// returns is a value of the declared return type.
	returns *value
	// trying says that the code is inside a try block.
	trying bool
	// onType says that the innermost switch is on a record's type.
	onType bool
}

func scan(m *module, text []byte) result {
	tokens, err := tsread.Tokenize(m.file.Name, text)
	if err != nil {
		return result{err: err}
	}
	defer tokens.Release()
	parsed, err := tokens.Module()
	if err != nil {
		return result{err: err}
	}
	m.load(parsed)
	m.file.Side = sideOf(m.file, parsed, bytes.Contains(text, []byte("__ModuleLoader__.load(")))
	learned := newFlow()
	s := pass(m, tokens, parsed, learned)
	for passes := 1; learned.again && passes < maxPasses && s.err == nil && !m.file.Built; passes++ {
		learned.again = false
		s = pass(m, tokens, parsed, learned)
	}
	s.spreadTests()
	if s.file.Built {
		s.keepImports()
	}
	if s.file.Test {
		s.own = nil
	}
	return s.result
}

func pass(m *module, tokens *tsread.File, parsed *tsread.Module, learned *flow) *scanner {
	s := &scanner{
		File: tokens, result: result{file: m.file}, module: m, typed: tsread.IsTypeScript(m.file.Name), flow: learned,
		scope: &scope{}, vars: map[string]*variable{}, types: map[string]*tsread.Decl{}, mirrored: map[mirrorKey]bool{},
	}
	s.frame.scope = s.scope
	s.imports(parsed)
	s.augmentations(parsed)
	s.statements(0, len(s.Tokens))
	return s
}

// sideOf lets a file's imports overrule what its name suggests.
func sideOf(file *File, parsed *tsread.Module, bundled bool) Side {
	side := file.Side
	for _, imp := range parsed.Imports {
		switch {
		case strings.HasPrefix(imp.From, "node:"):
			return Host
		case strings.HasPrefix(imp.From, npm.Scope) && strings.HasSuffix(imp.From, "/client"):
			side = Client
		}
	}
	if bundled {
		return Client
	}
	return side
}

// add lists a ref that starts a chain at token i.
func (s *scanner) add(op Op, name string, i int) *Ref {
	ref := &Ref{File: s.file, Line: s.Line(i), Op: op, Name: strings.Clone(name)}
	s.refs = append(s.refs, ref)
	return ref
}

// extend returns the value one step on from of, at token i.
func (s *scanner) extend(of *Ref, op Op, name string, i int) *value {
	if of.depth >= maxChain {
		return nil
	}
	ref := &Ref{File: s.file, Line: s.Line(i), Op: op, Of: of, Name: strings.Clone(name), depth: of.depth + 1}
	if op == Member || op == Call || op == New || op == Literal {
		s.refs = append(s.refs, ref)
	}
	return &value{kind: refKind, ref: ref}
}

// spreadTests marks a ref optional if the file tests for the same thing
// anywhere, as in "if (a.b) a.b()".
func (s *scanner) spreadTests() {
	spreads := func(ref *Ref) bool {
		return ref.Op == Member || ref.Op == Lookup || ref.Op == Service
	}
	tested, names := map[string]bool{}, map[string]bool{}
	note := func(ref *Ref) {
		if ref != nil && ref.Optional && ref.Mirror == "" && spreads(ref) {
			tested[ref.String()], names[ref.Name] = true, true
		}
	}
	for _, ref := range s.refs {
		note(ref)
	}
	for _, v := range s.flow.values {
		note(v.ref)
	}
	for _, ref := range s.refs {
		if names[ref.Name] && spreads(ref) && tested[ref.String()] || ref.IsImport() && slices.Contains(s.mocked, ref.Of.Name) {
			ref.Optional = true
		}
	}
}

// keepImports drops what a bundle may have inlined from other packages.
func (s *scanner) keepImports() {
	all := s.refs
	s.refs, s.own = nil, nil
	for _, ref := range all {
		if ref.Op == Module || ref.IsImport() {
			s.refs = append(s.refs, ref)
		}
	}
}
