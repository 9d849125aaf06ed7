package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/evidence"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/source"
)

// VerifyOptions say how much [Project.Verify] asks for.
type VerifyOptions struct {
	// Release also needs ready Registry evidence, and passed verification
	// evidence that is about the project's files as they are now.
	Release bool
}

// Verify checks that the project is what its selected pin says. It writes
// nothing but the cache, and uses no network.
func (p *Project) Verify(ctx context.Context, options VerifyOptions) (*report.Report, error) {
	aim := checking
	if options.Release {
		aim = releasing
	}
	v, err := p.verify(ctx, aim)
	if err != nil {
		return nil, err
	}
	if options.Release {
		if _, err := v.gate(ctx); err != nil {
			return nil, err
		}
	}
	return v.Report, nil
}

// A verification is the checks of one pin, and what they have read so far.
type verification struct {
	*Project
	*report.Report
	standing *standing
	aim      purpose

	// stored and reports are the pin's files; stored is nil if it has no sound catalog.
	stored  *evidence.Baseline
	reports *evidence.Reports
	// source is the commit, and patched the same under its overlay. Where they
	// are nil, noSource says why, and how to get them.
	source, patched *source.Commit
	noSource        string
	// outline comes from the source, else from the stored catalog, else is nil.
	outline *catalog.Outline
}

// A purpose is why a pin is verified.
type purpose int

const (
	// checking binds the project only to its default channel.
	checking purpose = iota
	releasing
	// attesting passes over the verification report, which it is about to replace.
	attesting
)

// verify runs the checks of the selected pin.
func (p *Project) verify(ctx context.Context, aim purpose) (*verification, error) {
	s, err := p.selected(ctx)
	if err != nil {
		return nil, err
	}
	v := &verification{Project: p, Report: p.pinReport(s), standing: s, aim: aim}
	code := p.readCode(ctx)
	defer func() { _ = code.wait() }() // nothing reads the project after this returns
	for _, check := range []func(context.Context) error{
		v.checkChannels, v.checkPins, v.checkCatalog, v.checkReports, v.checkContracts,
		v.checkSource, v.checkOverlay, v.checkCheckouts, v.checkDependencies,
		func(ctx context.Context) error { return v.checkAPI(ctx, code) },
	} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	if err := code.wait(); err != nil {
		return nil, err
	}
	code.waivers.Check(v.Report)
	return v, ctx.Err()
}

// onPin returns findings that say that the project is not on the pin: errors,
// or warnings for a channel that it is only trying out.
func (v *verification) onPin(findings []report.Finding) []report.Finding {
	if v.aim != checking || v.pin == v.pins.File.Default {
		return findings
	}
	return warnings(findings)
}

func (v *verification) checkChannels(ctx context.Context) error {
	if len(v.pins.File.Pins) == 1 {
		return nil
	}
	findings, err := v.otherChannels(ctx)
	v.Check("channels", findings...)
	return err
}

// gate adds the check that a release and a promotion must pass, and returns
// the files that it found.
func (v *verification) gate(ctx context.Context) (*evidence.Files, error) {
	files, err := evidence.ReadFiles(ctx, v.Dir)
	if err != nil {
		return nil, err
	}
	v.Check("release", v.reports.Gate(files)...)
	return files, nil
}

// failed reports whether r keeps a command from going on.
func failed(r *report.Report) bool {
	return r.Status() == report.Failed || r.Status() == report.Refused
}
