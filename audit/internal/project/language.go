package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// language is the model of JavaScript's own functions, and the builtin for them.
type language struct{ *linker }

func (l language) observe(at site, out *cell) {
	if n := at.node; n.Kind == summary.Global && slices.Contains([]string{"Object", "Reflect", "Promise", "Array", "Set", "Map", "WeakMap", "Proxy"}, n.Name) {
		l.add(out, &value{kind: builtinKind, builtin: l, text: n.Name})
	}
}

// guess takes it that a function of another package may add to an object that it is given.
func (l language) guess(at site, _ *cell) {
	if at.node.Kind != summary.Call || len(at.cell(at.node.Of).values) > 0 {
		return
	}
	callee, _ := at.site(at.node.Of).definition()
	if callee.node.Kind == summary.Member && callee.Nodes[callee.node.Of].Kind == summary.Module {
		l.open(at.argument(0))
	}
}

func (l language) property(_ site, self *value, name string) *value {
	switch full := self.text + "." + name; {
	case name == "bind" && self.receiver != nil:
		return self.method(l, name)
	case addsProperties(full) || slices.Contains([]string{"Object.freeze", "Object.getPrototypeOf", "Object.assign", "Promise.resolve", "Array.from"}, full):
		return &value{kind: builtinKind, builtin: l, text: full}
	}
	return nil
}

// addsProperties reports whether a function gives its first argument properties that are not followed.
func addsProperties(function string) bool {
	_, name, _ := strings.Cut(function, ".")
	return name == "defineProperty" || name == "defineProperties" || name == "setPrototypeOf" || function == "Reflect.set"
}

// isBuiltinMethod reports whether values go through the method of that name of a kind of value.
func isBuiltinMethod(k kind, name string) bool {
	switch k {
	case listKind:
		return VisitsElements(name) || keepsElements(name) || givesElement(name) || name == "push" || name == "add" || name == "unshift"
	case mapKind:
		return name == "get" || name == "set" || name == "values" || name == "forEach"
	case promiseKind:
		return IsPromiseMethod(name)
	}
	return name == "bind" || name == "call"
}

// VisitsElements reports whether a method of lists passes each element to a callback.
func VisitsElements(method string) bool {
	return slices.Contains([]string{"map", "flatMap", "filter", "find", "findLast", "findIndex", "findLastIndex", "some", "every", "forEach"}, method)
}

func keepsElements(method string) bool {
	return slices.Contains([]string{"filter", "slice", "sort", "reverse", "toSorted", "toReversed", "values"}, method)
}

func givesElement(method string) bool {
	return slices.Contains([]string{"find", "findLast", "at", "pop", "shift", "get"}, method)
}

func (l language) invoke(at site, callee *value, out *cell) {
	first, receiver := at.argument(0), callee.receiver
	switch {
	case callee.text == "bind" && (len(at.node.Args) == 0 || len(at.node.Args) == 1 && at.Nodes[at.node.Args[0].Node].Kind != summary.Object):
		l.add(out, receiver)
	case callee.text == "bind":
	case callee.text == "call":
		l.call(at.from(1), at.cell(at.node.Of), receiver, out)
	case receiver.is(listKind) || receiver.is(mapKind):
		l.collectionCall(at, receiver, callee.text, out)
	case receiver != nil:
		l.promiseCall(at, receiver, callee.text, out)
	case addsProperties(callee.text):
		l.open(first)
		l.eachOf(refKind, first, func(owner *value) {
			l.eachOf(textKind, at.argument(1), func(name *value) { l.patch(at, owner, name.text) })
		})
		l.connect(first, out)
	case callee.text == "Object.assign":
		l.assign(at)
		l.connect(first, out)
	case callee.text == "Proxy":
		l.proxy(at, out)
	case callee.text == "Object.freeze", callee.text == "Object.getPrototypeOf": // what is set on a prototype, its instances have
		l.connect(first, out)
	case callee.text == "Promise.resolve":
		l.add(out, &value{kind: promiseKind, inner: first})
	case callee.text == "Map" || callee.text == "WeakMap":
		l.add(out, &value{kind: mapKind, inner: l.newCell()})
	case callee.text == "Set" || callee.text == "Array.from" && len(at.node.Args) == 1:
		elements := l.newCell()
		if l.add(out, &value{kind: listKind, inner: elements}); len(at.node.Args) > 0 {
			l.each(first, elements, func(list *value) { l.element(at, first, list, elements) })
		}
	}
}

// open notes that the objects in a cell may have properties that are not written for them.
func (l language) open(c *cell) {
	l.eachOf(objectKind, c, func(v *value) { v.object.open = true })
}

// assign reads Object.assign, which adds the properties of its later arguments to the first.
func (l language) assign(at site) {
	l.eachOf(refKind, at.argument(0), func(owner *value) {
		l.eachOf(objectKind, at.argument(1), func(added *value) {
			for _, part := range added.object.parts {
				l.patch(at, owner, part.Name)
			}
		})
	})
	l.eachOf(objectKind, at.argument(0), func(target *value) {
		for i := 1; i < len(at.node.Args); i++ {
			target.object.assigned = append(target.object.assigned, at.argument(i))
			l.connect(at.argument(i), target.object.source(l.linker))
		}
	})
}

// proxy puts into out what new Proxy gives: its target, and what its handler may give in place of any property.
func (l language) proxy(at site, out *cell) {
	l.connect(at.argument(0), out)
	l.open(at.argument(0))
	wrapper := &object{at: site{unit: at.unit}, trap: l.newCell()}
	l.eachOf(objectKind, at.argument(1), func(handler *value) {
		l.eachOf(functionKind, l.field(handler.object, "get"), func(get *value) {
			l.result(get, wrapper.trap)
			for _, n := range get.at.Nodes[get.at.node.With:get.at.id] {
				if n.Kind == summary.Compare && get.at.cell(n.Of) == get.parameter(1) {
					wrapper.trapped = append(wrapper.trapped, n.Name)
				}
			}
			l.add(out, &value{kind: objectKind, object: wrapper})
		})
	})
}

func (l language) collectionCall(at site, collection *value, method string, out *cell) {
	if VisitsElements(method) {
		l.callBack(at.argument(0), collection.inner)
	}
	switch {
	case keepsElements(method):
		l.add(out, &value{kind: listKind, inner: collection.inner})
	case givesElement(method):
		l.connect(collection.inner, out)
	case method == "map":
		results := l.newCell()
		l.eachOf(functionKind, at.argument(0), func(function *value) { l.result(function, results) })
		l.add(out, &value{kind: listKind, inner: results})
	case method == "set":
		l.connect(at.argument(1), collection.inner)
	case method == "push" || method == "add" || method == "unshift":
		l.connect(at.argument(0), collection.inner)
	}
}

func (l language) promiseCall(at site, promise *value, method string, out *cell) {
	settled := l.newCell()
	l.await(at, l.newCell(promise), settled)
	if method == "then" {
		l.callBack(at.argument(0), settled)
		return
	}
	if l.add(out, promise); method == "catch" {
		// An import that may fail is optional.
		l.eachOf(refKind, settled, func(v *value) { v.ref.Optional = v.ref.Optional || v.ref.Op == Module })
	}
}
