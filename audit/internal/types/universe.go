package types

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/memo"
)

// A generic type can name ever larger instances of itself. What lies past these limits is opaque.
const (
	maxNesting       = 400     // evaluations that wait for one another
	maxInstanceDepth = 40      // generic types, each named by the one before
	maxGuesses       = 3       // generic aliases, each named by an undecided conditional type in the one before
	maxProduct       = 500     // pairs of parts, where two unions are intersected
	maxSteps         = 100_000 // for one question
)

// A Decl is a declaration together with the scope that resolves its names.
type Decl interface {
	Syntax() *ts.Decl
	Place() textfile.Place
	// Member returns a declaration that is written inside this one.
	Member(*ts.Decl) Decl
}

// A Symbol is what a name stands for: declarations, or the file Module as a whole.
type Symbol struct {
	Name, Module string
	Decls        []Decl
	// Doubt says why declarations may be missing.
	Doubt string
}

// A Resolver finds the declarations of one commit.
type Resolver interface {
	// Lookup finds what a named type or a "typeof" means where a declaration writes it.
	Lookup(in Decl, name ts.Type) Symbol
	// Merge adds to a symbol the declarations that augment it.
	Merge(Symbol) Symbol
	// Exports lists what a module or a namespace exports, and says why there may be more.
	Exports(Symbol) ([]Symbol, string)
	// Value returns a declaration's initializer, with constants in place of their names.
	Value(Decl) ts.Value
}

// A Universe holds the types of one commit. Its exported methods take its lock, and the others need it.
type Universe struct {
	resolver Resolver

	mu             sync.Mutex
	interned       map[key]*lazy[*Type]
	ids            map[*Type]int
	parsed         memo.Map[string, ts.Type]
	nesting, steps int
}

// NewUniverse returns a universe in which nothing has been evaluated yet.
func NewUniverse(r Resolver) *Universe {
	return &Universe{resolver: r, interned: map[key]*lazy[*Type]{}, ids: map[*Type]int{}}
}

// lock starts a question, and returns the mutex to unlock at its end.
func (u *Universe) lock() *sync.Mutex {
	u.mu.Lock()
	u.steps = 0
	return &u.mu
}

// A lazy is a value that is computed when it is first needed, which lets a type refer to itself.
type lazy[T any] struct {
	universe *Universe
	compute  func() T
	// value starts as what a computation gets that asks for its own result.
	value T
	done  atomic.Bool
}

// get returns the value to a caller that holds the lock.
func (l *lazy[T]) get() (value T) {
	if l == nil {
		return value
	}
	if u, compute := l.universe, l.compute; compute != nil && u.nesting < maxNesting {
		l.compute = nil
		u.nesting++
		l.value = compute()
		u.nesting--
		l.done.Store(true)
	}
	return l.value
}

// force returns the value to a caller that does not hold the lock.
func (l *lazy[T]) force() T {
	if l != nil && !l.done.Load() {
		defer l.universe.lock().Unlock()
	}
	return l.get()
}

var circular = &Type{Reason: "it depends on itself, or on too long a chain of types"}

func (u *Universe) later(compute func() *Type) *lazy[*Type] {
	return &lazy[*Type]{universe: u, compute: compute, value: circular}
}

// A key identifies a type by how it is made: by which operation, and from what.
type key struct {
	op, text, args string
	decl           *ts.Decl
	file           string
	count          int
}

// intern returns the type that is made from a key and some other types, and computes it only once.
func (u *Universe) intern(k key, args []*Type, compute func() *Type) *Type {
	var ids []byte
	for _, arg := range args {
		if u.ids[arg] == 0 {
			u.ids[arg] = len(u.ids) + 1
		}
		ids = binary.AppendUvarint(ids, uint64(u.ids[arg]))
	}
	if k.args = string(ids); u.interned[k] == nil {
		u.interned[k] = u.later(compute)
	}
	return u.interned[k].get()
}

func (u *Universe) opaque(format string, args ...any) *Type {
	reason := fmt.Sprintf(format, args...)
	return u.intern(key{op: "opaque", text: reason}, nil, func() *Type { return &Type{Reason: reason} })
}

func (u *Universe) literal(kind Kind, value string) *Type {
	return u.intern(key{op: "literal", text: value, count: int(kind)}, nil, func() *Type { return &Type{Kind: kind, Literal: true, Value: value} })
}

// union returns the union of some types, with their flags and more. A nil type adds nothing.
func (u *Universe) union(flags Flags, operands ...*Type) *Type {
	operands = slices.Compact(slices.DeleteFunc(slices.Clone(operands), func(t *Type) bool { return t == nil || t == Never }))
	switch {
	case len(operands) == 0 && flags == 0:
		return Never
	case len(operands) == 1 && flags&^operands[0].Flags == 0:
		return operands[0]
	}
	return u.intern(key{op: "union", count: int(flags)}, operands, func() *Type {
		t, seen := &Type{Kind: Union, Flags: flags, Operands: operands}, map[*Type]bool{}
		for _, operand := range operands {
			t.Flags |= operand.Flags
			for _, part := range operand.Parts() {
				if !seen[part] {
					seen[part], t.parts = true, append(t.parts, part)
				}
			}
		}
		return t
	})
}

// Eval returns the type that the declaration in writes as text.
func (u *Universe) Eval(in Decl, text string) *Type {
	defer u.lock().Unlock()
	return u.intern(key{op: "text", text: text, decl: in.Syntax(), file: in.Place().File}, nil, func() *Type { return scope{Universe: u, in: in}.text(text) })
}

// TypeOf returns the type that a symbol declares, whatever its type arguments are. For a symbol that
// declares none, it is [Universe.ValueOf].
func (u *Universe) TypeOf(symbol Symbol) *Type {
	if !slices.ContainsFunc(symbol.Decls, declaresType) {
		return u.ValueOf(symbol)
	}
	defer u.lock().Unlock()
	return scope{Universe: u}.instance(symbol, nil, false)
}

// ValueOf returns the type of a symbol that is used as a value.
func (u *Universe) ValueOf(symbol Symbol) *Type {
	defer u.lock().Unlock()
	return u.value(symbol)
}

// Union returns the union of some types, with their flags and more. A nil type adds nothing.
func (u *Universe) Union(flags Flags, types ...*Type) *Type {
	defer u.lock().Unlock()
	return u.union(flags, types...)
}

// Map returns the union of what do gives for each part of t, which keeps t's flags.
func (u *Universe) Map(t *Type, do func(part *Type) *Type) *Type {
	return u.Union(t.Flags, lists.Map(t.Parts(), do)...)
}

// Filter returns the parts of t that keep accepts, with t's flags.
func (u *Universe) Filter(t *Type, keep func(part *Type) bool) *Type {
	return u.Union(t.Flags, slices.DeleteFunc(slices.Clone(t.Parts()), func(part *Type) bool { return !keep(part) })...)
}
