package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// observeFile reads what a file exports as a plugin.
func (c *cordis) observeFile(u *unit) {
	if c.pluginParts(site{unit: u}, u.Exports); u.file.Entry {
		c.loadModule(u.module)
	}
}

// loadModule does what the Harness does with a module that it loads.
func (c *cordis) loadModule(modules *cell) {
	load := func(plugin *value) {
		if plugin.kind == objectKind {
			c.inject(c.field(plugin.object, "inject"))
			c.entry(c.field(plugin.object, "apply"), true, true)
		} else if plugin.kind == functionKind && plugin.takesContext() {
			c.runAsPlugin(plugin, c.context)
		}
	}
	c.each(modules, nil, func(module *value) {
		if load(module); module.kind == objectKind {
			c.each(c.field(module.object, "default"), nil, load)
		}
	})
}

// pluginParts reads the properties of an object, or the exports of a file, as those of a plugin.
func (c *cordis) pluginParts(at site, parts []summary.Operand) {
	part := func(name string) *cell {
		if i := slices.IndexFunc(parts, func(p summary.Operand) bool { return p.Name == name }); i >= 0 {
			return at.cell(parts[i].Node)
		}
		return nil
	}
	apply, isFile := part("apply"), at.node == nil
	if apply == nil && !isFile {
		return
	}
	inject := part("inject")
	if inject != nil {
		c.inject(inject)
	}
	if apply != nil {
		// Only Cordis reads an inject or a Config beside an apply. All kinds of things have a name.
		proved := inject != nil || part("Config") != nil || isFile && at.file.mayBeEntry && part("name") != nil
		c.entry(apply, proved, isFile)
	}
	if byDefault := part("default"); byDefault != nil && isFile {
		c.each(byDefault, nil, func(plugin *value) {
			if plugin.kind == classKind {
				ctx := c.context
				if !at.file.Entry {
					ctx = c.guessed(&guess{})
				}
				c.eachOf(refKind, plugin.object.inherits, func(*value) { c.runAsPlugin(plugin, ctx) })
			} else if inject != nil {
				c.runAsPlugin(plugin, c.context)
			}
		})
	}
}

// pluginProperty reads an assignment to a property that plugins have.
func (c *cordis) pluginProperty(at site) {
	switch stored, exported := at.cell(at.node.With), at.Nodes[at.node.Of].Name == "exports"; at.node.Name {
	case "apply":
		c.entry(stored, false, exported)
	case "inject":
		if exported {
			c.inject(stored)
		}
		c.each(at.cell(at.node.Of), nil, func(owner *value) {
			if owner.kind == functionKind || owner.kind == classKind {
				c.inject(stored)
				c.runAsPlugin(owner, c.context)
			}
		})
	}
}

// pluginClass gives a context to a class that is a service or has an inject.
func (c *cordis) pluginClass(class *value) {
	c.eachOf(refKind, class.at.cell(class.at.node.Of), func(base *value) {
		if isServiceClass(base) {
			c.runAsPlugin(class, c.context)
		}
	})
	if statics := class.object.statics; slices.ContainsFunc(statics.parts, func(p summary.Operand) bool { return p.Name == "inject" }) {
		c.inject(c.field(statics, "inject"))
		c.runAsPlugin(class, c.context)
	}
}

func isServiceClass(base *value) bool { return base.ref.Name == "Service" }

// entry gives a context to the functions in a cell that is called apply. Unless
// that is proved to be a plugin's, it may be anything, such as a reducer.
func (c *cordis) entry(functions *cell, proved, exported bool) {
	c.eachOf(functionKind, functions, func(function *value) {
		switch {
		case len(function.at.node.Args) == 0:
			// A bundler exports by way of functions that return the real thing.
			c.eachOf(functionKind, function.at.cell(function.at.node.With), func(exported *value) { c.runAsPlugin(exported, c.context) })
		case proved, exported && function.at.file.mayBeEntry && function.takesContext():
			c.runAsPlugin(function, c.context)
		case exported || function.takesContext():
			c.unloaded[function.parameter(0)] = true
		}
	})
}

// takesContext reports whether a function's first parameter is named like a context.
func (v *value) takesContext() bool {
	return v.parameter(0) != nil && namedLikeContext(v.at.Nodes[v.at.node.Args[0].Node].Name)
}

// runAsPlugin gives a context to a plugin: a function, a class, or an object with an apply.
func (c *cordis) runAsPlugin(plugin, ctx *value) {
	switch plugin.kind {
	case functionKind:
		if first := plugin.parameter(0); first != nil {
			c.add(first, ctx)
		}
	case classKind:
		c.callBack(c.field(plugin.object, "constructor"), c.newCell(ctx))
	case objectKind:
		c.callBack(c.field(plugin.object, "apply"), c.newCell(ctx))
	}
}

// startup is the model of what surely happens when the Harness loads a file as a plugin. It fills in [File.Startup].
type startup struct{ *linker }

func newStartup(l *linker, units []*unit) startup {
	s := startup{l}
	for _, u := range units {
		if u.file.Static = u.Module.Imports; u.file.Entry {
			l.afterwards = append(l.afterwards, func() { s.load(u.file, u.module) })
		}
	}
	return s
}

func (s startup) observe(at site, _ *cell) {
	switch receiver, method := at.method(); {
	case method == "provide":
		s.afterwards = append(s.afterwards, func() {
			if owner := at.Nodes[at.node.Of].Of; at.cell(owner).has(contextKind) && !at.argument(0).has(textKind) {
				s.supplies(at.unit, owned{kind: ownService}) // its name is computed
			}
		})
	case receiver == browserLoader && method == "load":
		s.afterwards = append(s.afterwards, func() {
			bundle := at.argument(0).only()
			if id := s.part(bundle, "id"); id.is(textKind) && s.layout.manifests[at.file.Package] != nil {
				ref := s.start(id.at, Bundle, id.text)
				ref.Field, at.file.Startup = s.layout.manifests[at.file.Package].Name(), append(at.file.Startup, Root{ref.At, Bundle, id.text})
			}
			if factory := s.part(bundle, "factory"); factory.is(functionKind) {
				s.run(at.file, factory, false, map[*value]bool{})
				s.load(at.file, factory.at.cell(factory.at.node.With))
			}
		})
	}
}

// part returns the one value of a property of an object or of a class, or nil.
func (s startup) part(owner *value, name string) *value {
	if !owner.is(objectKind) && !owner.is(classKind) {
		return nil
	}
	of := owner.object
	if owner.kind == classKind {
		of = of.statics
	}
	field := s.field(of, name)
	s.settle()
	return field.only()
}

// load reads the plugin that a module is. As in Cordis, a default export hides the others.
func (s startup) load(file *File, modules *cell) {
	for _, plugin := range modules.values {
		s.codec(s.part(s.part(plugin, "TYPERT"), "invocations"))
		if byDefault := s.part(plugin, "default"); byDefault != nil {
			plugin = byDefault
		}
		inject, apply := s.part(plugin, "inject"), s.part(plugin, "apply")
		for i := 0; inject.is(listKind) && inject.at.node.Kind == summary.Array && i < len(inject.at.node.Args); i++ {
			item := inject.at.node.Args[i]
			if name := inject.at.cell(item.Node).only(); name.is(textKind) && (name.at.id == item.Node || inject.at.Nodes[item.Node].With == name.at.id) {
				file.Startup = append(file.Startup, Root{inject.at.part(item).locate(), Inject, name.text})
			}
		}
		if apply.is(functionKind) {
			s.run(file, apply, inject.is(listKind) || plugin.kind == objectKind && !slices.ContainsFunc(plugin.object.at.Nodes, mentionsInject) &&
				!slices.ContainsFunc(plugin.object.parts, func(p summary.Operand) bool { return p.Name == "inject" || p.Name == "" }), map[*value]bool{})
		}
	}
}

// codec lists the codec of the first of a Typert manifest's invocations. One generator or helper makes them all.
func (s startup) codec(invocations *value) {
	if !invocations.is(listKind) || len(invocations.inner.values) == 0 {
		return
	}
	if codec := s.part(invocations.inner.values[0], "result"); codec.is(objectKind) && codec.object.at.node != nil {
		s.describe(func(d *describer) {
			s.start(codec.object.at, Codec, "").Args = []Arg{d.object(codec.object, maxArgDepth)}
		})
	}
}

func mentionsInject(n summary.Node) bool { return n.Name == "inject" && n.Kind == summary.Store }

// run lists what a function does whenever it is called. With reads, its first parameter is the plugin's own context.
func (s startup) run(file *File, function *value, reads bool, seen map[*value]bool) {
	if !function.is(functionKind) || seen[function] {
		return
	}
	seen[function] = true
	for at := range function.at.site(function.at.node.With).body {
		if n := at.node; n.Kind != summary.Call && n.Kind != summary.Member || n.Guard != function.at.node.With || n.Flags.Has(summary.Conditional) {
			continue
		}
		operand := at.cell(at.node.Of).only()
		switch _, method := at.method(); {
		case at.node.Kind == summary.Member:
			if read := at.cell(at.id).only(); reads && at.cell(at.node.Of) == function.parameter(0) && read.is(refKind) && read.ref.Op == Service {
				file.Startup = append(file.Startup, Root{read.ref.At, Service, read.ref.Name})
			}
		case method == "effect":
			s.run(file, at.argument(0).only(), false, seen)
		case operand.is(builtinKind) && operand.text == "require" && at.argument(0).only().is(textKind):
			file.Startup = append(file.Startup, Root{At: at.part(at.node.Args[0]).locate(), Op: Module})
		case !operand.is(refKind):
			s.run(file, operand, false, seen)
		default:
			file.Startup = append(file.Startup, Root{At: operand.ref.At, Op: Call})
			s.register(file, at, map[string]string{"ctx.commands.register": "command", "ctx.tools.register": "tool"}[operand.ref.String()])
		}
	}
}

// register lists the name of what a call registers, if that is of some kind. A function of the Harness may define it first.
func (s startup) register(file *File, call site, kind string) {
	definition := call.argument(0).only()
	if definition.is(refKind) && definition.ref.Op == Call {
		definition = definition.ref.written.argument(0).only()
	}
	if name := s.part(definition, "name"); kind != "" && name.is(textKind) {
		file.Startup = append(file.Startup, Root{name.at.locate(), Literal, kind + " '" + name.text + "'"})
	}
}
