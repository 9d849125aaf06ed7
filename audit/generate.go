package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/contract"
	"github.com/dshlock/dshlock/audit/report"
)

// GenerateOptions say what [Project.Generate] writes.
type GenerateOptions = contract.Options

// Generate writes the Go contract of the selected snapshot, and its types. It
// writes nothing for a commit that is not audited, nor a file that is up to date.
func (p *Project) Generate(ctx context.Context, options GenerateOptions) (*report.Report, error) {
	return p.wrote(ctx)(contract.Generate(ctx, p.standing, options))
}
