package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
)

func (a *app) generate() *cobra.Command {
	var options audit.GenerateOptions
	var capabilities string
	cmd := &cobra.Command{
		Use:     "generate",
		Short:   "Write the Go contract of the locked snapshot",
		Example: "  dshlock generate\n  dshlock generate --types\n  dshlock generate --out internal/dsh --capabilities agent-capabilities.json\n  dshlock generate --check",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = a.reporting(func(ctx context.Context, p *audit.Project, _ []string) (*report.Report, error) {
		// A go:generate line says all that there is to say, each time that it runs.
		fromDirective := os.Getenv("GOFILE") != ""
		if fromDirective || cmd.Flags().Changed("capabilities") {
			options.Capabilities = &capabilities
		}
		if fromDirective && options.Package == "" && options.Out == "" && !cmd.Flags().Changed("directory") {
			options.Package = strings.TrimSuffix(os.Getenv("GOPACKAGE"), "_test")
		}
		return p.Generate(ctx, options)
	})
	flags := cmd.Flags()
	flags.StringVar(&options.Out, "out", "", "write to `FILE`, or into that folder (default dsh_contract.go)")
	flags.StringVar(&options.Package, "package", "", "the Go package's `NAME` (default: that of the folder)")
	flags.StringVar(&capabilities, "capabilities", "", "take the dev-session protocols from the capability document in `FILE`")
	flags.BoolVar(&options.Types, "types", false, "also write dsh_types.go: the commit's records, SDK protocol and Remote endpoints")
	flags.BoolVar(&options.Check, "check", false, "write nothing; show the difference, and fail if there is one")
	return cmd
}
