package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
)

func (a *app) resolve() *cobra.Command {
	return &cobra.Command{
		Use:               "resolve [CHANNEL]",
		Short:             "Name the exact commit, its standing, and where the pin was read",
		Example:           "  dshlock resolve\n  dshlock resolve edge --format json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completing(channelNames),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if a.options.Channel != "" && a.options.Channel != args[0] {
				return fmt.Errorf("two channels are named, %s and %s", args[0], a.options.Channel)
			}
			a.options.Channel = args[0]
			return nil
		},
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, _ []string) (*report.Report, error) {
			return p.Resolve(ctx)
		}),
	}
}

func (a *app) verify() *cobra.Command {
	var options audit.VerifyOptions
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that the project is what its pin says: the CI gate",
		Long: `Check that the pinned commit is audited, and that the project's packages, generated files and
code all fit it. Each folder below that has a pin of its own is checked too.

No network is used, so run "dshlock fetch" first. Without the Harness source the project's code
cannot be checked, and the run fails unless you pass --no-source.`,
		Example: "  dshlock verify\n  dshlock fetch && dshlock verify --strict --format github",
		Args:    cobra.NoArgs,
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, _ []string) (*report.Report, error) {
			return p.Verify(ctx, options)
		}),
	}
	cmd.Flags().BoolVar(&options.Release, "release", false, "also require the evidence that attest records, for the files as they are now")
	a.noSourceFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("release", "no-source")
	return cmd
}

func (a *app) noSourceFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.options.NoSource, "no-source", false, "do not read the Harness source; the result is then incomplete")
}
