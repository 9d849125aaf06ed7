package verify

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// checkNested verifies each folder below that has a pin of its own, as one check.
// It returns those folders, and what was read in them.
func (g gate) checkNested(ctx context.Context) (folders []string, read report.Read, err error) {
	nested, err := g.Pins.Nested(ctx)
	for _, n := range nested {
		// A manifest among tests, with no lockfile, is data that nothing installs.
		if err == nil && (n.File.Name != npm.ManifestFile || !project.IsTest(n.Folder+"/")) {
			if err = g.checkBelow(ctx, n, &read); err != nil {
				err = report.Errorf("%s: %s", n.Folder, err)
			}
			folders = append(folders, n.Folder)
		}
		_ = n.Dir.Close()
	}
	return folders, read, err
}

func (g gate) checkBelow(ctx context.Context, n lock.Nested, read *report.Read) error {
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
	g.report.CheckOrSkip("project "+n.Folder, doubt, v.Findings...)
	g.report.Refused = g.report.Refused || v.Refused
	read.Files, read.Uses = read.Files+v.Read.Files, read.Uses+v.Read.Uses
	return nil
}
