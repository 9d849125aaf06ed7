package verify

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/pinfiles"
)

// nestedProjects returns the folders below that have a pin of their own. The caller closes each, even after an error.
func nestedProjects(ctx context.Context, s *standing.Standing) ([]pinfiles.Nested, error) {
	nested, err := s.Pins.Nested(ctx)
	return slices.DeleteFunc(nested, func(n pinfiles.Nested) bool {
		// A manifest among tests, with no lockfile, is data that nothing installs.
		isData := n.File.Name == npm.ManifestFile && project.IsTest(n.Folder+"/")
		if isData {
			_ = n.Dir.Close()
		}
		return isData
	}), err
}

// checkNested verifies such a folder as one check, and adds what was read in it to read.
func (g gate) checkNested(ctx context.Context, n pinfiles.Nested, read *report.Read) error {
	s, err := g.Below(n.Project)
	if err != nil {
		return err
	}
	v, err := Run(ctx, s, Checking)
	if err != nil {
		return err
	}
	fromHere, err := filepath.Rel(g.Sources.Here, n.Dir.Path)
	if err != nil {
		return err
	}
	fromHere = filepath.ToSlash(fromHere)
	for i := range v.Findings {
		f := &v.Findings[i]
		f.File, f.Fix = path.Join(n.Folder, f.File), f.Fix.In(fromHere)
		for j, related := range f.Related {
			if related.Commit == "" {
				f.Related[j].File = path.Join(n.Folder, related.File)
			}
		}
	}
	// The first skip with no excuse speaks for the folder, or else the first with one.
	var doubt report.Text
	if skips := slices.Concat(v.Unchecked(), v.Skipped()); len(skips) > 0 {
		doubt = report.Textf("%s: %s", skips[0].ID, skips[0].Reason.In(fromHere))
	}
	diag.CheckOrSkip(g.report, "project "+n.Folder, doubt, diag.FindingsOf(v.Report)...)
	g.report.Refused = g.report.Refused || v.Refused
	read.Add(n.Folder, v.Read)
	return nil
}
