package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/deps"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
)

// editsFor says how to move a pin of a file that dshlock does not write.
func editsFor(file *lock.File, pin *lock.Pin, target *ledger.Snapshot) []string {
	switch {
	case file.Kind == lock.Submodule:
		folder := shellWord(pin.Fallback)
		return []string{
			fmt.Sprintf("git -C %s fetch origin %s", folder, target.Commit),
			fmt.Sprintf("git -C %s checkout %s", folder, target.Commit),
			"git add " + folder,
		}
	case pin.Commit == "" && target.Tag == "":
		return []string{"the registry has no release of this commit; pin it with `dshlock init " + target.Commit + "`"}
	case file.Kind == lock.Packages:
		return []string{fmt.Sprintf("set every @deepseek-ai/dsh package in package.json to %s, and install again", target.Version)}
	}
	var edits []string
	set := func(field lock.Field, value string) {
		if field.Text != "" && field.Text != value {
			edits = append(edits, fmt.Sprintf("%s: change %q to %q", field.At, field.Text, value))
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

// staleAfter names what does not yet follow a switch to target, each with its
// next step. The switch stands whether or not the rest can be read.
func (p *Project) staleAfter(ctx context.Context, target *ledger.Snapshot) []string {
	stale := []string{}
	add := func(format string, args ...any) { stale = append(stale, fmt.Sprintf(format, args...)) }
	channel, pin := p.movedPin()
	if tree, err := p.pins.Tree(ctx); err == nil {
		var places []string
		for _, f := range deps.Outdated(tree, target.Version) {
			if !slices.Contains(places, f.File) {
				places = append(places, f.File)
			}
		}
		if len(places) > 0 {
			add("%s: move the DSH packages and ranges to %s, and install again", report.Some(places, 5), target.Version)
		}
		if len(tree.Links) > 0 {
			add("%s: check out %s in the linked Harness", tree.Links[0].At, target.Commit)
		}
	}
	others, _ := p.pins.Others(ctx)
	for _, file := range others {
		if file.Kind != lock.Packages && file.Default.Commit != target.Commit {
			stale = append(stale, editsFor(file, file.Default, target)...)
		}
	}
	found, _ := p.contracts(ctx)
	for _, g := range found {
		if g.Commit != target.Commit || g.OverlayDigest != target.OverlayDigest {
			add("%s: run `%s`", g.name, p.regenerate(g, pin))
		}
	}
	if p.pins.File.Kind == lock.Reference && p.pins.File.HasChannels {
		add("%s's evidence: run `dshlock attest registry`, `dshlock attest run -- COMMAND`, then `dshlock promote`", channel)
	}
	return stale
}
