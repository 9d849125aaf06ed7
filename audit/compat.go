package audit

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/dshlock/dshlock/audit/internal/boot"
	"github.com/dshlock/dshlock/audit/internal/compare"
	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/internal/move"
	"github.com/dshlock/dshlock/audit/report"
)

// CompatOptions say what to check the project against, and how.
type CompatOptions = compare.Options

// Compat finds what breaks in the project, and at which line, on any commit.
// It is evidence and not an audit, and writes nothing but the cache.
// In a profile of the Harness, it is [Project.CompatAll] of that profile.
func (p *Project) Compat(ctx context.Context, options CompatOptions) (*report.Report, error) {
	if gather.IsProfile(p.Here) {
		return p.CompatAll(ctx, []string{"."}, options)
	}
	return compare.Run(ctx, p.standing, options)
}

// Matrix is [Project.Compat] against every release tag at hand. It gives a
// verdict for each, and the peer range of those that passed. It fails if a
// release that the project's own ranges admit breaks it, or if all do.
func (p *Project) Matrix(ctx context.Context, options CompatOptions) (*report.Report, error) {
	if gather.IsProfile(p.Here) {
		return p.MatrixAll(ctx, []string{"."}, options)
	}
	return compare.Matrix(ctx, p.standing, options)
}

// CompatAll is [Project.Compat] for the folders, npm tarballs and profiles at
// some paths, which are absolute or lead from the working folder. A profile
// stands for its installed plugins and its own patches, composed as the Harness
// does. The report's Several has a verdict for each; one that cannot be read
// does not stop the rest. Of p, only the way to the Harness's source counts.
func (p *Project) CompatAll(ctx context.Context, paths []string, options CompatOptions) (*report.Report, error) {
	return compare.Several(ctx, p.standing, paths, options)
}

// MatrixAll is [Project.CompatAll] against every release tag at hand. It names
// the newest release in which none of them breaks, and fails if there is none.
func (p *Project) MatrixAll(ctx context.Context, paths []string, options CompatOptions) (*report.Report, error) {
	return compare.SeveralMatrix(ctx, p.standing, paths, options)
}

// Audit says what a switch between two audited snapshots means for the project,
// and refuses any other commit. The ledger alone gives the capabilities, the
// lines that rely on lost ones, and what to inspect and test; where the source
// is at hand, the findings of [Project.Compat] are added.
func (p *Project) Audit(ctx context.Context, options CompatOptions) (*report.Report, error) {
	return move.Audit(ctx, p.standing, options)
}

// Fix makes the edits that the findings of [Project.Compat] carry, all or none,
// and then reports what is left. It edits no lockfile and no built file.
func (p *Project) Fix(ctx context.Context, options CompatOptions) (r *report.Report, err error) {
	if gather.IsProfile(p.Here) {
		return nil, errors.New("a profile holds installed plugins, which are not edited; make the edits in a plugin's own folder")
	}
	r, p.standing, err = compare.Fix(ctx, p.standing, options)
	return r, err
}

// BootOptions say which Harness [Project.Boot] starts, and how.
type BootOptions = boot.Options

// Boot starts a real Harness in a scratch home and runs one turn, with the plugins' folders and
// tarballs at some paths, and with at most one profile. With no path, it boots the project.
//
// It runs the plugins' code with the caller's rights, though not their browser halves, and may
// use the network to install the release and the plugins' dependencies. The report has an
// Outcome, and its Several has a State for each plugin. A release that cannot be installed, or
// that does not start with no plugin, is an error.
func (p *Project) Boot(ctx context.Context, paths []string, options BootOptions) (*report.Report, error) {
	if len(paths) == 0 {
		root, _ := filepath.Rel(p.Here, p.Root) // The root is at or above the working folder.
		paths = []string{root}
	}
	return boot.Run(ctx, p.standing, paths, options)
}
