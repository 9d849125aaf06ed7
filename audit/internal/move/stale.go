package move

import (
	"cmp"
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/contract"
	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/shell"
	"github.com/dshlock/dshlock/lock"
)

// editsFor says how to move a pin of a file that dshlock does not write.
func editsFor(file *lock.File, pin *lock.Pin, target *ledger.Snapshot) []report.Text {
	switch {
	case file.Kind == lock.Submodule:
		folder := shell.Line(pin.Fallback)
		return []report.Text{
			report.Textf("git -C %s fetch origin %s", folder, target.Commit),
			report.Textf("git -C %s checkout %s", folder, target.Commit),
			report.Textf("git add %s", folder),
		}
	case pin.Commit == "" && target.Tag == "":
		return []report.Text{report.Textf("this commit has no tag; if the registry's %s was built from it, move every package to that, and else pin it with %s", target.Version, report.Init.With(target.Commit))}
	case file.Kind == lock.Python:
		return []report.Text{report.Textf("%s: move the Harness's wheels to %s, and install again", pin.At, target.Version)}
	case file.Kind == lock.Packages:
		return []report.Text{report.Textf("set every @deepseek-ai/dsh package in package.json to %s, and install again", target.Version)}
	}
	var edits []report.Text
	set := func(field lock.Field, value string) {
		if field.Text != "" && field.Text != value {
			edits = append(edits, report.Textf("%s: change %q to %q", field.At, field.Text, value))
		}
	}
	set(lock.Field{Text: pin.Commit, At: pin.At}, target.Commit)
	set(pin.Tag, cmp.Or(target.Tag, target.Commit))
	if pin.Version.At != pin.Tag.At { // else the version was read from the tag
		set(pin.Version, target.Version)
	}
	set(pin.Runtime, target.Version)
	return edits
}

// staleAfter lists what is out of date after a switch to target, each with its next step. The
// switch has already been made, so a failure to read something does not undo it.
func staleAfter(ctx context.Context, s *standing.Standing, target *ledger.Snapshot) []report.Text {
	var stale []report.Text
	add := func(format string, args ...any) { stale = append(stale, report.Textf(format, args...)) }
	channel, pin := movedPin(s)
	if tree, err := s.Pins.Tree(ctx); err == nil {
		var places []string
		for _, f := range deps.Outdated(tree, target.Version) {
			if !slices.Contains(places, f.File) {
				places = append(places, f.File)
			}
		}
		if len(places) > 0 {
			add("%s: move the DSH packages and ranges to %s, and install again", diag.Some(places, 5), target.Version)
		}
		if len(tree.Links) > 0 {
			add("%s: check out %s in the linked Harness", tree.Links[0].At, target.Commit)
		}
	}
	others, _ := s.Pins.Others(ctx)
	for _, file := range others {
		if file.Kind != lock.Packages && file.Default.Commit != target.Commit && (file.Kind != lock.Python || file.Default.Version.Text != target.Version) {
			stale = append(stale, editsFor(file, file.Default, target)...)
		}
	}
	found, _ := contract.Find(ctx, s)
	for _, g := range found {
		if g.Commit != target.Commit || g.OverlayDigest != target.OverlayDigest {
			add("%s: run %s", g.Name, g.Regenerating(s, pin))
		}
	}
	if s.Pins.File.Kind == lock.Reference && s.Pins.File.HasChannels {
		registry := report.Textf("%s, ", report.AttestRegistry)
		if pin != nil && pin.Delivery.Text == lock.FromSource {
			registry = report.Text{}
		}
		add("%s's evidence: run %s%s, then %s", channel, registry, evidence.Testing(s.Dir), report.Promote)
	}
	return stale
}
