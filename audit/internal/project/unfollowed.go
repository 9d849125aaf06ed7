package project

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/report"
)

// unfollowed lists where a file hands a context or an object of the Harness to code that was not read,
// or asks one for a name that is made when the code runs. It needs all values to have settled.
func (u *unit) unfollowed() (places []report.Unfollowed) {
	if u.file.Test || u.file.Built {
		return nil
	}
	for id := range u.Nodes {
		at := u.site(summary.ID(id))
		note := func(c *cell, fate string) {
			if what := c.harnessObject(); what != "" {
				places = append(places, report.Unfollowed{Place: at.locate().Place, What: what + " " + fate})
			}
		}
		switch n, of := at.node, at.cell(at.node.Of); {
		case n.Kind == summary.Index && n.With != summary.Unknown && !at.cell(n.With).has(textKind):
			note(of, "is asked for a computed name")
		case n.Kind == summary.Store && !slices.ContainsFunc(of.values, isFollowed):
			note(at.cell(n.With), "is stored in an object that is not followed")
		case n.Kind != summary.Call && n.Kind != summary.New:
		case slices.ContainsFunc(of.values, takesName) && !at.argument(0).has(textKind):
			note(at.cell(at.Nodes[n.Of].Of), "is asked for a computed name")
		case !slices.ContainsFunc(of.values, isFollowed) && !at.callsGlobal():
			for _, arg := range n.Args {
				fate := "is given to " + cmp.Or(at.Nodes[n.Of].Name, "a function") + ", which was not read"
				if note(at.cell(arg.Node), fate); at.Nodes[arg.Node].Kind == summary.Object {
					for _, part := range at.Nodes[arg.Node].Args {
						note(at.cell(part.Node), fate)
					}
				}
			}
		}
	}
	return slices.Compact(places)
}

// isFollowed reports whether more is known of a value than its type.
func isFollowed(v *value) bool { return v.kind != shapeKind && v.kind != declaredKind }

// takesName reports whether v is a method of a context whose first argument names a service or an event.
func takesName(v *value) bool {
	return v.receiver.is(contextKind) && (v.text == "get" || v.text == "on" || v.text == "once")
}

// callsGlobal reports whether a call is of the language's or the platform's own, such as console.log or a set's has.
func (s site) callsGlobal() bool {
	callee := &s.Nodes[s.node.Of]
	return callee.Kind == summary.Global || callee.Kind == summary.Member && (s.Nodes[callee.Of].Kind == summary.Global || callee.Name == "has" || callee.Name == "delete")
}

// harnessObject names what a cell is known to hold of the Harness: a context, a service, or an argument of a callback
// that the project reads into. It returns "" for the rest, most of which is plain data with no uses to miss.
func (c *cell) harnessObject() string {
	for _, v := range c.values {
		switch {
		case v.kind == contextKind && (v.guess == nil || v.guess.confirmed):
			return "a context"
		case v.kind == refKind && (v.ref.Op == Service || v.ref.Op == Lookup || v.ref.Op == Parameter && v.ref.Fate >= Opened) && v.ref.Root().guess == nil:
			return v.ref.String()
		}
	}
	return ""
}
