package types

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/lists"
)

// value returns the type of a symbol as a value. That of a class has its static members, and that of
// a module or a namespace its exports.
func (u *Universe) value(symbol Symbol) *Type {
	k, sc := key{op: "value", file: symbol.Module, count: len(symbol.Decls)}, scope{Universe: u}
	if len(symbol.Decls) > 0 {
		k.decl, k.file = symbol.Decls[0].Syntax(), symbol.Decls[0].Place().File
	} else if symbol.Module == "" {
		return u.opaque("%s", cmp.Or(symbol.Doubt, symbol.Name+" is not declared"))
	}
	return u.intern(k, nil, func() *Type {
		var held *Member
		hasStatics := symbol.Module != ""
		for _, d := range symbol.Decls {
			if kind := d.Syntax().Kind; kind == ts.Class || kind == ts.Enum || kind == ts.Namespace {
				hasStatics = true
			} else if !declaresType(d) {
				held = sc.member(held, d)
			}
		}
		statics := u.object(func(m *Members) { u.declareStatics(m, u.resolver.Merge(symbol)) })
		switch {
		case held == nil:
			return statics
		case hasStatics:
			return u.intersect(held.typ.get(), statics)
		}
		return held.typ.get()
	})
}

func (u *Universe) declareStatics(m *Members, symbol Symbol) {
	exports, doubt := u.resolver.Exports(symbol)
	m.doubt(cmp.Or(symbol.Doubt, doubt))
	for _, decl := range symbol.Decls {
		d, sc := decl.Syntax(), scope{Universe: u}.enter(decl, nil, false)
		if d.Kind == ts.Class || d.Kind == ts.Enum {
			sc.declare(m, d.Members, func(member *ts.Decl) bool { return d.Kind == ts.Enum || isStatic(member) })
		}
		for _, base := range d.Bases {
			if d.Kind == ts.Class && !isErrorClass(sc.text(base)) {
				m.include(u.value(u.resolver.Lookup(decl, sc.parse(base))), false)
			}
		}
	}
	for _, export := range exports {
		// A namespace may export a type with the name of a static member.
		member := *cmp.Or(m.Get(export.Name), &Member{Symbol: Symbol{Name: export.Name, Module: export.Module, Doubt: export.Doubt}, typ: u.later(func() *Type { return u.value(export) })})
		member.Decls = slices.Concat(member.Decls, export.Decls)
		m.set(&member)
	}
}

// held returns the type of the variable or the property that is the scope's declaration.
func (sc scope) held() *Type {
	switch d := sc.in.Syntax(); {
	case d.Type != "" || d.Value == nil:
		return sc.text(d.Type)
	case d.Value.Kind == ts.NameValue:
		named := sc.value(sc.resolver.Lookup(sc.in, ts.Type{Kind: ts.QueryType, Name: d.Value.Text}))
		if !d.Has(ts.Readonly) && slices.ContainsFunc(named.Parts(), func(part *Type) bool { return part.Literal }) {
			return Inferred // the compiler may widen it
		}
		return named
	default:
		return sc.constant(sc.resolver.Value(sc.in), d.Value.Const || d.Has(ts.Readonly) && d.Value.Kind < ts.ArrayValue)
	}
}

// constant returns the type of an initializer. Unless it is exact, as with "as const", the compiler
// widens it, and only an object's keys are known.
func (sc scope) constant(v ts.Value, exact bool) *Type {
	switch {
	case v.Kind == ts.ObjectValue:
		return sc.object(func(m *Members) {
			for i, item := range v.Items {
				if item.Key == "" {
					m.doubt(sc.in.Syntax().Name + " has computed or spread keys")
					continue
				}
				d := sc.in.Member(&sc.inline(ts.Decl{Kind: ts.Property, Name: item.Key, Value: &v.Items[i]})[0])
				m.set(&Member{Symbol: Symbol{Name: item.Key, Decls: []Decl{d}}, typ: sc.later(func() *Type { return sc.constant(item, exact || item.Const) })})
			}
		})
	case !exact:
	case v.Kind == ts.StringValue:
		return sc.literal(String, v.Text)
	case v.Kind == ts.NumberValue:
		return sc.number(v.Text)
	case v.Kind == ts.KeywordValue:
		return keywords[v.Text]
	case v.Kind == ts.ArrayValue:
		return &Type{Kind: Array, elem: sc.later(func() *Type {
			return sc.union(0, lists.Map(v.Items, func(item ts.Value) *Type { return sc.constant(item, true) })...)
		})}
	}
	return Inferred
}

// Holder returns an object type of which only one property is known.
func (u *Universe) Holder(name string, d Decl, held *Type) *Type {
	defer u.lock().Unlock()
	return u.intern(key{op: "holder", text: name, decl: d.Syntax()}, []*Type{held}, func() *Type {
		return u.object(func(m *Members) {
			m.doubt("only its " + name + " is known")
			m.set(&Member{Symbol: Symbol{Name: name, Decls: []Decl{d}}, typ: u.later(func() *Type { return held })})
		})
	})
}
