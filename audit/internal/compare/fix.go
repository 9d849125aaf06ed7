package compare

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// Fix makes the edits of [Run]'s findings, all or none, and reports what is
// left. It returns the project's standing as it is afterwards.
func Fix(ctx context.Context, s *standing.Standing, options Options) (*report.Report, *standing.Standing, error) {
	r, err := Run(ctx, s, options)
	if err != nil {
		return nil, s, err
	}
	options.To = cmp.Or(r.Latest, options.To)
	fixed := &report.Fixed{}
	fixed.Edits, fixed.Then = allowedEdits(s.Dir, *r)
	if len(fixed.Edits) == 0 {
		r.Fixed = fixed
		return r, s, nil
	}
	// Where the manifest is the pin, the edits move it, and the project would be compared with the target itself.
	from := options.From
	if from == "" && r.From != "" && s.Pins.File != nil && s.Pins.File.Kind == lock.Packages {
		options.From, from = r.From, nameOf(ctx, s, r.From)
	}
	needsInstall := slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
		return slices.ContainsFunc(f.Edits, func(e report.Edit) bool {
			return (f.Check == "dependencies" || path.Base(e.File) == npm.ManifestFile) && slices.Contains(fixed.Edits, e)
		})
	})
	if _, err := edit.Apply(ctx, s.Dir, fixed.Edits); err != nil {
		return nil, s, err
	}
	now, err := s.Reload(ctx)
	if err == nil {
		r, err = Run(ctx, now, options)
	}
	if err != nil {
		return nil, s, diag.NewError("%s made, but the project could not be judged again: %s", diag.Counted(len(fixed.Edits), "edit"), err)
	}
	if needsInstall {
		tree, err := now.Pins.Tree(ctx)
		if err != nil {
			return nil, now, err
		}
		fixed.Install = tree.Manager + " install"
	}
	r.Fixed, fixed.Then = fixed, append(fixed.Then, stepsAfter(r, fixed, report.CompatFrom.With(options.To, from))...)
	return r, now, nil
}

// allowedEdits returns a report's edits, but for the findings that would change a protected file, and says which those files are.
func allowedEdits(dir *confined.Dir, r report.Report) (edits []report.Edit, left []report.Text) {
	protected := map[string]bool{}
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool {
		i := slices.IndexFunc(f.Edits, func(e report.Edit) bool { return !txn.CanReplace(dir, e.File) })
		if i >= 0 && !protected[f.Edits[i].File] {
			protected[f.Edits[i].File], left = true, append(left, report.Textf("edit %s yourself, as it is read-only or another user's", f.Edits[i].File))
		}
		return i >= 0
	})
	return r.Edits(), left
}

// nameOf returns the shortest name for a commit: its release, or else its id.
func nameOf(ctx context.Context, s *standing.Standing, id string) string {
	commit, _, err := s.Ref(ctx, id)
	if err != nil {
		return id
	}
	return resolve.NameOf(commit)
}

// stepsAfter says what the user still has to do. again is the check that shows whether it is done.
func stepsAfter(r *report.Report, fixed *report.Fixed, again report.Action) (steps []report.Text) {
	if n := report.Count(r.Findings, report.Error); n > 0 {
		steps = append(steps, report.Textf("mend the %s above, and check with %s", diag.Counted(n, "error"), again))
	}
	if fixed.Install != "" {
		steps = append(steps, report.Textf("run `%s`, since no lockfile was edited", fixed.Install))
	}
	return append(steps, report.Textf("build again, run your tests, and see with %s which releases the code now suits", report.CompatMatrix))
}

// keepSupported withdraws each edit of a line that works on another release which its package's ranges admit.
// That package's ranges are then not widened either, as it stays broken on the target.
func (s *subject) keepSupported(ctx context.Context, r *report.Report) {
	defer s.close()
	releases, _ := s.here.Releases(ctx)      // it fails where there are none
	if from := s.earlier.tree; from != nil { // it may be a release that has no tag
		version, _ := catalog.Version(from.Base)
		releases = append(releases, standing.Release{Version: version, Commit: from.Base})
	}
	stillBroken := map[string]bool{}
	for _, release := range slices.Backward(releases) {
		var there *report.Report
		for i, f := range r.Findings {
			if len(f.Edits) == 0 || f.Check == "dependencies" || f.Waived != "" || release.Version == r.Version {
				continue
			}
			claim, admits := deps.Admitting(s.packages, f.File, release.Version)
			if !admits || claim.Spec == "" {
				continue
			}
			if there == nil {
				there = &report.Report{}
				if other, err := s.open(ctx, &standing.Tree{Base: release.Commit, Commit: release.Commit}); err == nil {
					judge.Against(s.project, other, nil).AddTo(there)
				}
			}
			if slices.ContainsFunc(there.Findings, func(other report.Finding) bool { return other.Site == f.Site }) {
				continue
			}
			stillBroken[claim.At.File], r.Findings[i].Edits = true, nil
			r.Findings[i].Fix = report.Textf("%s\nkeep the old form too, as the range %s (%s) admits %s; or drop such releases from the range, and run %s",
				f.Fix, claim.Spec, claim.At, release.Version, report.CompatFix.With(r.Version, nameOf(ctx, s.here, r.From)))
		}
	}
	for i, f := range r.Findings {
		if f.Code == "range-rejects" && stillBroken[f.File] {
			r.Findings[i].Edits = nil
		}
	}
}
