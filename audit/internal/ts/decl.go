package ts

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/lists"
)

// A Module is what a file, a namespace or a "declare module" block declares at its top level.
type Module struct {
	// Imports are the import declarations and the re-exports, in order.
	Imports []Import
	// Exports are the local names that "export {a as b}" and "export default a" export. A declaration
	// with its own "export" has the flag [Exported] instead.
	Exports []Binding
	Decls   []Decl
	// IsModule is set if there is any import or export. "declare module" then augments a module; in
	// any other file it declares one.
	IsModule bool
	// ExportsAll is set if no export list, default or assignment limits what is exported. In a
	// declaration file or an ambient block, every declaration is then exported.
	ExportsAll bool
	// Assigned is set by "export =", after which the exported names are not known.
	Assigned bool
}

// An Import is one statement that names another module.
type Import struct {
	From string
	// Line is the line of From, and Token its index in the file that it was read from.
	Line, Token int
	// Names is empty for "import 'a'". "export * from" has one binding, with both names "*".
	Names    []Binding
	Reexport bool
	TypeOnly bool
}

// A Binding is "Name as As" in an import or export. Name is "default" for a default import and "*"
// for a whole module. Without "as", the two are equal.
type Binding struct {
	Name, As string
	// Line and Token say where Name is, as for an [Import].
	Line, Token int
	TypeOnly    bool
}

// A DeclKind says what a declaration declares.
type DeclKind uint8

// The kinds of declaration.
const (
	Variable DeclKind = iota
	Function
	Class
	Interface
	Alias // type A = B
	Enum
	Namespace
	ImportAlias   // import A = B.C
	AmbientModule // declare module 'a'
	Global        // declare global
	Property      // accessors and parameter properties too
	Method
	Constructor // named "constructor"; a construct signature too
	CallSignature
	IndexSignature
	EnumMember
)

func (k DeclKind) String() string {
	return [...]string{
		"variable", "function", "class", "interface", "type", "enum", "namespace", "import", "module",
		"global", "property", "method", "constructor", "call", "index", "member",
	}[k]
}

// Flags are a declaration's modifiers.
type Flags uint16

// The flags.
const (
	Exported Flags = 1 << iota
	Default        // exported as "default", not under its name
	Ambient
	Abstract
	Static
	Readonly // const, too
	Optional
	Async
	Private
	Protected
	Callable // Params and Returns are known: a function, a method, or a variable that holds one
	Computed // Name is the text of a computed key, in brackets
	hasBody
	accessor
)

// A Decl is a declaration or a member. Each overload is a Decl of its own; the implementation behind
// overloads is left out. Types are printed by [File.Format], and are empty where none is written.
type Decl struct {
	Kind  DeclKind
	Flags Flags
	Name  string
	Line  int
	// TypeParams is the list of type parameters, with its angle brackets.
	TypeParams string
	// Type is a variable's or property's type, or what an alias stands for. Where only an initializer
	// is written, it is the T of "new T()" or "… as T".
	Type    string
	Params  []Param
	Returns string
	// Bases are the types after "extends".
	Bases []string
	// Implements are the types after "implements".
	Implements []string
	// Value is the initializer of a constant, a readonly property or an enum member, if it has the form of a [Value].
	Value *Value
	// Members are those of a class, an interface, an enum, or an alias of one object type.
	Members []Decl
	// Body is the content of a namespace, an ambient module or a global block. It is nil for
	// "declare module 'a'" with no braces.
	Body *Module
}

// A Param is a parameter. A "this" parameter is left out.
type Param struct {
	// Name is "_" for a destructuring pattern.
	Name, Type string
	// Optional is set by "?", and by a default value that no required parameter follows.
	Optional, Rest bool
}

func (p Param) String() string {
	name := p.Name
	if p.Rest {
		name = "..." + name
	} else if p.Optional {
		name += "?"
	}
	return name + prefixed(": ", p.Type)
}

// Has reports whether d has any of the flags.
func (d *Decl) Has(flags Flags) bool { return d.Flags&flags != 0 }

// HasTypeParam reports whether d declares a type parameter with that name.
func (d *Decl) HasTypeParam(name string) bool {
	return strings.Contains(d.TypeParams, name) && slices.ContainsFunc(ParseTypeParams(d.TypeParams), func(p TypeParam) bool { return p.Name == name })
}

// Arity returns the least and the most arguments that d takes. The most is -1 after a rest parameter.
func (d *Decl) Arity() (least, most int) {
	for i, p := range d.Params {
		if p.Rest {
			return least, -1
		}
		if !p.Optional && p.Type != "void" {
			least = i + 1
		}
	}
	return least, len(d.Params)
}

// DeclaresType reports whether d gives its name to a type.
func (d *Decl) DeclaresType() bool { return d.Kind >= Class && d.Kind <= Enum }

// Signature prints d on one line, as a declaration file would, without the members of a class, an
// interface or an enum. Layout, comments and function bodies have no effect on it.
func (d *Decl) Signature() string {
	var out strings.Builder
	add := func(when bool, text string) {
		if when {
			out.WriteString(text)
		}
	}
	add(d.Has(Private), "private ")
	add(d.Has(Protected), "protected ")
	add(d.Has(Static), "static ")
	add(d.Has(Abstract), "abstract ")
	add(d.Has(Readonly) && d.Kind >= Property, "readonly ")
	add(d.Has(Async) && d.Returns == "", "async ")
	add(d.Kind == Variable && d.Has(Readonly), "const ")
	add(d.Kind == Variable && !d.Has(Readonly), "let ")
	add(d.Kind > Variable && d.Kind < Global, d.Kind.String()+" ")
	if d.Kind == CallSignature || d.Has(Computed) || isIdentifier(d.Name) {
		add(d.Kind != CallSignature, d.Name)
	} else {
		add(true, Quote(d.Name))
	}
	add(d.Has(Optional), "?")
	switch holder := d.Kind == Variable || d.Kind == Property; {
	case d.Kind == Alias || d.Kind == ImportAlias:
		add(true, d.TypeParams+" = "+d.Type)
	case d.Type != "":
		add(true, ": "+d.Type)
	case d.Has(Callable):
		add(holder, ": ")
		add(true, d.TypeParams+"("+strings.Join(lists.Map(d.Params, Param.String), ", ")+")")
		add(holder, prefixed(" => ", d.Returns))
		add(!holder, prefixed(": ", d.Returns))
	default:
		add(true, d.TypeParams+prefixed(" extends ", strings.Join(d.Bases, ", ")))
	}
	if d.Value.IsLiteral() {
		add(true, " = "+d.Value.String())
	}
	return out.String()
}

// prefixed returns prefix and text, or nothing if text is empty.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func isIdentifier(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r < 0x80 && !isNameByte(byte(r)) })
}

// SameText reports whether two declarations read the same, apart from their members.
func SameText(a, b *Decl) bool {
	// The members of an alias are compared one by one.
	if a.Kind == Alias && a.Members != nil && b.Members != nil {
		return a.TypeParams == b.TypeParams
	}
	return a == b || a.Signature() == b.Signature()
}
