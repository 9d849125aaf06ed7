package rows

import (
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// A Part is a plugin of a profile, or a folder of its patches, with the verdict on it alone.
type Part struct {
	*loader.Package
	Roots  []project.Root
	Report *report.Report
}

// throwsIn returns the errors of some parts that make their code throw if it runs.
func throwsIn(parts ...Part) map[loader.Location]diag.Finding {
	throws := map[loader.Location]diag.Finding{}
	for _, part := range parts {
		for _, f := range diag.FindingsOf(part.Report) {
			if f.Severity == report.Error && (f.Check == "imports" || slices.Contains([]report.Code{codeNotInjected, codeBundleID, loader.CodeChannelThrows, loader.CodeCodecRejected, "member-removed"}, f.Code)) {
				throws[loader.Location{In: part.Package, Site: f.Site}] = f
			}
		}
	}
	return throws
}

// CheckPatches adds to r the reasons that a commit rejects a bundle's patches. With unbuilt, a file may be missing.
func CheckPatches(to *resolve.Release, files textfile.Files, manifest *npm.Manifest, unbuilt bool, r *report.Report) {
	if _, rejected := loader.ReadBundle(to, files, manifest, unbuilt); rejected != nil {
		diag.Check(r, "bundle-patches", lists.Map(rejected, func(f diag.Finding) diag.Finding {
			return analysis.WeighFault(&loader.Fault{Finding: f, Effect: report.LeftOut})
		})...)
	}
}

// A loneVerdict is what the loader adds to the report on a plugin that is in no profile.
type loneVerdict struct {
	Warnings []diag.Finding
	Outcome  report.Outcome
}

// LoadAlone adds to the report on a bundle what becomes of it in a new web profile. Its users' profiles may have other
// rows, so what only the loader finds is a warning. The report gets an outcome only where its errors bear that out.
func LoadAlone(to *resolve.Release, s *project.Survey, r *report.Report) {
	inputs := lists.Map(r.Findings, func(f report.Finding) string { return fmt.Sprint(f.Site, f.Column, f.Code, f.Severity) })
	inputs = append(inputs, "alone", to.Commit.Repo.Path, to.Commit.ID, to.Name)
	v, cached := project.Recall[loneVerdict](s, inputs...)
	if !cached {
		if v = loadAlone(to, s, r); to.Sound() {
			project.Keep(s, v, inputs...)
		}
	}
	if r.Outcome = v.Outcome; len(v.Warnings) > 0 {
		diag.Check(r, "loader", v.Warnings...)
	}
}

func loadAlone(to *resolve.Release, s *project.Survey, r *report.Report) (v loneVerdict) {
	files := s.Project().Dir
	manifest, err := npm.ReadManifest(files, npm.ManifestFile)
	if err != nil {
		return v
	}
	p := &loader.Package{Name: manifest.Name(), Manifest: manifest, Source: files}
	p.SetCode(s)
	profile := loader.Alone(to, p)
	if profile == nil {
		return v
	}
	result := loader.Load(to, profile, throwsIn(Part{Package: p, Report: r}))
	// The loader does not follow the imports of TypeScript, so an error that it does not meet may still stop it.
	sure := result.Doubt.IsZero() && (result.Outcome() != report.Boots || report.Count(r.Findings, report.Error) == 0)
	for _, fault := range result.Faults {
		told := lists.Find(diag.FindingsOf(r), func(f diag.Finding) bool { return SamePlace(fault.Finding, f) })
		sure = sure && (fault.Effect == "" || told.Severity == report.Error)
		if told.Code == "" && fault.In == p && fault.Effect != "" && slices.Contains([]report.Code{loader.CodeRowWaits, loader.CodeNameTaken, loader.CodeVersionMissing}, fault.Code) {
			fault.Effect, fault.Unknown = "", "that is so in a new web profile, and another may have other rows"
			v.Warnings = append(v.Warnings, analysis.WeighFault(fault))
		}
	}
	if sure {
		v.Outcome = result.Outcome()
	}
	return v
}

// Load loads a profile, and revises the verdict on each part by what the loader makes of it.
func Load(to *resolve.Release, profile *loader.Profile, parts []Part) *loader.Result {
	result := loader.Load(to, profile, throwsIn(parts...))
	for _, part := range parts {
		own := lists.Filter(result.Faults, func(f *loader.Fault) bool { return f.In == part.Package })
		faults := lists.Map(own, analysis.WeighFault)
		diag.Revise(part.Report, func(f diag.Finding) []diag.Finding {
			// Of two errors at one place, the part's own has the better advice.
			if i := slices.IndexFunc(faults, func(fault diag.Finding) bool { return SamePlace(fault, f) }); i >= 0 {
				if f.Severity != report.Error || faults[i].Code == f.Code && f.Code == loader.CodeRowTaken {
					return nil
				}
				faults = slices.Delete(faults, i, i+1)
				return []diag.Finding{f}
			}
			return part.revise(f, result)
		})
		if part.Package == profile.Own {
			diag.CheckOrSkip(part.Report, "loader", result.Doubt, faults...)
		} else {
			diag.Check(part.Report, "loader", faults...)
		}
	}
	return result
}

// SamePlace reports whether a fault of the loader's is at the place of a finding.
func SamePlace(fault, f diag.Finding) bool {
	return fault.Place == f.Place && (fault.Column == f.Column || fault.Column == 0 && (f.Check == "imports" || fault.Code == f.Code))
}

// revise returns what is left of a finding that the loader does not bear out.
func (p Part) revise(f diag.Finding, result *loader.Result) []diag.Finding {
	at, revised := loader.Location{In: p.Package, Site: f.Site}, analysis.Finding{Finding: f}
	switch enabled, loaded := result.Enabled[p.Package]; {
	case p.isSupplied(f, result), result.Applied[at] && (f.Code == loader.CodeRowRemoved || f.Code == loader.CodeRowTaken):
		return nil
	case f.Severity != report.Error:
	case result.Averts(p.Package, f) != "":
		revised.Excuse = result.Averts(p.Package, f)
	case f.Code == deps.CodeRange:
		revised.Excuse = "the profile exempts this package, or does not load it"
	case result.Unused[at]:
		revised.Excuse = "the profile replaces this config, or disables its row"
	case !enabled && (loaded || npm.IsDSH(p.Name)) && (p.Files[f.File] == nil || len(p.Files[f.File].Rows) == 0):
		revised.Excuse = "no enabled row of the profile loads this package"
	}
	return []diag.Finding{revised.Final()}
}

// isSupplied reports whether a finding is of a service, an event or a slot that the Harness lacks and another plugin has.
func (p Part) isSupplied(f diag.Finding, result *loader.Result) bool {
	if !slices.Contains([]report.Code{"service-removed", "event-removed", "slot-removed"}, f.Code) {
		return false
	}
	i := slices.IndexFunc(p.Roots, func(root project.Root) bool { return root.At == f.Site })
	for other, enabled := range result.Enabled {
		if i >= 0 && enabled && other.Supplies.Meets(p.Roots[i].Op, p.Roots[i].Name) {
			return true
		}
	}
	return false
}
