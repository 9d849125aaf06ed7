package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// show prints a report about p.
func (a *app) show(cmd *cobra.Command, p *audit.Project, r *report.Report) error {
	a.status.show("")
	options := a.renderingIn(p, a.stdout, cmd)
	if several := r.Several; several != nil { // its paths lead from the working folder
		options.FromHere, options.FromRepository = ".", relative(confined.GitRoot(p.Here), p.Here)
		options.SourceLine = func(at textfile.Place) string { return several.Lines[at] }
	}
	return render.Report(a.stdout, a.format, r, options)
}

// renderingIn is [app.rendering] for places in a project.
func (a *app) renderingIn(p *audit.Project, w io.Writer, cmd *cobra.Command) render.Options {
	options := a.rendering(w, cmd)
	options.FromHere, options.FromRepository = relative(p.Here, p.Root), relative(confined.GitRoot(p.Root), p.Root)
	options.SourceLine = textfile.LineReader(p)
	return options
}

func (a *app) rendering(w io.Writer, cmd *cobra.Command) render.Options {
	full, _ := cmd.Flags().GetBool("changes") // false where the command has no such flag
	options := render.Options{
		Command: strings.TrimPrefix(cmd.CommandPath(), "dshlock "), Version: a.version, HarnessRoot: a.options.HarnessRoot,
		Colour: isTerminal(w) && os.Getenv("NO_COLOR") == "", Full: full,
	}
	if cmd.Flags().Changed("directory") {
		options.Directory = a.options.Dir
	}
	if tsc, _ := cmd.Flags().GetString("tsc"); tsc != "" {
		options.CompilerFlags = []string{"--tsc", tsc}
	} else if skip, _ := cmd.Flags().GetBool("no-types"); skip {
		options.CompilerFlags = []string{"--no-types"}
	}
	return options
}

func relative(base, path string) string {
	name, _ := filepath.Rel(base, path) // "" where there is no base
	return filepath.ToSlash(name)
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
	options := a.rendering(a.stdout, cmd)
	options.Sections = []render.Section{{Title: title, Lines: lines}}
	return render.Report(a.stdout, a.format, &report.Report{}, options)
}

func (a *app) showError(cmd *cobra.Command, err error) {
	message, prefix := a.rendering(a.stderr, cmd).Say(report.Reason(err)), "dshlock: "
	for line := range strings.Lines(strings.TrimSpace(message)) {
		fmt.Fprintln(a.stderr, prefix+render.Plain(strings.TrimRight(line, "\r\n")))
		prefix = "  "
	}
	if a.format == "github" {
		render.Annotation(a.stdout, message)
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

// The status line appears only once work has taken quietFor, and is then redrawn every tick.
const (
	quietFor = time.Second
	tick     = 100 * time.Millisecond
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && takesEscapes(file)
}

// A statusLine shows, on a terminal, what slow work is doing.
type statusLine struct {
	// out is nil if there is no terminal.
	out   *os.File
	start time.Time

	mu    sync.Mutex
	step  string
	drawn bool
}

func newStatusLine(w io.Writer) *statusLine {
	s := &statusLine{start: time.Now()}
	if isTerminal(w) {
		s.out = w.(*os.File)
		time.AfterFunc(quietFor, s.draw)
	}
	return s
}

// show sets the step. An empty one clears the line at once.
func (s *statusLine) show(step string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.step = step; step == "" && s.drawn {
		fmt.Fprint(s.out, "\r\x1b[K")
		s.drawn = false
	}
}

func (s *statusLine) draw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.step != "" {
		line := []rune(fmt.Sprintf("[%ds] %s", int(time.Since(s.start).Seconds()), render.Plain(s.step)))
		if width, _, err := term.GetSize(int(s.out.Fd())); err == nil && width > 0 {
			line = line[:min(len(line), width-1)]
		}
		fmt.Fprint(s.out, "\r\x1b[K", string(line))
		s.drawn = true
	}
	time.AfterFunc(tick, s.draw)
}
