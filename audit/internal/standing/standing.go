// Package standing says which commit of the Harness a project is on, whether
// anyone has audited that commit, and where its source is.
package standing

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/pinfiles"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// A Standing is a project's pins and reviews at one moment, with one channel
// selected. The project need not have a pin. Nothing changes a Standing:
// after a write, [Standing.Reload] gives a new one.
type Standing struct {
	// Dir is the project's root.
	Dir  *confined.Dir
	Pins *pinfiles.Project
	// Pin is that of the selected channel, or nil if the project has none.
	Pin *lock.Pin
	// Chosen is the channel that the user asked for, or "".
	Chosen  string
	Reviews *reviews.File
	// Snapshots are the audited commits: the built-in ones, then the project's own.
	Snapshots []*ledger.Snapshot
	Sources   *Sources

	vendored *vendoredOnce
}

// Load reads the reviews beside pins, and selects a channel, or the default one for "".
func Load(pins *pinfiles.Project, channel string, sources *Sources) (*Standing, error) {
	file := &reviews.File{}
	text, err := pins.Dir.ReadText(reviews.FileName)
	if err == nil {
		file, err = reviews.Parse(text)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := &Standing{Dir: pins.Dir, Pins: pins, Reviews: file, Snapshots: file.Snapshots(), Sources: sources, vendored: &vendoredOnce{}}
	return s.Select(channel)
}

// Select returns the same project on another channel, or on the default one for "".
func (s *Standing) Select(channel string) (*Standing, error) {
	selected := *s
	selected.Chosen = channel
	if s.Pins.File == nil {
		return &selected, nil
	}
	var err error
	selected.Pin, err = s.Pins.File.Select(channel)
	return &selected, err
}

// Reload reads the project's pins and reviews as they are now.
func (s *Standing) Reload(ctx context.Context) (*Standing, error) {
	s.Dir.Forget()
	pins, err := pinfiles.Read(ctx, s.Dir)
	if err != nil {
		return nil, err
	}
	return Load(pins, s.Chosen, s.Sources)
}

// Below returns the standing of a project in a folder below, on its default
// channel. This project's reviews count there too, after its own.
func (s *Standing) Below(pins *pinfiles.Project) (*Standing, error) {
	below, err := Load(pins, "", s.Sources)
	if err != nil {
		return nil, err
	}
	for _, record := range s.Reviews.Records {
		if below.Reviews.Find(record.Commit, record.OverlayDigest) == nil {
			below.Reviews.Records = append(below.Reviews.Records, record)
		}
	}
	below.Snapshots = below.Reviews.Snapshots()
	return below, nil
}

// ErrNoPin is the cause of refusing an operation that needs a pin.
var ErrNoPin = errors.New("no DSH pin")

// NeedPin returns nil if the project has a pin. Otherwise the error says how to get one. It
// ends with otherwise, in which the caller may offer a way that needs no pin.
func (s *Standing) NeedPin(ctx context.Context, otherwise report.Text) error {
	if s.Pin != nil {
		return nil
	}
	if tree, err := s.Pins.Tree(ctx); err == nil && tree.Unreadable != nil {
		return tree.Unreadable
	}
	files, _ := s.Dir.Files(ctx) // only for the hint
	for _, name := range files {
		if base := path.Base(name); name != base && (base == lock.FileName || slices.Contains(npm.LockfileNames(), base)) {
			otherwise = report.Textf("%s; for a project in a folder below, pass %s", otherwise, report.ProjectFolder.With(path.Dir(name)))
			break
		}
	}
	return diag.NewError("%s in this folder or above it (a range is not a pin): run %s, or lock exact DSH versions%s", ErrNoPin, report.Init, otherwise)
}

// Place returns the line for a finding about the project as a whole.
func (s *Standing) Place() textfile.Place {
	switch {
	case s.Pin != nil:
		return s.Pin.At
	case s.Dir.Exists(npm.ManifestFile):
		return textfile.Place{File: npm.ManifestFile, Line: 1}
	}
	return textfile.Place{File: reviews.FileName, Line: 1}
}

// On returns the action for a pin's channel. The action names the channel unless it is the
// default one.
func (s *Standing) On(pin *lock.Pin, action report.Action) report.Action {
	if file := s.Pins.File; pin == nil || file == nil || pin == file.Default || file.Channel(pin.Channel) != pin {
		return action
	}
	return action.On(pin.Channel)
}

// Fetching returns the action that brings a ref of a pin's repository.
func (s *Standing) Fetching(pin *lock.Pin, ref string) report.Action {
	if pin != nil {
		if own, _ := s.PinRef(pin); strings.TrimPrefix(own, "refs/tags/") == ref || pin.Commit == "" && (ref == pin.Version.Text || slices.Contains(s.untagged(pin.Version.Text), ref)) {
			return s.On(pin, report.Fetch.With())
		}
	}
	return s.On(pin, report.Fetch.With(ref))
}

// Reviewing returns the action that records the audit of a ref of a pin's repository.
func (s *Standing) Reviewing(pin *lock.Pin, ref string) report.Action {
	return s.On(pin, report.Review.With(ref))
}

// Sources holds the repositories of the Harness that have been opened, and
// whatever else must stay open for as long as their commits are read.
type Sources struct {
	// Here is the absolute working folder.
	Here string
	// Root is the repository that the user named, or "".
	Root string
	// Declined says that the user asked for a run without the source.
	Declined bool
	// Strict makes any skipped check keep an attestation or a promotion from going on.
	Strict bool
	// Cache may be nil.
	Cache *cache.Cache

	repos    map[string]*git.Repo
	surfaces map[surfaceKey]*harness.Surface
	closers  []func() error
}

type surfaceKey struct {
	repo   *git.Repo
	commit string
}

// Path returns the absolute form of a path that the user gave.
func (s *Sources) Path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.Here, name)
}

// Open opens the repository at path, once.
func (s *Sources) Open(path string) (*git.Repo, error) {
	return s.open(path, func() (*git.Repo, error) { return git.Open(path) })
}

func (s *Sources) open(key string, open func() (*git.Repo, error)) (*git.Repo, error) {
	if s.repos[key] == nil {
		repo, err := open()
		if err != nil {
			return nil, err
		}
		if s.repos == nil {
			s.repos = map[string]*git.Repo{}
		}
		s.repos[key], s.closers = repo, append(s.closers, repo.Close)
	}
	return s.repos[key], nil
}

// Surface opens the API of a commit, once. What is read of it goes to the cache on [Sources.Close].
func (s *Sources) Surface(ctx context.Context, commit *git.Commit) (*harness.Surface, error) {
	key := surfaceKey{commit.Repo, commit.ID}
	if surface := s.surfaces[key]; surface != nil && surface.Sound() {
		return surface, nil
	}
	surface, err := harness.NewReader(s.Cache).Open(ctx, commit)
	if err == nil {
		if s.surfaces == nil {
			s.surfaces = map[surfaceKey]*harness.Surface{}
		}
		s.surfaces[key] = surface
		s.closers = append(s.closers, func() error {
			surface.Save()
			return nil
		})
	}
	return surface, err
}

// Close releases everything that was opened.
func (s *Sources) Close() error {
	var err error
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
