package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/judge/rows"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/internal/progress"
)

// A subject is one project of a batch, with what its checks share whichever commit they are against.
type subject struct {
	*batch
	standing *standing.Standing
	// shipped says that the project is installed or packed, and profile that it is a profile's
	// own files or those of DSH's home. Nobody builds either, so no compiler applies.
	shipped, profile bool
	// alone says that the check stands by itself, and is no part of a profile's or of a verification.
	alone   bool
	earlier earlier
	// patched is the pinned commit with the project's overlay or vendored copy. It takes the
	// place of that commit among the targets, and may be nil.
	patched *standing.Tree
	// merged holds, where there are several projects, each target with this one's changes.
	merged map[*standing.Tree]*standing.Tree

	// These are set by [subject.load]. The last two may be nil.
	project  *project.Survey
	packages *npm.Tree
	from     *resolve.Release
	compiler *compiler
}

// tree returns the project's own form of a tree.
func (s *subject) tree(tree *standing.Tree) *standing.Tree {
	if s.patched != nil && tree != nil && tree.Base.ID == s.patched.Base.ID {
		return s.patched
	}
	return cmp.Or(s.merged[tree], tree)
}

// load reads the project, its packages and the earlier commit, all at once.
func (s *subject) load(ctx context.Context) (err error) {
	first := s.tree(s.targets[0].Tree)
	s.prefetch(ctx, first)
	loaded := parallel.Start(func() (*project.Survey, error) {
		if s.project != nil {
			return s.project, nil
		}
		return project.Open(ctx, s.standing.Dir, project.Options{Cache: s.standing.Sources.Cache})
	})
	var openErr, packagesErr error
	if s.earlier.tree != nil {
		if s.from, openErr = s.open(ctx, s.earlier.tree); !s.matrix {
			s.prefetches.Go(func() { _, _ = s.move(ctx, s.earlier.tree, first) })
		}
	}
	s.packages, packagesErr = s.standing.Pins.Tree(ctx)
	s.project, err = loaded()
	if err = cmp.Or(err, openErr, packagesErr); err == nil && !s.shipped && !s.profile {
		s.compiler, err = s.findCompiler(ctx)
	}
	return err
}

// checkTargets returns a report on each target. In a matrix, a release that cannot be read does not stop the rest.
func (s *subject) checkTargets(ctx context.Context) (reports []*report.Report, err error) {
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	for i, t := range s.targets {
		if s.matrix {
			progress.Stepf(ctx, "checking against %s (%d of %d)", t.version, i+1, len(s.targets))
		}
		next := s.tree(s.targets[min(i+1, len(s.targets)-1)].Tree)
		s.prefetch(ctx, next)
		if s.earlier.assumed && !s.profile {
			s.assumeEarlier(ctx, t)
		}
		r := &report.Report{Commit: t.Base.ID}
		switch err := s.check(ctx, r, s.tree(t.Tree)); {
		case err != nil && (!s.matrix || ctx.Err() != nil):
			return nil, err
		case err != nil:
			diag.Skipf(r, noSource, "%v", err)
		case s.shipped:
			s.dropBuildOnlyFindings(r)
			s.project.Waivers.Apply(r)
		default:
			s.project.Waivers.Check(r)
		}
		deps.NoteOnlyGate(r)
		r.Version, reports = t.version, append(reports, r)
		if s.matrix && !s.several { // no other project will ask for the older releases
			s.evict(s.earlier.tree, t.Tree, next)
		}
	}
	return reports, nil
}

// check adds to r the checks against one tree. It leaves the waivers to the caller.
func (s *subject) check(ctx context.Context, r *report.Report, target *standing.Tree) error {
	to, err := s.open(ctx, target)
	if err != nil {
		return err
	}
	// A matrix leaves out the warnings that take a comparison of the two commits as wholes.
	searched := parallel.Start(func() (*search, error) {
		if s.from == nil || s.matrix {
			return nil, nil
		}
		return s.search(ctx, target)
	})
	verdict := s.checkUses(ctx, r, to)
	if err = s.checkLoadable(r, to); s.alone {
		s.checkAlone(ctx, r, to)
	}
	found, searchErr := searched()
	if err = cmp.Or(err, searchErr, ctx.Err()); err != nil || s.from == nil {
		return err
	}
	if r.From = s.earlier.tree.Commit.ID; s.earlier.assumed {
		diag.Check(r, "earlier", s.earlier.note)
	}
	c := &report.Comparison{}
	if !s.matrix && !s.several {
		r.Comparison = c
		s.addUntouched(ctx, r, found.move, to, verdict)
	}
	if found != nil {
		c.Guides = s.addSpelled(ctx, r, found)
	}
	c.Patches, c.Fork = s.addOwnChanges(ctx, r, target, to)
	return ctx.Err()
}

// checkAlone adds to r what applies only to a project that is no part of a profile.
func (s *subject) checkAlone(ctx context.Context, r *report.Report, to *resolve.Release) {
	if doubt := s.standing.FurtherCopies(ctx); !doubt.IsZero() {
		diag.Skipf(r, "standing", "%s", doubt)
	}
	if root := s.packages.Holding(npm.ManifestFile); !s.matrix && root != nil && len(root.BundlePatches()) > 0 {
		rows.LoadAlone(to, s.project, r)
	}
}

// checkUses adds to r the checks of the project's code against one commit.
func (s *subject) checkUses(ctx context.Context, r *report.Report, to *resolve.Release) *judge.Verdict {
	var compiled func() ([]typecheck.Diagnostic, report.Text)
	if s.compiler != nil {
		compiled = s.startTypes(ctx, to)
	}
	verdict := judge.Against(s.project, to, s.from)
	if s.earlier.assumed { // the project's users are not known to have data from that release
		verdict.Stored = verdict.StoredInUse
	}
	if compiled != nil {
		verdict.AddTypes(compiled())
	}
	if judge.Reading(r, s.project); !s.project.HasCode() && s.project.Uses == 0 && !s.hasOnlyPatches() {
		diag.Skipf(r, "uses", "%s", s.nothingRead())
	}
	verdict.AddTo(r)
	for i, f := range r.Findings {
		if f.File == "" { // it is about the move as a whole
			r.Findings[i].Place = s.standing.Place()
		}
	}
	return verdict
}

// hasOnlyPatches reports whether having no code is no surprise: a profile needs none, nor does a bundle of other packages.
func (s *subject) hasOnlyPatches() bool {
	return s.shipped && slices.ContainsFunc(s.project.Files, func(f *project.File) bool { return len(f.Rows) > 0 }) || s.profile
}

// nothingRead says why no use was judged. That is excused in a project that is
// in another language, and not in what may be the wrong folder.
func (s *subject) nothingRead() report.Text {
	const none = "no TypeScript, JavaScript or cordis file was found"
	if s.standing.Pin != nil || slices.ContainsFunc(s.project.Names, spelled.IsProgram) {
		return report.Textf("%s, so only the names that the project spells as text can be checked", none).Excused()
	}
	return report.Textf("%s, so nothing of the project was checked; run this in the project's folder", none)
}

// checkLoadable checks that a release could install and load the project.
func (s *subject) checkLoadable(r *report.Report, to *resolve.Release) (err error) {
	for _, manifest := range s.packages.Manifests {
		rows.CheckPatches(to, s.standing.Dir, manifest, !s.shipped, r)
	}
	if r.Version, err = to.Version(); err != nil || !deps.Applies(s.packages) {
		return err
	}
	release, doubt := deps.ReleaseOf(r.Version, to.Surface)
	// Edits are for a project that is about to move its dependencies, and only to a commit
	// that is tagged with its version, as the registry's packages are those of no other.
	if !s.shipped && !s.profile && !s.matrix && to.Name == release.Version {
		release.Files = edit.In(s.standing.Dir)
	}
	findings := append(deps.Loadable(s.packages, release), nodeRanges(s.packages, to)...)
	diag.CheckOrSkip(r, "dependencies", cmp.Or(doubt, deps.GateDoubt(s.packages, release)), findings...)
	return nil
}

var codeAssumed = diag.Pins.Declare("earlier-assumed",
	"The project pins no release, so dshlock chose an earlier one to explain its findings; this says which.",
	"It is the newest release at hand, below the one checked, that the project's ranges admit, or else the",
	"release before the one checked. It shows what a name was, and what took its place.")

// earlier is the commit that explains the findings. There need not be one.
type earlier struct {
	// tree is nil if there is none.
	tree *standing.Tree
	// missing is set where the project names one whose source is not here.
	missing error
	// assumed says that nothing shows which commit the project works with. One may be chosen all
	// the same, and note then says which.
	assumed bool
	note    diag.Finding
}

// chooseCommits sets the project's own form of its pinned commit, and the earlier commit. That is the
// one that the user named, else the release builtOn, which may be "", else the project's pin, else
// the pin of the working folder. With none of these, see [subject.assumeEarlier].
func (s *subject) chooseCommits(ctx context.Context, builtOn string) (err error) {
	s.lookUps.Lock()
	defer s.lookUps.Unlock()
	// A name that the project itself resolved comes with its changes already, or with another channel's.
	if s.several || s.matrix {
		s.patched = s.standing.Patched(ctx)
	}
	if s.several {
		s.merged = map[*standing.Tree]*standing.Tree{}
		for _, t := range s.targets {
			s.merged[t.Tree] = s.standing.Merged(ctx, s.patched, t.Tree)
		}
	}
	switch {
	case s.options.From != "":
		s.earlier.tree, err = s.here.Tree(ctx, s.options.From)
	case builtOn != "":
		s.earlier, err = earlierIfFetched(s.here.Tree(ctx, builtOn))
	case s.standing.Pin != nil:
		s.earlier, err = s.pinnedOrBaseline(ctx, s.standing)
	case s.here.Pin != nil:
		s.earlier, err = s.pinnedOrBaseline(ctx, s.here)
	default:
		s.earlier.assumed = true
	}
	s.earlier.tree = s.tree(s.earlier.tree)
	return err
}

// pinnedOrBaseline returns the commit that a project is pinned to. Where that is the
// last target itself, it is the baseline if its source is here.
func (s *subject) pinnedOrBaseline(ctx context.Context, of *standing.Standing) (earlier, error) {
	target := s.targets[len(s.targets)-1].Tree
	if !s.matrix { // in a matrix, the project's own changes are to be weighed against the other releases
		target = s.tree(target)
	}
	pinned, err := earlierIfFetched(of.Tree(ctx, ""))
	if errors.Is(err, standing.ErrNoOneRelease) {
		return earlier{assumed: true}, nil
	} else if pinned.tree == nil || pinned.tree.Commit.ID != target.Commit.ID {
		return pinned, err
	}
	baseline, err := of.LookUp(ctx, of.Pin, ledger.Baseline().Commit)
	if _, missing := standing.NotFetched(err); missing {
		return earlier{}, nil
	}
	return earlier{tree: &standing.Tree{Base: baseline, Commit: baseline}}, err
}

// assumeEarlier chooses the earlier commit for one target of a project that names none: the newest release
// below the target that the project's ranges name or admit, or else the one before the target.
func (s *subject) assumeEarlier(ctx context.Context, t target) {
	s.earlier, s.from = earlier{assumed: true}, nil
	s.lookUps.Lock()
	releases, _ := s.here.Releases(ctx) // it fails where there are none
	s.lookUps.Unlock()
	releases = slices.DeleteFunc(releases, func(r standing.Release) bool { return npm.CompareVersions(r.Version, t.version) >= 0 })
	if len(releases) == 0 {
		return
	}
	chosen, at, why := releases[len(releases)-1], s.standing.Place(), "the release before "+t.version
	for _, release := range releases {
		if asking, ok := deps.RangeFor(s.packages, release.Version); ok {
			chosen, at, why = release, asking.At, "the newest earlier release of the range "+asking.Spec
		}
	}
	// Nobody asked for this commit, so one that cannot be read whole is left out, and fails nothing.
	tree := &standing.Tree{Base: chosen.Commit, Commit: chosen.Commit}
	if from, err := s.open(ctx, tree); err == nil && from.Unreadable().IsZero() {
		s.earlier.tree, s.from = tree, from
		s.earlier.note = diag.Notef(codeAssumed, at, "the project pins no release, so changes are counted from %s, %s", chosen.Version, why).
			Fixf("if it was written for another, pass %s", report.From)
	}
}

// earlierIfFetched takes the result of a look-up. That the source is not here is no error.
func earlierIfFetched(tree *standing.Tree, err error) (earlier, error) {
	if _, missing := standing.NotFetched(err); missing {
		return earlier{missing: err}, nil
	}
	return earlier{tree: tree}, err
}
