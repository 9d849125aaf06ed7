package compare

import (
	"context"
	"path"

	"github.com/dshlock/dshlock/audit/internal/fork"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/files/textfile"
	"github.com/dshlock/dshlock/lock/npm"
)

// addOwnChanges adds what a move means for the project's own changes to the
// Harness: its patches, and its overlay or vendored tree.
func (s *session) addOwnChanges(ctx context.Context, r *report.Report, packages *npm.Tree, b *between) {
	store, from, target, to := s.standing.Sources.Cache, b.from, b.target, b.to
	if from.Base.Tree == target.Base.Tree {
		return
	}
	r.Comparison.Patches = fork.Patches{Tree: packages, Files: s.standing.Dir, From: s.from, To: to, Version: r.Version, Cache: store}.AddTo(ctx, r)
	if from.Commit.Tree == from.Base.Tree {
		return
	}
	own := fork.Fork{Base: from.Base, Own: from.Commit, Folder: from.Vendored, At: textfile.Place{File: path.Join(from.Vendored, npm.ManifestFile), Line: 1}}
	if from.Vendored == "" {
		own.At = from.Pin.Overlay.Patch.Path.At
	}
	r.Comparison.Fork = own.Plan(ctx, store, r, target.Base, to.Name)
}
