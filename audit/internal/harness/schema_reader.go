package harness

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// A schemaReader reads the chains of calls that make a schema, such as z.number().min(1).required().
// Declarations keep no such expression, so it reads the few files that it needs again.
type schemaReader struct {
	*Surface
	tokens map[string]*ts.File
	steps  int
}

// An expression is a span of tokens in the declaration in. The zero expression cannot be read.
type expression struct {
	*ts.File
	ts.Span
	in Decl
}

func (e expression) part(span ts.Span) expression { return expression{e.File, span, e.in} }

func (e expression) from(i int) expression { return e.part(ts.Span{Start: i, End: e.End}) }

// endsAt reports whether no more than a cast is left of e at token i.
func (e expression) endsAt(i int) bool { return i >= e.End || e.Is(i, "as") || e.Is(i, "satisfies") }

func (r *schemaReader) release() {
	for _, f := range r.tokens {
		f.Release()
	}
}

// initializer returns what a variable or a property is set to.
func (r *schemaReader) initializer(d Decl) expression {
	f := r.tokens[d.File]
	if f == nil {
		text, err := r.Commit.ReadText(d.File)
		if err == nil {
			f, err = ts.Tokenize(d.File, text)
		}
		if err != nil {
			return expression{}
		}
		r.tokens[d.File] = f
	}
	for i := range f.Tokens {
		if !f.Is(i, d.Name) || f.Line(i) != d.Line {
			continue
		}
		if i++; f.Is(i, ":") {
			i = f.TypeEnd(i + 1)
		}
		if f.Is(i, "=") {
			return expression{f, ts.Span{Start: i + 1, End: f.ExpressionEnd(i + 1)}, d}
		}
	}
	return expression{}
}

// constant returns what the name at the start of e is set to.
func (r *schemaReader) constant(e expression) expression {
	if r.steps--; r.steps > 0 && e.Kind(e.Start) == ts.Name {
		decls := r.Resolve(e.in, e.Text(e.Start)).Decls
		if i := slices.IndexFunc(decls, holdsValue); i >= 0 {
			return r.initializer(decls[i])
		}
	}
	return expression{}
}

// value returns e as a value, with constants in place of their names.
func (r *schemaReader) value(e expression) ts.Value {
	return r.evaluate(e.in, e.ValueOf(e.Span), &r.steps)
}

func (r *schemaReader) schema(e expression) Schema {
	if e.File == nil {
		return Schema{}
	}
	var s Schema
	next := e.Next(e.Start)
	switch value := r.value(e); {
	case value.Kind == ts.StringValue || value.Kind == ts.NumberValue || value.Kind == ts.KeywordValue && value.Text != "null":
		return Schema{Kind: ConstSchema, At: e.Place(e.Start), Const: value, Required: true}
	case e.Is(e.Start, "("):
		s = r.schema(e.part(ts.Span{Start: e.Start + 1, End: next - 1}))
	case e.isSchemastery():
		name, args, end := e.call(next)
		s, next = r.made(name, args), end
	case e.Is(next, ".") && !e.Is(e.TypeArgumentsEnd(next+2), "("):
		// A property of a constant object of schemas.
		fields := Schema{Kind: ObjectSchema}
		r.items(&fields, r.constant(e), "{")
		if property := fields.Property(e.Text(next + 1)); property != nil {
			s = *property
		}
		next += 2
	case e.Is(e.Start, "String") || e.Is(e.Start, "Number") || e.Is(e.Start, "Boolean"):
		s = Schema{Kind: SchemaKind(strings.ToLower(e.Text(e.Start))), Required: true}
	default:
		s = r.schema(r.constant(e))
	}
	for !e.endsAt(next) {
		name, args, end := e.call(next)
		if name == "" {
			return Schema{}
		}
		r.modify(&s, name, args)
		next = end
	}
	s.At = e.Place(e.Start)
	return s
}

// isSchemastery reports whether e starts with the name under which its file imports that library.
func (e expression) isSchemastery() bool {
	return path.Base(e.in.scope.file.names().imports[e.Text(e.Start)].from) == "schemastery"
}

// call reads ".name(args)" at token i. The name is empty if something else stands there.
func (e expression) call(i int) (name string, args []expression, end int) {
	open := e.TypeArgumentsEnd(i + 2)
	if !e.Is(i, ".") || !e.Is(open, "(") {
		return "", nil, e.End
	}
	for _, span := range e.List(open) {
		args = append(args, e.part(span))
	}
	return e.Text(i + 1), args, e.Next(open)
}

// made returns the schema that a function of schemastery makes.
func (r *schemaReader) made(function string, args []expression) Schema {
	s := Schema{Kind: SchemaKind(function)}
	switch {
	case s.Kind == AnySchema || s.Kind == StringSchema || s.Kind == NumberSchema || s.Kind == BooleanSchema:
	case function == "natural" || function == "percent":
		s.Kind, s.Min = NumberSchema, new(0.0)
	case len(args) == 0:
		return Schema{}
	case s.Kind == ConstSchema:
		s = r.schema(args[0])
		s.Required = false
	case s.Kind == ArraySchema || s.Kind == DictSchema:
		s.Parts = []Schema{r.schema(args[0])}
	case s.Kind == UnionSchema || s.Kind == IntersectSchema:
		r.items(&s, args[0], "[")
	case s.Kind == ObjectSchema:
		r.items(&s, args[0], "{")
	default:
		return Schema{}
	}
	return s
}

// items adds to s the items of the array or object literal that e is, or names.
func (r *schemaReader) items(s *Schema, e expression, bracket string) {
	for e.File != nil && e.Kind(e.Start) == ts.Name && e.endsAt(e.Start+1) {
		e = r.constant(e)
	}
	if e.File == nil || !e.Is(e.Start, bracket) || !e.endsAt(e.Next(e.Start)) {
		s.addUnread()
		return
	}
	for _, span := range e.List(e.Start) {
		switch item, i := e.part(span), span.Start; {
		case item.Is(i, "..."):
			r.items(s, item.from(i+1), bracket)
		case bracket == "[":
			s.Parts = append(s.Parts, r.schema(item))
		case item.Is(i+1, ":") || span.End == i+1:
			property := r.schema(item.from(min(i+2, span.End-1)))
			property.Key, property.At = item.Value(i), item.Place(i)
			s.Parts = append(slices.DeleteFunc(s.Parts, func(p Schema) bool { return p.Key == property.Key }), property)
		default:
			s.addUnread()
		}
	}
}

// addUnread notes that s has parts which the source does not show.
func (s *Schema) addUnread() {
	if s.Kind == ObjectSchema {
		s.Open = true
	} else {
		s.Parts = append(s.Parts, Schema{})
	}
}

// modify applies a method of a schema. Most only describe it, or narrow it in ways that are not checked.
func (r *schemaReader) modify(s *Schema, method string, args []expression) {
	var first ts.Value
	if len(args) > 0 {
		first = r.value(args[0])
	}
	var bound *float64
	if n, err := strconv.ParseFloat(first.Text, 64); err == nil && first.Kind == ts.NumberValue {
		bound = &n
	}
	switch method {
	case "required":
		s.Required = len(args) == 0 || first.Text == "true"
	case "default":
		s.Default = true
	case "min":
		s.Min = bound
	case "max":
		s.Max = bound
	case "loose":
		*s = Schema{Kind: AnySchema, Required: s.Required}
	case "set", "push":
		*s = Schema{}
	}
}
