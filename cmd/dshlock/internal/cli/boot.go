package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
)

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
