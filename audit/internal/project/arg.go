package project

import "github.com/dshlock/dshlock/internal/files/textfile"

// An Arg is what is known of one argument of a call, or of a part of one.
type Arg struct {
	// Given is where it is handed over: the argument, or the name of the property.
	Given textfile.Site
	// Name is that of the variable or the property from which it is taken, or "".
	Name string
	// Texts are the strings that it may be.
	Texts []string
	// Form is set where it is known what kind of value is written At.
	Form Form
	At   textfile.Site
	// IsObject says that it is an object with those Keys. Closed says that it has no others.
	IsObject, Closed bool
	Keys             []Key
	// Instance says that the object is made by a class. Extends says that this
	// class inherits from the type that is expected.
	Instance, Extends bool
	// Inner is what a list holds, a promise gives, or a function returns; or nil.
	Inner *Arg
	// Reads counts a function's parameters up to the last that it reads, and Needs
	// up to the last that it reads without allowing for its absence.
	Reads, Needs int
	// Others are the further objects, lists and functions that it may be.
	Others []Arg
	// Fresh says that the literal is written in place, and does not come by way of a variable.
	Fresh bool
	// Doubt says why the Harness may get something else than is described.
	Doubt Doubt
}

// A Key is a property of an object.
type Key struct {
	Name string
	At   textfile.Site
	// Spread says that the object gets it from a spread, or from a later assignment.
	Spread bool
	Value  Arg
}

// A Form is a broad kind of value, such as code can tell when it runs. Its text names it, with an article.
type Form string

// The forms.
const (
	StringForm   Form = "a string"
	NumberForm   Form = "a number"
	BooleanForm  Form = "a boolean"
	ObjectForm   Form = "an object"
	ListForm     Form = "a list"
	FunctionForm Form = "a function"
	PromiseForm  Form = "a promise"
	NoForm       Form = "nothing"
)
