package boot

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/proctree"
	"github.com/dshlock/dshlock/internal/progress"
)

//go:embed probe.js
var probe string

// The states of a row.
const (
	loaded   = "loaded"
	disabled = "disabled" // said of a plugin that has no row that is on
	failed   = "failed"
	refused  = "refused"  // by the gate
	waiting  = "waiting"  // for the services in its cause
	replaced = "replaced" // by a later row with its id
	partial  = "partial"  // it started, and something that it started has failed
)

// An event is a line of the probe's log, or one of the Harness's own about a row or a bundle.
type event struct {
	// ID and Name are those of a row. Bundle is set for a bundle that was skipped.
	ID, Name, Bundle string
	// State is that of the row, or else "answered", "stopped" or "model".
	State, Cause string
	// Trace is text that may hold a stack trace.
	Trace string
	Model map[string]any
}

// A run is what one boot showed.
type run struct {
	// stop says why no turn was answered, and is nil if one was.
	stop *event
	// rows has the last state of each. One that has failed stays so.
	rows []*event
	// model is the one that the turn used.
	model map[string]any
}

// faults returns the rows and bundles that are lost, with those that only wait at the end.
func (r *run) faults() []*event {
	lost := slices.DeleteFunc(slices.Clone(r.rows), func(e *event) bool { return e.State == loaded || e.State == partial })
	slices.SortStableFunc(lost, func(a, b *event) int { return cmp.Compare(a.State, b.State) })
	return lost
}

// grace is how long a Harness has to exit before it is killed.
const grace = 3 * time.Second

// boot starts the Harness on a profile with some of its layers, and with some rows turned off.
func (b *booter) boot(ctx context.Context, p *profile, layers []layer, off []string) (*run, error) {
	b.boots++
	progress.Stepf(ctx, "booting %s (run %d)", b.version, b.boots)
	file := func(name string) string { return filepath.Join(b.folder, fmt.Sprint(b.boots, "-", name)) }
	deadline := time.Now().Add(b.Timeout)
	options, _ := json.Marshal(map[string]any{ // Plain data always encodes.
		"id": "dshlock-probe", "log": file("log"), "deadline": deadline.UnixMilli(),
		"model": b.baseline.Model, "modelURL": b.home.Model.URL, "runsItsOwnTurn": p.app() == "headless",
	}, json.FormatNilMapAsNull(true))
	patch := lists.Map(off, func(id string) map[string]any { return map[string]any{"id": id, "disabled": true} })
	// JSON is YAML, and this key is how the loader holds a !!js expression. An indirect eval keeps ctx's members out of scope.
	expression := map[string]string{"__jsExpr": fmt.Sprintf("(0, eval)(%s)(ctx, %s)", strconv.Quote(probe), options)}
	patch = append(patch, map[string]any{"insert": []map[string]any{{"id": "dshlock-probe", "name": "cordis:group", "disabled": expression}}})
	if err := cmp.Or(p.keepOnly(layers), writeJSON(file("patch.yml"), patch)); err != nil {
		return nil, err
	}

	args := []string{"--profile", filepath.Base(p.dir), "--patch", file("patch.yml")}
	args = append(args, map[string][]string{"headless": {"hi"}, "web": {"--port", "0"}}[p.app()]...)
	if p.app() == "web" && npm.CompareVersions(b.version, "0.1.0-rc.8") >= 0 { // the first that opens a browser
		args = append(args, "--no-open")
	}
	limited, cancel := context.WithDeadline(ctx, deadline.Add(grace))
	defer cancel()
	stderr, exit, err := b.wait(b.command(limited, args...), file("stderr"))
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if limited.Err() != nil {
		exit = "no turn was answered within the time limit"
	}
	log, _ := os.ReadFile(file("log")) // there is none if the loader never got to the probe
	return readRun(string(log), stderr, exit), nil
}

// command prepares the dsh program to run in the scratch home.
func (b *booter) command(ctx context.Context, args ...string) *exec.Cmd {
	argv := slices.Concat(b.program, args)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = b.home.Workspace, b.home.Env
	return cmd
}

// wait runs a Harness to its end, and kills what it left running. It returns its standard error,
// which goes through a file so that no such process can hold it open, and says how it exited.
func (b *booter) wait(cmd *exec.Cmd, errorFile string) (stderr, exit string, err error) {
	file, err := os.Create(errorFile)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	if _, err := cmd.StdinPipe(); err != nil { // a server on standard input ends when that does
		return "", "", err
	}
	cmd.Stderr = file
	if err := proctree.Start(cmd); err != nil {
		return "", "", err
	}
	_, _ = cmd.Wait(), proctree.Kill(cmd) // an exit code says little, and there may be nothing to kill
	text, err := os.ReadFile(errorFile)
	return string(text), fmt.Sprintf("the Harness ended (%s) before a turn was answered", cmd.ProcessState), err
}

var (
	// dropped matches what a Harness with a gate says of a bundle or a row that it leaves out.
	dropped = regexp.MustCompile(`(?m)^dsh: (?:skipping profile bundle "(.*?)"|disabling profile plugin (?:row "(.*?)"|(\S+))): (?:Error: )?(.*?)(?:\. Running it .*)?$`)
	// fatal matches the first line of an error that ends the Harness.
	fatal = regexp.MustCompile(`(?m)^(?:\w*Error(?: \[\w+\])?: dsh: |\w*Error\b|dsh: (?:fatal|startup failed|[A-Z])|error: ).*`)
)

// readRun reads the probe's log and the Harness's standard error.
func readRun(log, stderr, exit string) *run {
	r := &run{stop: &event{Cause: exit}}
	if all := fatal.FindAllStringIndex(stderr, -1); all != nil {
		last := all[len(all)-1]
		r.stop = &event{Cause: strings.TrimPrefix(stderr[last[0]:last[1]], "Error: "), Trace: stderr[last[0]:]}
	}
	for _, m := range dropped.FindAllStringSubmatch(stderr, -1) {
		e := &event{Bundle: m[1], ID: m[2], Name: m[3], Cause: m[4], State: failed}
		if m[1] == "" || strings.Contains(e.Cause, " is incompatible with dsh ") {
			e.State = refused
		}
		r.rows = append(r.rows, e)
	}
	for line := range strings.Lines(log) {
		e := &event{}
		if json.Unmarshal([]byte(line), e, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
			continue // it was cut short by a kill
		}
		switch old := lists.Find(r.rows, e.sameRow); {
		case e.State == "answered":
			r.stop = nil
		case e.State == "stopped":
			r.stop = e
		case e.State == "model":
			r.model = e.Model
		case old == nil:
			r.rows = append(r.rows, e)
		case old.State != failed && (old.State != partial || e.State == failed):
			*old = *e
		}
	}
	return r
}

func (e *event) sameRow(other *event) bool {
	return e.ID == other.ID && e.Name == other.Name && e.Bundle == other.Bundle
}

// numbers matches what may differ between two reports of one fault, such as a port or a time.
var numbers = regexp.MustCompile(`\d+`)

// shows reports whether a fault of another run is in this one too.
func (r *run) shows(fault *event) bool {
	if fault.ID != "" || fault.Bundle != "" {
		return lists.Find(r.faults(), fault.sameRow) != nil
	}
	return r.stop != nil && numbers.ReplaceAllString(r.stop.Cause, "") == numbers.ReplaceAllString(fault.Cause, "")
}
