package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codeValueRemoved = report.Declare(report.Kind{
	Code: "value-removed", Topic: report.Uses, Waivable: true,
	Summary: "The project passes, or compares with, a string that is not in the Harness's union of strings.",
	Doc: "This covers the `kind` or `type` that tells the variants of a union apart. A comparison is then never " +
		"true, which is a warning in JavaScript, where it may serve an older Harness.",
})

var codeTypeChanged = report.Declare(report.Kind{
	Code: "type-changed", Topic: report.Uses, Waivable: true,
	Summary: "A value has another form than the project gives or expects: a string, a number, a list, an object or a function.",
	Doc: "It is an error where the project's own value is seen to have the wrong form. It is a warning where only " +
		"the declaration is seen to change, or where something that the project reads into may now be missing.",
})

// valueRemoved finds a comparison with a string that the value can no longer be.
func valueRemoved(t *trial, u use) []report.Finding {
	if u.Op != project.Compare || !u.after.Found() || lists(t.from, u.Name) {
		return nil
	}
	now := t.to.ValueOf(u.after)
	lost := u.before.Found() && slices.Contains(resolve.Literals(t.from.ValueOf(u.before)), u.Name)
	closed := !t.to.IsOpenTarget(u.after)
	if resolve.Allows(now, u.Name) || len(resolve.Literals(now)) == 0 || !lost && (!u.certain() || !isCompiled(u.Ref) || !closed) {
		return nil
	}
	f := codeValueRemoved.Errorf(u.At, "%s is never '%s' in %s", u, u.Name, t.to.Name)
	if !isCompiled(u.Ref) {
		f = soften(f, "the comparison is only false when the code runs")
	}
	return one(f.Fixf("compare with one of %s", report.Some(resolve.Literals(now), 12)))
}

// lists reports whether a name is that of a record type, a slot or an event, each of which has a rule of its own.
func lists(r *resolve.Release, name string) bool {
	return r != nil && strings.ContainsAny(name, "/.") && (r.Records().Get(name).Present() || r.Slots().Get(name).Present() || r.Events("").Get(name).Present())
}

func (c handover) textRejected(o resolve.Outcome) report.Finding {
	if lists(c.from, o.Name) {
		return report.Finding{}
	}
	written := o.Arg.Form == project.StringForm
	open := resolve.IsOpen(o.Want)
	f := codeValueRemoved.Errorf(o.At, "%s cannot be '%s' in %s", c.subject(o), o.Name, c.to.Name)
	switch lost := c.old[o.Demand].Met; {
	case lost && open && !slices.Contains(resolve.Literals(c.old[o.Demand].Want), o.Name):
		return report.Finding{}
	case lost && !written && len(o.Arg.Texts) > 1:
		f = soften(f, "it may be one of the other strings that flow here")
	case lost:
	case !c.sure(o) || !written || open:
		return report.Finding{}
	case !isCompiled(c.Ref):
		f = soften(f, "the Harness may not check it when the code runs")
	}
	return f.Quoting(c.wasAndNow(c.old[o.Demand].Decls, o.Decls)...).Fixf("use one of %s", report.Some(resolve.Literals(o.Want), 12))
}

func (c handover) formRejected(o resolve.Outcome) report.Finding {
	forms, _ := resolve.FormsOf(o.Want)
	f := codeTypeChanged.Errorf(o.At, "%s is %s, where %s takes %s", c.subject(o), o.Arg.Form, c.to.Name, resolve.AnyOf(forms))
	// Several values may flow to one place, and one of them may have suited neither commit.
	neverFit := slices.ContainsFunc(c.was, func(was resolve.Outcome) bool { return was.Demand == o.Demand && was.Arg == o.Arg && !was.Met })
	if !c.old[o.Demand].Met || neverFit {
		if !c.sure(o) || !o.Arg.Fresh {
			return report.Finding{}
		} else if !isCompiled(c.Ref) {
			f = soften(f, "the Harness may not check it when the code runs")
		}
	} else if c.Conditional && c.knows(c.use, c.String()) {
		f = soften(f, "this file allows for more than one signature")
	}
	return f.Quoting(c.wasAndNow(c.old[o.Demand].Decls, o.Decls)...).Fixf("pass %s", resolve.AnyOf(forms))
}

// typeChanged finds a value that the project takes from the Harness, or hands
// to it unseen, and that has another form than it had.
func typeChanged(t *trial, u use) []report.Finding {
	if !u.before.Found() || !u.after.Found() {
		return nil
	}
	if resolve.IsCall(u.Ref) {
		if found := t.parameterChangedForm(u); found != nil || u.Op == project.New || u.Fate == project.Dropped {
			return found
		}
	} else if u.Op != project.Member && u.Op != project.Parameter || u.TypeOnly {
		return nil
	}
	old, now := t.from.Awaited(u.before), t.to.Awaited(u.after)
	var f report.Finding
	was, is, changed := resolve.ChangedForm(t.from.ValueOf(old), t.to.ValueOf(now))
	switch {
	case changed:
		f = codeTypeChanged.Warningf(u.At, "%s is %s in %s, and was %s", u, is, t.to.Name, was).Fixf("check what the code does with it")
	case u.Op != project.Member || u.Optional:
		return nil
	case u.Fate == project.Opened && !t.from.MayLack(u.before) && t.to.MayLack(u.after):
		f = codeTypeChanged.Warningf(u.At, "%s may be missing in %s, and the code reads into it", u, t.to.Name).Fixf("test for it first")
	case !u.IsImport() && !u.File.Test && u.Mirror == "" && t.to.MayOmit(u.after, !u.Conditional) && !t.from.MayLack(u.before) && !t.from.MayOmit(u.before, true):
		f = codeTypeChanged.Warningf(u.At, "%s may be missing in %s, and was always there", u, t.to.Name).Fixf("test for it first")
	default:
		return nil
	}
	if u.Op == project.Call {
		return one(f.Quoting(t.wasAndNow(t.from.Fitting(u.Ref), t.to.Fitting(u.Ref))...))
	}
	return one(f.Quoting(t.wasAndNow(u.before.Decls, u.after.Decls)...))
}

func (t *trial) parameterChangedForm(u use) []report.Finding {
	old, now := t.from.Fitting(u.Ref), t.to.Fitting(u.Ref)
	if len(old) != 1 || len(now) != 1 {
		return nil
	}
	for i, arg := range u.Args {
		was, is, changed := resolve.ChangedForm(t.from.ArgumentType(u.Ref, old[0], i), t.to.ArgumentType(u.Ref, now[0], i))
		if changed && arg.Form == "" {
			return one(codeTypeChanged.Warningf(u.At, "argument %d of %s must be %s in %s, and was %s", i+1, u.Of, is, t.to.Name, was).
				Quoting(t.wasAndNow(old, now)...).Fixf("check that it is %s", is))
		}
	}
	return nil
}
