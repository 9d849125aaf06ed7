package contract

import (
	"bytes"
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

var codeContractStale = diag.Stored.Declare("contract-stale",
	"A generated Go contract is not what dshlock generates now.",
	"It was edited, or its capability document, a review or dshlock itself has changed since.")

var codeContractOther = diag.Stored.Declare("contract-other-commit",
	"A generated Go contract is for another commit than the pin.",
	"That is an error on the default channel, and a warning on one that you are only trying out.")

// Checked is what is wrong with a project's contracts.
type Checked struct {
	// Count is how many there are.
	Count int
	// Other are the findings of contracts for another commit, and Stale those of the rest.
	Other, Stale []diag.Finding
	// Skipped says why one could not be checked, or is empty.
	Skipped report.Text
}

// Check compares each of the project's contracts with what would be generated for the pin now.
func Check(ctx context.Context, s *standing.Standing, v *standing.Verdict) (Checked, error) {
	found, err := Find(ctx, s)
	checked := Checked{Count: len(found)}
	for _, g := range found {
		switch {
		case v.Commit != "" && (g.Commit != v.Commit || g.OverlayDigest != v.OverlayDigest):
			checked.Other = append(checked.Other, diag.Errorf(codeContractOther, g.at(), "this contract was made for %s, not for the pinned commit", describe(s, g.Commit, g.OverlayDigest)).
				Fixf("run %s", g.Regenerating(s, v.Pin)))
		case v.Snapshot == nil:
			checked.Skipped = report.Textf("only an audited commit has a contract; settle the pin's standing first")
		default:
			findings, err := stale(ctx, s, g, v.Snapshot)
			if missing, ok := standing.NotFetched(err); ok {
				checked.Skipped = report.Textf("%s is unchecked; %s", g.Name, missing.Fix())
			} else if err != nil {
				return checked, err
			}
			checked.Stale = append(checked.Stale, findings...)
		}
	}
	return checked, err
}

func describe(s *standing.Standing, commit, overlayDigest string) string {
	if overlayDigest != "" {
		return commit + " with the overlay " + overlayDigest
	}
	if snapshot := s.Snapshot(commit, ""); snapshot != nil {
		return snapshot.Version + " (" + commit + ")"
	}
	return commit
}

// stale generates a contract or a file of types again from the inputs that it records, and compares.
func stale(ctx context.Context, s *standing.Standing, g *Generated, snapshot *ledger.Snapshot) ([]diag.Finding, error) {
	have, err := s.Dir.ReadText(g.Name)
	if err != nil {
		return nil, err
	}
	if g.Types {
		want, err := generateTypes(ctx, s, snapshot, g.Package)
		if err != nil {
			return nil, err
		}
		return difference(g.Name, have, []byte(want.Source), g.Regenerating(s, s.Pin)), nil
	}
	document, err := recordedDocument(s, g, have)
	if err != nil {
		again := g.Regenerating(s, s.Pin)
		again.Verb, again.Args = report.Generate, append(again.Args, "FILE")
		return []diag.Finding{
			diag.Errorf(codeContractStale, g.at(), "this contract cannot be made again: %v", err).Fixf("mend that, or run %s", again),
		}, nil
	}
	want, err := codegen.Generate(asKnownTo(have, snapshot.Contract(document)), g.Options)
	if err != nil {
		return nil, g.at().Errorf("%w", err)
	}
	return difference(g.Name, have, want, g.Regenerating(s, s.Pin)), nil
}

// asKnownTo takes out of a built-in snapshot's contract the rules that a generated file lacks. The ledger
// has learnt them since, and a contract that leaves a rule unknown is still true.
func asKnownTo(generated []byte, c *contracts.Contract) *contracts.Contract {
	if old, err := codegen.ReadContract(generated); err == nil && c.Standing != string(ledger.StandingReviewed) {
		c.Rules = slices.DeleteFunc(c.Rules, func(rule contracts.Rule) bool { return !old.Holds(rule) })
	}
	return c
}

// difference returns a finding unless have is want, line ends aside.
func difference(name string, have, want []byte, again report.Action) []diag.Finding {
	if have = textfile.LF(have); bytes.Equal(have, want) {
		return nil
	}
	same := 0
	for same < min(len(have), len(want)) && have[same] == want[same] {
		same++
	}
	at := textfile.Place{File: name, Line: textfile.Index(have).At(same)}
	return []diag.Finding{diag.Errorf(codeContractStale, at, "this contract is not what dshlock generates now").With(textfile.Diff(name, have, want)...).Fixf("run %s", again)}
}
