package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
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
	if u.Op != project.Compare || !u.after.present() || t.from.lists(u.Name) {
		return nil
	}
	now := t.to.valueOf(u.after)
	lost := u.before.present() && slices.Contains(literals(t.from.valueOf(u.before)), u.Name)
	closed := !slices.ContainsFunc(slices.Concat(now, u.after.owners), func(v variant) bool { return v.open })
	if allows(now, u.Name) || len(literals(now)) == 0 || !lost && (!u.certain() || !isCompiled(u.Ref) || !closed) {
		return nil
	}
	f := codeValueRemoved.Errorf(u.At, "%s is never '%s' in %s", u, u.Name, t.to.Name)
	if !isCompiled(u.Ref) {
		f = soften(f, "the comparison is only false when the code runs")
	}
	return one(f.Fixf("compare with one of %s", report.Some(literals(now), 12)))
}

// lists reports whether a name is that of a record type, a slot or an event, each of which has a rule of its own.
func (r *Release) lists(name string) bool {
	return r != nil && strings.ContainsAny(name, "/.") && (r.Records().Get(name).Present() || r.Slots().Get(name).Present() || r.Events("").Get(name).Present())
}

// literals returns, in order, the strings that the variants are.
func literals(variants []variant) (texts []string) {
	for _, v := range variants {
		if v.literal {
			texts = append(texts, v.text)
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (c handover) textRejected(o outcome) report.Finding {
	if c.from.lists(o.name) {
		return report.Finding{}
	}
	written := o.arg.Form == project.StringForm
	open := slices.ContainsFunc(o.want, func(v variant) bool { return v.open })
	f := codeValueRemoved.Errorf(o.at, "%s cannot be '%s' in %s", c.subject(o), o.name, c.to.Name)
	switch lost := c.old[o.demand].met; {
	case lost && open && !slices.Contains(literals(c.old[o.demand].want), o.name):
		return report.Finding{}
	case lost && !written && len(o.arg.Texts) > 1:
		f = soften(f, "it may be one of the other strings that flow here")
	case lost:
	case !c.sure(o) || !written || open:
		return report.Finding{}
	case !isCompiled(c.Ref):
		f = soften(f, "the Harness may not check it when the code runs")
	}
	return f.Quoting(c.wasAndNow(c.old[o.demand].decls, o.decls)...).Fixf("use one of %s", report.Some(literals(o.want), 12))
}

func (c handover) formRejected(o outcome) report.Finding {
	forms, _ := formsOf(o.want)
	f := codeTypeChanged.Errorf(o.at, "%s is %s, where %s takes %s", c.subject(o), o.arg.Form, c.to.Name, anyOf(forms))
	// Several values may flow to one place, and one of them may have suited neither commit.
	neverFit := slices.ContainsFunc(c.was, func(was outcome) bool { return was.demand == o.demand && was.arg == o.arg && !was.met })
	if !c.old[o.demand].met || neverFit {
		if !c.sure(o) || !o.arg.Fresh {
			return report.Finding{}
		} else if !isCompiled(c.Ref) {
			f = soften(f, "the Harness may not check it when the code runs")
		}
	} else if c.Conditional && c.knows(c.use, c.String()) {
		f = soften(f, "this file allows for more than one signature")
	}
	return f.Quoting(c.wasAndNow(c.old[o.demand].decls, o.decls)...).Fixf("pass %s", anyOf(forms))
}

func anyOf(forms []project.Form) string {
	texts := make([]string, len(forms))
	for i, form := range forms {
		texts[i] = string(form)
	}
	if len(texts) == 0 {
		return string(project.NoForm)
	}
	return strings.Join(texts, " or ")
}

// changedForm says how a value's form changed, if nothing that it could be before is possible now.
func changedForm(old, now []variant) (was, is string, changed bool) {
	before, knownBefore := formsOf(old)
	after, knownAfter := formsOf(now)
	overlap := slices.ContainsFunc(before, func(form project.Form) bool { return slices.Contains(after, form) })
	return anyOf(before), anyOf(after), knownBefore && knownAfter && len(before) > 0 && !overlap
}

// typeChanged finds a value that the project takes from the Harness, or hands
// to it unseen, and that has another form than it had.
func typeChanged(t *trial, u use) []report.Finding {
	if !u.before.present() || !u.after.present() {
		return nil
	}
	if isCall(u.Ref) {
		if found := t.parameterChangedForm(u); found != nil || u.Op == project.New || u.Fate == project.Dropped {
			return found
		}
	} else if u.Op != project.Member && u.Op != project.Parameter || u.TypeOnly {
		return nil
	}
	old, now := t.from.awaited(u.before), t.to.awaited(u.after)
	var f report.Finding
	was, is, changed := changedForm(t.from.valueOf(old), t.to.valueOf(now))
	switch {
	case changed:
		f = codeTypeChanged.Warningf(u.At, "%s is %s in %s, and was %s", u, is, t.to.Name, was).Fixf("check what the code does with it")
	case u.Op != project.Member || u.Optional:
		return nil
	case u.Fate == project.Opened && !t.from.mayLack(u.before) && t.to.mayLack(u.after):
		f = codeTypeChanged.Warningf(u.At, "%s may be missing in %s, and the code reads into it", u, t.to.Name).Fixf("test for it first")
	case !u.IsImport() && !u.File.Test && u.Mirror == "" && t.to.mayOmit(u.after, !u.Conditional) && !t.from.mayLack(u.before) && !t.from.mayOmit(u.before, true):
		f = codeTypeChanged.Warningf(u.At, "%s may be missing in %s, and was always there", u, t.to.Name).Fixf("test for it first")
	default:
		return nil
	}
	if u.Op == project.Call {
		return one(f.Quoting(t.wasAndNow(t.from.fitting(u.Ref), t.to.fitting(u.Ref))...))
	}
	return one(f.Quoting(t.wasAndNow(u.before.Decls, u.after.Decls)...))
}

// mayLack reports whether a member is optional, or may be undefined.
func (r *Release) mayLack(member *target) bool {
	return slices.ContainsFunc(member.Decls, func(d harness.Decl) bool { return d.Has(ts.Optional) }) ||
		slices.ContainsFunc(r.valueOf(member), func(v variant) bool { return v.form == project.NoForm })
}

// mayOmit reports whether a member is optional, or else is on only some forms
// of an owner that may have any of them. In a branch, a test may have ruled some out.
func (r *Release) mayOmit(member *target, anyForm bool) bool {
	return slices.ContainsFunc(member.Decls, func(d harness.Decl) bool { return d.Has(ts.Optional) }) ||
		anyForm && slices.ContainsFunc(member.owners, func(v variant) bool { return v.form == project.ObjectForm && v.members.Get(member.Name).Absent() })
}

func (t *trial) parameterChangedForm(u use) []report.Finding {
	old, now := t.from.fitting(u.Ref), t.to.fitting(u.Ref)
	if len(old) != 1 || len(now) != 1 {
		return nil
	}
	for i, arg := range u.Args {
		was, is, changed := changedForm(t.from.parameterOf(old[0], t.from.boundIn(u.Ref, old[0], i), i), t.to.parameterOf(now[0], t.to.boundIn(u.Ref, now[0], i), i))
		if changed && arg.Form == "" {
			return one(codeTypeChanged.Warningf(u.At, "argument %d of %s must be %s in %s, and was %s", i+1, u.Of, is, t.to.Name, was).
				Quoting(t.wasAndNow(old, now)...).Fixf("check that it is %s", is))
		}
	}
	return nil
}
