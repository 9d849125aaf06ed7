package audit

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/audit/waiver"
)

// projectCode is what the project's source files say. It is read beside other
// work, and is complete once wait returns nil.
type projectCode struct {
	uses    *usage.Uses
	waivers waiver.Set
	wait    func() error
}

func (p *Project) readCode(ctx context.Context) *projectCode {
	var group errgroup.Group
	code := &projectCode{wait: group.Wait}
	group.Go(func() (err error) {
		code.uses, err = usage.Read(ctx, p.Dir)
		return err
	})
	group.Go(func() (err error) {
		code.waivers, err = waiver.Read(ctx, p.Dir)
		return err
	})
	return code
}
