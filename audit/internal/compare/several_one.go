package compare

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/internal/guide"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/mention"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// checked is what is kept of one of several projects, once its code has left memory.
type checked struct {
	item *gather.Item
	// about has its name, version and path.
	about report.Project
	// reports has one for each target.
	reports []*report.Report
	lines   map[textfile.Place]string
	waivers waiver.Set
	part    judge.Part
	// read says that it could be, and bundle that its manifest names patches.
	read, bundle bool
}

// check checks one project alone against each target.
func (b *batch) check(ctx context.Context, item *gather.Item) *checked {
	c := &checked{item: item, about: report.Project{Name: item.Name, Path: item.Path, Kind: item.Kind}}
	for i, target := range b.targets {
		c.reports = append(c.reports, &report.Report{Commit: target.Base.ID, Version: b.versions[i]})
	}
	dir, err := item.Open(ctx)
	if err == nil {
		defer dir.Close()
		err = b.checkIn(ctx, c, dir)
	}
	if c.read = err == nil; !c.read {
		for _, r := range c.reports {
			r.Skipf("project", "it could not be read: %s", report.Reason(err))
		}
	}
	c.part.Name, c.part.Path = item.Name, item.Path
	return c
}

func (b *batch) checkIn(ctx context.Context, c *checked, dir *confined.Dir) error {
	patches := []string{gather.PatchFile}
	if manifest, err := npm.ReadManifest(dir, npm.ManifestFile); err == nil && c.item.Kind != gather.Home {
		c.about.Name, c.about.Version = cmp.Or(manifest.Name(), c.about.Name), manifest.Doc.Get("version").Str()
		if c.item.Shipped() {
			patches, c.bundle = manifest.BundlePatches(), len(manifest.BundlePatches()) > 0
		}
	}
	own, from, err := b.standingOf(ctx, c.item, dir)
	if err != nil {
		return err
	}
	s := &session{standing: own, options: b.options, reader: b.reader, shelf: &b.shelf, built: c.item.Kind != gather.Folder}
	s.profile, s.matrix = s.built && !c.item.Shipped(), b.matrix
	if err := s.begin(ctx, from, nil); err != nil {
		return err
	}
	for i, r := range c.reports {
		to, err := s.openTree(ctx, b.targets[i])
		if err != nil {
			r.Skipf(noSource, "%v", err)
			continue
		}
		if err := s.checkAll(ctx, r, from.tree, b.targets[i], to); err != nil {
			return err
		}
		if !b.matrix && from.tree != nil {
			if err := s.addNames(ctx, r, from.tree, b.targets[i]); err != nil {
				return err
			}
		}
		if from.missing != nil && c.item.Kind == gather.ProfileItself {
			r.Skipf("installed-release", "the plugins were not compared with the release that runs them now: %s", report.Reason(from.missing))
		}
		if c.item.Shipped() {
			s.keepWhatUsersMeet(ctx, r)
			s.project.Waivers.Apply(r)
		} else {
			s.project.Waivers.Check(r)
		}
	}
	last := c.reports[len(c.reports)-1]
	addOrigins(last, dir)
	c.lines, c.waivers, c.part = linesOf(last, dir), s.project.Waivers, judge.PartOf(s.project, patches)
	return nil
}

// standingOf returns a project's standing, and the commit to compare it with:
// the one that the user named, else the one that its profile has installed or
// that it is pinned to, else that of the working folder.
func (b *batch) standingOf(ctx context.Context, item *gather.Item, dir *confined.Dir) (own *standing.Standing, from earlier, err error) {
	own = &standing.Standing{Dir: dir, Pins: &lock.Project{Dir: dir}, Sources: b.standing.Sources}
	var version string
	switch {
	case item.Kind == gather.Folder:
		if own.Pins, err = lock.Read(ctx, dir); err == nil {
			own, err = standing.Load(own.Pins, "", own.Sources)
		}
	case item.Profile != nil && item.Profile.Installed != "":
		version = item.Profile.Installed
	case item.Shipped(): // a package may say which release it was built on, but not where to find one
		if tree, err := own.Pins.Tree(ctx); err == nil && len(tree.Declared()) > 0 {
			version = tree.Declared()[0].Version
		}
	}
	if err != nil {
		return nil, from, err
	}
	target := b.targets[len(b.targets)-1].Commit
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.options.From == "" && version != "":
		from.tree, err = b.standing.Tree(ctx, version)
		if _, missing := standing.NotFetched(err); missing {
			from.missing, err = err, nil
		}
	case b.options.From == "" && own.Pin != nil:
		from, err = chooseEarlier(ctx, own, "", target)
	default:
		from, err = chooseEarlier(ctx, b.standing, b.options.From, target)
	}
	return own, from, err
}

// addNames adds the checks of the names that the project spells as text. What
// changed between the two commits is worked out for the first project that asks.
func (s *session) addNames(ctx context.Context, r *report.Report, from, target *standing.Tree) error {
	b, err := s.shelf.moves.get(keyOf(from.Commit)+keyOf(target.Commit), func() (*between, error) {
		before, beforeErr := s.open(ctx, from.Commit)
		after, err := s.open(ctx, target.Commit)
		if err = cmp.Or(err, beforeErr); err != nil {
			return nil, err
		}
		store := s.standing.Sources.Cache
		return &between{names: mention.Between(ctx, store, before, after), guides: guide.Between(ctx, store, from.Base, target.Base)}, nil
	})
	if err != nil {
		return err
	}
	found, err := s.search(ctx, b)
	if err != nil {
		return err
	}
	s.shelf.naming.Lock()
	defer s.shelf.naming.Unlock()
	_, err = s.addSpelled(ctx, r, b, found)
	return err
}

// keepWhatUsersMeet leaves out, of the findings in a package that is built
// already, those that only its developers could meet.
func (s *session) keepWhatUsersMeet(ctx context.Context, r *report.Report) {
	packages, err := s.standing.Pins.Tree(ctx)
	if err != nil {
		return // the checks have reported it
	}
	requests := packages.Requests()
	r.Revise(func(f report.Finding) []report.Finding {
		asked := func(dev bool) bool {
			return slices.ContainsFunc(requests, func(r npm.Request) bool { return r.At == f.Place && dev == (r.Section == npm.DevDependencies) })
		}
		if f.Breaks == report.Build || asked(true) && !asked(false) || slices.Contains(npm.LockfileNames(), path.Base(f.File)) {
			return nil
		}
		f.Edits = nil // its files are not for its user to change
		return []report.Finding{f}
	})
}
