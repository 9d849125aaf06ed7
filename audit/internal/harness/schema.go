package harness

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/memo"
)

// A SchemaKind is the schemastery function that makes a [Schema].
type SchemaKind string

// The kinds. A schema that is made in any other way is an UnreadSchema.
const (
	UnreadSchema    SchemaKind = ""
	AnySchema       SchemaKind = "any"
	StringSchema    SchemaKind = "string"
	NumberSchema    SchemaKind = "number"
	BooleanSchema   SchemaKind = "boolean"
	ConstSchema     SchemaKind = "const"
	ObjectSchema    SchemaKind = "object"
	ArraySchema     SchemaKind = "array"
	DictSchema      SchemaKind = "dict"
	UnionSchema     SchemaKind = "union"
	IntersectSchema SchemaKind = "intersect"
)

// A Schema is what a plugin takes as its config, or as a part of it.
type Schema struct {
	Kind SchemaKind
	At   textfile.Place
	// Key is its name in the object that holds it.
	Key string
	// Required says that it takes no missing or null value. Default says that
	// the source gives it a value to take in place of one.
	Required, Default bool
	// Const is the one value of a ConstSchema.
	Const ts.Value
	// Min and Max bound a number, where they are not nil.
	Min, Max *float64
	// Parts are an object's properties, the members of a union or an
	// intersection, or the one schema of an array's or a dict's values.
	Parts []Schema
	// Open says that an object may have more properties.
	Open bool
}

// Property returns the schema of an object's key, or nil. The nil schema has none.
func (s *Schema) Property(key string) *Schema {
	for i := range slices.Backward(cmp.Or(s, &Schema{}).Parts) {
		switch part := &s.Parts[i]; {
		case s.Kind == ObjectSchema && part.Key == key:
			return part
		case s.Kind == IntersectSchema || s.Kind == UnionSchema:
			if found := part.Property(key); found != nil {
				return found
			}
		}
	}
	return nil
}

// ConfigOf returns the schema against which Cordis checks the config of a row that loads a specifier:
// the "Config" of its default export, or else of the module. It is absent if there is none.
func (s *Surface) ConfigOf(specifier string) (Schema, Status) {
	return CachedPair(s, "config "+specifier, func() (Schema, Status) { return s.readConfig(specifier) })
}

func (s *Surface) readConfig(specifier string) (Schema, Status) {
	config := s.pluginPart(specifier, "Config")
	i := slices.IndexFunc(config.Decls, holdsValue)
	switch {
	case i < 0 && (config.Absent() || len(config.Decls) > 0):
		return Schema{}, absent
	case i < 0:
		return Schema{}, unknownf("%s", cmp.Or(config.Reason, "its Config cannot be found"))
	}
	r := schemaReader{Surface: s, steps: maxValueSteps}
	schema := r.schema(r.initializer(config.Decls[i]))
	if schema.Kind == UnreadSchema {
		return schema, unknownf("%s: Config is not written as a schemastery schema", config.Decls[i].Place())
	}
	return schema, present
}

// pluginPart returns a property of the plugin that a specifier loads: its default export, or else the module.
func (s *Surface) pluginPart(specifier, name string) Symbol {
	plugin := s.ownExport(specifier, "default")
	if plugin.Present() && len(plugin.Decls) > 0 {
		return s.Statics(plugin).Get(name)
	} else if plugin.Absent() {
		return s.ownExport(specifier, name)
	}
	return plugin
}

func holdsValue(d Decl) bool { return d.Kind == ts.Variable || d.Kind == ts.Property }

// A schemaReader reads the chains of calls that make a schema, such as z.number().min(1).required().
// Declarations keep no such expression, so it reads the few files that it needs again.
type schemaReader struct {
	*Surface
	tokens memo.Map[string, *ts.File]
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

// initializer returns what a variable or a property is set to.
func (r *schemaReader) initializer(d Decl) expression {
	f := r.tokens.Get(d.File, func() *ts.File {
		f, _ := r.tokenize(d.File)
		return cmp.Or(f, &ts.File{})
	})
	for i := range f.Tokens {
		if !f.Is(i, d.Name) || f.Line(i) != d.Line {
			continue
		}
		if span, ok := initializerAt(f, i); ok {
			return expression{f, span, d}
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
	return path.Base(e.in.scope.file.names().Imports[e.Text(e.Start)].From) == "schemastery"
}

// call reads ".name(args)" at token i. The name is empty if something else stands there.
func (e expression) call(i int) (name string, args []expression, end int) {
	open := e.TypeArgumentsEnd(i + 2)
	if !e.Is(i, ".") || !e.Is(open, "(") {
		return "", nil, e.End
	}
	return e.Text(i + 1), lists.Map(e.List(open), e.part), e.Next(open)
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
