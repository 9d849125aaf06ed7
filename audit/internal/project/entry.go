package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// pluginParts reads the properties of an object, or the exports of a file, as those of a plugin.
func (l *linker) pluginParts(at site, parts []summary.Operand) {
	var apply, inject, byDefault *cell
	described := false // by what plugins have besides apply
	for _, part := range parts {
		switch part.Name {
		case "apply":
			apply = at.cell(part.Node)
		case "default":
			byDefault = at.cell(part.Node)
		case "inject":
			inject, described = at.cell(part.Node), true
		case "name", "Config":
			described = true
		}
	}
	isFile := at.node == nil
	if inject != nil && (apply != nil || isFile) {
		l.inject(inject)
	}
	if apply != nil {
		l.entry(apply, described, isFile)
	}
	if byDefault != nil && isFile {
		l.each(byDefault, nil, func(plugin *value) {
			if plugin.kind == classKind {
				l.eachOf(refKind, plugin.object.inherits, func(*value) { l.runAsPlugin(plugin, &value{kind: contextKind, guess: &guess{}}) })
			} else if inject != nil {
				l.runAsPlugin(plugin, l.context)
			}
		})
	}
}

// entry gives a context to the functions in a cell that is called apply. That is
// a plugin's entry, or else something like a reducer: certain and likely say
// how much speaks for the former, whatever its parameter is called.
func (l *linker) entry(functions *cell, certain, likely bool) {
	l.eachOf(functionKind, functions, func(function *value) {
		parameters := function.at.node.Args
		switch {
		case len(parameters) == 0:
			// A bundler exports by way of functions that return the real thing.
			l.eachOf(functionKind, function.at.cell(function.at.node.With), func(exported *value) { l.runAsPlugin(exported, l.context) })
		case certain || namedLikeContext(function.at.Nodes[parameters[0].Node].Name):
			l.runAsPlugin(function, l.context)
		case likely:
			l.runAsPlugin(function, &value{kind: contextKind, guess: &guess{}})
		}
	})
}

// runAsPlugin gives a context to a plugin: a function, a class, or an object with an apply.
func (l *linker) runAsPlugin(plugin, ctx *value) {
	switch plugin.kind {
	case functionKind:
		if first := plugin.parameter(0); first != nil {
			l.add(first, ctx)
		}
	case classKind:
		l.callBack(l.field(plugin.object, "constructor"), l.newCell(ctx))
	case objectKind:
		l.callBack(l.field(plugin.object, "apply"), l.newCell(ctx))
	}
}

// guessContext takes for a context what is named like one and has no other known value.
func (l *linker) guessContext(at site, c *cell) {
	n := at.node
	if n.Kind != summary.Variable && n.Kind != summary.Member || c.inlet != nil || !namedLikeContext(n.Name) {
		return
	}
	// A bundle has its entry point, from which its contexts are followed, among libraries that have their own kinds.
	if at.locate().Column > longLine {
		return
	}
	g := &guess{weak: !strings.Contains(strings.ToLower(n.Name), "ctx")}
	switch from := at.cell(n.Of); {
	case len(c.values) == 1 && c.values[0].kind == shapeKind:
		if !c.values[0].shape.actsAsContext() {
			return
		}
	case len(c.values) > 0, n.Kind == summary.Variable && !n.Flags.Has(summary.Unset):
		return
	case n.Kind == summary.Member && slices.ContainsFunc(from.values, func(v *value) bool { return v.kind == objectKind && v.object.defines(l, n.Name) }):
		return
	case n.Kind == summary.Member && from.has(shapeKind) && from.doubts&untyped == 0:
		return
	case n.Flags.Has(summary.Callback) && len(from.values) == 0:
		g.refuted = true // as in app.use(ctx => …), it is that library's own kind of context
	}
	l.add(c, &value{kind: contextKind, guess: g})
	l.settle()
}
