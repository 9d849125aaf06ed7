package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
	"github.com/dshlock/dshlock/internal/diag"
)

func (a *app) review() *cobra.Command {
	options := audit.ReviewOptions{Budgets: map[string]string{}}
	var budgets []string
	var source string
	var yes bool
	cmd := &cobra.Command{
		Use:   "review [REF | --import PATH_OR_URL]",
		Short: "Record your audit of a commit in dsh-reviews.json, or import another's",
		Long: `Show what changed up to REF and what that breaks here, ask for confirmation, and record the
commit as reviewed. With no REF, review the pinned commit. A review covers that one commit,
with the project's own changes to it.

With --import, show who reviewed what in another project's dsh-reviews.json, ask, and copy those
records here. Records that the other project itself imported are left out. Run it again to
pick up new ones.`,
		Example: `  dshlock review
  dshlock review 0.1.1-rc.2 --by Ada --note 'read the storage changes' --accept load-time='under 2 s' --yes
  dshlock review --import ../platform/dsh-reviews.json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completing(snapshotNames),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			switch importing := cmd.Flags().Changed("import"); {
			case importing && (source == "" || len(args) > 0):
				return errors.New("--import takes one path or URL, and no REF")
			case len(args) > 0 && args[0] == "":
				return errors.New("REF is empty; to review the pin, leave it out")
			}
			options.To = cmp.Or(args...)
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
			if source != "" {
				return a.importReviews(cmd, p, source, yes)
			}
			return a.recordReview(cmd, p, options, yes)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.By, "by", "", "the reviewer's `NAME` (default: git's user.name)")
	flags.BoolVar(&yes, "yes", false, "do not ask for confirmation")
	flags.StringArrayVar(&options.Notes, "note", nil, "record `TEXT` with the review (repeatable)")
	flags.StringArrayVar(&options.Rules, "rule", nil, "state that the rule `ID` holds at this commit (repeatable)")
	flags.StringArrayVar(&budgets, "accept", nil, "record an agreed acceptance budget, as `ID=BUDGET` (repeatable)")
	a.evidenceFlags(cmd, &options.CompatOptions, "REF")
	flags.Lookup("from").Usage = "compare with `REF` (default: the pin, else the nearest audited or earlier release)"
	flags.Lookup("changes").Usage = "show every finding and change in full"
	flags.StringVar(&source, "import", "", "copy the reviews of another project from `PATH_OR_URL`")
	for _, name := range []string{"by", "note", "rule", "accept", "from", "no-types", "tsc", "changes"} {
		cmd.MarkFlagsMutuallyExclusive("import", name)
	}
	return cmd
}

func (a *app) recordReview(cmd *cobra.Command, p *audit.Project, options audit.ReviewOptions, yes bool) error {
	draft, err := p.DraftReview(cmd.Context(), options)
	if err != nil {
		return err
	}
	a.status.show("")
	out := a.beside()
	if err := render.Draft(out, draft, a.renderingIn(p, out, cmd)); err != nil {
		return err
	}
	fmt.Fprintln(out)
	question := "Record " + draft.Record.Commit + " as audited by " + draft.Record.ReviewedBy
	if count := draft.Record.Evidence.Errors; count > 0 {
		question += ", with " + diag.Counted(count, "error") + " in its evidence"
	}
	return a.onceConfirmed(cmd, p, yes, question+"?", func(ctx context.Context) (*report.Report, error) { return p.RecordReview(ctx, draft) })
}

func (a *app) importReviews(cmd *cobra.Command, p *audit.Project, source string, yes bool) error {
	draft, err := p.DraftImport(cmd.Context(), source)
	if err != nil {
		return err
	}
	a.status.show("")
	render.Import(a.beside(), draft, a.rendering(a.beside(), cmd))
	if draft.Report.Stops() || len(draft.Records) == 0 {
		return a.finish(cmd, p, draft.Report)
	}
	question := "Trust " + diag.Counted(len(draft.Records), "review") + " as if made here?"
	return a.onceConfirmed(cmd, p, yes, question, func(ctx context.Context) (*report.Report, error) { return p.RecordImport(ctx, draft) })
}

// onceConfirmed records something, if the user has said yes or now does.
func (a *app) onceConfirmed(cmd *cobra.Command, p *audit.Project, yes bool, question string, record func(context.Context) (*report.Report, error)) error {
	if !yes {
		if confirmed, err := a.confirm(cmd.Context(), question); !confirmed {
			a.exit = exitFailed
			return err
		}
	}
	r, err := record(cmd.Context())
	if err != nil {
		return err
	}
	return a.finish(cmd, p, r)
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
