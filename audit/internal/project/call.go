package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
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
	l.calledFrom(call, function)
	for i := range call.node.Args {
		if parameter := function.parameter(i); parameter != nil {
			l.connect(call.argument(i), parameter)
		}
	}
}

func (l *linker) calledFrom(call site, function *value) {
	body := &function.at.Nodes[function.at.node.With]
	l.callers[body] = append(l.callers[body], call)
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
	if op == New && callee.IsImport() && isContextType(origin{callee.Of.Name, callee.Name}) {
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
