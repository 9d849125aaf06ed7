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
	"os"
	"path/filepath"

	"github.com/dshlock/dshlock/audit/internal/contract"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/verify"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/pinfiles"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/files/cache"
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
	// NoSource has a verification or an audit go without the Harness source. The
	// checks that need it are then skipped, with that excuse.
	NoSource bool
	// Strict makes any skipped check keep an attestation or a promotion from going on.
	Strict bool
	// Cache holds fetched repositories and speeds up repeated work. It may be nil.
	Cache *cache.Cache
}

// A Project is a folder with its pins and reviews. It need not have a pin.
// It is not safe for concurrent use.
type Project struct {
	// Root is the project's folder, and Here the working folder. Both are absolute.
	Root, Here string

	options  Options
	standing *standing.Standing
}

// ErrNoPin is the cause of refusing a command that needs a pin.
var ErrNoPin = standing.ErrNoPin

// Open reads a project, having first finished any change to it that was interrupted.
func Open(ctx context.Context, options Options) (*Project, error) {
	here, err := filepath.Abs(options.Dir)
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return nil, err
	}
	pins, err := pinfiles.Find(ctx, here, pinfiles.Options{
		Unpinned: options.Unpinned,
		Prepare:  func(dir *confined.Dir) error { return txn.Recover(ctx, dir) },
	})
	if err != nil {
		return nil, err
	}
	sources := &standing.Sources{Here: here, Root: options.HarnessRoot, Declined: options.NoSource, Strict: options.Strict, Cache: options.Cache}
	s, err := standing.Load(pins, cmp.Or(options.Channel, os.Getenv(lock.ChannelVariable)), sources)
	if err != nil {
		return nil, errors.Join(err, pins.Dir.Close())
	}
	return &Project{Root: pins.Dir.Path, Here: here, options: options, standing: s}, nil
}

// Close releases the project and the repositories that it opened.
func (p *Project) Close() error {
	return errors.Join(p.standing.Sources.Close(), p.standing.Dir.Close())
}

// Snapshots returns the audited snapshots: the built-in ones, then the project's own.
func (p *Project) Snapshots() []*ledger.Snapshot { return p.standing.Snapshots }

// Pins returns the pin file that takes precedence, or nil if the project has none.
func (p *Project) Pins() *lock.File { return p.standing.Pins.File }

// ReadText returns a file of the project, such as a finding's, as UTF-8. It reads none outside the project.
func (p *Project) ReadText(name string) ([]byte, error) { return p.standing.Dir.ReadText(name) }

// Channels returns the names of the project's channels.
func (p *Project) Channels() []string {
	if file := p.Pins(); file != nil {
		return file.Channels()
	}
	return nil
}

// Resolve names the selected channel's exact commit, its standing, and where
// the pin was read. Other pins of the project that disagree are warnings.
func (p *Project) Resolve(ctx context.Context) (*report.Report, error) {
	verdict, err := p.standing.Selected(ctx)
	if err != nil {
		return nil, err
	}
	others, err := p.standing.Pins.Others(ctx)
	if err != nil {
		return nil, err
	}
	r := verdict.PinReport()
	if len(others) > 0 {
		diag.Check(r, "pins", diag.AsWarnings(p.standing.DisagreeingPins(ctx, verdict, others))...)
	}
	return r, nil
}

// A Kind says what findings with one Code mean: it has a Summary of one sentence, a longer Doc,
// the Topic under which the manual lists it, and whether it is Waivable.
type Kind = diag.Kind

// Kinds returns every kind of finding, by topic and then by code.
func Kinds() []Kind { return diag.Kinds() }

// VerifyOptions say how much [Project.Verify] asks for.
type VerifyOptions struct {
	// Release also needs ready Registry evidence, and passed verification
	// evidence that is about the project's files as they are now.
	Release bool
}

// Verify checks that the project is what its selected pin says, and that its
// code fits that commit. It writes nothing but the cache, and uses no network.
func (p *Project) Verify(ctx context.Context, options VerifyOptions) (*report.Report, error) {
	purpose := verify.Checking
	if options.Release {
		purpose = verify.Releasing
	}
	verified, err := verify.Run(ctx, p.standing, purpose)
	if err != nil {
		return nil, err
	}
	return verified.Report, nil
}

// GenerateOptions say what [Project.Generate] writes.
type GenerateOptions = contract.Options

// Generate writes the Go contract of the selected snapshot, and its types. It
// writes nothing for a commit that is not audited, nor a file that is up to date.
func (p *Project) Generate(ctx context.Context, options GenerateOptions) (*report.Report, error) {
	r, err := contract.Generate(ctx, p.standing, options)
	if _, missing := standing.NotFetched(err); missing {
		if newest, _ := p.standing.Unalias(ctx, standing.Latest); newest != "" {
			err = diag.NewError("%s\nor move to a release whose source is here: run %s, then %s", err, report.Review.With(newest), report.Switch.With(newest))
		}
	}
	return p.wrote(ctx)(r, err)
}
