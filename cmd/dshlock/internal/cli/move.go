package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
)

func (a *app) init() *cobra.Command {
	return &cobra.Command{
		Use:   "init [REF]",
		Short: "Write a lock with the channels stable and edge",
		Long: `Write dsh-reference.lock.json at REF, else at the project's present pin, else at the baseline.
With the source at hand, it also writes each channel's catalog. It never overwrites a lock.`,
		Example:           "  dshlock fetch && dshlock init\n  dshlock init 0.1.2-rc.1",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completing(snapshotNames),
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, args []string) (*report.Report, error) {
			return p.Init(ctx, cmp.Or(args...))
		}),
	}
}

func (a *app) fetch() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:               "fetch [REF...]",
		Short:             "Bring the pinned commit, or others, into the cache",
		Example:           "  dshlock fetch\n  dshlock fetch 0.1.1-rc.2 master\n  dshlock fetch --all",
		ValidArgsFunction: a.completing(snapshotNames),
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, args []string) (*report.Report, error) {
			return p.Fetch(ctx, audit.FetchOptions{Refs: args, All: all})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "fetch every release tag")
	return cmd
}

func (a *app) cache() *cobra.Command {
	return &cobra.Command{
		Use:       "cache [clear]",
		Short:     "Show where the cache is and how large, or clear it",
		Example:   "  dshlock cache\n  dshlock cache clear",
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"clear"},
		RunE: func(cmd *cobra.Command, args []string) error {
			a.started = true
			store := a.options.Cache
			if store == nil {
				return errors.New("there is no cache folder; set DSHLOCK_CACHE")
			}
			if len(args) > 0 {
				if err := store.Clear(); err != nil {
					return err
				}
			}
			results, fetched := store.Size()
			return a.print(cmd, map[string]any{"path": store.Dir, "resultBytes": results, "limitBytes": store.Limit, "fetchedBytes": fetched}, "Cache", []string{
				store.Dir,
				fmt.Sprintf("results  %.1f MiB, of at most %d", float64(results)/(1<<20), store.Limit>>20),
				fmt.Sprintf("fetched  %.1f MiB", float64(fetched)/(1<<20)),
			})
		},
	}
}

func (a *app) switchTo() *cobra.Command {
	var options audit.SwitchOptions
	cmd := &cobra.Command{
		Use:   "switch SNAPSHOT",
		Short: "Move edge, or the lock's only pin, to an audited snapshot",
		Long: `Move the channel edge, or the lock's only pin, to SNAPSHOT. This writes that commit's catalog and
skills, clears the channel's evidence, and lists what you must update next.

If the pin is not in dsh-reference.lock.json, write nothing, and print the edits to make.`,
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
		Short:   "Record whether the npm registry has every package that a Tool plugin needs",
		Example: "  dshlock attest registry",
		Args:    cobra.NoArgs,
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, _ []string) (*report.Report, error) {
			return p.AttestRegistry(ctx, url)
		}),
	}
	registry.Flags().StringVar(&url, "registry", "", "ask the registry at `URL` (default: npm's own configuration)")
	run := &cobra.Command{
		Use:     "run -- COMMAND [ARGUMENT...]",
		Short:   "Run the project's tests in an empty DSH_HOME, and record that they passed",
		Example: "  dshlock attest run -- pnpm test",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, args []string) (*report.Report, error) {
			return p.AttestRun(ctx, audit.RunOptions{Command: args, Stdout: a.beside(), Stderr: a.stderr})
		}),
	}
	run.Flags().SetInterspersed(false)
	cmd := &cobra.Command{
		Use:     "attest",
		Short:   "Record evidence that a channel, edge by default, is ready to release",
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
		Short:   "Copy edge to stable, once attest has shown that it is ready",
		Example: "  dshlock promote && dshlock verify --release",
		Args:    cobra.NoArgs,
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, _ []string) (*report.Report, error) {
			return p.Promote(ctx)
		}),
	}
}
