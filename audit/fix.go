package audit

import (
	"context"
	"errors"

	"github.com/dshlock/dshlock/audit/internal/compare"
	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/report"
)

// Fix makes the edits that the findings of [Project.Compat] carry, all or none,
// and then reports what is left. It edits no lockfile and no built file.
func (p *Project) Fix(ctx context.Context, options CompatOptions) (r *report.Report, err error) {
	if gather.IsProfile(p.Here) {
		return nil, errors.New("a profile holds installed plugins, which are not edited; make the edits in a plugin's own folder")
	}
	r, p.standing, err = compare.Fix(ctx, p.standing, options)
	return r, err
}
