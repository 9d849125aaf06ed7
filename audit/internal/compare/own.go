package compare

import (
	"context"
	"path"

	"github.com/dshlock/dshlock/audit/internal/fork"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

// addOwnChanges adds what a move means for the project's own changes to the
// Harness: its patches, and its overlay or vendored tree.
func (s *subject) addOwnChanges(ctx context.Context, r *report.Report, target *standing.Tree, to *judge.Release) ([]report.Patch, *report.Fork) {
	from, store := s.earlier.tree, s.standing.Sources.Cache
	if from.Base.Tree == target.Base.Tree {
		return nil, nil
	}
	patches := fork.Patches{Tree: s.packages, Files: s.standing.Dir, From: s.from, To: to, Version: r.Version, Cache: store}.AddTo(ctx, r)
	if from.Commit.Tree == from.Base.Tree {
		return patches, nil
	}
	own := fork.Fork{Base: from.Base, Own: from.Commit, Folder: from.Vendored, At: textfile.Place{File: path.Join(from.Vendored, npm.ManifestFile), Line: 1}}
	if from.Vendored == "" {
		own.At = from.Pin.Overlay.Patch.Path.At
	}
	return patches, own.Plan(ctx, store, r, target.Base, to.Name)
}
