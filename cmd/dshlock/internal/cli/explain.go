package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/ledger"
)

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
		ValidArgsFunction: a.completing(func(p *audit.Project) (names []string) {
			for _, t := range topics(p.Snapshots()) {
				names = append(names, t.Name)
			}
			return names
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
			if first(args) == "" {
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
