package rules

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var codePropertyRemoved = diag.Uses.Declare("property-removed",
	"An object literal that goes to the Harness sets a property that its type does not have.",
	"The Harness ignores the value. It is an error where the project's compiler rejects the literal, and a warning",
	"elsewhere or where the literal sets the new properties too. A method that overrode one of a Harness",
	"class, and no longer does, is a warning too.")

var codePropertyRequired = diag.Uses.Declare("property-required",
	"An object that goes to the Harness lacks a property that its type requires.",
	"Arguments, what callbacks return, a service that the project provides in the Harness's place, and classes",
	"that extend the Harness's are checked. An object with a cast, or with parts that are not known, is not.",
	"If it never fitted, it is an error only where the Harness is seen to need the property, or the compiler objects.")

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
	f := diag.Findingf(codePropertyRequired, o.At, "%s lacks %s, which %s requires", c.subject(o), o.Name, c.To.Name).
		Quoting(c.WasAndNow(was, o.Decls)...).Fixf("add the property %s", o.Name)
	if o.Arg.At.Place != o.At.Place {
		f = f.With("the object is made at " + o.Arg.At.String())
	}
	compiled := analysis.IsCompiled(c.use.Ref)
	d := c.diagnose(o, f, c.heldWithout(o), (o.Path == "" || !o.Indirect || compiled && o.Arg.Fresh) && (!o.Arg.Instance || o.Arg.Extends || compiled))
	if !d.Held && d.Value == project.Proved {
		// An object that tries to spell the property needs it. The items of a list are data, of which the Harness reads only some.
		d.Held = slices.ContainsFunc(o.Arg.Keys, func(key project.Key) bool { return isSlip(key.Name, o.Name) })
		reads, insists := c.To.ReadsProperty(c.To.Signatures(c.use.Ref), o.Name)
		// To find undefined in place of a string or a number throws nothing by itself.
		isPlain := !o.Decls[0].Has(ts.Callable) && !o.Decls[0].Held().Has(types.Object, types.Native, types.Array)
		if reads && (d.Held || !strings.Contains(o.Path, "[]") && (insists || !isPlain)) {
			d.Effect = analysis.Fails
		}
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
	f := diag.Findingf(codePropertyRemoved, o.At, "%s has no property %s in %s, so its value is ignored", c.subject(o), o.Name, c.To.Name)
	if o.Arg.Instance {
		f = diag.Findingf(codePropertyRemoved, o.At, "%s has no member %s in %s, so the Harness no longer uses this one", c.use.Of, o.Name, c.To.Name)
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

var codeValueRemoved = diag.Uses.Declare("value-removed",
	"The project passes, or compares with, a string that is not in the Harness's union of strings.",
	"This covers the `kind` or `type` that tells the variants of a union apart. A comparison is then never",
	"true, which is a warning in JavaScript, where it may serve an older Harness.")

var codeTypeChanged = diag.Uses.Declare("type-changed",
	"A value has another form than the project gives or expects: a string, a number, a list, an object or a function.",
	"It is an error where the project's own value fitted the earlier commit and has the wrong form now. It is a warning where only",
	"the declaration is seen to change, or where something that the project reads into may now be missing.")

func valueRemoved(pass *analysis.Pass, u analysis.Use) {
	if !u.After.Found() || isListed(pass.From, u.Name) {
		return
	}
	now := pass.To.ValueOf(u.After)
	held := u.Before.Found() && slices.Contains(resolve.Literals(pass.From.ValueOf(u.Before)), u.Name)
	if resolve.Allows(now, u.Name) || len(resolve.Literals(now)) == 0 || !held && pass.To.IsOpenTarget(u.After) {
		return
	}
	f := diag.Findingf(codeValueRemoved, u.At, "%s is never '%s' in %s", u, u.Name, pass.To.Name).
		Fixf("compare with one of %s", diag.Some(resolve.Literals(now), 12))
	pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Harmless, Held: held, Part: u.Name})
}

// isListed reports whether a name is that of a record type, a slot or an event, each of which has a rule of its own.
func isListed(r *resolve.Release, name string) bool {
	return r != nil && strings.ContainsAny(name, "/.") && (r.Records().Get(name).Present() || r.Slots().Get(name).Present() || r.Events("").Get(name).Present())
}

func (c valueCheck) textRejected(o resolve.Outcome) {
	before, written := c.old[o.Demand], o.Arg.Form == project.StringForm
	// Where plugins may add strings, only one that the Harness itself listed is known to be lost.
	if isListed(c.From, o.Name) || resolve.IsOpen(o.Want) && (!before.Met || !slices.Contains(resolve.Literals(before.Want), o.Name)) {
		return
	}
	f := diag.Findingf(codeValueRemoved, o.At, "%s cannot be '%s' in %s", c.subject(o), o.Name, c.To.Name).
		Quoting(c.WasAndNow(before.Decls, o.Decls)...).Fixf("use one of %s", diag.Some(resolve.Literals(o.Want), 12))
	d := c.diagnose(o, f, before.Met, written)
	if !written && len(o.Arg.Texts) > 1 {
		d.Unknown = "it may be one of the other strings that flow here"
	}
	c.Report(d)
}

func (c valueCheck) formRejected(o resolve.Outcome) {
	forms, _ := resolve.FormsOf(o.Want)
	f := diag.Findingf(codeTypeChanged, o.At, "%s is %s, where %s takes %s", c.subject(o), o.Arg.Form, c.To.Name, resolve.AnyOf(forms)).
		Quoting(c.WasAndNow(c.old[o.Demand].Decls, o.Decls)...).Fixf("pass %s", resolve.AnyOf(forms))
	// Several values may flow to one place, and one of them may have suited neither commit.
	neverFit := slices.ContainsFunc(c.was, func(was resolve.Outcome) bool { return was.Demand == o.Demand && was.Arg == o.Arg && !was.Met })
	d := c.diagnose(o, f, c.old[o.Demand].Met && !neverFit, o.Arg.Fresh)
	if d.Held && resolve.IsCall(c.use.Ref) {
		d.Alternative = otherCall(c.Pass, c.use.Ref)
	}
	c.Report(d)
}

func typeChanged(pass *analysis.Pass, u analysis.Use) {
	if !u.Before.Found() || !u.After.Found() || u.TypeOnly {
		return
	}
	old, now := u.Before.Decls, u.After.Decls
	if resolve.IsCall(u.Ref) {
		old, now = pass.From.Fitting(u.Ref), pass.To.Fitting(u.Ref)
	}
	hint := func(fix, format string, args ...any) {
		f := diag.Findingf(codeTypeChanged, u.At, format, args...).Quoting(pass.WasAndNow(old, now)...).Fixf("%s", fix)
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Hint, Held: true})
	}
	for i := 0; i < len(u.Args) && len(old) == 1 && len(now) == 1; i++ {
		was, is, changed := resolve.ChangedForm(pass.From.ArgumentType(u.Ref, old[0], i), pass.To.ArgumentType(u.Ref, now[0], i))
		if changed && u.Args[i].Form == "" {
			hint("check that it is "+is, "argument %d of %s must be %s in %s, and was %s", i+1, u.Of, is, pass.To.Name, was)
			return
		}
	}
	if u.Op == project.New || u.Op == project.Call && u.Fate == project.Dropped {
		return
	}
	switch was, is, changed := resolve.ChangedForm(pass.From.ValueOf(pass.From.Awaited(u.Before)), pass.To.ValueOf(pass.To.Awaited(u.After))); {
	case changed:
		hint("check what the code does with it", "%s is %s in %s, and was %s", u, is, pass.To.Name, was)
	case u.Op != project.Member || u.Optional || pass.From.MayLack(u.Before):
	case u.Fate == project.Opened && pass.To.MayLack(u.After):
		hint("test for it first", "%s may be missing in %s, and the code reads into it", u, pass.To.Name)
	case !u.IsImport() && u.Mirror == "" && pass.To.MayOmit(u.After, !u.Conditional) && !pass.From.MayOmit(u.Before, true):
		hint("test for it first", "%s may be missing in %s, and was always there", u, pass.To.Name)
	}
}

var codeParametersChanged = diag.Uses.Declare("parameters-changed",
	"A listener, a callback or an overriding method reads a parameter that the Harness does not pass there.",
	"Either it is not passed at all, or it is in another position than it was.")

// paramsChanged checks the parameters of a function that the Harness calls.
func (c valueCheck) paramsChanged(o resolve.Outcome) {
	before, now, read := c.old[o.Demand], o.Decls[0], o.Arg.Reads
	function := c.subject(o)
	if c.use.Op == project.Listen {
		function = "the listener for " + c.use.String()
	}
	d := c.diagnose(o, diag.Finding{}, before.Met, o.Arg.Fresh && !c.use.Args[0].Instance)
	switch _, most := now.Arity(); {
	case before.Met && shifted(before.Decls[0], now, read) != "":
		d.Finding = diag.Findingf(codeParametersChanged, o.At, "%s is given %s in another position in %s", function, shifted(before.Decls[0], now, read), c.To.Name)
	case o.Met:
		return
	default:
		d.Finding = diag.Findingf(codeParametersChanged, o.At, "%s reads %s, and is given %d in %s", function, diag.Counted(read, "parameter"), most, c.To.Name)
		if d.Untyped = o.Path != ""; o.Arg.Needs <= most { // the function allows for those that are missing
			d.Effect, d.Untyped = analysis.Harmless, true
		}
	}
	d.Finding = d.Quoting(c.WasAndNow(before.Decls, o.Decls)...).Fixf("take the parameters of this signature")
	c.Report(d)
}
