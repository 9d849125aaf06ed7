// Package boot starts a real Harness on a profile or on some plugins, in a scratch home, and says
// what became of each plugin. It is the one part of the analysis that runs a project's code.
//
// A probe inside the Harness reports each row. A plugin's row that stops the boot is turned off,
// and the boot is tried again. Any other fault is traced to a layer of the profile by bisection,
// so the package need not know the rules of each release's loader.
package boot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/programs"
	"github.com/dshlock/dshlock/internal/scratch"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// DefaultTimeout is the time that one start of the Harness and its turn may take.
const DefaultTimeout = time.Minute

// Options say which Harness to boot, and how.
type Options struct {
	// To names the release to install. The default is the project's pin, or else the newest release tag.
	To string
	// DSH is an installed dsh program, or the folder that npm or pip installed it into, to use instead.
	DSH string
	// Profile names the Harness's own profile to add plugins to, if none is given. The default is "web".
	Profile string
	// Timeout replaces [DefaultTimeout].
	Timeout time.Duration
}

// A booter holds one release, and the scratch folder in which it is booted.
type booter struct {
	Options
	search *programs.Search
	folder string
	home   *scratch.Home
	// program starts the release, and node is the path of a Node that can run one, or "".
	program       []string
	node, version string
	baseline      baseline
	boots         int
}

// A baseline is what a release does with no plugin.
type baseline struct {
	// Faults are its own rows that do not start, and Model is the one that it chooses.
	Faults []*event
	Model  map[string]any
}

// Run boots the plugins and the profile at some paths.
func Run(ctx context.Context, s *standing.Standing, paths []string, options Options) (*report.Report, error) {
	folder, err := os.MkdirTemp("", "dshlock-boot-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	items := gather.Find(s.Sources.Here, paths) // first, as it keeps their programs out of the search
	b := &booter{Options: options, search: programs.Outside(s.Sources.Here)}
	if b.folder, err = filepath.EvalSymlinks(folder); err != nil { // as stack traces spell it
		return nil, err
	}
	path := b.search.Path()
	if b.node = b.findNode(ctx); b.node != "" {
		path = filepath.Dir(b.node) + string(filepath.ListSeparator) + path
	}
	if b.home, err = scratch.New(b.folder, path); err != nil {
		return nil, err
	}
	defer b.home.Model.Close()
	p, err := b.stage(ctx, items)
	if err == nil {
		err = b.prepare(ctx, s, p.app())
	}
	if err != nil {
		return nil, err
	}
	t := &trial{booter: b, profile: p, kept: slices.Clone(p.layers), blamed: map[*project.CordisRow]bool{}}
	if err := t.run(ctx); err != nil {
		return nil, err
	}
	return t.report(), nil
}

// prepare finds the release, and learns its version and its baseline.
func (b *booter) prepare(ctx context.Context, s *standing.Standing, app string) error {
	program, err := b.findRelease(ctx, s)
	if err != nil {
		return err
	}
	b.program = []string{program}
	if script, _ := filepath.EvalSymlinks(program); filepath.Ext(script) == ".js" {
		if b.program = []string{b.node, script}; b.node == "" {
			return errNoNode
		}
	}
	limited, cancel := context.WithTimeout(ctx, b.Timeout)
	defer cancel()
	if b.version, err = output(b.command(limited, "--version")); !npm.IsVersion(b.version) {
		return fmt.Errorf("%s is not a dsh program that runs here: %w", program, cmp.Or(err, fmt.Errorf("its version is %.40q", b.version)))
	}
	b.baseline, err = cache.Memo(s.Sources.Cache, cache.NewKey("boot", program, b.version, app), func() (baseline, error) { return b.bootEmpty(ctx, app) })
	return err
}

// bootEmpty boots the release with no plugin, turning off its rows that fail until it answers.
func (b *booter) bootEmpty(ctx context.Context, app string) (found baseline, err error) {
	p := b.newProfile("dshlock-empty", app)
	for {
		r, err := b.boot(ctx, p, nil, found.off())
		if err != nil {
			return found, err
		}
		fresh := slices.DeleteFunc(r.faults(), func(e *event) bool { return e.ID == "" || slices.Contains(found.off(), e.ID) })
		if found.Faults, found.Model = append(found.Faults, fresh...), r.model; r.stop == nil {
			return found, nil
		} else if len(fresh) == 0 || strings.Contains(r.stop.Cause, "time limit") {
			return found, fmt.Errorf("%s does not start here even with no plugin: %s", b.version, r.stop.Cause)
		}
	}
}

func (b baseline) off() []string { return lists.Map(b.Faults, func(e *event) string { return e.ID }) }

// A trial boots one profile until it answers, taking out what keeps it from doing so.
type trial struct {
	*booter
	*profile
	// kept are the layers that are still in, and off the ids of the rows that have been turned off.
	kept []layer
	off  []string
	// blamed holds the rows that have a finding.
	blamed map[*project.CordisRow]bool
	// first and last are the runs of the whole profile, and of what was left of it.
	first, last *run
}

func (t *trial) run(ctx context.Context) (err error) {
	for {
		// runs holds this round's boots, by how many of the layers each had.
		runs := map[int]*run{}
		bootFirst := func(count int) *run {
			if runs[count] == nil && err == nil {
				runs[count], err = t.boot(ctx, t.profile, t.kept[:count], slices.Concat(t.baseline.off(), t.off))
			}
			return cmp.Or(runs[count], &run{})
		}
		t.last = bootFirst(len(t.kept))
		t.first = cmp.Or(t.first, t.last)
		progressed, others := t.blameRows()
		if t.last.stop != nil && progressed {
			continue
		}
		// Any other fault is that of the first layer with which it shows.
		trace := func(fault *event) int {
			return sort.Search(len(t.kept), func(count int) bool { return bootFirst(count).shows(fault) }) - 1
		}
		if t.last.stop == nil {
			for _, fault := range others {
				t.blameLayer(trace(fault), fault)
			}
			return err
		}
		fault := append(others, t.last.stop)[0]
		index := trace(fault)
		if t.blameLayer(index, fault); index < 0 || err != nil {
			return err
		}
		t.kept = slices.Delete(t.kept, index, index+1)
	}
}

// blameRows gives a finding to each plugin whose own row or bundle the last run lost, and takes that
// out. It reports whether there was any, and returns the faults that are not plainly a plugin's.
func (t *trial) blameRows() (progressed bool, others []*event) {
	for _, e := range t.last.faults() {
		skipped := slices.IndexFunc(t.kept, func(l layer) bool { return l.bundle != "" && l.bundle == e.Bundle })
		switch s, row := t.ownerOf(e); {
		case skipped >= 0:
			t.blameLayer(skipped, e)
			t.kept, progressed = slices.Delete(t.kept, skipped, skipped+1), true
		case s == nil:
			others = append(others, e)
		case t.blamed[row]:
		case e.State == waiting && t.last.stop != nil && slices.ContainsFunc(t.last.faults(), t.isUnowned):
			// It may wait for one of the Harness's rows, which may be back in the next run.
		default:
			if row.ID != "" && e.State != replaced {
				t.off = append(t.off, row.ID)
			}
			t.blame(s, row.At.Place, e, "")
			t.blamed[row], progressed = true, true
		}
	}
	return progressed, others
}

func (t *trial) isUnowned(e *event) bool { s, _ := t.ownerOf(e); return s == nil }

// ownerOf returns the row of the profile's layers that an event is about, and whose it is. The
// loader gives an id to a row that has none and makes a path a URL, and the gate names only the id.
func (t *trial) ownerOf(e *event) (*subject, *project.CordisRow) {
	for _, s := range slices.Backward(t.subjects) {
		for _, row := range s.rows {
			if cmp.Or(row.ID, e.ID) == e.ID && row.Name == e.Name || row.ID == e.ID && e.ID != "" && (e.Name == "" || strings.HasPrefix(e.Name, "file:")) {
				return s, row
			}
		}
	}
	return nil, nil
}
