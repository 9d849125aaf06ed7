package resolve

import (
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// Types are taken apart into variants by substituting names, and nothing is
// inferred. Where the truth would need a type checker, the variants are more
// than the type has, or one of them has no form. So what no variant allows, the
// type does not allow.

// Bounds on taking one type apart: the types looked through in a row, and the variants of an intersection.
const (
	maxTypeDepth = 24
	maxVariants  = 256
)

// A typed is a type as the declaration in writes it.
type typed struct {
	ts.Type
	in    harness.Decl
	bound *bindings
}

func (t typed) arg(i int) typed { return typed{t.Args[i], t.in, t.bound} }

func (t typed) args() []typed {
	all := make([]typed, len(t.Args))
	for i := range all {
		all[i] = t.arg(i)
	}
	return all
}

// Bindings say what type parameters stand for. They are not changed once made, and nil has none.
type bindings struct{ to map[typeParam]typed }

// A typeParam is a type parameter of a declaration or, with none, the key of a mapped type.
type typeParam struct {
	of   *ts.Decl
	name string
}

func (b *bindings) get(p typeParam) (typed, bool) {
	if b == nil {
		return typed{}, false
	}
	t, ok := b.to[p]
	return t, ok
}

// with returns b and more together.
func (b *bindings) with(more map[typeParam]typed) *bindings {
	if len(more) == 0 {
		return b
	}
	joined := &bindings{map[typeParam]typed{}}
	if b != nil {
		maps.Copy(joined.to, b.to)
	}
	maps.Copy(joined.to, more)
	return joined
}

// A variant is one alternative of a type. One with no form may be anything.
type variant struct {
	form project.Form
	// text is the one string that it is, if literal is set.
	text    string
	literal bool
	// open says that it comes from an interface to which plugins add.
	open bool
	// inner is what a list holds or a promise gives.
	inner typed
	// members are an object's; a function has its signatures under "".
	members harness.Table
	bound   *bindings
}

var anything = []variant{{}}

func isUnknown(v variant) bool { return v.form == "" }

type typeKey struct {
	in    *ts.Decl
	text  string
	bound *bindings
}

// variants returns the alternatives of a type.
func (r *Release) variants(t typed) []variant {
	key := typeKey{t.in.Decl, t.Text, t.bound}
	found, done := r.expanded[key]
	if !done {
		if r.typeDepth++; t.Text == "" || r.typeDepth > maxTypeDepth {
			found = anything
		} else {
			r.expanded[key] = anything // for a type that refers to itself
			found = r.takeApart(t)
			r.expanded[key] = found
		}
		r.typeDepth--
	}
	return found
}

func (r *Release) takeApart(t typed) (all []variant) {
	if element, ok := t.Element(); ok {
		return []variant{{form: project.ListForm, inner: typed{element, t.in, t.bound}}}
	}
	switch t.Kind {
	case ts.NamedType:
		return r.named(t)
	case ts.LiteralType:
		return []variant{{form: project.StringForm, text: t.Name, literal: true}}
	case ts.TemplateType:
		return []variant{{form: project.StringForm}}
	case ts.NumberType:
		return []variant{{form: project.NumberForm}}
	case ts.TupleType:
		return []variant{{form: project.ListForm}}
	case ts.ObjectType, ts.FunctionType, ts.QueryType:
		return []variant{objectWith(r.MembersOf(t.in, t.Type), t.bound)}
	case ts.UnionType:
		for i := range t.Args {
			all = append(all, r.variants(t.arg(i))...)
		}
		return all
	case ts.ConditionalType:
		return slices.Concat(r.variants(t.arg(2)), r.variants(t.arg(3)))
	case ts.IntersectionType:
		return r.intersection(t)
	case ts.KeyofType:
		return r.keysOf(r.variants(t.arg(0)))
	case ts.IndexedType:
		return r.indexed(t)
	}
	return anything
}

// objectWith returns the variant that has those members. It has no form if they say nothing.
func objectWith(members harness.Table, bound *bindings) variant {
	v := variant{form: project.ObjectForm, members: members, bound: bound}
	if members.Get("").Present() {
		v.form = project.FunctionForm
	} else if len(members.Symbols) == 0 {
		// An empty type takes a string as well as an object.
		v.form = ""
	}
	return v
}

func (r *Release) intersection(t typed) []variant {
	all := r.variants(t.arg(0))
	for i := 1; i < len(t.Args); i++ {
		var crossed []variant
		for _, a := range all {
			for _, b := range r.variants(t.arg(i)) {
				crossed = append(crossed, intersect(a, b))
			}
		}
		if all = crossed; len(all) > maxVariants {
			return anything
		}
	}
	return all
}

func intersect(a, b variant) variant {
	switch {
	case b.literal && !a.literal, a.hasMembers() && !b.hasMembers():
		return b // a brand adds nothing when the code runs
	case !a.hasMembers():
		return a
	}
	both := objectWith(harness.Join(a.table(), b.table()), a.bound)
	if both.open = a.open || b.open; b.bound != nil && b.bound != a.bound {
		both.bound = a.bound.with(b.bound.to)
	}
	return both
}

// hasMembers reports whether v is, or may be, something whose members are declared.
func (v variant) hasMembers() bool {
	return v.form == "" || v.form == project.ObjectForm || v.form == project.FunctionForm
}

// table returns v's members, as far as they are known.
func (v variant) table() harness.Table {
	if v.form == project.NoForm || v.hasMembers() && (v.members.Symbols != nil || v.members.Incomplete != "") {
		return v.members
	}
	return harness.Table{Incomplete: "its type needs a type checker"}
}

// A variantsKey names a list of variants, none of which is ever changed, and perhaps one of their properties.
type variantsKey struct {
	first *variant
	count int
	name  string
}

// tableOf returns the members that any of the variants has.
func (r *Release) tableOf(variants []variant) harness.Table {
	switch len(variants) {
	case 0:
		return harness.Table{}
	case 1:
		return variants[0].table()
	}
	return remember(r.tables, variantsKey{&variants[0], len(variants), ""}, func() harness.Table {
		tables := make([]harness.Table, len(variants))
		for i, v := range variants {
			tables[i] = v.table()
		}
		return harness.Join(tables...)
	})
}

func (r *Release) keysOf(variants []variant) (keys []variant) {
	table := r.tableOf(variants)
	if table.Incomplete != "" {
		keys = append(keys, variant{})
	}
	for _, symbol := range table.Symbols {
		keys = append(keys, variant{form: project.StringForm, text: symbol.Name, literal: true, open: true})
	}
	return keys
}

// indexed returns the variants of A[B].
func (r *Release) indexed(t typed) (all []variant) {
	for _, key := range r.variants(t.arg(1)) {
		var found []variant
		switch owner := t.arg(0); {
		case key.form == project.NumberForm:
			found = r.inside(r.variants(owner), project.ListForm)
		case !key.literal:
		case owner.Kind == ts.MappedType && len(owner.Args) == 2:
			bound := t.bound.with(map[typeParam]typed{{name: owner.Name}: literalType(key.text)})
			found = r.variants(typed{owner.Args[1], t.in, bound})
		default:
			found = r.property(r.variants(owner), key.text)
		}
		if found == nil {
			found = anything
		}
		for _, v := range found {
			v.open = v.open || key.open
			all = append(all, v)
		}
	}
	return all
}

func literalType(text string) typed {
	return typed{Type: ts.Type{Kind: ts.LiteralType, Name: text, Text: ts.Quote(text)}}
}
