// Package cli is the command line: its flags, its wiring and its exit codes.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
	"github.com/dshlock/dshlock/internal/progress"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// The exit codes.
const (
	exitPassed      = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitInterrupted = 130
)

// An app is one run of the program.
type app struct {
	version        string
	stdin          io.Reader
	stdout, stderr io.Writer
	status         *statusLine

	options audit.Options
	format  string
	// started is set once the command line has been understood.
	started bool
	exit    int
}

// Run runs the program with those arguments, and returns its exit code.
func Run(ctx context.Context, version string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, info.Main.Version)
	}
	a := &app{version: version, stdin: stdin, stdout: stdout, stderr: stderr, status: newStatusLine(stderr)}
	a.options.Cache = cache.Open()
	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(progress.With(ctx, a.status.show))
	a.status.show("")
	switch {
	case err == nil:
		return a.exit
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "dshlock: interrupted")
		return exitInterrupted
	}
	a.showError(cmd, err)
	if !a.started {
		fmt.Fprintf(stderr, "Run `%s --help` for usage.\n", cmd.CommandPath())
	}
	return exitUsage
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "dshlock",
		Short: "Pin, verify and audit a project's commit of DeepSeek Harness",
		Long: `dshlock says which exact commit of DeepSeek Harness a project is on and whether anyone
has audited it, what its code may rely on there, and what breaks at which line if it moves.

A pin is where a project says which Harness it is on, such as its lockfile. A channel is a
named pin in dsh-reference.lock.json: stable is what you release, and edge what you try out.
A snapshot is an audited commit. Three are built in, and "dshlock review" adds your own.

Exit codes: 0 passed, 1 failed or a check of the project was skipped, 2 bad usage or
unreadable input, 3 refused because the commit is not audited.`,
		Example:       "  dshlock verify\n  dshlock compat --to 0.1.1-rc.2",
		Version:       a.version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if !slices.Contains(render.Formats(), a.format) {
				return fmt.Errorf("unknown format %q; the formats are: %s", a.format, strings.Join(render.Formats(), ", "))
			}
			return nil
		},
	}
	root.SetVersionTemplate("dshlock {{.Version}}\n")
	flags := root.PersistentFlags()
	flags.StringVarP(&a.options.Dir, "directory", "C", ".", "run as if started in `DIR`")
	flags.StringVar(&a.options.Channel, "channel", "", "select the channel `NAME` (default: $DSH_BASELINE_CHANNEL, then the lock's)")
	flags.StringVar(&a.options.HarnessRoot, "harness-root", "", "read the Harness from the git repository at `PATH`")
	flags.StringVar(&a.format, "format", "text", "print as `FORMAT`: text, json, github, sarif or markdown")
	flags.BoolVar(&a.options.Strict, "strict", false, "fail on any skipped check, even one that you asked to skip")
	complete(root, "format", cobra.FixedCompletions(render.Formats(), cobra.ShellCompDirectiveNoFileComp))
	complete(root, "channel", a.completing((*audit.Project).Channels))
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Check where you are:", []*cobra.Command{a.resolve(), a.verify(), a.generate(), a.explain()}},
		{"Look at another commit:", []*cobra.Command{a.compat(), a.boot(), a.audit(), a.scan(), a.api()}},
		{"Set up and move:", []*cobra.Command{a.init(), a.fetch(), a.review(), a.switchTo(), a.attest(), a.promote(), a.cache()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

type runner = func(*cobra.Command, []string) error

// inProject returns a command's body, which runs with the project open.
func (a *app) inProject(run func(cmd *cobra.Command, p *audit.Project, args []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		a.options.Unpinned = cmd.Flags().Changed("from") && cmd.Name() != "review" || cmd.Flags().Changed("matrix") || cmd.Name() == "boot"
		progress.Stepf(cmd.Context(), "reading the project")
		p, err := audit.Open(cmd.Context(), a.options)
		if err != nil {
			return err
		}
		defer p.Close()
		return run(cmd, p, args)
	}
}

// reporting returns the body of a command whose result is a report.
func (a *app) reporting(run func(ctx context.Context, p *audit.Project, args []string) (*report.Report, error)) runner {
	return a.inProject(func(cmd *cobra.Command, p *audit.Project, args []string) error {
		r, err := run(cmd.Context(), p, args)
		if err != nil {
			return err
		}
		return a.finish(cmd, p, r)
	})
}

// finish prints a command's report, and takes the exit code from it.
func (a *app) finish(cmd *cobra.Command, p *audit.Project, r *report.Report) error {
	unchecked := len(r.Unchecked()) > 0
	switch status := r.Status(); {
	case status == report.Refused:
		a.exit = exitRefused
	case status == report.Failed, unchecked, status == report.Incomplete && a.options.Strict:
		a.exit = exitFailed
	default:
		a.exit = exitPassed
	}
	if err := a.show(cmd, p, r); err != nil {
		return err
	}
	switch {
	case a.exit != exitFailed || r.Status() != report.Incomplete:
	case unchecked && cmd.Flags().Lookup("no-source") != nil && !a.options.NoSource &&
		slices.ContainsFunc(r.Skipped(), func(c report.Check) bool { return c.ID == "source" }):
		fmt.Fprintln(a.stderr, "dshlock: a check of the project was skipped, so it has not passed; to accept a run without the source, pass --no-source")
	case unchecked:
		fmt.Fprintln(a.stderr, "dshlock: a check of the project was skipped, so it has not passed")
	default:
		fmt.Fprintln(a.stderr, "dshlock: under --strict, a skipped check fails")
	}
	return nil
}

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

func snapshotNames(p *audit.Project) []string {
	names := append(p.Channels(), "latest")
	for _, s := range p.Snapshots() {
		if s.Tag != "" && !slices.Contains(names, s.Version) {
			names = append(names, s.Version)
		}
	}
	return names
}
