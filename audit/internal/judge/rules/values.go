package rules

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeValueRemoved = diag.Uses.Declare("value-removed",
	"The project passes, or compares with, a string that is not in the Harness's union of strings.",
	"This covers the `kind` or `type` that tells the variants of a union apart. A comparison is then never",
	"true, which is a warning in JavaScript, where it may serve an older Harness.")

var codeTypeChanged = diag.Uses.Declare("type-changed",
	"A value has another form than the project gives or expects: a string, a number, a list, an object or a function.",
	"It is an error where the project's own value is seen to have the wrong form. It is a warning where only",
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
	f := analysis.Findingf(codeValueRemoved, u.At, "%s is never '%s' in %s", u, u.Name, pass.To.Name).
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
	f := analysis.Findingf(codeValueRemoved, o.At, "%s cannot be '%s' in %s", c.subject(o), o.Name, c.To.Name).
		Quoting(c.WasAndNow(before.Decls, o.Decls)...).Fixf("use one of %s", diag.Some(resolve.Literals(o.Want), 12))
	d := c.diagnose(o, f, before.Met, written)
	if !written && len(o.Arg.Texts) > 1 {
		d.Unknown = "it may be one of the other strings that flow here"
	}
	c.Report(d)
}

func (c valueCheck) formRejected(o resolve.Outcome) {
	forms, _ := resolve.FormsOf(o.Want)
	f := analysis.Findingf(codeTypeChanged, o.At, "%s is %s, where %s takes %s", c.subject(o), o.Arg.Form, c.To.Name, resolve.AnyOf(forms)).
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
		f := analysis.Findingf(codeTypeChanged, u.At, format, args...).Quoting(pass.WasAndNow(old, now)...).Fixf("%s", fix)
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
		d.Finding = analysis.Findingf(codeParametersChanged, o.At, "%s is given %s in another position in %s", function, shifted(before.Decls[0], now, read), c.To.Name)
	case o.Met:
		return
	default:
		d.Finding = analysis.Findingf(codeParametersChanged, o.At, "%s reads %s, and is given %d in %s", function, diag.Counted(read, "parameter"), most, c.To.Name)
		if d.Untyped = o.Path != ""; o.Arg.Needs <= most { // the function allows for those that are missing
			d.Effect, d.Untyped = analysis.Harmless, true
		}
	}
	d.Finding = d.Quoting(c.WasAndNow(before.Decls, o.Decls)...).Fixf("take the parameters of this signature")
	c.Report(d)
}
