package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
)

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, with); err != nil {
		panic(err) // the flag does not exist
	}
}

// completing offers the names that a project has.
func (a *app) completing(names func(*audit.Project) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		p, err := audit.Open(cmd.Context(), a.options)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		defer p.Close()
		return names(p), cobra.ShellCompDirectiveNoFileComp
	}
}

func channelNames(p *audit.Project) []string { return p.Channels() }

func snapshotNames(p *audit.Project) []string {
	names := append(p.Channels(), "latest")
	for _, s := range p.Snapshots() {
		if s.Tag != "" && !slices.Contains(names, s.Version) {
			names = append(names, s.Version)
		}
	}
	return names
}
