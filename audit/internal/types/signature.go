package types

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// A Signature is one overload of a function.
type Signature struct {
	outer scope
	// types has the parameters' types, and then the result's.
	types *lazy[[]*lazy[*Type]]
}

// signature returns the signature that is the scope's declaration, given some of its type arguments.
func (sc scope) signature(args []*Type) *Signature {
	return &Signature{sc, &lazy[[]*lazy[*Type]]{universe: sc.Universe, compute: func() []*lazy[*Type] {
		d, inner := sc.in.Syntax(), sc.enter(sc.in, args, false)
		params := each(d.Params, func(p ts.Param) *lazy[*Type] { return sc.later(func() *Type { return inner.text(p.Type) }) })
		return append(params, sc.later(func() *Type {
			if d.Returns == "" && d.Has(ts.Async) {
				return &Type{Kind: Promise, elem: sc.later(func() *Type { return Inferred })}
			}
			return inner.text(d.Returns)
		}))
	}}}
}

// Signature returns the signature of a declaration that can be called.
func (u *Universe) Signature(d Decl) *Signature { return scope{Universe: u, in: d}.signature(nil) }

// Decl returns the declaration.
func (s *Signature) Decl() Decl { return s.outer.in }

// Syntax returns the declaration as it is written.
func (s *Signature) Syntax() *ts.Decl { return s.outer.in.Syntax() }

// Param returns the type of the argument at a position. It is opaque for one that is not declared by itself.
func (s *Signature) Param(i int) *Type {
	if params := s.Syntax().Params; i >= len(params) || params[i].Rest {
		return Inferred
	}
	return s.types.force()[i].force()
}

// Result returns the type of what a call gives.
func (s *Signature) Result() *Type { return s.types.force()[len(s.Syntax().Params)].force() }

// Given returns the signature for a call whose arguments at some positions are known strings. A type
// parameter that is the whole type of such an argument stands for that string.
func (s *Signature) Given(arguments map[int]string) *Signature {
	d := s.Syntax()
	if d.TypeParams == "" || len(arguments) == 0 {
		return s
	}
	defer s.outer.lock().Unlock()
	return s.outer.signature(each(ts.ParseTypeParams(d.TypeParams), func(p ts.TypeParam) *Type {
		if text, ok := arguments[slices.IndexFunc(d.Params, func(q ts.Param) bool { return q.Type == p.Name })]; ok {
			return s.outer.literal(String, text)
		}
		return nil
	}))
}
