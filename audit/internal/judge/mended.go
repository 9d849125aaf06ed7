package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// isMended reports whether the values that u hands over are written for the later
// commit: in the call itself, or where the project makes a value of a parameter's
// type. Whoever wrote them has seen the change.
func (t *trial) isMended(u use) bool {
	if !isCall(u.Ref) && u.Op != project.Literal {
		return false
	}
	return t.suitsOnlyLater(u.Ref) || isCall(u.Ref) && slices.ContainsFunc(t.to.fitting(u.Ref), func(d harness.Decl) bool {
		return slices.ContainsFunc(d.Params, func(p ts.Param) bool {
			return slices.ContainsFunc(capitalised().FindAllString(p.Type, -1), func(name string) bool { return t.mendedTypes()[name] })
		})
	})
}

func (t *trial) suitsOnlyLater(ref *project.Ref) bool {
	return t.from.fitArguments(ref).faults() > 0 && t.to.fitArguments(ref).faults() == 0
}

// mendedTypes returns the names of the Harness's types of which the project makes a value that suits only the later commit.
func (t *trial) mendedTypes() map[string]bool {
	x := t.indexed()
	if x.mended == nil {
		x.mended = map[string]bool{}
		for _, ref := range t.project.Refs {
			if ref.Op == project.Literal && !ref.File.Test && t.suitsOnlyLater(ref) {
				for _, d := range t.to.resolve(ref).decls() {
					x.mended[d.Name] = true
				}
			}
		}
	}
	return x.mended
}
