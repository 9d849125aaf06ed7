// Package audit answers for a project built on DeepSeek Harness: which commit
// it is on and whether anyone has audited it, whether it is what it says, and
// what a move to another commit would break. It also reviews and makes that move.
//
// Each of the program's commands is a method of [Project]. What a command
// finds, a refusal included, is in its report; an error means bad usage, or
// input that cannot be read.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/cache"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/txn"
)

// Options say which project to open, and where the Harness is.
type Options struct {
	// Dir is the working folder, to which the other paths are relative. The
	// project is the nearest folder at or above it that holds a pin.
	Dir string
	// Unpinned is for work that needs no pin. A working folder with a
	// package.json is then the project, unless a workspace above lists it.
	Unpinned bool
	// Channel overrides DSH_BASELINE_CHANNEL and the lock's default.
	Channel string
	// HarnessRoot is a repository of the Harness. It overrides every other.
	HarnessRoot string
	// Cache holds fetched repositories and speeds up repeated work. It may be nil.
	Cache *cache.Cache
}

// A Project is a folder with its pins and reviews. It need not have a pin.
// It is not safe for concurrent use.
type Project struct {
	// Dir is the project's root, and Here the absolute working folder.
	Dir  *project.Dir
	Here string

	options Options
	pins    *lock.Project
	// wanted names the channel to select, and is "" for the default one.
	wanted string
	// pin is that of the selected channel, or nil if the project has none.
	pin       *lock.Pin
	reviews   *reviews.File
	snapshots []*ledger.Snapshot
	repos     map[string]*source.Repo
	closers   []io.Closer
}

// Open reads a project, having first finished any change to it that was interrupted.
func Open(ctx context.Context, options Options) (*Project, error) {
	here, err := filepath.Abs(options.Dir)
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return nil, err
	}
	pins, err := lock.Find(ctx, here, lock.FindOptions{
		Unpinned: options.Unpinned,
		Prepare:  func(dir *project.Dir) error { return txn.Recover(ctx, dir) },
	})
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: pins.Dir, Here: here, options: options, repos: map[string]*source.Repo{}, closers: []io.Closer{pins.Dir}}
	p.wanted = cmp.Or(options.Channel, os.Getenv(lock.ChannelVariable))
	if err := p.load(pins); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Project) load(pins *lock.Project) (err error) {
	p.pins, p.pin = pins, nil
	if pins.File != nil {
		if p.pin, err = pins.File.Select(p.wanted); err != nil {
			return err
		}
	}
	if p.reviews, err = reviews.Read(p.Dir); err != nil {
		return err
	}
	p.snapshots = p.reviews.Snapshots()
	return nil
}

func (p *Project) reload(ctx context.Context) error {
	p.Dir.Forget()
	pins, err := lock.Read(ctx, p.Dir)
	if err != nil {
		return err
	}
	return p.load(pins)
}

// update makes the writes that edit returns, all or none. No other dshlock
// writes meanwhile, and edit sees the pins and reviews as they are then.
func (p *Project) update(ctx context.Context, edit func() (txn.Files, error)) ([]txn.Change, error) {
	changes, err := txn.Update(ctx, p.Dir, func() (txn.Files, error) {
		if err := p.reload(ctx); err != nil {
			return nil, err
		}
		return edit()
	})
	if err != nil {
		return nil, err
	}
	return changes, p.reload(context.WithoutCancel(ctx))
}

// Close releases the project and the repositories that it opened.
func (p *Project) Close() error {
	var err error
	for _, closer := range slices.Backward(p.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Snapshots returns the audited snapshots: the built-in ones, then the project's own.
func (p *Project) Snapshots() []*ledger.Snapshot { return p.snapshots }

// Channels returns the names of the project's channels.
func (p *Project) Channels() []string {
	var names []string
	if p.pins.File != nil {
		names = p.pins.File.Channels()
	}
	return names
}

// ErrNoPin is the cause of refusing a command that needs a pin.
var ErrNoPin = errors.New("no DSH pin")

// needPin returns nil if the project has a pin, and else says how to get one.
func (p *Project) needPin(ctx context.Context, otherwise string) error {
	if p.pin != nil {
		return nil
	}
	files, _ := p.Dir.Files(ctx) // only for the hint
	for _, name := range files {
		if base := path.Base(name); name != base && (base == lock.FileName || slices.Contains(npm.LockfileNames(), base)) {
			otherwise += "; for a project in a folder below, pass `-C " + shellWord(path.Dir(name)) + "`"
			break
		}
	}
	return fmt.Errorf("%w in this folder or above it (a range is not a pin): run `dshlock init`, or lock exact DSH versions%s", ErrNoPin, otherwise)
}

// path returns the absolute form of a path that the user gave.
func (p *Project) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(p.Here, name)
}
