package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
)

// isMended reports whether the values that u hands over are written for the later
// commit: in the call itself, or where the project makes or adds to a type that the
// signature names. Whoever wrote them has seen the change.
func (t *trial) isMended(u use) bool {
	if !resolve.IsCall(u.Ref) && u.Op != project.Literal {
		return false
	}
	return t.suitsOnlyLater(u.Ref) || resolve.IsCall(u.Ref) && slices.ContainsFunc(t.to.Fitting(u.Ref), func(d harness.Decl) bool {
		return slices.ContainsFunc(capitalised().FindAllString(d.Signature(), -1), func(name string) bool {
			return t.mendedTypes()[name] || t.addsToNew(name)
		})
	})
}

// addsToNew reports whether the project adds to an interface that only the later commit has.
func (t *trial) addsToNew(name string) bool {
	return slices.ContainsFunc(t.newExporters(name), func(specifier string) bool {
		return t.project.Own.Declares(&project.Ref{Op: project.Member, Name: name, Of: &project.Ref{Op: project.Module, Name: specifier}})
	})
}

func (t *trial) suitsOnlyLater(ref *project.Ref) bool {
	return t.from.FitArguments(ref).Faults() > 0 && t.to.FitArguments(ref).Faults() == 0
}

// mendedTypes returns the names of the Harness's types of which the project makes a value that suits only the later commit.
func (t *trial) mendedTypes() map[string]bool {
	x := t.indexed()
	if x.mended == nil {
		x.mended = map[string]bool{}
		for _, ref := range t.project.Refs {
			if ref.Op == project.Literal && !ref.File.Test && t.suitsOnlyLater(ref) {
				for _, d := range t.to.Resolve(ref).Declarations() {
					x.mended[d.Name] = true
				}
			}
		}
	}
	return x.mended
}
