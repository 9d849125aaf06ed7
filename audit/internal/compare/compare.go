// Package compare checks a project against commits that it is not pinned to:
// one commit, or every release. It works on any commit, audited or not, and its
// answer is evidence, not an audit.
//
// The findings are package judge's. An earlier commit adds the compiler's new
// errors, and what else changed between the two.
package compare

import (
	"cmp"
	"context"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/parallel"
)

// Options say what to check a project against, and how.
type Options struct {
	// To and From are channels, audited snapshots or, except for an audit,
	// anything that the Harness repository resolves. From is the commit that the
	// project works with. It defaults to the selected channel, if there is one.
	// To may also be "latest", the newest release tag at hand.
	To, From string
	// NoTypes skips the TypeScript compiler. TSC is its path; without one, PATH
	// is searched, but never inside the project.
	NoTypes bool
	TSC     string
	// ListChanges lists the changes that the project does not touch.
	ListChanges bool
}

// Run reports what breaks in the project at options.To. It fails if the
// project's types are to be checked and there is no compiler.
func Run(ctx context.Context, s *standing.Standing, options Options) (*report.Report, error) {
	to, latest, err := targetOf(ctx, s, options.To)
	if err != nil {
		return nil, err
	}
	r, session, err := against(ctx, s, to, options)
	if err != nil {
		return nil, err
	}
	r.Latest = latest
	addOrigins(r, s.Dir)
	if session.needCompiler(r); r.Standing == string(ledger.StandingUnaudited) {
		r.Next = []report.Action{s.Reviewing(to.Pin, to.Base.ID)}
	}
	return r, nil
}

// Evidence is [Run] for a reviewer, who may go on without a compiler.
func Evidence(ctx context.Context, s *standing.Standing, to *standing.Tree, options Options) (*report.Report, error) {
	r, _, err := against(ctx, s, to, options)
	return r, err
}

func against(ctx context.Context, s *standing.Standing, to *standing.Tree, options Options) (*report.Report, *session, error) {
	from, err := chooseEarlier(ctx, s, options.From, to.Commit)
	if err != nil {
		return nil, nil, err
	}
	r := &report.Report{Commit: to.Base.ID, Standing: standing.Name(s.Snapshot(to.Base.ID, to.OverlayDigest))}
	if s.Channel(options.To) != nil {
		r.Channel = options.To
	}
	session := newSession(s, options)
	if err := session.compare(ctx, r, from, to); err != nil {
		return nil, nil, err
	}
	session.project.Waivers.Check(r)
	return r, session, nil
}

// Trees adds to r what a move between two trees does to a project that has been loaded.
func Trees(ctx context.Context, s *standing.Standing, r *report.Report, p *project.Survey, from, to *standing.Tree, options Options) error {
	session := newSession(s, options)
	session.project = p
	return session.compare(ctx, r, earlier{tree: from}, to)
}

// compare adds to r the checks against one commit, and what else differs from the earlier one.
func (s *session) compare(ctx context.Context, r *report.Report, from earlier, target *standing.Tree) error {
	opened := parallel.Start(func() (*judge.Release, error) { return s.openTree(ctx, target) })
	compared := func() (*between, error) { return nil, nil }
	err := s.begin(ctx, from, func() {
		if to, err := opened(); err == nil {
			compared = parallel.Start(func() (*between, error) { return s.readBetween(ctx, from.tree, target, to) })
		}
	})
	to, openErr := opened()
	if err = cmp.Or(err, openErr); err != nil {
		_, _ = compared() // nothing may go on reading once the caller closes the repository
		return err
	}
	defer s.end()
	defer to.Save()

	searched := parallel.Start(func() (*spelled.Found, error) {
		b, err := compared()
		if b == nil || err != nil {
			return nil, err
		}
		return s.search(ctx, b)
	})
	verdict := s.judge(ctx, r, to)
	err = s.checkLoadable(ctx, r, to)
	found, searchErr := searched()
	if err = cmp.Or(err, searchErr, ctx.Err()); err != nil || found == nil {
		return err
	}
	b, _ := compared()
	return s.addBetween(ctx, r, b, verdict, found)
}

// checkAll adds to r each check that can give an error. It leaves out the
// warnings and lists that take a comparison of the two commits as wholes.
func (s *session) checkAll(ctx context.Context, r *report.Report, from, target *standing.Tree, to *judge.Release) error {
	s.judge(ctx, r, to)
	err := s.checkLoadable(ctx, r, to)
	if err == nil && from != nil {
		r.From = from.Commit.ID
		_, _, err = s.addOwnChanges(ctx, r, from, target, to)
	}
	return err
}

// checkLoadable checks that a release could install and load the project.
func (s *session) checkLoadable(ctx context.Context, r *report.Report, to *judge.Release) (err error) {
	if r.Version, err = catalog.Version(to.Commit); err != nil {
		return err
	}
	tree, err := s.standing.Pins.Tree(ctx)
	if err == nil && deps.Applies(tree) {
		release, doubt := deps.ReleaseOf(r.Version, to.Surface)
		// Edits are for a project that is about to move its dependencies, and only to a commit
		// that is tagged with its version, as the registry's packages are those of no other.
		if !s.built && !s.matrix && to.Name == release.Version {
			release.Files = edit.In(s.standing.Dir)
		}
		findings := append(deps.Loadable(tree, release), nodeRanges(tree, to)...)
		r.CheckOrSkip("dependencies", cmp.Or(doubt, deps.GateDoubt(tree, release)), findings...)
	}
	return err
}
