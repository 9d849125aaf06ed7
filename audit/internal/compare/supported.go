package compare

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
)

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
