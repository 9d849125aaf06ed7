package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codePropertyRemoved = report.Declare(report.Kind{
	Code: "property-removed", Topic: report.Uses, Waivable: true,
	Summary: "An object literal that goes to the Harness sets a property that its type does not have.",
	Doc: "The Harness ignores the value. It is an error in TypeScript, which rejects the literal, and a warning in " +
		"JavaScript or where the literal sets the new properties too. A method that overrode one of a Harness " +
		"class, and no longer does, is a warning too.",
})

var codePropertyRequired = report.Declare(report.Kind{
	Code: "property-required", Topic: report.Uses, Waivable: true,
	Summary: "An object that goes to the Harness lacks a property that its type requires.",
	Doc: "Arguments, what callbacks return, a service that the project provides in the Harness's place, and classes " +
		"that extend the Harness's are checked. An object with a cast, or with parts that are not known, is not.",
})

// propertiesChanged checks the values that the project hands to the Harness
// against their types: keys, strings, forms, and the parameters of callbacks.
func propertiesChanged(t *trial, u use) (found []report.Finding) {
	if !resolve.IsCall(u.Ref) && u.Op != project.Literal && u.Op != project.Listen {
		return nil
	}
	c := handover{trial: t, use: u, now: t.to.FitArguments(u.Ref), old: map[resolve.Demand]resolve.Outcome{}}
	if !slices.ContainsFunc(c.now, func(o resolve.Outcome) bool { return !o.Met || o.Kind == resolve.TakesParams }) {
		return nil
	}
	c.was = t.from.FitArguments(u.Ref)
	for _, o := range c.was {
		c.old[o.Demand] = o
	}
	lacks := map[*project.Arg]int{}
	for _, o := range c.now {
		var f report.Finding
		switch {
		case o.Kind == resolve.TakesParams:
			f = c.paramsChanged(o)
		case o.Met:
		case o.Kind == resolve.HasRequired:
			f = c.propertyRequired(o)
		case o.Kind == resolve.KeyExists:
			f = c.propertyRemoved(o)
		case o.Kind == resolve.TextAllowed:
			f = c.textRejected(o)
		case o.Kind == resolve.FormAllowed:
			f = c.formRejected(o)
		}
		// An object that lacks much is told of the first few.
		if o.Kind == resolve.HasRequired && f.Code != "" {
			if lacks[o.Arg]++; lacks[o.Arg] > maxSuggestions {
				continue
			}
		}
		if f.Code != "" {
			found = append(found, f)
		}
	}
	return found
}

// A handover holds how one use's values fit each commit.
type handover struct {
	*trial
	use
	old      map[resolve.Demand]resolve.Outcome
	was, now resolve.Fit
}

// sure reports whether o's value is known to go to the Harness.
// What the project emits may be for its own listeners alone.
func (c handover) sure(o resolve.Outcome) bool {
	return c.certain() && !o.Arg.Doubtful && !o.Doubtful && (c.Of == nil || c.Of.Op != project.Emit)
}

// subject names o's value, such as "ctx.tools.register (at output.schema)".
func (c handover) subject(o resolve.Outcome) string {
	name := c.String()
	if resolve.IsCall(c.Ref) {
		name = c.Of.String()
	}
	switch {
	case o.Path == "()":
		return "the result of the function for " + name
	case o.Path != "":
		return strings.TrimPrefix(o.Path, ".") + " in the value for " + name
	case o.Arg.Extends:
		return "the subclass of " + name
	case o.Arg.IsObject:
		return "the object for " + name
	}
	return "the value for " + name
}

func (c handover) propertyRequired(o resolve.Outcome) report.Finding {
	whole := o.Demand
	whole.Name = ""
	before, asked := c.old[o.Demand]
	was := before.Decls
	if !asked && c.old[whole].Met {
		was = c.old[whole].Table().Get(o.Name).Decls
	}
	f := codePropertyRequired.Errorf(o.At, "%s lacks %s, which %s requires", c.subject(o), o.Name, c.to.Name).
		Quoting(c.wasAndNow(was, o.Decls)...).Fixf("add the property %s", o.Name)
	if o.Arg.At.Place != o.At.Place {
		f = f.With("the object is made at " + o.Arg.At.String())
	}
	switch {
	case before.Met || !asked && c.old[whole].Met && !c.lackedOthers(whole):
	case !c.sure(o) || o.Path != "" && (!isCompiled(c.Ref) || !o.Arg.Fresh) || o.Arg.Instance && !o.Arg.Extends && !isCompiled(c.Ref):
		return report.Finding{}
	case !isCompiled(c.Ref) && !c.to.ReadsProperty(c.to.Signatures(c.Ref), o.Name):
		f = soften(f, "the code that takes the object is not seen to read it")
	}
	return f
}

// lackedOthers reports whether an object did not suit the earlier commit either, and so may be meant for something else.
func (c handover) lackedOthers(whole resolve.Demand) bool {
	for d, o := range c.old {
		if d.Name = ""; d == whole && !o.Met {
			return true
		}
	}
	return false
}

func (c handover) propertyRemoved(o resolve.Outcome) report.Finding {
	before := c.old[o.Demand]
	// The compiler rejects an extra property only in a literal that is written in place.
	rejected := isCompiled(c.Ref) && o.Arg.Fresh && !o.Arg.Instance && !o.Key.Spread && !strings.Contains(o.Path, "()")
	if !before.Met && (!c.sure(o) || !rejected || c.Markup || c.project.Own.AddsMember(o.Name)) {
		return report.Finding{}
	}
	table := o.Table()
	// The key stands in as a use of its own. Only one that is written in place can be renamed.
	key := &project.Ref{File: c.File, At: o.At, Op: project.Literal, Name: o.Name, Optional: !c.sure(o) || !o.Arg.Fresh || o.Arg.Instance || o.Key.Spread}
	written := use{key, nil, resolve.LookUp(table, o.Name)}
	if before.Met {
		written.before = resolve.LookUp(before.Table(), o.Name)
	}
	f := codePropertyRemoved.Errorf(o.At, "%s has no property %s in %s, so its value is ignored", c.subject(o), o.Name, c.to.Name)
	if o.Arg.Instance {
		if resolve.IsPrivate(before.Decls) {
			return report.Finding{}
		}
		f = codePropertyRemoved.Errorf(o.At, "%s has no member %s in %s, so the Harness no longer uses this one", c.Of, o.Name, c.to.Name)
	}
	both := slices.ContainsFunc(c.now, func(other resolve.Outcome) bool {
		was, asked := c.old[other.Demand]
		return other.Kind == resolve.KeyExists && other.Arg == o.Arg && other.Met && asked && !was.Met
	})
	f = f.Quoting(c.from.Quote("was", before.Decls)...)
	if n, ok := c.nestedKey(o, written); ok {
		return c.keyMoved(o, f, n)
	}
	if both {
		f = soften(f, "the object has the new properties too")
	} else if !rejected {
		f = soften(f, "an extra property does no harm when the code runs")
	}
	return c.replace(written, f, "remove it; the properties are now %s", report.Some(publicNames(table), 12))
}
