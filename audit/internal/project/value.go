package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A value is one thing that an expression may be. Its kind says which fields count.
type value struct {
	kind kind
	ref  *Ref
	// guess is set on a context that is known by its name alone.
	guess  *guess
	object *object
	shape  *shape
	// inner is what a list or a map holds, a promise gives, or a declared function returns.
	inner *cell
	// text is a string's content, or a built-in's name.
	text string
	// at is where a string, a list or a function is written.
	at site
	// builtin is the behaviour of a context or a built-in.
	builtin builtin
	// receiver is what a built-in method belongs to.
	receiver *value
	// result is the one value for the instances of a class, or for the promises of an async function.
	result *value
}

type kind uint8

const (
	contextKind  kind = iota // a cordis Context
	refKind                  // something of the Harness
	textKind                 // a string that may be a name
	objectKind               // an object literal, an instance, or a module of the project's
	functionKind             // a function of the project's, whose node is at
	classKind                // likewise a class; object is its instance
	listKind
	mapKind
	promiseKind
	shapeKind    // an object that is known by a type of the project's
	declaredKind // a function that is known by its type
	builtinKind  // a function of the language, of the module loader or of cordis
)

func (v *value) is(k kind) bool { return v != nil && v.kind == k }

// method returns the built-in method of that name of a value.
func (v *value) method(b builtin, name string) *value {
	return &value{kind: builtinKind, builtin: b, text: name, receiver: v}
}

// A site is a node of a file, or a part of one. With no node, it is the file as a whole.
type site struct {
	*unit
	id   summary.ID
	node *summary.Node
	span summary.Span
}

// part returns the site of one of the node's operands.
func (s site) part(operand summary.Operand) site { return site{s.unit, s.id, s.node, operand.At} }

func (s site) locate() textfile.Site { return s.file.locate(s.span) }

func (f *File) locate(span summary.Span) textfile.Site {
	return f.lines.Site(f.Name, textfile.Span{Start: int(span.Start), End: int(max(span.Start, span.End))})
}

// from returns a call without the arguments before first.
func (s site) from(first int) site {
	call := *s.node
	call.Args = call.Args[min(first, len(call.Args)):]
	return site{s.unit, s.id, &call, s.span}
}

// method returns the name of the method that a node calls, and that of its receiver; or "".
func (s site) method() (receiver, name string) {
	if callee := &s.Nodes[s.node.Of]; s.node.Kind == summary.Call && callee.Kind == summary.Member {
		return s.Nodes[callee.Of].Name, callee.Name
	}
	return "", ""
}

// argument returns the cell of a call's argument, or an empty one if it is not known.
func (s site) argument(index int) *cell {
	args := s.node.Args
	if index >= len(args) || slices.ContainsFunc(args[:index+1], isSpread) {
		return s.cell(summary.Unknown)
	}
	return s.cell(args[index].Node)
}

func isComputed(operand summary.Operand) bool { return operand.Flags.Has(summary.Computed) }

func isSpread(operand summary.Operand) bool { return operand.Flags.Has(summary.Spread) }

// IsObjectMember reports whether every object has a member of that name.
func IsObjectMember(name string) bool {
	return slices.Contains([]string{"constructor", "toString", "valueOf", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "__proto__", "prototype"}, name)
}

// IsFunctionMember reports whether every function has a member of that name.
func IsFunctionMember(name string) bool {
	return name == "call" || name == "apply" || name == "bind" || name == "name" || name == "length"
}

// IsPromiseMethod reports whether name is a method of every promise.
func IsPromiseMethod(name string) bool { return name == "then" || name == "catch" || name == "finally" }
