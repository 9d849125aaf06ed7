package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
)

func (a *app) review() *cobra.Command {
	options := audit.ReviewOptions{Budgets: map[string]string{}}
	var budgets []string
	var yes bool
	cmd := &cobra.Command{
		Use:   "review REF --by NAME",
		Short: "Record your audit of a commit in dsh-reviews.json",
		Long: `Show the companion's evidence and what the probes find at REF, ask for confirmation, and record
the commit as reviewed. A review covers that one commit, with the pin's overlay if it has one.`,
		Example:           "  dshlock review 0.1.1-rc.2 --by Ada\n  dshlock review edge --by Ada --note 'read the storage changes' --accept load-time='under 2 s' --yes",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completing(snapshotNames),
		PreRunE: func(_ *cobra.Command, args []string) error {
			options.To = args[0]
			for _, text := range budgets {
				id, budget, _ := strings.Cut(text, "=")
				if id == "" || strings.TrimSpace(budget) == "" {
					return fmt.Errorf("--accept %q is not ID=BUDGET", text)
				}
				options.Budgets[id] = budget
			}
			return nil
		},
		RunE: a.inProject(func(cmd *cobra.Command, p *audit.Project, _ []string) error {
			draft, err := p.DraftReview(cmd.Context(), options)
			if err != nil {
				return err
			}
			out := a.beside()
			if err := a.show(out, "text", cmd, p, draft.Evidence); err != nil {
				return err
			}
			fmt.Fprintln(out)
			if !yes {
				if confirmed, err := a.confirm(cmd.Context(), "Record "+draft.Record.Commit+" as audited by "+options.By+"?"); !confirmed {
					a.exit = exitFailed
					return err
				}
			}
			r, err := p.RecordReview(cmd.Context(), draft)
			if err != nil {
				return err
			}
			return a.finish(cmd, p, r)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.By, "by", "", "the reviewer's `NAME`")
	flags.BoolVar(&yes, "yes", false, "do not ask for confirmation")
	flags.StringArrayVar(&options.Notes, "note", nil, "record `TEXT` with the review (repeatable)")
	flags.StringArrayVar(&options.Rules, "rule", nil, "state that the rule `ID` holds at this commit (repeatable)")
	flags.StringArrayVar(&budgets, "accept", nil, "record an agreed acceptance budget, as `ID=BUDGET` (repeatable)")
	a.evidenceFlags(cmd, &options.CompatOptions, "REF")
	cmd.MarkFlagsOneRequired("by")
	return cmd
}

func (a *app) confirm(ctx context.Context, question string) (bool, error) {
	fmt.Fprintf(a.stderr, "%s [y/N] ", render.Plain(question))
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- answer
	}()
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case answer := <-answers:
		if answer == "" {
			fmt.Fprintln(a.stderr)
			return false, errors.New("there was no answer, so nothing was recorded; in a script, pass --yes")
		}
		if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
			return true, nil
		}
		fmt.Fprintln(a.stderr, "Nothing was recorded.")
		return false, nil
	}
}
