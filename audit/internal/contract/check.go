// Package contract writes a project's generated Go contracts, finds them, and checks them.
package contract

import (
	"bytes"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/internal/pinfiles"
	"github.com/dshlock/dshlock/lock"
)

// A Generated is a Go contract in the project, or the file of types beside one.
type Generated struct {
	// Name is its path from the project root.
	Name string
	codegen.Inputs
	// hasTypes is set if its folder has a file of types.
	hasTypes bool
}

// at is the line that records the contract's inputs.
func (g Generated) at() textfile.Place { return textfile.Place{File: g.Name, Line: 2} }

// readGenerated returns nil for a file that dshlock did not write.
func readGenerated(dir *confined.Dir, name string) (*Generated, error) {
	if info, err := dir.Root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	head, err := dir.ReadHead(name, codegen.HeadSize)
	if err != nil {
		return nil, err
	}
	inputs, err := codegen.ReadInputs(name, head)
	if errors.Is(err, codegen.ErrNotGenerated) {
		return nil, nil
	}
	return &Generated{Name: name, Inputs: inputs}, err
}

// Find finds the project's own generated contracts: not those of a
// vendored module, nor of a folder with a pin of its own.
func Find(ctx context.Context, s *standing.Standing) ([]*Generated, error) {
	files, err := s.Dir.Files(ctx)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		before, _, vendored := strings.Cut("/"+name, "/vendor/")
		return path.Ext(name) != ".go" || vendored && s.Dir.Exists("."+before+"/vendor/modules.txt")
	})
	found, err := parallel.Map(ctx, files, func(name string) (*Generated, error) { return readGenerated(s.Dir, name) })
	found = slices.DeleteFunc(found, func(g *Generated) bool { return g == nil || !owns(ctx, s, path.Dir(g.Name)) })
	for _, g := range found {
		g.hasTypes = slices.ContainsFunc(found, func(other *Generated) bool { return other.Types && path.Dir(other.Name) == path.Dir(g.Name) })
	}
	return found, err
}

// owns reports whether no folder between the project's root and this one has a pin of its own.
// The packages of a workspace's member are no such pin.
func owns(ctx context.Context, s *standing.Standing, folder string) bool {
	for ; folder != "."; folder = path.Dir(folder) {
		dir, err := confined.Open(filepath.Join(s.Dir.Path, folder))
		if err != nil {
			continue
		}
		nested, err := pinfiles.Read(ctx, dir)
		_ = dir.Close()
		if err != nil || nested.File != nil && (nested.File.Kind != lock.Packages || !isMember(ctx, s, folder)) {
			return false
		}
	}
	return true
}

func isMember(ctx context.Context, s *standing.Standing, folder string) bool {
	tree, err := s.Pins.Tree(ctx)
	return err == nil && tree.HasMember(folder)
}

// Regenerating returns the action that writes the contract afresh for a pin.
func (g Generated) Regenerating(s *standing.Standing, pin *lock.Pin) report.Action {
	name, verb := g.Name, report.Generate
	if g.Types { // they are written with the contract of their folder
		name = path.Dir(name)
	}
	if g.hasTypes {
		verb = report.GenerateTypes
	}
	out, err := filepath.Rel(s.Sources.Here, filepath.Join(s.Dir.Path, name))
	if err != nil {
		out = name
	}
	return s.On(pin, verb.With(filepath.ToSlash(out)))
}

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
	at := textfile.Place{File: name, Line: textfile.StartsOf(have).At(same)}
	return []diag.Finding{diag.Errorf(codeContractStale, at, "this contract is not what dshlock generates now").With(textfile.Diff(name, have, want)...).Fixf("run %s", again)}
}
