package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// A guess is the evidence on a variable that is named like a context.
type guess struct {
	// confirmed: a method that only cordis has is called on it.
	confirmed bool
	// refuted: it is used as a canvas's or a web framework's context is.
	refuted bool
	// unloaded: it is given to an apply that nothing loads, so what the project injects says nothing of it.
	unloaded bool
}

func namedLikeContext(name string) bool {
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
	if at.locate().Column > longLine {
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
