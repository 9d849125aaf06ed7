package project

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/report"
)

// unfollowed lists where a file gives a context or a service to a function that was not read,
// or asks a context for a name that is made when the code runs. It needs all values to have settled.
func (u *unit) unfollowed() (places []report.Unfollowed) {
	if u.file.Test || u.file.Built {
		return nil
	}
	isCode := func(v *value) bool { return v.kind != shapeKind && v.kind != declaredKind }
	for id := range u.Nodes {
		at := u.site(summary.ID(id))
		note := func(what string) { places = append(places, report.Unfollowed{Place: at.locate().Place, What: what}) }
		switch n, of := at.node, at.cell(at.node.Of); {
		case n.Kind == summary.Index && of.has(contextKind) && !at.cell(n.With).has(textKind):
			note("a context is asked for a computed name")
		case n.Kind != summary.Call && n.Kind != summary.New:
		case slices.ContainsFunc(of.values, takesName) && !at.argument(0).has(textKind):
			note("a context is asked for a computed name")
		case !slices.ContainsFunc(of.values, isCode) && !at.callsGlobal():
			for i := range n.Args {
				if given := at.argument(i).harnessValue(); given != "" {
					note(given + " is given to " + cmp.Or(at.Nodes[n.Of].Name, "a function") + ", which was not read")
				}
			}
		}
	}
	return slices.Compact(places)
}

// takesName reports whether v is a method of a context whose first argument names a service or an event.
func takesName(v *value) bool {
	return v.receiver.is(contextKind) && v.receiver.guess == nil && (v.text == "get" || v.text == "on" || v.text == "once")
}

// callsGlobal reports whether a call is of the language's or the platform's own, such as console.log.
func (s site) callsGlobal() bool {
	callee := &s.Nodes[s.node.Of]
	return callee.Kind == summary.Global || callee.Kind == summary.Member && s.Nodes[callee.Of].Kind == summary.Global
}

// harnessValue names the context or the service that a cell is known to hold, or returns "".
func (c *cell) harnessValue() string {
	for _, v := range c.values {
		switch {
		case v.kind == contextKind && v.guess == nil:
			return "a context"
		case v.kind == refKind && (v.ref.Op == Service || v.ref.Op == Lookup) && v.ref.guess == nil:
			return v.ref.String()
		}
	}
	return ""
}
