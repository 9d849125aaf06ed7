package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/contract"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/verify"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

// Resolve names the selected channel's exact commit, its standing, and where
// the pin was read. Other pins of the project that disagree are warnings.
func (p *Project) Resolve(ctx context.Context) (*report.Report, error) {
	verdict, err := p.standing.Selected(ctx)
	if err != nil {
		return nil, err
	}
	others, err := p.standing.Pins.Others(ctx)
	if err != nil {
		return nil, err
	}
	r := verdict.PinReport()
	if len(others) > 0 {
		diag.Check(r, "pins", diag.AsWarnings(p.standing.DisagreeingPins(ctx, verdict, others))...)
	}
	return r, nil
}

// A Kind says what findings with one Code mean: it has a Summary of one sentence, a longer Doc,
// the Topic under which the manual lists it, and whether it is Waivable.
type Kind = diag.Kind

// Kinds returns every kind of finding, by topic and then by code.
func Kinds() []Kind { return diag.Kinds() }

// VerifyOptions say how much [Project.Verify] asks for.
type VerifyOptions struct {
	// Release also needs ready Registry evidence, and passed verification
	// evidence that is about the project's files as they are now.
	Release bool
}

// Verify checks that the project is what its selected pin says, and that its
// code fits that commit. It writes nothing but the cache, and uses no network.
func (p *Project) Verify(ctx context.Context, options VerifyOptions) (*report.Report, error) {
	purpose := verify.Checking
	if options.Release {
		purpose = verify.Releasing
	}
	verified, err := verify.Run(ctx, p.standing, purpose)
	if err != nil {
		return nil, err
	}
	return verified.Report, nil
}

// GenerateOptions say what [Project.Generate] writes.
type GenerateOptions = contract.Options

// Generate writes the Go contract of the selected snapshot, and its types. It
// writes nothing for a commit that is not audited, nor a file that is up to date.
func (p *Project) Generate(ctx context.Context, options GenerateOptions) (*report.Report, error) {
	r, err := contract.Generate(ctx, p.standing, options)
	if _, missing := standing.NotFetched(err); missing {
		if newest, _ := p.standing.Unalias(ctx, standing.Latest); newest != "" {
			err = diag.NewError("%s\nor move to a release whose source is here: run %s, then %s", err, report.Review.With(newest), report.Switch.With(newest))
		}
	}
	return p.wrote(ctx)(r, err)
}
