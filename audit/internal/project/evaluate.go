package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// call puts into out the result of calling callee, which is a value of the cell from.
func (l *linker) call(at site, from *cell, callee *value, out *cell) {
	switch callee.kind {
	case refKind:
		l.harnessCall(at, from, callee.ref, out)
	case functionKind:
		if at.wrapsRequire() {
			break
		}
		l.pass(at, callee)
		l.resultFor(at, callee, out)
	case classKind:
		l.eachOf(functionKind, l.field(callee.object, "constructor"), func(constructor *value) { l.pass(at, constructor) })
		l.add(out, l.instanceOf(at, callee))
	case declaredKind:
		l.connect(callee.inner, out)
	case builtinKind:
		callee.builtin.invoke(at, callee, out)
	}
}

// pass gives a function the arguments of a call. What a test or an unshipped
// script gives the plugin's own code may be a mock, and is not followed.
func (l *linker) pass(call site, function *value) {
	if (call.file.Test || call.file.Unshipped) && !function.at.file.Test && !function.at.file.Unshipped {
		return
	}
	body := &function.at.Nodes[function.at.node.With]
	l.callers[body] = append(l.callers[body], call)
	for i := range call.node.Args {
		if parameter := function.parameter(i); parameter != nil {
			l.connect(call.argument(i), parameter)
		}
	}
}

// parameter returns the cell of one of a function's parameters, or nil.
func (v *value) parameter(index int) *cell {
	if parameters := v.at.node.Args; index < len(parameters) && !isSpread(parameters[index]) {
		return v.at.cell(parameters[index].Node)
	}
	return nil
}

// reads reports whether a function reads one of its parameters. A pattern has no name, and always does.
func (v *value) reads(index int) bool {
	variable := &v.at.Nodes[v.at.node.Args[index].Node]
	return v.parameter(index) != nil && (variable.Name == "" || variable.Flags.Has(summary.Used))
}

// result puts into out what calling a function gives.
func (l *linker) result(function *value, out *cell) {
	switch n, returned := function.at.node, function.at.cell(function.at.node.With); {
	case n.Flags.Has(summary.Generator):
	case n.Flags.Has(summary.Async):
		if function.result == nil {
			function.result = &value{kind: promiseKind, inner: returned}
		}
		l.add(out, function.result)
	default:
		l.connect(returned, out)
	}
}

// resultFor is result for one call. A helper that looks a service up by name gives each call the one that it names.
func (l *linker) resultFor(call site, function *value, out *cell) {
	named := slices.IndexFunc(call.node.Args, func(arg summary.Operand) bool {
		text, _ := call.site(arg.Node).definition()
		return text.node.Kind == summary.Text
	})
	if named < 0 || function.parameter(named) == nil || function.at.node.Flags.Has(summary.Async|summary.Generator) {
		l.result(function, out)
		return
	}
	name, _ := call.site(call.node.Args[named].Node).definition()
	l.each(function.at.cell(function.at.node.With), out, func(v *value) {
		forOtherCall := v.kind == refKind && (v.ref.Op == Lookup || v.ref.Op == Service) && v.ref.Name != name.node.Name &&
			slices.ContainsFunc(function.parameter(named).values, func(text *value) bool { return text.kind == textKind && text.text == v.ref.Name })
		if !forOtherCall {
			l.add(out, v)
		}
	})
}

// callBack has the first parameter of each function in a cell take the values of given.
func (l *linker) callBack(functions, given *cell) {
	l.eachOf(functionKind, functions, func(function *value) {
		if parameter := function.parameter(0); parameter != nil {
			l.connect(given, parameter)
		}
	})
}

func (l *linker) harnessCall(at site, from *cell, callee *Ref, out *cell) {
	op := Call
	if at.node.Kind == summary.New {
		op = New
	}
	result := l.step(at, from, callee, Ref{Op: op, Markup: at.node.Flags.Has(summary.Markup)})
	if result == nil {
		return
	}
	if op == New && callee.IsImport() && isContextType(ts.Origin{From: callee.Of.Name, Name: callee.Name}) {
		l.add(out, l.context)
	} else {
		l.add(out, result)
	}
	// The model of slots knows better than their types what a registration's functions are given.
	if callee.Op != Member || !callee.Of.isSlots() || !strings.HasPrefix(callee.Name, "register") {
		for i := range at.node.Args {
			l.callbacks(result.ref, i, "", at.argument(i))
		}
	}
	l.describeArguments(at, result.ref, 0)
}

// callbacks follows the parameters of the functions that the Harness is given
// in one argument of a Call or a Listen: the argument itself, or its properties at path.
func (l *linker) callbacks(of *Ref, argument int, path string, given *cell) {
	const deepest = 2
	l.each(given, nil, func(v *value) {
		switch {
		case v.kind == functionKind:
			l.harnessParameters(of, argument, path, v)
		case v.kind == objectKind && len(v.object.parts) <= maxKeys && (path == "" || strings.Count(path, ".") < deepest && v.object.inherits == nil):
			for _, part := range v.object.parts {
				if l.followed++; part.Name != "" && part.Name != "constructor" && part.Node > summary.Nothing && l.followed < maxFollowed {
					l.callbacks(of, argument, strings.TrimPrefix(path+"."+part.Name, "."), v.object.at.cell(part.Node))
				}
			}
		}
	})
}

// maxFollowed bounds the properties, in a whole project, among which callbacks are looked for.
const maxFollowed = 500_000

func (l *linker) harnessParameters(of *Ref, argument int, key string, function *value) {
	for index, operand := range function.at.node.Args {
		// A context is followed as one, and not by its declared type.
		name := function.at.Nodes[operand.Node].Name
		if function.reads(index) && name != "ctx" && !strings.HasSuffix(name, "Ctx") {
			l.add(function.parameter(index), l.step(function.at.part(operand), nil, of, Ref{Op: Parameter, Name: key, Argument: argument, Index: index}))
		}
	}
}

// member puts into out the property name of owner, which is a value of the cell from.
func (l *linker) member(at site, from *cell, owner *value, name string, out *cell) {
	switch owner.kind {
	case contextKind, builtinKind:
		v := owner.builtin.property(at, owner, name)
		if l.add(out, v); v.is(refKind) {
			v.ref.from = from
		}
	case refKind:
		l.harnessMember(at, from, owner, name, out)
	case objectKind:
		l.connect(l.field(owner.object, name), out)
		if owner.object.inherits != nil && !owner.object.defines(l, name) {
			l.inheritedMember(at, owner.object, name, out)
		}
	case classKind:
		l.connect(l.field(owner.object.statics, name), out)
	case shapeKind:
		if v := l.types.shapeMember(at, owner.shape, name, 0); (v.is(refKind) || v.is(contextKind)) && len(out.values) == 0 {
			l.types.declare(at, out, v)
		} else {
			l.add(out, v)
		}
	case listKind, mapKind, promiseKind, functionKind:
		if isBuiltinMethod(owner.kind, name) {
			l.add(out, owner.method(language{l}, name))
		}
	}
}

func (l *linker) harnessMember(at site, from *cell, owner *value, name string, out *cell) {
	ofModule := owner.ref.Op == Module
	if ofModule && name == "__esModule" { // a bundler's mark
		return
	}
	if name == "default" && owner.ref.interop {
		l.add(out, owner)
		return
	}
	typeOnly := ofModule && (owner.ref.TypeOnly || at.node.Flags.Has(summary.TypeOnly))
	member := l.step(at, from, owner.ref, Ref{Op: Member, Name: name, TypeOnly: typeOnly})
	if member != nil {
		l.eachOf(shapeKind, from, func(v *value) { member.ref.doubt.raise(Widened, l.types.allows(at, v.shape, name, 1)) })
	}
	switch {
	case name == "ctx":
		l.add(out, l.context)
	case owner.ref.Op == Member && owner.ref.Name != "rpc" && (name == "bind" || name == "call"), !ofModule && IsPromiseMethod(name):
		l.add(out, owner.method(language{l}, name))
	default:
		l.add(out, member)
	}
}

// inheritedMember reads a member that a class of the project's leaves to the Harness class that it extends.
func (l *linker) inheritedMember(at site, instance *object, name string, out *cell) {
	l.eachOf(refKind, instance.inherits, func(base *value) {
		if name == "ctx" {
			l.add(out, l.context)
		} else if member := l.step(at, nil, base.ref, Ref{Op: Member, Name: name}); member != nil {
			l.add(out, member)
			l.afterwards = append(l.afterwards, func() { member.ref.doubt.raise(Ambiguous, l.classMembers[name]) })
		}
	})
}

// index puts into out what a computed property of owner may be.
func (l *linker) index(at site, owner *value, out *cell) {
	from, key := at.cell(at.node.Of), at.cell(at.node.With)
	l.element(at, from, owner, out)
	if owner.kind == contextKind || owner.kind == objectKind || owner.kind == refKind && at.node.Flags.Has(summary.Tested) && at.node.With != summary.Unknown {
		l.each(key, out, func(name *value) {
			if name.kind == textKind {
				l.member(at, from, owner, name.text, out)
			}
		})
	}
}

// element puts into out the elements of list, which is a value of the cell from.
func (l *linker) element(at site, from *cell, list *value, out *cell) {
	switch {
	case list.kind == listKind:
		l.connect(list.inner, out)
	case list.kind == refKind && list.ref.Op != Module:
		l.add(out, l.step(at, from, list.ref, Ref{Op: Element}))
	}
}

// await puts into out what awaiting the values of a cell gives.
func (l *linker) await(at site, from, out *cell) {
	var seen []*cell
	var unwrap func(from *cell)
	unwrap = func(from *cell) {
		if len(seen) == maxOthers || slices.Contains(seen, from) {
			return
		}
		seen = append(seen, from)
		l.each(from, out, func(v *value) {
			switch {
			case v.kind == promiseKind:
				unwrap(v.inner)
			case v.kind == refKind && v.ref.Op != Module && v.ref.Op != Await:
				l.add(out, l.step(at, from, v.ref, Ref{Op: Await}))
			default:
				l.add(out, v)
			}
		})
	}
	unwrap(from)
}

// store sets a property of each value that a Store node's owner may have.
func (l *linker) store(at site) {
	n := at.node
	stored := at.cell(n.With)
	l.each(at.cell(n.Of), nil, func(owner *value) {
		switch {
		case owner.kind == contextKind && owner.guess != nil:
			owner.guess.refuted = true // cordis lets nothing be set that was not provided
		case owner.kind == contextKind:
			l.supplies(at.unit, owned{kind: ownService, name: n.Name})
		case owner.kind == refKind && n.Flags.Has(summary.Computed):
			l.eachOf(textKind, at.argument(0), func(name *value) { l.patch(at, owner, name.text) })
		case owner.kind == refKind:
			l.patch(at, owner, n.Name)
		case n.With == summary.Nothing && owner.kind != objectKind:
		case owner.kind == listKind:
			l.connect(stored, owner.inner)
		case owner.kind == classKind:
			l.connect(stored, l.field(owner.object.statics, n.Name))
		case owner.kind != objectKind || at.file.Test && !owner.object.at.file.Test:
		case n.Flags.Has(summary.Computed):
			owner.object.open = true
		default:
			owner.object.stored = append(owner.object.stored, at)
			l.connect(stored, l.field(owner.object, n.Name))
		}
	})
}

// patch notes that the project sets a member of a value, if that is the Harness's.
func (l *linker) patch(at site, owner *value, name string) {
	if owner.kind == refKind && !at.file.Test {
		l.own[owned{kind: ownMember, name: name}], l.patched[chainKey{of: owner.ref.chain, name: name}] = true, true
	}
}
