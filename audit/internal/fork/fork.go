// Package fork says what a move means for the changes that a project makes to
// the Harness itself: its patches of packages, its overlay, or its vendored tree.
package fork

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/utils/diff"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock/files/cache"
)

var codeBothChanged = diag.Dependencies.Declare("fork-overlaps",
	"The project's overlay or vendored Harness has changes that conflict with the move.",
	"git merges your changes onto the new commit, and the project is judged against the result. These are the",
	"files that you must merge by hand. Until then, a file of code is taken to hold the lines of both sides.")

// Plan adds the check "fork" to a report if the project's changes were merged onto the target, which is
// called by that name. It returns the files that both sides change, and those that conflict.
func Plan(ctx context.Context, store *cache.Cache, r *report.Report, target *standing.Tree, name string) *report.Fork {
	if target.Merge == nil {
		return nil
	}
	own := target.Merge.Own
	key := cache.NewKey("fork", own.Base.Tree.String(), own.Commit.Tree.String(), target.Base.Tree.String())
	plan, err := cache.Memo(store, key, func() (*report.Fork, error) { return overlap(ctx, own, target.Base) })
	if err = cmp.Or(err, target.Merge.Err); err != nil {
		diag.Skipf(r, "fork", "the project's changes to the Harness could not be merged onto %s: %v", name, err)
		return nil
	}
	plan.Folder, plan.Conflicts = own.Vendored, target.Merge.Conflicts
	at := textfile.Place{File: path.Join(own.Vendored, npm.ManifestFile), Line: 1}
	if own.Vendored == "" {
		at = own.Pin.Overlay.Patch.Path.At
	}
	var findings []diag.Finding
	if len(plan.Conflicts) > 0 {
		findings = append(findings, diag.Warningf(codeBothChanged, at, "%s conflicts with the move to %s in %s",
			cmp.Or(own.Vendored, "the overlay"), name, diag.Counted(len(plan.Conflicts), "file")).
			With("the other findings are against "+name+" with your changes merged").Fixf("merge by hand the files that are listed as conflicts"))
	}
	diag.Check(r, "fork", findings...)
	return plan
}

func overlap(ctx context.Context, f *standing.Tree, to *git.Commit) (*report.Fork, error) {
	ours, ourErr := git.Diff(ctx, f.Base, f.Commit, "")
	theirs, theirErr := git.Diff(ctx, f.Base, to, "")
	if err := cmp.Or(ourErr, theirErr); err != nil {
		return nil, err
	}
	moved := map[string]git.Change{}
	for _, c := range theirs {
		moved[c.Path] = c
	}
	plan := &report.Fork{Changed: len(ours), Both: []report.BothChanged{}}
	for _, own := range ours {
		their, both := moved[own.Path]
		if !both || own.To.ID == their.To.ID {
			continue
		}
		ownEdit, ownErr := measure(f.Base, f.Commit, own)
		theirEdit, theirErr := measure(f.Base, to, their)
		if err := cmp.Or(ownErr, theirErr); err != nil {
			return nil, err
		}
		plan.Both = append(plan.Both, report.BothChanged{Path: own.Path, Project: ownEdit, Harness: theirEdit})
	}
	slices.SortFunc(plan.Both, func(a, b report.BothChanged) int { return cmp.Compare(a.Path, b.Path) })
	return plan, nil
}

// patience bounds the search for the least difference of one file. Past it, too many lines are counted.
const patience = 2 * time.Second

// measure counts the lines that a change adds and removes. It counts none of a binary file.
func measure(from, to *git.Commit, c git.Change) (report.FileChange, error) {
	change := report.FileChange{Change: "changed"}
	switch {
	case c.From.Mode == 0:
		change.Change = "added"
	case c.To.Mode == 0:
		change.Change = "removed"
	}
	before, beforeErr := textOf(from, c.Path, c.From)
	after, afterErr := textOf(to, c.Path, c.To)
	for _, part := range diff.DoWithTimeout(before, after, patience) {
		if part.Type > 0 { // an insertion; a deletion is below 0
			change.Added += countLines(part.Text)
		} else if part.Type < 0 {
			change.Removed += countLines(part.Text)
		}
	}
	return change, cmp.Or(beforeErr, afterErr)
}

func textOf(commit *git.Commit, name string, entry git.Entry) (string, error) {
	if !entry.Mode.IsRegular() {
		return "", nil
	}
	data, err := commit.ReadEntry(name, entry)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", err
	}
	return string(textfile.LF(data)), err
}

func countLines(text string) (n int) {
	for range strings.Lines(text) {
		n++
	}
	return n
}
