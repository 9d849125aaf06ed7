// Package verify is the gate: it checks that a project is what its pin says.
//
// [Run] gives each check what it needs as arguments, and no check reads what another reported.
package verify

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/contract"
	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/internal/pinfiles"
)

// A Purpose is why a pin is verified.
type Purpose int

const (
	// Checking binds the project only to its default channel.
	Checking Purpose = iota
	// Releasing also needs ready Registry evidence, and passed verification
	// evidence that is about the project's files as they are now.
	Releasing
	// Attesting passes over the verification report, which it is about to replace.
	Attesting
)

// Verified is the report on a pin, with what was read for it.
type Verified struct {
	*report.Report
	Verdict *standing.Verdict
	// Stored is nil if the pin has no sound catalog.
	Stored  *evidence.Baseline
	Reports *evidence.Reports
	Source  Source
	// Files are the project's. They are read only for a release.
	Files *evidence.Files
}

// A gate is what every check of one pin shares. Checks only add to its report.
type gate struct {
	*standing.Standing
	verdict *standing.Verdict
	purpose Purpose
	report  *report.Report
}

// Run verifies the selected pin. It writes nothing but the cache, and uses no network.
func Run(ctx context.Context, s *standing.Standing, purpose Purpose) (*Verified, error) {
	if err := s.NeedPin(ctx, report.Textf("; to check a plugin that has only ranges, run %s", report.CompatMatrix)); err != nil {
		return nil, err
	}
	listed := parallel.Start(func() ([]string, error) { return s.Dir.Files(ctx) }) // git runs while the pin is read
	verdict, err := s.Selected(ctx)
	if _, _ = listed(); err != nil { // whoever needs the list gets its error
		return nil, err
	}
	nested, err := nestedProjects(ctx, s)
	var below []string // they are judged by their own pins
	for _, n := range nested {
		defer n.Dir.Close()
		below = append(below, n.Folder)
	}
	if err != nil {
		return nil, err
	}
	loaded := parallel.Start(func() (*project.Survey, error) {
		return project.Open(ctx, s.Dir, project.Options{Cache: s.Sources.Cache, Without: below})
	})
	defer loaded() //nolint:errcheck // only waited for, so that nothing reads the project after Run

	g := gate{s, verdict, purpose, verdict.PinReport()}
	v := &Verified{Report: g.report, Verdict: verdict}
	if err := cmp.Or(g.checkChannels(ctx), g.checkPins(ctx)); err != nil {
		return nil, err
	}
	if v.Stored, err = g.checkCatalog(ctx); err != nil {
		return nil, err
	}
	if v.Reports, err = g.checkReports(); err != nil {
		return nil, err
	}
	hasContract, err := g.checkContracts(ctx)
	if err != nil {
		return nil, err
	}
	if v.Source, err = g.checkTree(ctx); err != nil {
		return nil, err
	}
	running, err := g.running(ctx, v.Source)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(g.checkCheckouts(ctx, v.Source), g.checkDependencies(ctx, running, v.Stored)); err != nil {
		return nil, err
	}
	p, err := loaded()
	if err != nil {
		return nil, err
	}
	g.checkFacts(v.Source, p, hasContract)
	var read report.Read
	for _, n := range nested {
		if err := g.checkNested(ctx, n, &read); err != nil {
			return nil, diag.NewError("%s: %s", n.Folder, err)
		}
	}
	g.checkCode(running, p)
	v.Read.Add("", &read)
	if purpose == Releasing {
		if v.Files, err = evidence.ReadFiles(ctx, s.Dir); err != nil {
			return nil, err
		}
		diag.Check(v.Report, "release", v.Reports.Gate(v.Files)...)
	}
	if purpose != Checking {
		g.needAll(v.Source)
	}
	return v, ctx.Err()
}

var codeSkipped = diag.Stored.Declare("check-skipped",
	"An attestation, a promotion or a release needs a check that did not run.",
	"They need the Harness source, and every check of the project's own files. Nothing is recorded or moved.")

// needAll fails a report that lacks the source, or a check of the project. If the
// user asked for strictness, any skip fails it.
func (g gate) needAll(src Source) {
	skips := g.report.Unchecked()
	if g.Sources.Strict || src.Base == nil {
		skips = g.report.Skipped()
	}
	if len(skips) > 0 && !g.report.Stops() {
		diag.Check(g.report, "complete", diag.Errorf(codeSkipped, g.Pin.At, "the check %q did not run, and evidence must rest on it", skips[0].ID).Fixf("%s", skips[0].Reason))
	}
}

// refusing makes the report a refusal, if there are findings that say why, and returns them.
func (g gate) refusing(why ...diag.Finding) []diag.Finding {
	g.report.Refused = g.report.Refused || len(why) > 0
	return why
}

// onPin returns findings that say that the project is not on the pin: errors,
// or warnings for a channel that it is only trying out.
func (g gate) onPin(findings []diag.Finding) []diag.Finding {
	if g.purpose != Checking || g.Pin == g.Pins.File.Default {
		return findings
	}
	return diag.AsWarnings(findings)
}

func (g gate) checkChannels(ctx context.Context) error {
	if len(g.Pins.File.Pins) == 1 {
		return nil
	}
	findings, err := g.OtherChannels(ctx)
	diag.Check(g.report, "channels", findings...)
	return err
}

// checkContracts reports whether the project has a generated contract of the pinned commit.
func (g gate) checkContracts(ctx context.Context) (bool, error) {
	checked, err := contract.Check(ctx, g.Standing, g.verdict)
	if checked.Count > 0 {
		diag.CheckOrSkip(g.report, "contracts", checked.Skipped, append(g.onPin(checked.Other), checked.Stale...)...)
	}
	return checked.Count > len(checked.Other), err
}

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
