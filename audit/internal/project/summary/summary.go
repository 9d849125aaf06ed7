// Package summary reduces one file of TypeScript or JavaScript to what matters
// for following values through it.
//
// A [Summary] depends on nothing but the file's text and the language that its
// name gives. So files are summarized in parallel, and package project links
// the summaries afterwards.
package summary

import (
	"bytes"
	"path"
	"regexp"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Summary is a graph of a file's values, with its imports, exports and types.
// It says what may flow where, and not in which order.
type Summary struct {
	// Nodes are indexed by [ID].
	Nodes []Node
	// Exports are the values that the file exports, each under its Name.
	Exports []Operand
	// Module holds the imports, the export lists and the declarations of types.
	Module *ts.Module
	// Types are those that [Annotation] nodes give.
	Types []ts.Type
	// Tags are what the file itself gives as a "type"; see [ts.File.Tags].
	Tags  []string
	Lines textfile.LineStarts
}

// An ID names a node of a summary.
type ID int32

// Every summary starts with these two nodes.
const (
	// Unknown is a value of which nothing is known.
	Unknown ID = iota
	// Nothing is undefined or null.
	Nothing
)

// A Node is an expression, a variable, or a statement about them. Its kind says which fields count.
type Node struct {
	Kind     Kind
	Flags    Flags
	At       Span
	Of, With ID
	// Guard is the innermost [Guard] under which the node runs, or the result
	// variable of its function if that is nearer. At the top of a file it is Unknown.
	Guard ID
	Name  string
	Args  []Operand
}

// A Span is a part of the file's text, in bytes.
type Span struct{ Start, End int32 }

// An Operand is an argument, an element, a property or a parameter.
type Operand struct {
	Node ID
	// Flags may have Spread, Static, Computed, those of a plain literal and, for an optional parameter, Tested.
	Flags Flags
	At    Span
	// Name is a property's.
	Name string
}

// A Kind is a form of node.
type Kind uint8

// These kinds have values.
const (
	// Variable holds whatever flows into it. Name is "" for one that the code does
	// not name. For a parameter of a [Callback], Of is the method that it is given to.
	// With is the value that it is declared with, if known; see [Reassigned].
	Variable Kind = iota
	// Global is a name that the file does not declare.
	Global
	// Text is the string Name. Only strings that could name something have a node.
	Text
	// Module is the module Name of an import or a re-export, and Import the result of import(Of).
	Module
	Import
	// Member is Of.Name, and Index is Of[With].
	Member
	Index
	// Call and New call Of with Args.
	Call
	New
	// Await is the value of the promise Of, and Element one of the list Of.
	Await
	Element
	// Instance is some instance of the class Of.
	Instance
	// Object and Array are literals with the parts Args. The variable With, if set, is an object's "this".
	Object
	Array
	// Function has the parameters Args, and returns what flows into the variable With.
	Function
	// Class extends Of, and has the members Args. The variable With is its "this".
	Class
	// Narrow is Of, where its property Name is known to be the string With.
	Narrow
	// And is Of && With, and Or is Of || With.
	And
	Or
)

// These kinds are conditions, of which only the truth matters.
const (
	// Not is !Of, and TypeOf is typeof Of.
	Not Kind = iota + 64
	TypeOf
	// Defined says that Of is not undefined, and Callable that it is a function.
	Defined
	Callable
	// Compare says that Of is the string Name, whose node is With.
	Compare
	// Guard stands for code that runs only if Of is true.
	Guard
)

// These kinds are statements.
const (
	// Flow assigns Of to the variable With.
	Flow Kind = iota + 32
	// Store assigns With to Of.Name or, if it is [Computed], to the property Args[0] of Of.
	Store
	// Annotation gives the variable Of the type Types[With].
	Annotation
	// TypeTest compares the string Of, or the strings in it, with the "type" With, which may be unknown.
	TypeTest
)

// Flags say more of a node or an operand.
type Flags uint32

// These flags say what the code does with a value.
const (
	// Tested: it asks whether the value exists.
	Tested Flags = 1 << iota
	// PassedOn: it is returned, or given to other code, which may await it.
	PassedOn
	// Voided: it is dropped on purpose.
	Voided
	// Counted: it is compared by its "length".
	Counted
	// Conditional: the node stands in a branch.
	Conditional
	// Trying: it stands in a try block that has a catch.
	Trying
	// Used: it is a variable that is read.
	Used
	// Reassigned: it is a variable that may have another value than it is declared with.
	Reassigned
)

// These flags describe the node itself.
const (
	// Unset marks a variable with no type that its declaration gives no value, such as a parameter.
	Unset Flags = 1 << (iota + 8)
	// Callback marks a parameter of a function that is written as an argument of a method.
	Callback
	// TypeOnly marks an import that is erased before the code runs.
	TypeOnly
	// Cast marks an annotation that the compiler takes on trust, and its variable. Any marks one to any or unknown.
	Cast
	Any
	Async
	Generator
	Getter
	Setter
	// Super marks the New that is super(…), and Markup the Call that is a JSX element.
	Super
	Markup
	// HasChildren marks a Markup whose children are not among its attributes.
	HasChildren
	Spread
	Static
	Computed
	// Implements marks the annotation of a class's "this" with a type that the class implements.
	Implements
	// These mark an operand that is a plain literal.
	IsString
	IsNumber
	IsBoolean
	// Returned marks the Flow of a return statement, unless that returns false. With IsBoolean, it returns true.
	// It also marks the result variable of a function that has such a statement.
	Returned
	// Escapes marks, once the summaries are linked, the result variable of a function that unseen code may call.
	Escapes
)

// Has reports whether f has any of the flags.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// IsComponent reports whether a file's name is that of markup with scripts in it.
func IsComponent(name string) bool {
	return path.Ext(name) == ".vue" || path.Ext(name) == ".svelte"
}

var scriptElement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<!--.*?-->|<script\b((?:"[^"]*"|'[^']*'|[^>"'])*)>(.*?)</script\s*>`)
})

var scriptLanguage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\blang=["']?(tsx?)\b`) })

// scripts returns a file's code, and a name whose extension gives its language.
// Of a component, all but the scripts is blanked, so that offsets and lines stay.
func scripts(name string, text []byte) (language string, code []byte) {
	switch {
	case ts.IsCode(name):
		return name, text
	case !IsComponent(name):
		return name + ".js", text
	}
	language, code = name+".js", bytes.Clone(text)
	for i, c := range code {
		if c != '\n' {
			code[i] = ' '
		}
	}
	for _, at := range scriptElement().FindAllSubmatchIndex(text, -1) {
		if at[4] < 0 {
			continue // a comment
		}
		copy(code[at[4]:], text[at[4]:at[5]])
		if lang := scriptLanguage().FindSubmatch(text[at[2]:at[3]]); lang != nil {
			language = name + "." + string(lang[1])
		}
	}
	return language, code
}
