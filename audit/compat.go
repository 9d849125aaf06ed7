package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/compare"
	"github.com/dshlock/dshlock/audit/internal/move"
	"github.com/dshlock/dshlock/audit/report"
)

// CompatOptions say what to check the project against, and how.
type CompatOptions = compare.Options

// Compat finds what breaks in the project, and at which line, on any commit.
// It is evidence and not an audit, and writes nothing but the cache.
func (p *Project) Compat(ctx context.Context, options CompatOptions) (*report.Report, error) {
	return compare.Run(ctx, p.standing, options)
}

// Matrix is [Project.Compat] against every release tag at hand. It gives a
// verdict for each, and the peer range of those that passed. It fails if a
// release that the project's own ranges admit breaks it, or if all do.
func (p *Project) Matrix(ctx context.Context, options CompatOptions) (*report.Report, error) {
	return compare.Matrix(ctx, p.standing, options)
}

// Audit says what a switch between two audited snapshots means for the project,
// and refuses any other commit. The ledger alone gives the capabilities, the
// lines that rely on lost ones, and what to inspect and test; where the source
// is at hand, the findings of [Project.Compat] are added.
func (p *Project) Audit(ctx context.Context, options CompatOptions) (*report.Report, error) {
	return move.Audit(ctx, p.standing, options)
}
