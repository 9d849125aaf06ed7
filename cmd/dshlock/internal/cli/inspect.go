package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
)

func (a *app) scan() *cobra.Command {
	return &cobra.Command{
		Use:               "scan [REF]",
		Short:             "Print a commit's catalog: a summary or, as JSON, the stored file",
		Example:           "  dshlock scan\n  dshlock scan 0.1.1-rc.2 --format json > catalog.json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completing(snapshotNames),
		RunE: a.inProject(func(cmd *cobra.Command, p *audit.Project, args []string) error {
			scanned, err := p.Scan(cmd.Context(), cmp.Or(args...))
			if err != nil {
				return err
			}
			if a.format != "json" {
				return a.print(cmd, nil, "Catalog", summary(scanned))
			}
			a.status.show("")
			_, err = a.stdout.Write(scanned.Stored())
			return err
		}),
	}
}

func summary(c *audit.Catalog) []string {
	u, n := c.Upstream, c.Summary
	return []string{
		"version     " + u.Version,
		"commit      " + u.Commit,
		"tag         " + cmp.Or(u.Tag, "none"),
		"repository  " + u.Repository,
		fmt.Sprintf("toolchain   node %s, %s", u.Node, u.PackageManager),
		fmt.Sprintf("packages    %d (%d in the release, %d private, %d experimental)", n.PackageCount, n.ReleasePackageCount, n.PrivatePackageCount, n.ExperimentalPackageCount),
		fmt.Sprintf("skills      %d (%d product)", n.SkillCount, n.ProductSkillCount),
		fmt.Sprintf("Tool needs  %d packages of the Harness, %d others", len(c.Capabilities.Tool.PublicationClosure), len(c.Capabilities.Tool.ExternalRequirements)),
		"docs        " + u.DocsDigest,
		"catalog     " + jsondoc.Digest(c.Stored()),
	}
}

func (a *app) api() *cobra.Command {
	var names bool
	var query audit.Query
	cmd := &cobra.Command{
		Use:               "api [REF] [SPECIFIER | NAME]...",
		Short:             "Look up or search a commit's API, with its doc comments",
		Example:           "  dshlock api latest ctx.commands\n  dshlock api 0.1.1-rc.2 @deepseek-ai/dsh-tools\n  dshlock api --search 'cache token'\n  dshlock api --kind event\n  dshlock api --names",
		ValidArgsFunction: a.completing(snapshotNames),
		RunE: a.inProject(func(cmd *cobra.Command, p *audit.Project, args []string) error {
			ref, asked := "", args
			if len(args) > 0 && !strings.HasPrefix(args[0], "ctx.") && (!strings.HasPrefix(args[0], "@") || !strings.Contains(args[0], "/")) {
				ref, asked = args[0], args[1:]
			}
			s, err := p.Surface(cmd.Context(), ref)
			if err != nil && ref != "" && !names && !looksLikeRef.MatchString(ref) {
				// What is no ref is a name at the default commit.
				asked = args
				s, err = p.Surface(cmd.Context(), "")
			}
			var d *audit.Description
			switch {
			case err != nil:
			case names:
				return a.printNames(cmd, s, asked)
			case query == audit.Query{}:
				d, err = s.Describe(asked...)
			default:
				d, err = s.Search(query, asked...)
			}
			if err != nil {
				return err
			}
			return a.print(cmd, d, "API of "+d.Commit, d.Lines())
		}),
	}
	cmd.Flags().BoolVar(&names, "names", false, "print only SPECIFIER, a tab and NAME for each export")
	cmd.Flags().StringVar(&query.Text, "search", "", "list what has each word of `TEXT` in its name or its doc comment")
	cmd.Flags().StringVar(&query.Kind, "kind", "", "list only names of one `KIND`: "+strings.Join(audit.APIKinds(), ", "))
	cmd.MarkFlagsMutuallyExclusive("names", "search")
	cmd.MarkFlagsMutuallyExclusive("names", "kind")
	complete(cmd, "kind", cobra.FixedCompletions(audit.APIKinds(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// looksLikeRef matches the words that are meant as a commit even where there is none of that name.
var looksLikeRef = regexp.MustCompile(`^(\d|dsh-v|[0-9a-f]{7,40}$|(latest|stable|edge|main|master|HEAD)$)`)

func (a *app) printNames(cmd *cobra.Command, s *audit.Surface, specifiers []string) error {
	names, unknown, err := s.Names(specifiers...)
	if err != nil {
		return err
	}
	if a.options.Strict && len(unknown) > 0 {
		a.exit = exitFailed
	}
	if a.format != "text" {
		exports := map[string][]string{}
		for _, line := range names {
			specifier, name, _ := strings.Cut(line, "\t")
			exports[specifier] = append(exports[specifier], name)
		}
		return a.print(cmd, map[string]any{"commit": s.Commit, "exports": exports, "unknown": unknown}, "Exports of "+s.Commit, names)
	}
	a.status.show("")
	out := bufio.NewWriter(a.stdout)
	for _, line := range names {
		specifier, name, _ := strings.Cut(line, "\t")
		fmt.Fprintf(out, "%s\t%s\n", render.Plain(specifier), render.Plain(name))
	}
	err = out.Flush()
	for _, line := range unknown {
		fmt.Fprintln(a.stderr, "unknown:", render.Plain(line))
	}
	return err
}
