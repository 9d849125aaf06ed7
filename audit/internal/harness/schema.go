package harness

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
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

// Property returns the schema of an object's key, or nil.
func (s *Schema) Property(key string) *Schema {
	for i := range slices.Backward(s.Parts) {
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
	config := s.pluginPart(specifier, "Config")
	i := slices.IndexFunc(config.Decls, holdsValue)
	switch {
	case i < 0 && (config.Absent() || len(config.Decls) > 0):
		return Schema{}, absent
	case i < 0:
		return Schema{}, unknownf("%s", cmp.Or(config.Reason, "its Config cannot be found"))
	}
	r := schemaReader{Surface: s, tokens: map[string]*ts.File{}, steps: maxValueSteps}
	defer r.release()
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
