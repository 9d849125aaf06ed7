package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/npm"
)

// quickly judges a project of the Host alone against the packages that it names,
// which spares reading the whole commit. That can only show that all is well: at
// the first thing that is not found or does not fit, the answer is nil.
func quickly(p *project.Project, at *Release) *Verdict {
	if slices.ContainsFunc(p.Files, func(f *project.File) bool { return f.Side == project.Client }) ||
		slices.ContainsFunc(p.Roots, func(root project.Root) bool { return root.Op == project.Slot }) {
		return nil
	}
	part := NewRelease(at.Only(namedPackages(p, at.Surface)))
	part.Name = at.Name
	for _, ref := range p.Refs {
		if !p.Own.Covers(ref) && (part.resolve(ref) != nil && !part.resolve(ref).present() || part.missed) {
			return nil
		}
	}
	v := Against(p, part, nil)
	if part.missed || part.offers.api != nil || len(v.Imports.Findings)+len(v.Uses.Findings) > 0 || !v.Imports.Doubt.IsZero() || !v.Uses.Doubt.IsZero() {
		return nil
	}
	v.trial = func() *trial { return newTrial(p, at, nil) }
	return v
}

// namedPackages returns cordis, the packages that a project imports or depends on, and those named like its services.
func namedPackages(p *project.Project, s *harness.Surface) (packages []*harness.Package) {
	add := func(specifier string) {
		if pkg, _ := s.Package(specifier); pkg != nil && !slices.Contains(packages, pkg) {
			packages = append(packages, pkg)
		}
	}
	add(npm.Cordis)
	for _, ref := range p.Refs {
		if ref.Op == project.Module || ref.Op == project.Dependency && ref.Field != npm.DevDependencies {
			add(ref.Name)
		} else if ref.Op == project.Inject {
			add(dshPrefix + ref.Name)
			add(dshPrefix + strings.Join(words(ref.Name), "-"))
		}
	}
	return packages
}
