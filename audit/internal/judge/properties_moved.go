package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

// nestedKey looks for a key that the type has lost inside the type's other
// properties. An overload that the object does not fit yet may be the one that has them.
func (c handover) nestedKey(o resolve.Outcome, written use) (nesting, bool) {
	if _, renamed := successors(written); renamed || o.Arg.Instance {
		return nesting{}, false
	}
	owners := []harness.Table{o.Table()}
	for i := range c.Args {
		if o.Path == "" && c.Args[i].At == o.Arg.At {
			owners = append(owners, c.to.Expected(c.Ref, i)...)
		}
	}
	return c.nested(written, resolve.Given, owners...)
}

// keyMoved completes the finding for a key that now belongs inside another. It
// is an error in JavaScript too, since what the key did is silently lost.
func (c handover) keyMoved(o resolve.Outcome, f report.Finding, n nesting) report.Finding {
	f = f.Quoting(c.to.Quote("new", n.member.Decls)...).Fixf("move it to %s", n)
	if others := n.alsoRequired(); len(others) > 0 {
		f = f.Fixf("%s; %s also needs %s", f.Fix, n.holder.Name, report.Some(others, 5))
	}
	if slices.ContainsFunc(o.Arg.Keys, func(key project.Key) bool {
		return key.Name == n.holder.Name && (!key.Value.Closed || resolve.KeyOf(key.Value, n.member.Name) != nil)
	}) {
		return soften(f, "the object has the new properties too").Fixf("remove it once no release that you support reads it")
	}
	return f
}
