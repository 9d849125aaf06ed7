package payload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/codegen/shape"
)

// An instance is a declaration with its type arguments.
type instance struct {
	decl       *ts.Decl
	file, args string
}

func (r *resolver) named(sc scope, t ts.Type) *shape.Shape {
	if known := cmp.Or(sc.params[t.Name], keywords[t.Name]); known != nil && t.From == "" {
		return known
	}
	symbol := r.ResolveType(sc.decl, t)
	if t.From == "" && !slices.ContainsFunc(symbol.Decls, isType) {
		symbol = r.Imported(sc.decl, t.Name)
	}
	if len(symbol.Decls) > 0 {
		return r.declared(symbol, r.each(sc, t.Args), sc.depth)
	}
	if made := r.utility(sc, t); made != nil {
		return made
	}
	return opaque("%s is not declared in the Harness", t.Name)
}

func isType(d harness.Decl) bool {
	return d.Kind == ts.Interface || d.Kind == ts.Alias || d.Kind == ts.Enum || d.Kind == ts.Class
}

// declared returns the shape of a declared type. An instance of a generic type has no name of its own.
func (r *resolver) declared(symbol harness.Symbol, args []*shape.Shape, depth int) *shape.Shape {
	decls, _ := r.Merged(symbol) // the callers see to it that the whole workspace was read
	decls = slices.DeleteFunc(slices.Clone(decls), func(d harness.Decl) bool { return !isType(d) })
	if len(decls) == 0 || slices.ContainsFunc(decls, func(d harness.Decl) bool { return d.Kind == ts.Class }) {
		return opaque("%s is a class or a value, not data", symbol.Name)
	}
	first := decls[0]
	key := instance{decl: first.Decl, file: first.File}
	for _, arg := range args {
		key.args += fmt.Sprintf("%p", arg)
	}
	if known := r.instances[key]; known != nil {
		return known
	}
	if depth++; len(args) == 0 {
		depth = 0
	} else if depth > maxInstanceDepth {
		return opaque("%s is more than the limit of %d generic types deep", first.Name, maxInstanceDepth)
	}
	r.instances[key] = opaque("%s depends on itself", first.Name)
	var made *shape.Shape
	switch first.Kind {
	case ts.Alias:
		made = r.text(r.bind(first, args, depth), first.Type)
	case ts.Enum:
		made = enum(first)
	default:
		made = r.object(decls, args, depth)
	}
	// An alias of a named object or union is that type, but each alias of a brand is a name of its own.
	if len(args) == 0 && (made.Name == "" || made.Kind == shape.String || made.Kind == shape.Number) {
		made = r.name(made, first.Name, first.File)
	}
	r.instances[key] = made
	r.kept = append(r.kept, args...)
	return made
}

// name returns a copy of s that is declared under a name in a file.
func (r *resolver) name(s *shape.Shape, name, file string) *shape.Shape {
	named := *s
	named.Name, named.File = name, file
	if p := r.PackageOf(file); p != nil {
		named.Package = p.Name
	}
	return &named
}

// bind returns the scope of a declaration whose type parameters have those values, or their defaults.
func (r *resolver) bind(d harness.Decl, args []*shape.Shape, depth int) scope {
	sc := scope{decl: d, depth: depth}
	for i, param := range ts.ParseTypeParams(d.TypeParams) {
		if i < len(args) {
			sc = sc.with(param.Name, args[i])
		} else {
			sc = sc.with(param.Name, r.text(sc, param.Default.Text))
		}
	}
	return sc
}

// object returns the shape of an interface: the keys of its bases, then its own, then those that other packages add.
func (r *resolver) object(decls []harness.Decl, args []*shape.Shape, depth int) *shape.Shape {
	own, object := &shape.Shape{}, &shape.Shape{Kind: shape.Object, Open: true}
	for _, d := range decls {
		sc := r.bind(d, args, depth)
		r.addMembers(own, sc, d.Members)
		for _, text := range d.Bases {
			base := r.text(sc, text)
			if base.Kind != shape.Object {
				return opaque("%s extends %s, whose keys are not known", d.Name, text)
			}
			overlay(object, base)
		}
	}
	overlay(object, own)
	return object
}

// overlay gives an object the keys of another, in place of those that it has.
func overlay(object, other *shape.Shape) {
	object.Rest = cmp.Or(other.Rest, object.Rest)
	for _, f := range other.Fields {
		if i := slices.Index(object.Fields, object.Field(f.Name)); i >= 0 {
			object.Fields[i] = f
		} else {
			object.Fields = append(object.Fields, f)
		}
	}
}

func enum(d harness.Decl) *shape.Shape {
	values := make([]*shape.Shape, len(d.Members))
	for i, member := range d.Members {
		if member.Value == nil {
			return opaque("the values of %s are not written out", d.Name)
		}
		values[i] = constant(*member.Value)
	}
	return shape.Unite(values...)
}

// typeOf returns the shape of "typeof a", for a constant that has a type, is a literal, or is marked "as const".
func (r *resolver) typeOf(sc scope, t ts.Type) *shape.Shape {
	for _, d := range r.ResolveType(sc.decl, t).Decls {
		switch {
		case d.Kind != ts.Variable:
		case d.Type != "":
			return r.text(scope{decl: d}, d.Type)
		case d.Has(ts.Readonly) && d.Value != nil && (d.Value.Kind != ts.ArrayValue && d.Value.Kind != ts.ObjectValue || r.isAsConst(d)):
			return constant(r.Value(d))
		}
	}
	return opaque("the type of %s is inferred", t.Name)
}

// constant returns the shape that only one value has.
func constant(v ts.Value) *shape.Shape {
	switch v.Kind {
	case ts.StringValue:
		return literal(shape.String, v.Text)
	case ts.NumberValue:
		return number(v.Text)
	case ts.KeywordValue:
		return keywords[v.Text]
	case ts.ArrayValue:
		items := make([]*shape.Shape, len(v.Items))
		for i, item := range v.Items {
			items[i] = constant(item)
		}
		return &shape.Shape{Kind: shape.Array, Rest: &shape.Field{Shape: shape.Unite(items...)}}
	case ts.ObjectValue:
		object := &shape.Shape{Kind: shape.Object}
		for _, item := range v.Items {
			if item.Key == "" {
				return opaque("it has computed keys")
			}
			overlay(object, &shape.Shape{Fields: []*shape.Field{{Name: item.Key, Shape: constant(item)}}})
		}
		return object
	}
	return opaque("its type is inferred from a value")
}

// isAsConst reports whether "as const" follows a constant's array or object, which its declaration does not keep.
func (r *resolver) isAsConst(d harness.Decl) bool {
	text, _ := r.Commit.ReadText(d.File) // it was read for its declarations
	f, err := ts.Tokenize(d.File, text)
	if err != nil {
		return false
	}
	defer f.Release()
	for i := range f.Tokens {
		if end := f.Next(i + 2); f.Is(i, d.Name) && f.Is(i+1, "=") && f.Line(i) == d.Line {
			return f.Is(end, "as") && f.Is(end+1, "const")
		}
	}
	return false
}
