package resolve

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

var primitives = map[string]project.Form{
	"string": project.StringForm, "number": project.NumberForm,
	"boolean": project.BooleanForm, "true": project.BooleanForm, "false": project.BooleanForm,
	"undefined": project.NoForm, "null": project.NoForm, "void": project.NoForm,
}

// natives are the classes of the language that no literal is an instance of.
var natives = map[string]project.Form{
	"AbortSignal": "an AbortSignal", "Date": "a Date", "RegExp": "a RegExp", "URL": "a URL", "Uint8Array": "a Uint8Array",
	"Map": "a Map", "ReadonlyMap": "a Map", "Set": "a Set", "ReadonlySet": "a Set",
}

// named returns the variants of a type that is written as a name.
func (r *Release) named(t typed) []variant {
	if form, ok := primitives[t.Text]; ok {
		return []variant{{form: form}}
	}
	if key, ok := t.bound.get(typeParam{name: t.Text}); ok {
		return r.variants(key)
	}
	if p, owner, ok := t.in.TypeParam(t.Text); ok {
		if argument, ok := t.bound.get(typeParam{owner.Decl, p.Name}); ok {
			return r.variants(argument)
		}
		return widened(r.variants(typed{p.Constraint, owner, t.bound}))
	}
	symbol := r.ResolveType(t.in, t.Type)
	if !symbol.Present() {
		return r.builtin(t)
	}
	return r.instances(symbol, t.args())
}

// widened returns the variants of something that extends a type, and so may have more members.
func widened(variants []variant) []variant {
	variants = slices.Clone(variants)
	for i := range variants {
		variants[i].members.Incomplete = cmp.Or(variants[i].members.Incomplete, "its type is a type parameter")
	}
	return variants
}

// builtin returns the variants of one of the language's own types.
func (r *Release) builtin(t typed) []variant {
	if t.Name == "never" {
		return []variant{}
	}
	if form, ok := natives[t.Name]; ok {
		return []variant{{form: form}}
	}
	if len(t.Args) == 0 {
		return anything
	}
	switch t.Name {
	case "Promise", "PromiseLike":
		return []variant{{form: project.PromiseForm, inner: t.arg(0)}}
	case "Iterable", "IterableIterator", "AsyncIterable":
		return []variant{{inner: t.arg(0)}}
	case "Readonly", "NoInfer", "NonNullable", "Extract", "Exclude":
		return r.variants(t.arg(0))
	}
	members, whole := r.MembersOf(t.in, t.Type), r.variants(t.arg(0))
	switch {
	case t.Name == "Record":
		return []variant{objectWith(members, t.bound)}
	case len(whole) == 1:
		return []variant{objectWith(members, whole[0].bound)}
	}
	return anything // of a union, only the common members are left
}

// instances returns the variants of a declared type, given its type arguments.
func (r *Release) instances(symbol harness.Symbol, arguments []typed) []variant {
	bound := map[typeParam]typed{}
	for _, d := range symbol.Decls {
		switch d.Kind {
		case ts.Enum:
			return anything
		case ts.Alias, ts.Class, ts.Interface:
			if r.bind(bound, d, arguments, 0); d.Kind == ts.Alias && d.Members == nil {
				return r.variants(typed{r.parse(d.Type), d, (*bindings)(nil).with(bound)})
			}
		}
	}
	return []variant{objectWith(r.Members(symbol), (*bindings)(nil).with(bound))}
}

// bind notes what the type parameters of d stand for, and those of the types that it extends.
func (r *Release) bind(bound map[typeParam]typed, d harness.Decl, arguments []typed, depth int) {
	own := &bindings{map[typeParam]typed{}}
	for i, p := range r.typeParams(d) {
		// A default is left out: it is wrong where the project names the type with arguments.
		if i < len(arguments) {
			bound[typeParam{d.Decl, p.Name}], own.to[typeParam{d.Decl, p.Name}] = arguments[i], arguments[i]
		}
	}
	for _, text := range d.Bases {
		base := typed{r.parse(text), d, own}
		if len(base.Args) == 0 || depth > maxTypeDepth/4 {
			continue
		}
		given := base.args()
		for _, inherited := range r.ResolveType(d, base.Type).Decls {
			r.bind(bound, inherited, given, depth+1)
		}
	}
}

func (r *Release) typeParams(d harness.Decl) []ts.TypeParam {
	if d.TypeParams == "" {
		return nil
	}
	return ts.ParseTypeParams(d.TypeParams)
}

// property returns the variants of a property, over all the variants that have it.
func (r *Release) property(owners []variant, name string) []variant {
	if len(owners) == 0 {
		return nil
	}
	return remember(r.properties, variantsKey{&owners[0], len(owners), name}, func() (all []variant) {
		seen := map[variantsKey]bool{}
		for i := range owners {
			if held := r.heldBy(&owners[i], name); len(held) > 0 && !seen[variantsKey{&held[0], len(held), ""}] {
				seen[variantsKey{&held[0], len(held), ""}] = true
				all = append(all, held...)
			}
		}
		if len(all) > 4*maxVariants {
			return anything
		}
		return all
	})
}

// heldBy returns the variants of a property of one variant.
func (r *Release) heldBy(owner *variant, name string) []variant {
	switch symbol := owner.table().Get(name); {
	case symbol.Present():
		return r.held(symbol, owner.bound)
	case symbol.Absent():
		return nil
	}
	return anything
}

// held returns the variants of what a variable, a property, a function or a class is as a value.
func (r *Release) held(symbol harness.Symbol, bound *bindings) (all []variant) {
	if slices.ContainsFunc(symbol.Decls, func(d harness.Decl) bool { return d.Has(ts.Callable) }) {
		calls := harness.Symbol{Status: symbol.Status, Decls: slices.DeleteFunc(slices.Clone(symbol.Decls), func(d harness.Decl) bool { return !d.Has(ts.Callable) })}
		members := r.Statics(symbol)
		members.Symbols = slices.DeleteFunc(slices.Concat([]harness.Symbol{calls}, members.Symbols), func(s harness.Symbol) bool { return s.Name == "" && s.Decls[0] != calls.Decls[0] })
		return []variant{objectWith(members, bound)}
	}
	for _, d := range symbol.Decls {
		if d.Type != "" && (d.Kind == ts.Property || d.Kind == ts.Variable) {
			if variants := r.variants(typed{r.parse(d.Type), d, bound}); all == nil {
				all = slices.Clip(variants)
			} else {
				all = append(all, variants...)
			}
		}
	}
	if all == nil {
		// An inferred type may be wider than its initializer shows, so it has members but no form.
		return []variant{{members: r.Statics(symbol), bound: bound}}
	}
	return all
}

// inside returns what the lists, or the promises, among the variants hold; nil if there are none.
func (r *Release) inside(variants []variant, form project.Form) (all []variant) {
	others := false
	for _, v := range variants {
		if v.form == form || form == project.ListForm && isUnknown(v) && v.inner.Text != "" {
			all = append(all, r.variants(v.inner)...)
		} else {
			others = others || isUnknown(v)
		}
	}
	if all != nil && others {
		all = append(all, variant{})
	}
	return all
}

// narrow returns the variants whose property may be that string.
func (r *Release) narrow(variants []variant, property, text string) []variant {
	return slices.DeleteFunc(slices.Clone(variants), func(v variant) bool {
		return !Allows(r.heldBy(&v, property), text)
	})
}

// Allows reports whether one of the variants may be that string.
func Allows(variants []variant, text string) bool {
	return slices.ContainsFunc(variants, func(v variant) bool {
		return isUnknown(v) || v.form == project.StringForm && (!v.literal || v.text == text)
	})
}

// FormsOf returns the forms that the variants have, apart from nothing; or false if one is unknown.
func FormsOf(variants []variant) (forms []project.Form, known bool) {
	for _, v := range variants {
		if isUnknown(v) {
			return nil, false
		}
		if v.form != project.NoForm && !slices.Contains(forms, v.form) {
			forms = append(forms, v.form)
		}
	}
	return forms, len(variants) > 0
}
