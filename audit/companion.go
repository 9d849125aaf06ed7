package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/deps"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/waiver"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/source"
)

// CompatOptions say what to compare, and how.
type CompatOptions struct {
	// To and From are channels, audited snapshots or, except for an audit,
	// anything that the Harness repository resolves. From defaults to the
	// selected channel.
	To, From string
	// NoTypes skips the TypeScript compiler. TSC is its path; without one, PATH
	// is searched, but never inside the project.
	NoTypes bool
	TSC     string
	// ListChanges lists the changes that the project does not touch.
	ListChanges bool
}

// A side is one of the two trees of a comparison.
type side struct {
	// base is the commit, and commit the same under any overlay.
	base, commit  *source.Commit
	overlayDigest string
	// pin is the one whose repository it is from, and is nil in a project with none.
	pin *lock.Pin
}

// side returns the tree that a REF names. The commit of a pin with an overlay
// is taken with that overlay.
func (p *Project) side(ctx context.Context, ref string) (*side, error) {
	base, pin, err := p.ref(ctx, ref)
	if err != nil {
		return nil, err
	}
	s := &side{base: base, commit: base, pin: pin}
	if pin == nil || pin.Overlay == nil || pin.Commit != base.ID {
		return s, nil
	}
	patched, findings, err := p.applyOverlay(ctx, pin, base)
	if err == nil && patched == nil {
		fault := findings[len(findings)-1]
		err = fault.Errorf("%s; %s", fault.Message, fault.Fix)
	}
	s.commit, s.overlayDigest = patched, pin.OverlayDigest()
	return s, err
}

// Compat finds what breaks in the project, and at which line, on any commit.
// It is evidence and not an audit, and writes nothing but the cache.
func (p *Project) Compat(ctx context.Context, options CompatOptions) (*report.Report, error) {
	if err := p.needFrom(ctx, options); err != nil {
		return nil, err
	}
	to, err := p.side(ctx, options.To)
	if err != nil {
		return nil, err
	}
	r, err := p.compare(ctx, to, options, false)
	if err == nil && r.Standing == string(ledger.StandingUnaudited) {
		r.Section("This is evidence, not an audit; to record one", p.reviewCommand(to.base.ID, to.pin))
	}
	return r, err
}

func (p *Project) needFrom(ctx context.Context, options CompatOptions) error {
	if options.From != "" {
		return nil
	}
	return p.needPin(ctx, ", or pass --from")
}

func (p *Project) compatOptions(options CompatOptions) compat.Options {
	o := compat.Options{Project: p.Dir, Cache: p.options.Cache, NoTypes: options.NoTypes, ListChanges: options.ListChanges}
	if options.TSC != "" {
		o.TSC = p.path(options.TSC)
	}
	return o
}

// setFrom chooses what o compares with. A lenient comparison goes on without
// a source that the user did not name.
func (p *Project) setFrom(ctx context.Context, o *compat.Options, name string, lenient bool) error {
	if name == "" && p.pin == nil {
		return p.fromBaseline(ctx, o)
	}
	from, err := p.side(ctx, name)
	_, missing := notFetched(err)
	switch {
	case name == "" && errors.Is(err, errNoOneRelease):
		o.NoFrom = errNoOneRelease.Error() + "; pass --from"
	case name == "" && missing && lenient:
		o.NoFrom = err.Error()
	case err != nil:
		return err
	case name == "" && o.To != nil && from.commit.ID == o.To.ID:
		return p.fromBaseline(ctx, o)
	default:
		o.From = from.commit
	}
	return nil
}

func (p *Project) fromBaseline(ctx context.Context, o *compat.Options) (err error) {
	baseline := ledger.Baseline()
	o.From, err = p.lookUp(ctx, p.pin, baseline.Commit)
	if missing, ok := notFetched(err); ok {
		missing.fetch = p.fetchCommand(nil, baseline.Version)
		o.NoFrom = fmt.Sprintf("the baseline, %s, is not here to compare with; pass --from, or %s", baseline.Version, missing.fix())
		return nil
	}
	return err
}

// compare is the companion's report on a tree. A lenient one lists as skipped
// what [Project.Compat] would not go on without.
func (p *Project) compare(ctx context.Context, to *side, options CompatOptions, lenient bool) (*report.Report, error) {
	o := p.compatOptions(options)
	o.To = to.commit
	if err := p.setFrom(ctx, &o, options.From, lenient); err != nil {
		return nil, err
	}
	var waivers waiver.Set
	var group errgroup.Group
	group.Go(func() (err error) {
		waivers, err = waiver.Read(ctx, p.Dir)
		return err
	})
	r, err := p.companion(ctx, o, lenient)
	if err := cmp.Or(err, group.Wait()); err != nil {
		return nil, err
	}
	r.Commit, r.Standing = to.base.ID, standingName(p.snapshot(to.base.ID, to.overlayDigest))
	if p.channel(options.To) != nil {
		r.Channel = options.To
	}
	waivers.Check(r)
	return r, nil
}

// companion runs the comparison, and checks that its target could load the project.
func (p *Project) companion(ctx context.Context, o compat.Options, lenient bool) (*report.Report, error) {
	var r *report.Report
	var group errgroup.Group
	group.Go(func() (err error) {
		r, err = compat.Run(ctx, o)
		return err
	})
	loadable, err := p.loadable(ctx, o.To)
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	if lenient {
		r.Checks = slices.DeleteFunc(r.Checks, func(c report.Check) bool { return c.ID == compilerCheck })
		r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return f.Check == compilerCheck })
	}
	for i, f := range r.Findings {
		if f.File == "" { // it is about the move as a whole
			r.Findings[i].Place = p.placeOrNone()
		}
	}
	r.Merge(loadable)
	r.Version = loadable.Version
	return r, nil
}

// compilerCheck is the companion's check that fails where tsc is needed and missing.
const compilerCheck = "compiler"

func (p *Project) loadable(ctx context.Context, commit *source.Commit) (*report.Report, error) {
	version, err := catalog.Version(commit)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Version: version}
	tree, err := p.pins.Tree(ctx)
	if err != nil || !deps.Applies(tree) {
		return r, err
	}
	packages, err := catalog.ListPackages(ctx, p.options.Cache, commit)
	if err != nil {
		r.CheckOrSkip("dependencies", err.Error(), deps.Loadable(tree, deps.Release{Version: version})...)
		return r, ctx.Err()
	}
	r.Check("dependencies", deps.Loadable(tree, releaseOf(version, packages))...)
	return r, nil
}
