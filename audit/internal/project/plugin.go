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
