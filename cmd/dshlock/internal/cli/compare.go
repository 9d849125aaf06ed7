package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
)

// evidenceFlags adds the flags that choose the companion's evidence.
func (a *app) evidenceFlags(cmd *cobra.Command, options *audit.CompatOptions, kind string) {
	flags := cmd.Flags()
	flags.StringVar(&options.From, "from", "", "compare with `"+kind+"` (default: the selected channel)")
	flags.BoolVar(&options.NoTypes, "no-types", false, "do not run the TypeScript compiler; the result is then incomplete")
	flags.StringVar(&options.TSC, "tsc", "", "run the TypeScript compiler at `PATH` (default: tsc on PATH)")
	flags.BoolVar(&options.ListChanges, "changes", false, "also list the changes that the project does not touch")
	cmd.MarkFlagsMutuallyExclusive("no-types", "tsc")
	complete(cmd, "from", a.completing(snapshotNames))
}

func (a *app) compat() *cobra.Command {
	var options audit.CompatOptions
	var matrix, fix bool
	cmd := &cobra.Command{
		Use:   "compat [--to REF | --matrix] [PATH...]",
		Short: "Find what breaks, at which line, on any commit",
		Long: `Compare what the project uses with the source of any commit, audited or not. This is
evidence, not an audit: it changes nothing unless you pass --fix. A REF is a channel, a version,
or anything that the Harness repository resolves; "latest" is the newest release tag fetched.

With PATHs, give one row for each. A PATH is a folder, an npm tarball, or a DSH profile, which
stands for its installed plugins and its own patches. Inside a profile, no PATH is needed.`,
		Example: "  dshlock fetch --all && dshlock compat\n  dshlock compat --from 0.1.0-rc.7 --to master --no-types\n  dshlock compat --matrix\n  dshlock compat ~/.dsh/profiles/web",
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, paths []string) (*report.Report, error) {
			switch {
			case len(paths) > 0 && fix:
				return nil, errors.New("--fix is for one project; run it in that project's folder, with no PATH")
			case fix:
				return p.Fix(ctx, options)
			case len(paths) > 0 && options.ListChanges:
				return nil, errors.New("--changes is for one project; run it in that project's folder, with no PATH")
			case len(paths) > 0 && matrix:
				return p.MatrixAll(ctx, paths, options)
			case len(paths) > 0:
				return p.CompatAll(ctx, paths, options)
			case matrix:
				return p.Matrix(ctx, options)
			}
			return p.Compat(ctx, options)
		}),
	}
	cmd.Flags().StringVar(&options.To, "to", "", "check the project against `REF` (default: latest)")
	cmd.Flags().BoolVar(&matrix, "matrix", false, "check the project against every release tag")
	cmd.Flags().BoolVar(&fix, "fix", false, "make the edits that are certain, and report what is left")
	a.evidenceFlags(cmd, &options, "REF")
	cmd.MarkFlagsMutuallyExclusive("fix", "matrix")
	cmd.MarkFlagsMutuallyExclusive("to", "matrix")
	cmd.MarkFlagsMutuallyExclusive("changes", "matrix")
	complete(cmd, "to", a.completing(snapshotNames))
	return cmd
}

func (a *app) audit() *cobra.Command {
	var options audit.CompatOptions
	cmd := &cobra.Command{
		Use:   "audit --to SNAPSHOT",
		Short: "Audit a baseline switch between two audited snapshots",
		Long: `Say what a switch gains and loses, which lines rely on what is lost, what happens to stored
data, and what to inspect and test. A SNAPSHOT is a channel, or the version, tag or commit of
an audited snapshot; anything else is refused.`,
		Example: "  dshlock audit --from 0.1.2-alpha.4 --to 0.1.2-rc.1\n  dshlock audit --to edge",
		Args:    cobra.NoArgs,
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, _ []string) (*report.Report, error) {
			return p.Audit(ctx, options)
		}),
	}
	cmd.Flags().StringVar(&options.To, "to", "", "the `SNAPSHOT` to move to")
	a.evidenceFlags(cmd, &options, "SNAPSHOT")
	a.noSourceFlag(cmd)
	cmd.MarkFlagsOneRequired("to")
	complete(cmd, "to", a.completing(snapshotNames))
	return cmd
}

const bootWarning = "This runs the plugins' code with your rights. It does not run their browser half."

func (a *app) boot() *cobra.Command {
	var options audit.BootOptions
	cmd := &cobra.Command{
		Use:   "boot [--to REF | --dsh PATH] [PATH...]",
		Short: "Start a real Harness with the plugins, running their code",
		Long: bootWarning + `

Start a release in a scratch home, with a model on loopback and none of your keys or Sessions,
run one turn, and say what became of each plugin. A PATH is a plugin's folder, an npm tarball or
a DSH profile; the default is the project. The release is installed once, with npm or else pip.`,
		Example: "  dshlock boot --to 0.2.1-rc.2\n  dshlock boot --to latest ~/.dsh/profiles/web\n  dshlock boot --dsh dsh --profile headless my-plugin-1.0.0.tgz",
		RunE: a.reporting(func(ctx context.Context, p *audit.Project, paths []string) (*report.Report, error) {
			a.status.show("")
			fmt.Fprintln(a.beside(), bootWarning)
			return p.Boot(ctx, paths, options)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.To, "to", "", "install and boot the release `REF` (default: the pin, or else latest)")
	flags.StringVar(&options.DSH, "dsh", "", "boot the installed dsh program at `PATH`")
	flags.StringVar(&options.Profile, "profile", "", "add the plugins to the Harness's profile `NAME`: web (the default), headless, sdk or acp")
	flags.DurationVar(&options.Timeout, "timeout", 0, "give each start of the Harness this `DURATION` (default 1m)")
	cmd.MarkFlagsMutuallyExclusive("to", "dsh")
	complete(cmd, "to", a.completing(snapshotNames))
	return cmd
}
