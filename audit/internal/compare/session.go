package compare

import (
	"cmp"
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/parallel"
)

// A session holds what every check of one project shares, whichever commit it is against.
type session struct {
	standing *standing.Standing
	options  Options
	reader   *harness.Reader
	// shelf is nil unless the commits are shared with other projects.
	shelf   *shelf
	project *project.Survey
	// built says that the project is installed or packed, so no compiler applies.
	// profile says that it is a profile's own files, or those of DSH's home.
	built, profile bool
	// matrix says that the project is checked against every release, and moved to none.
	matrix bool
	// from and compiler may be nil.
	from     *judge.Release
	compiler *compiler
}

func newSession(s *standing.Standing, options Options) *session {
	return &session{standing: s, options: options, reader: harness.NewReader(s.Sources.Cache)}
}

// begin reads the project and the earlier commit, both at once. Once that
// commit is open it calls opened, which may be nil.
func (s *session) begin(ctx context.Context, from earlier, opened func()) (err error) {
	loaded := parallel.Start(func() (*project.Survey, error) {
		if s.project != nil {
			return s.project, nil
		}
		return project.Open(ctx, s.standing.Dir, project.Options{Cache: s.standing.Sources.Cache})
	})
	var openErr error
	if from.tree != nil {
		s.from, openErr = s.openTree(ctx, from.tree)
	}
	if s.from != nil && opened != nil {
		opened()
	}
	if s.project, err = loaded(); err != nil || openErr != nil || s.built {
		return cmp.Or(err, openErr)
	}
	s.compiler, err = s.findCompiler(ctx, from)
	return err
}

// open opens a commit, and reads all of it.
func (s *session) open(ctx context.Context, commit *git.Commit) (*judge.Release, error) {
	surface, err := s.shelf.open(ctx, s.reader, commit)
	if err != nil {
		return nil, err
	}
	surface.Sources()
	return judge.NewRelease(surface), nil
}

// openTree is [session.open] for a tree, which goes by its base's name if it has an overlay.
func (s *session) openTree(ctx context.Context, tree *standing.Tree) (*judge.Release, error) {
	release, err := s.open(ctx, tree.Commit)
	if err == nil && tree.Commit != tree.Base { // the commit that holds an overlay is dshlock's own
		release.Name = cmp.Or(versionOf(tree), tree.Base.ID[:12])
	}
	return release, err
}

// end keeps what was read for the next run.
func (s *session) end() {
	if s.from != nil {
		s.from.Save()
	}
}

// judge adds to r the checks of the project's code against one commit.
func (s *session) judge(ctx context.Context, r *report.Report, to *judge.Release) *judge.Verdict {
	var compiled func() ([]typecheck.Diagnostic, report.Text)
	if s.compiler != nil {
		compiled = s.startTypes(ctx, to)
	}
	verdict := judge.Surveyed(s.project, to, s.from)
	if compiled != nil {
		verdict.AddTypes(compiled())
	}
	if judge.Reading(r, s.project); !s.project.HasCode() && s.project.Uses == 0 && !s.hasOnlyPatches() {
		r.Skipf("uses", "%s", s.nothingRead())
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
func (s *session) hasOnlyPatches() bool {
	return s.built && slices.ContainsFunc(s.project.Files, func(f *project.File) bool { return len(f.Rows) > 0 }) || s.profile
}

// nothingRead says why no use was judged. That is excused in a project that is
// in another language, and not in what may be the wrong folder.
func (s *session) nothingRead() report.Text {
	const none = "no TypeScript, JavaScript or cordis file was found"
	if s.standing.Pin != nil || slices.ContainsFunc(s.project.Names, spelled.IsProgram) {
		return report.Textf("%s, so only the names that the project spells as text can be checked", none).Excused()
	}
	return report.Textf("%s, so nothing of the project was checked; run this in the project's folder", none)
}
