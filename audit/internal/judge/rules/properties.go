package rules

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var codePropertyRemoved = diag.Uses.Declare("property-removed",
	"An object literal that goes to the Harness sets a property that its type does not have.",
	"The Harness ignores the value. It is an error in TypeScript, which rejects the literal, and a warning in",
	"JavaScript or where the literal sets the new properties too. A method that overrode one of a Harness",
	"class, and no longer does, is a warning too.")

var codePropertyRequired = diag.Uses.Declare("property-required",
	"An object that goes to the Harness lacks a property that its type requires.",
	"Arguments, what callbacks return, a service that the project provides in the Harness's place, and classes",
	"that extend the Harness's are checked. An object with a cast, or with parts that are not known, is not.")

func checkValues(pass *analysis.Pass, u analysis.Use) {
	now := pass.To.FitArguments(u.Ref)
	if !slices.ContainsFunc(now, func(o resolve.Outcome) bool { return !o.Met || o.Kind == resolve.TakesParams }) {
		return
	}
	c := valueCheck{pass, u, map[resolve.Demand]resolve.Outcome{}, pass.From.FitArguments(u.Ref), now}
	for _, o := range c.was {
		c.old[o.Demand] = o
	}
	lacks := map[*project.Arg]int{}
	for _, o := range now {
		switch {
		case o.Kind == resolve.TakesParams:
			c.paramsChanged(o)
		case o.Met:
		case o.Kind == resolve.HasRequired:
			if lacks[o.Arg]++; lacks[o.Arg] <= advice.MaxSuggestions || c.heldWithout(o) { // an object that lacks much is told of the first few
				c.propertyRequired(o)
			}
		case o.Kind == resolve.KeyExists:
			c.propertyRemoved(o)
		case o.Kind == resolve.TextAllowed:
			c.textRejected(o)
		case o.Kind == resolve.FormAllowed:
			c.formRejected(o)
		}
	}
}

// A valueCheck holds how the values of one use fit each commit.
type valueCheck struct {
	*analysis.Pass
	use      analysis.Use
	old      map[resolve.Demand]resolve.Outcome
	was, now resolve.Fit
}

// diagnose returns the diagnostic for a value that does not suit its type. A value that suited the
// earlier commit fails now; of any other, only the compiler is known to object. Unless whole is set,
// the project may have added to the value or replaced it on its way.
func (c valueCheck) diagnose(o resolve.Outcome, f diag.Finding, held, whole bool) analysis.Diagnostic {
	d := analysis.Diagnostic{Finding: f, Effect: analysis.Mistyped, Held: held, Value: o.Arg.Doubt, Part: o.Path + "." + o.Name}
	if held {
		d.Effect = analysis.Fails
	}
	// What the project emits may be for its own listeners alone.
	if !whole || o.Doubtful || c.use.Of != nil && c.use.Of.Op == project.Emit {
		d.Value = max(d.Value, project.Ambiguous)
	}
	return d
}

// subject names o's value, such as "ctx.tools.register (at output.schema)".
func (c valueCheck) subject(o resolve.Outcome) string {
	name := c.use.String()
	if resolve.IsCall(c.use.Ref) {
		name = c.use.Of.String()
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

func (c valueCheck) propertyRequired(o resolve.Outcome) {
	whole := o.Demand
	whole.Name = ""
	was := c.old[o.Demand].Decls
	if was == nil && c.old[whole].Met {
		was = c.old[whole].Table().Get(o.Name).Decls
	}
	f := analysis.Findingf(codePropertyRequired, o.At, "%s lacks %s, which %s requires", c.subject(o), o.Name, c.To.Name).
		Quoting(c.WasAndNow(was, o.Decls)...).Fixf("add the property %s", o.Name)
	if o.Arg.At.Place != o.At.Place {
		f = f.With("the object is made at " + o.Arg.At.String())
	}
	compiled := analysis.IsCompiled(c.use.Ref)
	d := c.diagnose(o, f, c.heldWithout(o), (o.Path == "" || !o.Indirect || compiled && o.Arg.Fresh) && (!o.Arg.Instance || o.Arg.Extends || compiled))
	if !d.Held && d.Value == project.Proved && c.To.ReadsProperty(c.To.Signatures(c.use.Ref), o.Name) {
		d.Effect = analysis.Fails
	}
	c.Report(d)
}

// heldWithout reports whether an object suited the earlier commit without the property that o is about.
func (c valueCheck) heldWithout(o resolve.Outcome) bool {
	if before, asked := c.old[o.Demand]; asked {
		return before.Met
	}
	o.Name = ""
	return c.old[o.Demand].Met && !slices.ContainsFunc(c.was, func(other resolve.Outcome) bool {
		other.Name = ""
		return other.Demand == o.Demand && !other.Met
	})
}

func (c valueCheck) propertyRemoved(o resolve.Outcome) {
	before := c.old[o.Demand]
	f := analysis.Findingf(codePropertyRemoved, o.At, "%s has no property %s in %s, so its value is ignored", c.subject(o), o.Name, c.To.Name)
	if o.Arg.Instance {
		f = analysis.Findingf(codePropertyRemoved, o.At, "%s has no member %s in %s, so the Harness no longer uses this one", c.use.Of, o.Name, c.To.Name)
	}
	d := c.diagnose(o, f.Quoting(c.From.Quote("was", before.Decls)...), before.Met, !c.use.Markup && !c.Project.Own.AddsMember(o.Name))
	// The compiler rejects an extra property only in a literal that is written in place.
	inPlace := o.Arg.Fresh && !o.Arg.Instance && !o.Key.Spread
	d.Effect, d.Untyped = analysis.Harmless, !inPlace || strings.Contains(o.Path, "()")
	if o.Arg.Instance && (!before.Met || resolve.IsPrivate(before.Decls)) {
		return
	}
	// The key stands in as a use of its own. Only one that is written in place can be renamed.
	key := analysis.Use{
		Ref:   &project.Ref{File: c.use.File, At: o.At, Op: project.Literal, Name: o.Name, Optional: !inPlace || max(d.Value, c.use.Doubt()) != project.Proved},
		After: resolve.LookUp(o.Table(), o.Name),
	}
	if before.Met {
		key.Before = resolve.LookUp(before.Table(), o.Name)
	}
	if n, ok := advice.NestedKey(c.Pass, key, c.owners(o)); ok && !o.Arg.Instance {
		c.keyMoved(o, d, n)
		return
	}
	if slices.ContainsFunc(c.now, func(other resolve.Outcome) bool {
		was, asked := c.old[other.Demand]
		return other.Kind == resolve.KeyExists && other.Arg == o.Arg && other.Met && asked && !was.Met
	}) {
		d.Effect, d.Alternative = analysis.Ignored, c.use.Ref // the object has the new properties too
	}
	c.Report(advice.Replace(c.Pass, key, d, report.Textf("remove it; the properties are now %s", publicNames(o.Table()))))
}

// owners returns the types in which a key of o's object may now be nested. An
// overload that the object does not fit yet may be the one that has it.
func (c valueCheck) owners(o resolve.Outcome) []harness.Table {
	owners := []harness.Table{o.Table()}
	for i, arg := range c.use.Args {
		if o.Path == "" && arg.At == o.Arg.At {
			owners = append(owners, c.To.Expected(c.use.Ref, i)...)
		}
	}
	return owners
}

// keyMoved reports a key that now belongs inside another, so that what it did is silently lost.
func (c valueCheck) keyMoved(o resolve.Outcome, d analysis.Diagnostic, n advice.Nesting) {
	d.Effect, d.Finding = analysis.Ignored, d.Quoting(c.To.Quote("new", n.Member.Decls)...).Fixf("move it to %s", n)
	if others := n.AlsoRequired(); len(others) > 0 {
		d.Finding = d.Fixf("%s; %s also needs %s", d.Fix, n.Holder.Name, diag.Some(others, 5))
	}
	if holder := resolve.KeyOf(*o.Arg, n.Holder.Name); holder != nil && (!holder.Value.Closed || resolve.KeyOf(holder.Value, n.Member.Name) != nil) {
		d.Alternative, d.Finding = c.use.Ref, d.Fixf("remove it once no release that you support reads it")
	}
	c.Report(d)
}
