package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/textfile"
)

const (
	codeRelies  report.Code = "capability-lost"
	codePending report.Code = "acceptance-pending"
)

// Audit says what a switch between two audited snapshots means for the project,
// and refuses any other commit. The ledger alone gives the capabilities, the
// lines that rely on lost ones, and what to inspect and test; where the source
// is at hand, the companion's findings are added.
func (p *Project) Audit(ctx context.Context, options CompatOptions) (*report.Report, error) {
	if err := p.needFrom(ctx, options); err != nil {
		return nil, err
	}
	if options.From == "" {
		options.From = p.pin.Channel
	}
	from, err := p.named(ctx, options.From, p.pin)
	if err != nil {
		return nil, err
	}
	to, err := p.named(ctx, options.To, p.pin)
	if err != nil {
		return nil, err
	}
	// A switch is how a project leaves a pin that is wrong, so only the audits matter.
	if to.snapshot != nil {
		to.findings = standingNote(&lock.File{}, p.placeOrNone(), to.snapshot)
		for i := range to.findings {
			to.findings[i].Fix = "prefer the baseline for new work"
		}
	}
	if from.snapshot == nil {
		to.findings, to.refused = append(to.findings, from.findings...), to.refused || from.refused
	}
	r := to.report()
	if failed(r) {
		return r, nil
	}
	code := p.readCode(ctx)
	if err := code.wait(); err != nil {
		return nil, err
	}
	comparison := ledger.Compare(from.snapshot, to.snapshot)
	p.describeSwitch(r, from.snapshot, comparison)
	if err := p.addCompanion(ctx, r, options, code.uses); err != nil {
		return nil, err
	}
	r.Check("capabilities", relying(r, code.uses, to.snapshot, comparison.Lost)...)
	r.Field("from", from.commit)
	code.waivers.Check(r)
	return r, nil
}

func (p *Project) placeOrNone() textfile.Place {
	if p.pin == nil {
		return textfile.Place{}
	}
	return p.pin.At
}

// relying returns the project's lines that need what the target lacks.
func relying(r *report.Report, uses *usage.Uses, to *ledger.Snapshot, lost []ledger.Change) []report.Finding {
	findings := unreported(r.Findings, compat.AgainstLedger(uses, to))
	var others []report.Finding
	for _, change := range lost {
		for _, line := range compat.Relying(uses, change.Capability) {
			others = append(others, codeRelies.Warningf(textfile.Place{File: line.File, Line: line.Line}, "%s relies on %s, which %s lacks", line.Use, change.Capability, to.Version).
				Fixf("check that the line still holds; see `dshlock explain %s`", change.Capability))
		}
	}
	return append(findings, unreported(slices.Concat(r.Findings, findings), others)...)
}

func (p *Project) describeSwitch(r *report.Report, from *ledger.Snapshot, c ledger.Comparison) {
	r.Section("From", fmt.Sprintf("%s %s (%s)", from.Version, from.Commit, from.Standing))
	for _, part := range []struct {
		key, title string
		changes    []ledger.Change
	}{
		{"gained", "Capabilities gained", c.Gained}, {"lost", "Capabilities lost", c.Lost},
		{"changed", "Capabilities changed", c.Changed}, {"unknown", "Capabilities unknown on one side or both", c.Unknown},
	} {
		var lines []string
		for _, change := range part.changes {
			lines = append(lines, change.String())
		}
		r.Field(part.key, part.changes)
		r.Section(part.title, lines...)
	}
	list(r, "consequences", "Stored data", c.Consequences)
	list(r, "cautions", "Cautions", c.Cautions)
	list(r, "inspect", "Inspect", c.Inspect)
	list(r, "test", "Test", c.Test)
	r.Field("pending", c.Pending)
	for _, item := range c.Pending {
		r.Findings = append(r.Findings, codePending.Warningf(p.placeOrNone(), "acceptance of %s is pending", item.ID).With(item.Text).
			Fixf("measure it, and record the agreed budget with `dshlock review %s --by NAME --accept %s=BUDGET`", r.Version, item.ID))
	}
}

// addCompanion adds the findings of the companion, or lists it as skipped.
func (p *Project) addCompanion(ctx context.Context, r *report.Report, options CompatOptions, uses *usage.Uses) error {
	var sides [2]*side
	for i, name := range []string{options.From, options.To} {
		var err error
		if p.channel(name) == nil {
			name, _ = p.auditedCommit(name) // it named a snapshot, and a tag may have moved since
		}
		if sides[i], err = p.side(ctx, name); err == nil {
			continue
		} else if _, missing := notFetched(err); !missing {
			return err
		}
		r.Skipf("source", "%s", err)
		compat.CheckFiles(r, uses)
		return nil
	}
	o := p.compatOptions(options)
	o.From, o.To, o.Uses = sides[0].commit, sides[1].commit, uses
	found, err := p.companion(ctx, o, true)
	if err == nil {
		r.Merge(found)
	}
	return err
}
