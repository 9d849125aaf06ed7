package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/lists"
)

func (a *app) resolve() *cobra.Command {
	return &cobra.Command{
		Use:               "resolve [CHANNEL]",
		Short:             "Name the exact commit, its standing, and where the pin was read",
		Example:           "  dshlock resolve\n  dshlock resolve edge --format json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completing((*audit.Project).Channels),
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

// A topic is something that explain knows.
type topic struct {
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Summary string   `json:"summary"`
	Text    []string `json:"text,omitempty"`

	aliases []string
}

func topics(snapshots []*ledger.Snapshot) []topic {
	var all []topic
	for _, e := range audit.Kinds() {
		all = append(all, topic{Kind: "finding", Name: string(e.Code), Summary: e.Summary, Text: append([]string{string(e.Code), ""}, strings.Split(e.Text(), "\n")...)})
	}
	for _, c := range ledger.Capabilities() {
		all = append(all, topic{Kind: "capability", Name: c.ID, Summary: c.Title, Text: c.Explain(snapshots)})
	}
	for _, b := range ledger.Behaviours() {
		all = append(all, topic{Kind: "rule", Name: string(b.ID), Summary: b.Text, Text: []string{string(b.ID), "", b.Text, "", "It is a rule of the capability " + b.Capability + "."}})
	}
	for _, s := range snapshots {
		all = append(all, topic{Kind: "snapshot", Name: s.Version, Summary: s.Commit + ", " + string(s.Standing), Text: s.Explain(), aliases: []string{s.Commit, s.Tag}})
	}
	return all
}

func (a *app) explain() *cobra.Command {
	return &cobra.Command{
		Use:     "explain [CODE|CAPABILITY|RULE|SNAPSHOT]",
		Short:   "Explain a finding, capability, rule or snapshot, or list them all",
		Example: "  dshlock explain range-rejects\n  dshlock explain session-handles\n  dshlock explain 0.1.3-alpha.1",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completing(func(p *audit.Project) []string {
			return lists.Map(topics(p.Snapshots()), func(t topic) string { return t.Name })
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.started = true
			// Explanations must work even if the project cannot be read.
			snapshots := ledger.Builtin()
			if p, err := audit.Open(cmd.Context(), a.options); err == nil {
				defer p.Close()
				snapshots = p.Snapshots()
			}
			all := topics(snapshots)
			if cmp.Or(args...) == "" {
				return a.listTopics(cmd, all)
			}
			for _, t := range all {
				if strings.EqualFold(t.Name, args[0]) || slices.Contains(t.aliases, strings.ToLower(args[0])) {
					return a.print(cmd, t, t.Name, t.Text)
				}
			}
			return unknownTopic(args[0], all)
		},
	}
}

func (a *app) listTopics(cmd *cobra.Command, all []topic) error {
	var lines []string
	for i, t := range all {
		lines = append(lines, fmt.Sprintf("%-10s  %s: %s", t.Kind, t.Name, t.Summary))
		all[i].Text = nil
	}
	return a.print(cmd, all, "Topics", lines)
}

func unknownTopic(name string, all []topic) error {
	var near []string
	for _, t := range all {
		if strings.Contains(strings.ToLower(t.Name+" "+t.Summary), strings.ToLower(name)) {
			near = append(near, t.Name)
		}
	}
	if len(near) == 0 {
		return fmt.Errorf("nothing is called %q; `dshlock explain` lists what there is", name)
	}
	return fmt.Errorf("nothing is called %q; did you mean %s?", name, strings.Join(near, ", "))
}
