package project

import "slices"

// contextMember returns the property name of a context.
func (l *linker) contextMember(at site, ctx *value, name string) *value {
	switch name {
	case "root", "reflect":
		return ctx
	case "on", "once", "get", "emit", "parallel", "serial", "bail", "waterfall", "extend", "isolate", "intercept", "inject", "plugin", "provide", "set", "effect":
		return &value{kind: builtinKind, text: name, receiver: ctx}
	case "request", "response", "req", "res", "body", "canvas":
		if ctx.guess != nil {
			ctx.guess.refuted = true
		}
	}
	return refValue(l.reach(at, ctx, Service, name))
}

// reach makes a ref that starts from a context, which may be nil.
func (l *linker) reach(at site, ctx *value, op Op, name string) *Ref {
	ref := l.start(at, op, name)
	if ctx != nil {
		ref.guess = ctx.guess
	}
	return ref
}

// contextCall puts into out the result of calling a method of a context.
func (l *linker) contextCall(at site, ctx *value, method string, out *cell) {
	switch method {
	case "on", "once":
		l.listen(at, ctx)
	case "get":
		l.names(at, 0, func(name string, at site) *Ref {
			service := l.reach(at, ctx, Lookup, name)
			l.add(out, refValue(service))
			return service
		})
	case "emit", "parallel", "serial", "bail", "waterfall":
		l.emit(at, ctx, method == "emit" || method == "parallel", out)
	case "extend", "isolate", "intercept":
		l.add(out, ctx)
	case "set":
		l.provide(at, at.argument(0))
	default:
		if ctx.guess != nil {
			ctx.guess.confirmed = true
		}
	}
	switch method {
	case "inject":
		l.inject(at.argument(0))
		l.callBack(at.argument(1), l.newCell(l.context))
	case "plugin":
		l.each(at.argument(0), nil, func(plugin *value) { l.runAsPlugin(plugin, l.context) })
	case "provide":
		l.provide(at, at.argument(0))
		l.replaceService(at)
	}
}

// names calls makeRef for each string that an argument of a call may be.
func (l *linker) names(call site, argument int, makeRef func(name string, at site) *Ref) {
	from := call.argument(argument)
	l.eachOf(textKind, from, func(name *value) {
		l.locateName(makeRef(name.text, call.part(call.node.Args[argument])), from, name)
	})
}

// locateName moves a ref to where its name is written, if the place that uses it has several.
func (l *linker) locateName(ref *Ref, from *cell, name *value) {
	l.afterwards = append(l.afterwards, func() {
		if len(from.values) > 1 {
			ref.At = name.at.locate()
		}
	})
}

func (l *linker) listen(at site, ctx *value) {
	l.names(at, 0, func(name string, named site) *Ref {
		ref := l.reach(named, ctx, Listen, name)
		l.supplies(at.unit, owned{kind: ownHeard, name: name})
		l.callbacks(ref, 1, "", at.argument(1))
		l.describeArguments(at, ref, 1)
		l.afterwards = append(l.afterwards, func() {
			// Where a helper takes both, it is not known which listener goes with which name.
			if len(ref.Args) > 0 && at.argument(0).isMixed() {
				if ref.Args = slices.Clone(ref.Args); ref.Args[0].Fresh {
					ref.Args[0].doubt(Ambiguous, true)
				} else {
					ref.Args = nil
				}
			}
		})
		return ref
	})
}

// emit lists the event that is the first argument or, after a "this", the second.
// The arguments after it are those of a call of the event. Unless the method is
// silent, it gives that call's result.
func (l *linker) emit(at site, ctx *value, silent bool, out *cell) {
	if silent {
		out = l.newCell()
	}
	named := func(argument int) {
		l.names(at, argument, func(name string, named site) *Ref {
			l.supplies(at.unit, owned{kind: ownEmitted, name: name})
			ref := l.reach(named, ctx, Emit, name)
			l.harnessCall(at.from(argument+1), at.argument(argument), ref, out)
			return ref
		})
	}
	named(0)
	l.unlessKnown = append(l.unlessKnown, func() {
		if !at.argument(0).has(textKind) {
			named(1)
		}
	})
}

// inject lists the services of a plugin's inject: a list, or an object with a
// key for each. Cordis waits for all of them; there is no optional form.
func (l *linker) inject(from *cell) {
	list := func(v *value) {
		if v.inner != nil && !l.injected[v] {
			l.injected[v] = true
			l.eachOf(textKind, v.inner, func(name *value) { l.start(name.at, Inject, name.text) })
		}
	}
	l.each(from, nil, func(v *value) {
		switch {
		case v.kind == listKind:
			list(v)
		case v.kind == functionKind && len(v.at.node.Args) == 0:
			l.eachOf(listKind, v.at.cell(v.at.node.With), list) // a bundler's export
		case v.kind == objectKind && v.object.at.node != nil && !l.injected[v]:
			l.injected[v] = true
			for _, key := range v.object.parts {
				if key.Name != "" {
					ref := l.start(v.object.at.part(key), Inject, key.Name)
					l.eachOf(listKind, v.object.at.cell(key.Node), func(names *value) {
						ref.Field = "group"
						list(names)
					})
				}
			}
		}
	})
}

func (l *linker) provide(at site, names *cell) {
	l.eachOf(textKind, names, func(name *value) { l.supplies(at.unit, owned{kind: ownService, name: name.text}) })
}

// replaceService lists the value that ctx.provide is given, which may stand in for a service of the Harness.
func (l *linker) replaceService(at site) {
	l.eachOf(textKind, at.argument(0), func(name *value) {
		service := l.start(at, Provide, name.text)
		service.doubt = Ambiguous // it may be enough for what this project runs
		l.eachOf(objectKind, at.argument(1), func(v *value) { l.expect(at, service, v, func(*Arg) {}) })
	})
}
