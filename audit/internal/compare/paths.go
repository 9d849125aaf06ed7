package compare

import (
	"cmp"
	"context"
	"errors"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dshlock/dshlock/audit/internal/gather"
	"github.com/dshlock/dshlock/audit/internal/judge/rows"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/pinfiles"
	"github.com/dshlock/dshlock/internal/progress"
)

// maxAtOnce is the most projects that are in memory at one time. The files of each are read on every core.
const maxAtOnce = 4

// Several is [Run] for the folders, tarballs and profiles at some paths. One that
// cannot be read has a row that says so, and does not stop the rest.
func Several(ctx context.Context, here *standing.Standing, paths []string, options Options) (*report.Report, error) {
	b, err := batchForMove(ctx, here, options)
	if err != nil {
		return nil, err
	}
	_, sums, err := b.checkPaths(ctx, paths)
	if err != nil {
		return nil, err
	}
	return b.describe(sums[0]), nil
}

// checked is what is kept of one of several projects, once its code has left memory.
type checked struct {
	item *gather.Item
	// about has its name, version and path.
	about report.Project
	// reports has one for each target.
	reports []*report.Report
	lines   map[textfile.Place]string
	waivers waiver.Set
	roots   []project.Root
	// packages is nil unless it was read, and stands alone.
	packages *npm.Tree
	// installed is the release that runs its profile, and effects hold its Effect on that, with the Cause, by the index of the target.
	installed *standing.Tree
	effects   map[int]report.Project
}

// checkPaths checks each project alone, composes each profile, and closes the batch. It
// returns what was found in each project, and one report of them all for each target.
func (b *batch) checkPaths(ctx context.Context, paths []string) (all []*checked, sums []*report.Report, err error) {
	defer b.close()
	if b.several = true; len(paths) == 0 {
		return nil, nil, errors.New("no folder, tarball or profile was given")
	}
	if b.options.From != "" { // a wrong name is the user's to mend, not a fault of each project
		if _, err := b.here.Tree(ctx, b.options.From); err != nil {
			return nil, nil, err
		}
	}
	items := gather.Find(b.here.Sources.Here, paths)
	all = make([]*checked, len(items))
	quiet := progress.With(ctx, func(string) {})
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), maxAtOnce))
	for i := 0; i < len(items) && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			progress.Stepf(ctx, "checking %s (%d of %d)", items[i].Name, i+1, len(items))
			all[i] = b.checkItem(quiet, items[i])
			return nil
		})
	}
	if _ = workers.Wait(); !b.matrix { // a target that cannot be read is an error, not a fault of each project
		_, err = b.open(ctx, b.targets[0].Tree)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, nil, err
	}
	b.loadProfiles(ctx, all)
	for i := range b.targets {
		sums = append(sums, b.summed(all, i))
	}
	return all, sums, ctx.Err()
}

// checkItem checks one project alone against each target.
func (b *batch) checkItem(ctx context.Context, item *gather.Item) *checked {
	c := &checked{item: item, effects: map[int]report.Project{}, about: report.Project{Name: item.Name, Path: item.Path, Kind: item.Kind}}
	dir, err := item.Open(ctx)
	if err == nil {
		defer dir.Close()
		err = b.checkIn(ctx, c, dir)
	}
	if err != nil {
		for _, t := range b.targets {
			r := &report.Report{Commit: t.Base.ID, Version: t.version}
			diag.Skipf(r, "project", "it could not be read: %s", report.Reason(err))
			c.reports = append(c.reports, r)
		}
	}
	return c
}

func (b *batch) checkIn(ctx context.Context, c *checked, dir *confined.Dir) error {
	if manifest, err := npm.ReadManifest(dir, npm.ManifestFile); err == nil && c.item.Kind != gather.Home {
		c.about.Name, c.about.Version = cmp.Or(manifest.Name(), c.about.Name), manifest.Doc.Get("version").Str()
	}
	s, err := b.subjectOf(ctx, c.item, dir)
	if err == nil {
		c.reports, err = s.checkTargets(ctx)
	}
	if err != nil {
		return err
	}
	for _, r := range c.reports {
		switch {
		case c.item.Kind != gather.ProfileItself:
		case s.earlier.missing != nil:
			diag.Skipf(r, "installed-release", "the plugins were not compared with the release that runs them now: %s", report.Reason(s.earlier.missing))
		case c.item.Profile.Installed == "" && b.options.From == "":
			diag.Skipf(r, "installed-release", "%s", report.Textf("nothing tells which release runs the profile now, so an event or a slot that went away "+
				"may be only a warning, and changes of stored formats may be missed; put its dsh on PATH, or check with %s", report.CompatFrom.With(r.Version, "RELEASE")).Excused())
		default:
			c.installed = s.earlier.tree
		}
	}
	last := c.reports[len(c.reports)-1]
	addOrigins(last, dir)
	c.lines, c.waivers = linesOf(last, dir), s.project.Waivers
	if c.packages = s.packages; !s.alone {
		c.packages, c.roots = nil, s.project.Roots
		c.item.SetCode(s.project)
	}
	return nil
}

// subjectOf reads an item's pins, and chooses its commits.
func (b *batch) subjectOf(ctx context.Context, item *gather.Item, dir *confined.Dir) (_ *subject, err error) {
	own := &standing.Standing{Dir: dir, Pins: &pinfiles.Project{Dir: dir}, Sources: b.here.Sources}
	var builtOn string
	switch {
	case item.Kind == gather.Folder:
		if own.Pins, err = pinfiles.Read(ctx, dir); err == nil {
			own, err = standing.Load(own.Pins, "", own.Sources)
		}
	case item.Profile != nil && item.Profile.Installed != "":
		builtOn = item.Profile.Installed
	case item.Shipped(): // a package may say which release it was built on, but not where to find one
		if tree, err := own.Pins.Tree(ctx); err == nil && len(tree.Declared()) > 0 {
			builtOn = tree.Declared()[0].Version
		}
	}
	if err != nil {
		return nil, err
	}
	s := &subject{batch: b, standing: own, shipped: item.Shipped(), alone: item.Profile == nil, profile: item.Kind == gather.ProfileItself || item.Kind == gather.Home}
	return s, s.chooseCommits(ctx, builtOn)
}

// dropBuildOnlyFindings leaves out, of the findings in a package that is built
// already, those that only its developers could meet.
func (s *subject) dropBuildOnlyFindings(r *report.Report) {
	requests := s.packages.Requests()
	diag.Revise(r, func(f diag.Finding) []diag.Finding {
		asked := func(dev bool) bool {
			return slices.ContainsFunc(requests, func(r npm.Request) bool { return r.At == f.Place && dev == (r.Section == npm.DevDependencies) })
		}
		if f.Breaks == report.Build || asked(true) && !asked(false) || slices.Contains(npm.LockfileNames(), path.Base(f.File)) {
			return nil
		}
		f.Edits = nil // its files are not for its user to change
		return []diag.Finding{f}
	})
}

// loadProfiles loads each profile on each target, and revises the verdicts on its parts.
func (b *batch) loadProfiles(ctx context.Context, all []*checked) {
	for _, own := range all {
		if own.item.Kind != gather.ProfileItself {
			continue
		}
		profile := own.item.Profile
		members := slices.DeleteFunc(slices.Clone(all), func(c *checked) bool { return c.item.Profile != profile })
		for i, target := range b.targets {
			to, err := b.open(ctx, target.Tree)
			if err != nil {
				continue // each report says so
			}
			parts := lists.Map(members, func(c *checked) rows.Part {
				return rows.Part{Package: &c.item.Package, Roots: c.roots, Report: c.reports[i]}
			})
			result, before := rows.Load(to, &profile.Profile, parts), &loader.Result{}
			if own.installed != nil && own.installed.Base.ID != target.Base.ID && len(result.Faults) > 0 {
				if from, err := b.open(ctx, own.installed); err == nil {
					before = loader.Load(from, &profile.Profile, nil)
				}
			}
			own.reports[i].Outcome = result.Outcome()
			for _, c := range members {
				c.waivers.Apply(c.reports[i])
				c.effects[i] = effectOf(&c.item.Package, c.reports[i], result, before)
			}
		}
	}
}

// effectOf returns the worst that the errors of a part do to its profile, and its cause, unless the installed release has them all.
func effectOf(p *loader.Package, r *report.Report, now, before *loader.Result) (worst report.Project) {
	order := []report.Effect{"", report.AlreadySo, report.LosesFeature, report.LeftOut, report.WillNotBoot}
	diag.Sort(r.Findings)
	for _, f := range diag.FindingsOf(r) {
		rank := func(result *loader.Result) (rank int) {
			for _, fault := range result.Faults {
				if fault.In == p && rows.SamePlace(fault.Finding, f) {
					rank = max(rank, slices.Index(order, fault.Effect))
				}
			}
			return rank
		}
		harm := max(rank(now), slices.Index(order, report.LosesFeature))
		if rank(before) >= harm {
			harm = slices.Index(order, report.AlreadySo)
		}
		if f.Severity == report.Error && harm > slices.Index(order, worst.Effect) {
			worst.Effect, worst.Cause = order[harm], report.Textf("%s: %s", f.Place, f.Message)
		}
	}
	return worst
}
