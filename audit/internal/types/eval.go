package types

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/lists"
)

// A scope gives the names in a type expression their meaning.
type scope struct {
	*Universe
	in     Decl
	params *binding
	// depth and guesses count towards maxInstanceDepth and maxGuesses. undecided is set in the
	// branches of a conditional type whose test has no answer.
	depth, guesses int
	undecided      bool
}

// A binding says what a type parameter stands for. It hides the outer ones of its name.
type binding struct {
	name  string
	value *lazy[*Type]
	outer *binding
}

// param returns what t stands for if it names a type parameter, and otherwise nil.
func (sc scope) param(t ts.Type) *Type {
	for b := sc.params; b != nil && t.Kind == ts.NamedType && t.From == ""; b = b.outer {
		if b.name == t.Name {
			return b.value.get()
		}
	}
	return nil
}

func (sc scope) with(name string, value *Type) scope {
	sc.params = &binding{name, &lazy[*Type]{value: value}, sc.params}
	return sc
}

// enter returns the scope inside a declaration that has those type arguments. A parameter that is
// given none has its default, if defaults is set, and may otherwise be whatever meets its constraint.
func (sc scope) enter(d Decl, args []*Type, defaults bool) scope {
	if sc.in = d; d.Syntax().TypeParams == "" {
		return sc
	}
	for i, p := range ts.ParseTypeParams(d.Syntax().TypeParams) {
		sc.params = &binding{p.Name, sc.later(func() *Type {
			switch {
			case i < len(args) && args[i] != nil:
				return args[i]
			case defaults && p.Default.Text != "":
				return sc.eval(p.Default)
			}
			return sc.union(Inexact|Subtype, sc.text(cmp.Or(p.Constraint.Text, "unknown")))
		}), sc.params}
	}
	return sc
}

func (sc scope) parse(text string) ts.Type {
	return sc.parsed.Get(text, func() ts.Type { return ts.ParseType(text) })
}

func (sc scope) text(text string) *Type {
	if text == "" {
		return Inferred
	}
	return sc.eval(sc.parse(text))
}

var tooLarge = &Type{Reason: "it is past the limit of " + strconv.Itoa(maxSteps) + " types"}

func (sc scope) eval(t ts.Type) *Type {
	if sc.steps++; sc.steps > maxSteps {
		return tooLarge
	}
	switch t.Kind {
	case ts.NamedType:
		return sc.named(t)
	case ts.QueryType:
		return sc.value(sc.resolver.Lookup(sc.in, t))
	case ts.LiteralType:
		return sc.literal(String, t.Name)
	case ts.NumberType:
		return sc.number(t.Name)
	case ts.TemplateType:
		return &Type{Kind: String, branded: true}
	case ts.ObjectType, ts.FunctionType:
		return sc.object(func(m *Members) { sc.declare(m, sc.inline(t.Members...), anyMember) })
	case ts.ArrayType:
		return &Type{Kind: Array, elem: sc.later(func() *Type { return sc.eval(t.Args[0]) })}
	case ts.TupleType:
		return sc.tuple(t)
	case ts.UnionType:
		return sc.union(0, lists.Map(t.Args, sc.eval)...)
	case ts.IntersectionType:
		all := keywords["unknown"]
		for _, part := range t.Args {
			all = sc.intersect(all, sc.eval(part))
		}
		return all
	case ts.KeyofType:
		return sc.keysOf(sc.eval(t.Args[0]))
	case ts.IndexedType:
		return sc.indexed(t)
	case ts.MappedType:
		return sc.mapped(t)
	case ts.ConditionalType:
		return sc.conditional(t)
	}
	return sc.needsChecker(t)
}

func (u *Universe) needsChecker(t ts.Type) *Type { return u.opaque("%s needs a type checker", t.Text) }

func (u *Universe) number(digits string) *Type {
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return u.opaque("%s is no JSON number", digits)
	}
	return u.literal(Number, strconv.FormatFloat(value, 'f', -1, 64))
}

func (sc scope) tuple(t ts.Type) *Type {
	tuple := &Type{Kind: Array}
	var all []*lazy[*Type]
	for i, element := range t.Args {
		all = append(all, sc.later(func() *Type {
			if element.Rest {
				return sc.index(sc.eval(element), keywords["number"])
			}
			return sc.eval(element)
		}))
		if !element.Rest && len(tuple.Places) == i {
			tuple.Places = append(tuple.Places, &Member{Symbol: Symbol{Name: strconv.Itoa(i)}, Optional: element.Optional, typ: all[i]})
		}
	}
	tuple.elem = sc.later(func() *Type { return sc.union(0, lists.Map(all, (*lazy[*Type]).get)...) })
	return tuple
}

func (sc scope) named(t ts.Type) *Type {
	if known := cmp.Or(sc.param(t), keywords[t.Name]); known != nil && t.From == "" {
		return known
	}
	switch symbol := sc.resolver.Lookup(sc.in, t); {
	case len(symbol.Decls) == 0:
		return sc.library(t, symbol.Doubt)
	case t.Name == "this":
		return sc.union(Inexact, sc.instance(symbol, nil, false))
	default:
		return sc.instance(symbol, lists.Map(t.Args, sc.eval), true)
	}
}

func declaresType(d Decl) bool { return d.Syntax().DeclaresType() }

// instance returns the type that a symbol declares, given its type arguments; see [scope.enter].
func (sc scope) instance(symbol Symbol, args []*Type, defaults bool) *Type {
	at := slices.IndexFunc(symbol.Decls, declaresType)
	if at < 0 {
		return sc.opaque("%s is a value, not a type", symbol.Name)
	}
	first, inner := symbol.Decls[at], scope{Universe: sc.Universe}
	d := first.Syntax()
	if len(args) > 0 {
		inner.depth = sc.depth + 1
	}
	if len(args) > 0 && d.Kind == ts.Alias {
		if inner.guesses = sc.guesses; sc.undecided {
			inner.guesses++
		}
	}
	if inner.depth > maxInstanceDepth || inner.guesses > maxGuesses {
		return sc.opaque("%s is too many generic types deep", d.Name)
	}
	k := key{op: "instance", text: strconv.FormatBool(defaults && d.TypeParams != ""), decl: d, file: first.Place().File, count: inner.guesses}
	return sc.intern(k, args, func() *Type {
		var t *Type
		switch {
		case d.Kind == ts.Enum:
			t = sc.enum(d)
		case d.Kind == ts.Alias && d.Members == nil:
			t = inner.enter(first, args, defaults).text(d.Type)
		default:
			t = sc.object(func(m *Members) { inner.declareInstance(m, symbol, args, defaults) })
		}
		// An alias of a type with a name is that type, but each alias of a brand or of a generic type is a name of its own.
		if t.Name != "" && (len(args) > 0 || len(t.Args) == 0 && t.Kind != String && t.Kind != Number) || t.Kind == Opaque || t.Kind == Native || t == Never || t == Void {
			return t
		}
		named := *t
		if named.Name, named.File, named.Args, named.universe = d.Name, k.file, args, sc.Universe; t.Kind == Union {
			named.Operands = []*Type{t}
		}
		return &named
	})
}

func (u *Universe) enum(d *ts.Decl) *Type {
	return u.union(0, lists.Map(d.Members, func(member ts.Decl) *Type {
		if member.Value == nil {
			return u.opaque("the values of %s are not written out", d.Name)
		}
		value := *scope{Universe: u}.constant(ts.Value{Kind: member.Value.Kind, Text: member.Value.Text}, true)
		value.branded = true
		return &value
	})...)
}

// A libraryType is a type of TypeScript's standard library. One that wraps gives, or holds, values of its first type argument.
type libraryType struct {
	kind  Kind
	wraps bool
}

var library = map[string]libraryType{
	"Promise": {Promise, true}, "PromiseLike": {Promise, true}, "Array": {Array, true}, "ReadonlyArray": {Array, true},
	"Set": {Native, true}, "ReadonlySet": {Native, true}, "Iterable": {Opaque, true}, "IterableIterator": {Opaque, true}, "AsyncIterable": {Opaque, true},
	"Map": {kind: Native}, "ReadonlyMap": {kind: Native}, "AbortSignal": {kind: Native}, "Date": {kind: Native},
	"RegExp": {kind: Native}, "URL": {kind: Native}, "Uint8Array": {kind: Native},
}

// Peel takes off a type expression what makes no difference to its members: undefined and null in a
// union, and wrappers such as Readonly. If what is left is a promise or an iterable, it returns
// [Promise] or [Array] and the type inside; otherwise the kind is [Opaque]. It resolves no name.
func Peel(t ts.Type) (Kind, ts.Type) {
	switch wrapper := t.Kind == ts.NamedType && t.From == "" && len(t.Args) > 0; {
	case t.Kind == ts.UnionType:
		if parts := slices.DeleteFunc(t.Parts(), ts.Type.IsNothing); len(parts) == 1 {
			return Peel(parts[0])
		}
	case wrapper && (t.Name == "Readonly" || t.Name == "NoInfer" || t.Name == "NonNullable"):
		return Peel(t.Args[0])
	case wrapper && library[t.Name].kind == Promise:
		return Promise, t.Args[0]
	case wrapper && library[t.Name].wraps, t.Kind == ts.ArrayType:
		return Array, t.Args[0]
	}
	return Opaque, t
}

// library returns a named type that the commit does not declare, for a reason.
func (sc scope) library(t ts.Type, reason string) *Type {
	arg := func(i int) *Type { return sc.eval(t.Args[i]) }
	switch name, n := t.Name, len(t.Args); {
	case n == 1 && (name == "Readonly" || name == "NoInfer"):
		return arg(0)
	case n == 1 && name == "Awaited":
		return sc.distribute(arg(0), func(part *Type) *Type {
			if part.Kind == Promise {
				return part.elem.get()
			}
			return part
		})
	case n == 1 && name == "NonNullable":
		return sc.filter(arg(0), func(part *Type) Answer { return answer(!part.isNullish()) })
	case n == 2 && (name == "Extract" || name == "Exclude"):
		all, test := arg(0), arg(1)
		return sc.filter(all, func(part *Type) Answer {
			a := sc.extends(sc.partOf(all, part), test)
			if name == "Exclude" {
				return Yes - a
			}
			return a
		})
	case n == 1 && (name == "Partial" || name == "Required"):
		return sc.distribute(arg(0), func(part *Type) *Type { return sc.withOptional(part, name == "Partial") })
	case n == 2 && (name == "Pick" || name == "Omit"):
		return sc.pick(t, arg(0), arg(1), name == "Pick")
	case n == 2 && name == "Record":
		value := sc.later(func() *Type { return arg(1) })
		return sc.keyed(t, arg(0), func(*Type) Member { return Member{typ: value} })
	}
	known := library[t.Name]
	made := &Type{Kind: known.kind, Reason: reason}
	if known.wraps && len(t.Args) > 0 {
		made.elem = sc.later(func() *Type { return arg(0) })
	}
	if made.elem != nil && (known.kind == Array || known.kind == Promise) {
		return made
	}
	if made.Kind != Native {
		made.Kind = Opaque
	} else {
		t.Name = strings.TrimPrefix(t.Name, "Readonly")
	}
	made.Name, made.Args, made.universe = t.Name, lists.Map(t.Args, sc.eval), sc.Universe
	return sc.intern(key{op: "library", text: t.Name + " " + reason}, made.Args, func() *Type { return made })
}

// errorMembers are what a class inherits from one of the language's error classes.
var errorMembers = ts.ParseType("{name: string; message: string; stack?: string; cause?: unknown}").Members

func isErrorClass(t *Type) bool {
	return t.Kind == Opaque && (t.Name == "Error" || t.Name == "TypeError" || t.Name == "RangeError")
}

// objectMembers are the members that every object has, and functionMembers those of every function.
// builtinMembers has those that strings, numbers, arrays and promises add.
var (
	objectMembers   = strings.Fields("constructor toString toLocaleString valueOf hasOwnProperty isPrototypeOf propertyIsEnumerable")
	functionMembers = strings.Fields("apply arguments bind call caller length name prototype")
	builtinMembers  = strings.Fields(`at catch charAt charCodeAt codePointAt concat copyWithin endsWith entries every fill filter finally
		find findIndex findLast findLastIndex flat flatMap forEach includes indexOf isWellFormed join keys lastIndexOf length localeCompare map
		match matchAll normalize padEnd padStart pop push reduce reduceRight repeat replace replaceAll reverse search shift slice some sort
		splice split startsWith substr substring then toExponential toFixed toLocaleLowerCase toLocaleUpperCase toLowerCase toPrecision
		toReversed toSorted toSpliced toUpperCase toWellFormed trim trimEnd trimLeft trimRight trimStart unshift values with
		anchor big blink bold fixed fontcolor fontsize italics link small strike sub sup`)
)
