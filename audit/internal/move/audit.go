package move

import (
	"cmp"
	"context"

	"github.com/dshlock/dshlock/audit/internal/compare"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/judge/rules"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

var codeRelies = diag.Pins.Declare("capability-lost",
	"A line relies on a capability that the switch loses, and may or may not still work.",
	"The capability's own explanation says what changes.")

var codePending = diag.Pins.Declare("acceptance-pending",
	"The snapshot has a known risk that tests of correctness do not clear.",
	"Measure it on your own workload, then record the agreed budget in a review of the snapshot.")

// Audit says what a switch between two audited snapshots means for the project,
// and refuses any other commit. The ledger alone gives the capabilities, the
// lines that rely on lost ones, and what to inspect and test; where the source
// is at hand, the companion's findings are added.
func Audit(ctx context.Context, s *standing.Standing, options compare.Options) (*report.Report, error) {
	if options.From == "" {
		if err := s.NeedPin(ctx, report.Textf(", or pass %s", report.From)); err != nil {
			return nil, err
		}
		options.From = s.Pin.Channel
	}
	from, err := s.OfName(ctx, options.From, s.Pin)
	if err != nil {
		return nil, err
	}
	to, err := s.OfName(ctx, options.To, s.Pin)
	if err != nil {
		return nil, err
	}
	// The project may be switching because something is wrong with its pin. So
	// such faults are left out here: both commits only have to be audited.
	if to.Snapshot != nil {
		to.Findings, to.Refused = standing.NotCurrent(to.Snapshot, false, s.Place()), false
		for i := range to.Findings {
			to.Findings[i].Fix = report.Textf("prefer the baseline for new work")
		}
	}
	if from.Snapshot == nil {
		to.Findings, to.Refused = append(to.Findings, from.Findings...), to.Refused || from.Refused
	}
	r := to.Report()
	if r.Stops() {
		return r, nil
	}
	p, err := project.Open(ctx, s.Dir, project.Options{Cache: s.Sources.Cache})
	if err != nil {
		return nil, err
	}
	r.From, r.Audited = from.Commit, &report.Audited{Left: from.Snapshot, Comparison: ledger.Compare(from.Snapshot, to.Snapshot)}
	for _, item := range r.Audited.Pending {
		diag.Add(r, diag.Warningf(codePending, s.Place(), "acceptance of %s is pending", item.ID).With(item.Text).
			Fixf("measure it, and run %s with the agreed budget after the =", report.AcceptBudget.With(r.Version, item.ID)))
	}
	if err := compareSources(ctx, s, r, p, options); err != nil {
		return nil, err
	}
	diag.Check(r, "capabilities", relying(r, p.Project(), to.Snapshot)...)
	p.Waivers.Check(r)
	return r, nil
}

// relying returns the project's lines that need what the target lacks.
func relying(r *report.Report, p *project.Project, to *ledger.Snapshot) []diag.Finding {
	findings := diag.Unreported(r.Findings, judge.AgainstLedger(p, to))
	var others []diag.Finding
	for _, change := range r.Audited.Lost {
		for _, line := range rules.Relying(p, change.Capability) {
			others = append(others, diag.Warningf(codeRelies, textfile.Place{File: line.File, Line: line.Line}, "%s relies on %s, which %s lacks", line.Use, change.Capability, to.Version).
				Fixf("check that the line still holds; see %s", report.Explain.With(change.Capability)))
		}
	}
	return append(findings, diag.Unreported(append(diag.FindingsOf(r), findings...), others)...)
}

// compareSources adds what the two commits' sources show, or lists that as skipped.
func compareSources(ctx context.Context, s *standing.Standing, r *report.Report, p *project.Survey, options compare.Options) error {
	var trees [2]*standing.Tree
	for i, name := range []string{options.From, options.To} {
		if s.Channel(name) == nil {
			audited, _ := s.AuditedCommit(name) // it named a snapshot, and a tag may have moved since
			name = cmp.Or(audited, name)
		}
		tree, err := s.Tree(ctx, name)
		if _, missing := standing.NotFetched(err); missing {
			why := report.Reason(err)
			if p.Uses == 0 {
				why = why.Excused() // nothing of the project was to be judged
			}
			diag.Skipf(r, "source", "%s", why)
			judge.Reading(r, p)
			return nil
		} else if err != nil {
			return err
		}
		trees[i] = tree
	}
	return compare.Trees(ctx, s, r, p, trees[0], trees[1], options)
}
