package analysis

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
)

// decider returns what decides the project's tests for features against the commit.
// If likely is set, it also takes the answers that the commit only suggests.
func (p *Pass) decider(likely bool) *project.Decider {
	type key bool
	return Cached(p, key(likely), func() *project.Decider {
		return project.NewDecider(func(probe project.Probe) project.Truth {
			if truth, sure := p.answer(probe); sure && probe.Ref.Doubt() == project.Proved || likely {
				return truth
			}
			return project.Maybe
		})
	})
}

// answer says what a test finds on the commit. That is not sure where the profile has
// a say: another plugin may add a service, a slot or a package, and a row may be left out.
func (p *Pass) answer(probe project.Probe) (truth project.Truth, sure bool) {
	if p.Project.Own.Covers(probe.Ref) {
		return project.Maybe, true
	}
	for ref := probe.Ref; ref != nil; ref = ref.Of {
		if u := p.Use(ref); u.After.Missing() {
			if p.Project.Own.Declares(ref) || p.addsMember(u) {
				return project.Maybe, true
			}
			return project.No, u.Lost() || ref.Op == project.Module || ref.Op == project.Member && !p.MayBeAdded(u)
		}
	}
	ref, target := probe.Ref, p.To.Resolve(probe.Ref)
	if !target.Found() && probe.Asks == project.IsFunction {
		return project.Yes, false // the source does not say, so a fallback for that method is not proved to run
	}
	if !target.Found() || ref.Op == project.Member && p.To.MayLack(target) {
		return project.Maybe, true
	}
	if ref.Op != project.Member {
		return project.Yes, ref.Op != project.Lookup
	}
	forms, _ := resolve.FormsOf(p.To.ValueOf(target))
	isObject := len(forms) == 1 && (forms[0] == project.ObjectForm || forms[0] == project.ListForm)
	if probe.Asks == project.IsDefined && len(forms) > 0 || p.To.IsFunction(ref) || probe.Asks == project.IsTruthy && isObject {
		return project.Yes, !p.To.MayOmit(target, true)
	}
	return project.Maybe, true
}

// MayBeAdded reports whether a member that its declared type lacks may be there all the same: every
// object has it, it is a service of some plugin, or the value may be of a narrower type that has it.
func (p *Pass) MayBeAdded(u Use) bool {
	return project.IsObjectMember(u.Name) || slices.Contains(u.After.Among.Types, "Context") || resolve.NamespaceOf(u.Ref) != "" ||
		project.IsFunctionMember(u.Name) && p.To.IsFunction(u.Of) || p.To.InSubtype(u.After.Among, u.Name)
}
