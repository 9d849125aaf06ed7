package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
)

func (a *app) switchTo() *cobra.Command {
	var options audit.SwitchOptions
	cmd := &cobra.Command{
		Use:   "switch SNAPSHOT",
		Short: "Move edge, or the one pin, to an audited snapshot",
		Long: `Write the channel edge, or the lock's one pin, with its catalog, its skills and blank evidence,
and name what is then stale. For a pin that dshlock only reads, print the edits to make.`,
		Example:           "  dshlock switch 0.1.2-rc.1 --dry-run\n  dshlock switch 0.1.2-rc.1",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completing(snapshotNames),
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, args []string) (*report.Report, error) {
			options.To = args[0]
			return p.Switch(ctx, options)
		}),
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the change, and write nothing")
	cmd.Flags().BoolVar(&options.Historical, "historical", false, "allow a historical snapshot, in a lock with one pin")
	return cmd
}

func (a *app) attest() *cobra.Command {
	var url string
	registry := &cobra.Command{
		Use:     "registry",
		Short:   "Ask npm whether the registry has all that a Tool needs; record ready or blocked",
		Example: "  dshlock attest registry",
		Args:    cobra.NoArgs,
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, _ []string) (*report.Report, error) {
			return p.AttestRegistry(ctx, url)
		}),
	}
	registry.Flags().StringVar(&url, "registry", "", "ask the registry at `URL` (default: npm's own configuration)")
	run := &cobra.Command{
		Use:     "run -- COMMAND [ARGUMENT...]",
		Short:   "Run the project's tests in a fresh DSH_HOME; record that they passed",
		Example: "  dshlock attest run -- pnpm test",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, args []string) (*report.Report, error) {
			return p.AttestRun(ctx, audit.RunOptions{Command: args, Stdout: a.beside(), Stderr: a.stderr})
		}),
	}
	run.Flags().SetInterspersed(false)
	cmd := &cobra.Command{
		Use:     "attest",
		Short:   "Record evidence for a channel, edge by default",
		Example: registry.Example + "\n" + run.Example,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New(`attest needs "registry" or "run"`)
		},
	}
	cmd.AddCommand(registry, run)
	return cmd
}

func (a *app) promote() *cobra.Command {
	return &cobra.Command{
		Use:     "promote",
		Short:   "Copy edge to stable, once its evidence is ready, passed and current",
		Example: "  dshlock promote && dshlock verify --release",
		Args:    cobra.NoArgs,
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, _ []string) (*report.Report, error) {
			return p.Promote(ctx)
		}),
	}
}
