// Package fork says what a move means for the changes that a project makes to
// the Harness itself: its patches of packages, its overlay, or its vendored tree.
package fork

import (
	"cmp"
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock/files/cache"
)

var codeBothChanged = diag.Dependencies.Declare("fork-overlaps",
	"The project's overlay or vendored Harness changes files that the move changes too.",
	"These are the files to merge. Your other changes carry over as they are, though what they call may have",
	"changed. A file that you changed to just what the new commit has is not counted.")

// A Fork is a commit with a project's own changes.
type Fork struct {
	// Base is the commit, and Own the same with the changes.
	Base, Own *git.Commit
	// Folder holds the vendored tree. It is empty for an overlay.
	Folder string
	// At is the line that a finding is put at.
	At textfile.Place
}

// Plan adds the check "fork" to a report, and returns the files that both the
// project and the move to a commit change. The commit is called by that name.
func (f Fork) Plan(ctx context.Context, store *cache.Cache, r *report.Report, to *git.Commit, name string) *report.Fork {
	key := cache.NewKey("fork", f.Base.Tree.String(), f.Own.Tree.String(), to.Tree.String())
	plan, err := cache.Memo(store, key, func() (*report.Fork, error) { return f.overlap(ctx, to) })
	if err != nil {
		diag.Skipf(r, "fork", "the project's changes to the Harness could not be compared with the move: %v", err)
		return nil
	}
	plan.Folder = f.Folder
	var findings []diag.Finding
	if len(plan.Both) > 0 {
		findings = append(findings, diag.Warningf(codeBothChanged, f.At, "%s changes %s of the Harness, and the move to %s changes %d of them too",
			cmp.Or(f.Folder, "the overlay"), diag.Counted(plan.Changed, "file"), name, len(plan.Both)).
			With("the other findings are against "+name+" as it is, without your changes").
			Fixf("merge each of the files that are listed as changed on both sides"))
	}
	diag.Check(r, "fork", findings...)
	return plan
}

func (f Fork) overlap(ctx context.Context, to *git.Commit) (*report.Fork, error) {
	ours, ourErr := git.Diff(ctx, f.Base, f.Own, "")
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
		ownEdit, ownErr := measure(f.Base, f.Own, own)
		theirEdit, theirErr := measure(f.Base, to, their)
		if err := cmp.Or(ownErr, theirErr); err != nil {
			return nil, err
		}
		plan.Both = append(plan.Both, report.BothChanged{Path: own.Path, Project: ownEdit, Harness: theirEdit})
	}
	slices.SortFunc(plan.Both, func(a, b report.BothChanged) int { return cmp.Compare(a.Path, b.Path) })
	return plan, nil
}
