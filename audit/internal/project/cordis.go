package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// cordis is the model of the Harness's plugin framework, and the builtin for a context and its methods.
type cordis struct {
	*linker
	// injected holds the lists and objects that were read as a plugin's inject.
	injected map[*value]bool
	// unloaded holds the first parameters of the functions called apply that nothing is seen to load.
	unloaded map[*cell]bool
}

// guessed returns a context that rests on a guess, or with nil a proved one.
func (c *cordis) guessed(g *guess) *value { return &value{kind: contextKind, builtin: c, guess: g} }

func (c *cordis) observe(at site, out *cell) {
	switch _, method := at.method(); {
	case method == "$on" || method == "$once":
		c.listen(at, nil)
	case at.node.Kind == summary.Object:
		c.pluginParts(at, at.node.Args)
	case at.node.Kind == summary.Class:
		c.eachOf(classKind, out, c.pluginClass)
	case at.node.Kind == summary.Store:
		c.pluginProperty(at)
	case at.node.Flags.Has(summary.Super):
		// A class of the Harness's that is given a context and a name makes its instance a service.
		c.eachOf(refKind, at.cell(at.node.Of), func(*value) {
			c.eachOf(contextKind, at.argument(0), func(*value) { c.provide(at, at.argument(1)) })
		})
	case at.node.Kind == summary.Call && len(at.node.Args) > 0:
		if callee, _ := at.site(at.node.Of).definition(); callee.node.Name == "Inject" {
			c.eachOf(refKind, at.cell(at.node.Of), func(*value) {
				c.names(at, 0, func(name string, at site) *Ref { return c.start(at, Inject, name) })
			})
		}
	}
}

func (c *cordis) property(at site, ctx *value, name string) *value {
	if ctx.kind != contextKind {
		return language{c.linker}.property(at, ctx, name) // a method may be bound
	}
	switch name {
	case "root", "reflect":
		at.file.ReadsRoot = at.file.ReadsRoot || name == "root"
		return ctx
	case "on", "once", "get", "emit", "parallel", "serial", "bail", "waterfall", "extend", "isolate", "intercept", "inject", "plugin", "provide", "set", "effect":
		return ctx.method(c, name)
	case "request", "response", "req", "res", "body", "canvas":
		if ctx.guess != nil {
			ctx.guess.refuted = true
		}
	}
	if at.node != nil && at.Nodes[at.node.Of].Name == "reflect" {
		return nil // it has the methods of a context, and none of its services
	}
	return refValue(c.reach(at, ctx, Service, name))
}

// reach makes a ref that starts from a context, which may be nil.
func (c *cordis) reach(at site, ctx *value, op Op, name string) *Ref {
	ref := c.start(at, op, name)
	if ctx != nil {
		ref.guess = ctx.guess
	}
	return ref
}

func (c *cordis) invoke(at site, self *value, out *cell) {
	ctx, method := self.receiver, self.text
	switch method {
	case "on", "once":
		c.listen(at, ctx)
	case "get":
		c.names(at, 0, func(name string, at site) *Ref {
			service := c.reach(at, ctx, Lookup, name)
			c.add(out, refValue(service))
			return service
		})
	case "emit", "parallel", "serial", "bail", "waterfall":
		c.emit(at, ctx, method == "emit" || method == "parallel", out)
	case "extend", "isolate", "intercept":
		if c.add(out, ctx); method == "extend" {
			c.connect(at.argument(0), out) // its properties hide the services of those names
		}
	case "set":
		c.provide(at, at.argument(0))
	default:
		if ctx.guess != nil {
			ctx.guess.confirmed = true
		}
	}
	switch method {
	case "inject":
		c.inject(at.argument(0))
		c.callBack(at.argument(1), c.newCell(c.context))
	case "plugin":
		c.each(at.argument(0), nil, func(plugin *value) {
			if c.runAsPlugin(plugin, c.context); plugin.kind == refKind && (plugin.ref.Op == Module || plugin.ref.IsImport() && plugin.ref.Name == "default") {
				c.describeArguments(at, c.step(at, at.argument(0), plugin.ref, Ref{Op: Configure}).ref, 1)
			}
		})
	case "provide":
		c.provide(at, at.argument(0))
		c.replaceService(at)
	}
}

func (c *cordis) listen(at site, ctx *value) {
	c.names(at, 0, func(name string, named site) *Ref {
		ref := c.reach(named, ctx, Listen, name)
		_, ref.Field = at.method()
		c.supplies(at.unit, owned{kind: ownHeard, name: name})
		c.callbacks(ref, 1, "", at.argument(1))
		c.describeArguments(at, ref, 1)
		c.afterwards = append(c.afterwards, func() {
			// Where a helper takes both, it is not known which listener goes with which name.
			if len(ref.Args) > 0 && at.argument(0).isMixed() {
				if ref.Args = slices.Clone(ref.Args); ref.Args[0].Fresh {
					ref.Args[0].Doubt.raise(Ambiguous, true)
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
func (c *cordis) emit(at site, ctx *value, silent bool, out *cell) {
	if silent {
		out = c.newCell()
	}
	named := func(argument int) {
		c.names(at, argument, func(name string, named site) *Ref {
			c.supplies(at.unit, owned{kind: ownEmitted, name: name})
			ref := c.reach(named, ctx, Emit, name)
			c.harnessCall(at.from(argument+1), at.argument(argument), ref, out)
			return ref
		})
	}
	named(0)
	c.unlessKnown = append(c.unlessKnown, func() {
		if !at.argument(0).has(textKind) {
			named(1)
		}
	})
}

// inject lists the services of a plugin's inject: a list, or an object with a
// key for each. Cordis waits for all of them; there is no optional form.
func (c *cordis) inject(from *cell) {
	list := func(v *value) {
		if v.inner != nil && !c.injected[v] {
			c.injected[v] = true
			c.eachOf(textKind, v.inner, func(name *value) { c.start(name.at, Inject, name.text) })
		}
	}
	c.each(from, nil, func(v *value) {
		switch {
		case v.kind == listKind:
			list(v)
		case v.kind == functionKind && len(v.at.node.Args) == 0:
			c.eachOf(listKind, v.at.cell(v.at.node.With), list) // a bundler's export
		case v.kind == objectKind && v.object.at.node != nil && !c.injected[v]:
			c.injected[v] = true
			for _, key := range v.object.parts {
				if key.Name != "" {
					ref := c.start(v.object.at.part(key), Inject, key.Name)
					c.eachOf(listKind, v.object.at.cell(key.Node), func(names *value) {
						ref.Field = "group"
						list(names)
					})
				}
			}
		}
	})
}

func (c *cordis) provide(at site, names *cell) {
	c.eachOf(textKind, names, func(name *value) { c.supplies(at.unit, owned{kind: ownService, name: name.text}) })
}

// replaceService lists the value that ctx.provide is given, which may stand in for a service of the Harness.
func (c *cordis) replaceService(at site) {
	c.eachOf(textKind, at.argument(0), func(name *value) {
		service := c.start(at, Provide, name.text)
		service.doubt = Ambiguous // it may be enough for what this project runs
		c.eachOf(objectKind, at.argument(1), func(v *value) { c.expect(at, service, v, func(*Arg) {}) })
	})
}

// A guess is the evidence on a variable that is named like a context.
type guess struct {
	// confirmed: a method that only cordis has is called on it.
	confirmed bool
	// refuted: it is used as a canvas's or a web framework's context is.
	refuted bool
	// unloaded: it is given to an apply that nothing loads, so what the project injects says nothing of it.
	unloaded bool
}

// maxWrittenNodes is more nodes than a file has that people write: it takes some megabytes of code.
const maxWrittenNodes = 300_000

func namedLikeContext(name string) bool {
	if !strings.Contains(name, "x") { // this is asked of every name
		return false
	}
	// A bundler numbers the names that clash.
	name = strings.TrimRight(strings.TrimLeft(name, "_#"), "$0123456789")
	return name == "ctx" || name == "context" || strings.HasSuffix(name, "Ctx") || strings.HasSuffix(name, "Context")
}

// guess takes for a context what is named like one and has no other known value.
func (c *cordis) guess(at site, held *cell) {
	n := at.node
	if c.unloaded[held] && !slices.ContainsFunc(held.values, func(v *value) bool { return v.kind != shapeKind }) {
		c.add(held, c.guessed(&guess{unloaded: true}))
		c.settle()
	}
	if n.Kind != summary.Variable && n.Kind != summary.Member || held.inlet != nil || !namedLikeContext(n.Name) {
		return
	}
	// A bundle has its entry point, from which its contexts are followed, among libraries that have their own kinds.
	if len(at.Nodes) > maxWrittenNodes || at.locate().Column > longLine {
		return
	}
	g := &guess{}
	switch from := at.cell(n.Of); {
	case len(held.values) == 1 && held.values[0].kind == shapeKind:
		if !held.values[0].shape.actsAsContext() {
			return
		}
	case len(held.values) > 0, n.Kind == summary.Variable && !n.Flags.Has(summary.Unset):
		return
	case n.Kind == summary.Member && slices.ContainsFunc(from.values, func(v *value) bool { return v.kind == objectKind && v.object.defines(c.linker, n.Name) }):
		return
	case n.Kind == summary.Member && from.has(shapeKind) && from.doubts&untyped == 0:
		return
	case n.Flags.Has(summary.Callback) && len(from.values) == 0:
		g.refuted = true // as in app.use(ctx => …), it is that library's own kind of context
	}
	c.add(held, c.guessed(g))
	c.settle()
}
