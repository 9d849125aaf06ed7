package cli

import (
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
			return p.Init(ctx, first(args))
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
