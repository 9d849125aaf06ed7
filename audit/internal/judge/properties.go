package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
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
	if !isCall(u.Ref) && u.Op != project.Literal && u.Op != project.Listen {
		return nil
	}
	c := handover{trial: t, use: u, now: t.to.fitArguments(u.Ref), old: map[demand]outcome{}}
	if !slices.ContainsFunc(c.now, func(o outcome) bool { return !o.met || o.kind == takesParams }) {
		return nil
	}
	c.was = t.from.fitArguments(u.Ref)
	for _, o := range c.was {
		c.old[o.demand] = o
	}
	lacks := map[*project.Arg]int{}
	for _, o := range c.now {
		var f report.Finding
		switch {
		case o.kind == takesParams:
			f = c.paramsChanged(o)
		case o.met:
		case o.kind == hasRequired:
			f = c.propertyRequired(o)
		case o.kind == keyExists:
			f = c.propertyRemoved(o)
		case o.kind == textAllowed:
			f = c.textRejected(o)
		case o.kind == formAllowed:
			f = c.formRejected(o)
		}
		// An object that lacks much is told of the first few.
		if o.kind == hasRequired && f.Code != "" {
			if lacks[o.arg]++; lacks[o.arg] > maxSuggestions {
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
	old      map[demand]outcome
	was, now fit
}

// sure reports whether o's value is known to go to the Harness.
// What the project emits may be for its own listeners alone.
func (c handover) sure(o outcome) bool {
	return c.certain() && !o.arg.Doubtful && !o.doubtful && (c.Of == nil || c.Of.Op != project.Emit)
}

// subject names o's value, such as "ctx.tools.register (at output.schema)".
func (c handover) subject(o outcome) string {
	name := c.String()
	if isCall(c.Ref) {
		name = c.Of.String()
	}
	switch {
	case o.path == "()":
		return "the result of the function for " + name
	case o.path != "":
		return strings.TrimPrefix(o.path, ".") + " in the value for " + name
	case o.arg.Extends:
		return "the subclass of " + name
	case o.arg.IsObject:
		return "the object for " + name
	}
	return "the value for " + name
}

func (c handover) propertyRequired(o outcome) report.Finding {
	whole := o.demand
	whole.name = ""
	before, asked := c.old[o.demand]
	was := before.decls
	if !asked && c.old[whole].met {
		was = c.old[whole].want[0].members.Get(o.name).Decls
	}
	f := codePropertyRequired.Errorf(o.at, "%s lacks %s, which %s requires", c.subject(o), o.name, c.to.Name).
		Quoting(c.wasAndNow(was, o.decls)...).Fixf("add the property %s", o.name)
	if o.arg.At.Place != o.at.Place {
		f = f.With("the object is made at " + o.arg.At.String())
	}
	switch {
	case before.met || !asked && c.old[whole].met && !c.lackedOthers(whole):
	case !c.sure(o) || o.path != "" && (!isCompiled(c.Ref) || !o.arg.Fresh) || o.arg.Instance && !o.arg.Extends && !isCompiled(c.Ref):
		return report.Finding{}
	case !isCompiled(c.Ref) && !c.to.ReadsProperty(c.to.signatures(c.Ref), o.name):
		f = soften(f, "the code that takes the object is not seen to read it")
	}
	return f
}

// lackedOthers reports whether an object did not suit the earlier commit either, and so may be meant for something else.
func (c handover) lackedOthers(whole demand) bool {
	for d, o := range c.old {
		if d.name = ""; d == whole && !o.met {
			return true
		}
	}
	return false
}

func (c handover) propertyRemoved(o outcome) report.Finding {
	before := c.old[o.demand]
	// The compiler rejects an extra property only in a literal that is written in place.
	rejected := isCompiled(c.Ref) && o.arg.Fresh && !o.arg.Instance && !o.key.Spread && !strings.Contains(o.path, "()")
	if !before.met && (!c.sure(o) || !rejected || c.Markup || c.project.Own.AddsMember(o.name)) {
		return report.Finding{}
	}
	table := o.want[0].members
	// The key stands in as a use of its own. Only one that is written in place can be renamed.
	key := &project.Ref{File: c.File, At: o.at, Op: project.Literal, Name: o.name, Optional: !c.sure(o) || !o.arg.Fresh || o.arg.Instance || o.key.Spread}
	written := use{key, nil, lookUp(table, o.name)}
	if before.met {
		written.before = lookUp(before.want[0].members, o.name)
	}
	f := codePropertyRemoved.Errorf(o.at, "%s has no property %s in %s, so its value is ignored", c.subject(o), o.name, c.to.Name)
	if o.arg.Instance {
		if isPrivate(before.decls) {
			return report.Finding{}
		}
		f = codePropertyRemoved.Errorf(o.at, "%s has no member %s in %s, so the Harness no longer uses this one", c.Of, o.name, c.to.Name)
	}
	both := slices.ContainsFunc(c.now, func(other outcome) bool {
		was, asked := c.old[other.demand]
		return other.kind == keyExists && other.arg == o.arg && other.met && asked && !was.met
	})
	f = f.Quoting(c.from.quote("was", before.decls)...)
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
