package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/textfile"
)

// show prints a report about p, which may be nil.
func (a *app) show(w io.Writer, format string, cmd *cobra.Command, p *audit.Project, r *report.Report) error {
	a.status.show("")
	options := render.Options{
		Command: strings.TrimPrefix(cmd.CommandPath(), "dshlock "), Version: a.version,
		Colour: isTerminal(w) && os.Getenv("NO_COLOR") == "",
	}
	if p != nil {
		options.FromHere = relative(p.Here, p.Dir.Path)
		options.FromRepository = relative(project.GitRoot(p.Dir.Path), p.Dir.Path)
		options.SourceLine = sourceLines(p.Dir)
	}
	return render.Report(w, format, r, options)
}

func relative(base, path string) string {
	name, _ := filepath.Rel(base, path) // "" where there is no base
	return filepath.ToSlash(name)
}

// sourceLines reads lines of the project, and keeps the last file that it read.
func sourceLines(dir *project.Dir) func(textfile.Place) string {
	var name string
	var lines [][]byte
	return func(at textfile.Place) string {
		if at.File != name {
			text, _ := dir.ReadText(at.File) // a finding stands without its source line
			name, lines = at.File, bytes.Split(text, []byte("\n"))
		}
		if at.Line > len(lines) {
			return ""
		}
		return string(lines[at.Line-1])
	}
}

// print writes the result of a command that has no report: as JSON, as its
// lines, or, for the other formats, as a report of those lines.
func (a *app) print(cmd *cobra.Command, value any, title string, lines []string) error {
	a.status.show("")
	switch a.format {
	case "json":
		return render.JSON(a.stdout, value)
	case "text", "github":
		out := bufio.NewWriter(a.stdout)
		for _, line := range lines {
			fmt.Fprintln(out, render.Plain(line))
		}
		return out.Flush()
	}
	r := &report.Report{}
	r.Section(title, lines...)
	return a.show(a.stdout, a.format, cmd, nil, r)
}

func (a *app) showError(err error) {
	prefix := "dshlock: "
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		fmt.Fprintln(a.stderr, prefix+render.Plain(strings.TrimRight(line, "\r\n")))
		prefix = "  "
	}
	if a.format == "github" {
		render.Annotation(a.stdout, err)
	}
}

// beside returns where to write what goes with a report: the standard output,
// unless a program reads that.
func (a *app) beside() io.Writer {
	if a.format == "text" || a.format == "github" {
		return a.stdout
	}
	return a.stderr
}
