// Package compat finds what breaks in a project, and at which line, when it
// moves from one commit of DeepSeek Harness to another.
//
// [Run] compares two commits and [Matrix] many. Both derive everything from the
// commits' sources, so they work on any commit, audited or not, and their
// answer is evidence, not an audit. [Imports] and [AgainstLedger] are the
// quicker checks of one commit.
//
// An import that fails at the new commit is an error. Any other use is one only
// if it is known to have held at the old commit and to fail at the new; what
// the project guards, or does in a test, is a warning.
package compat

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/cache"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
)

// Options say what to compare.
type Options struct {
	Project *project.Dir
	// From is the commit that the project works with. If it is nil, only imports
	// are checked, and the comparison is listed as skipped.
	From *source.Commit
	// To is the commit to move to. [Matrix] does not read it.
	To *source.Commit
	// NoFrom says why From is nil and how to give it, in place of a general reason.
	NoFrom string
	// Cache may be nil.
	Cache *cache.Cache
	// NoTypes skips the compiler. TSC is its path; without one, PATH is searched.
	NoTypes bool
	TSC     string
	// ListChanges lists the changes that the project does not touch, and cuts no list short.
	ListChanges bool
}

// Run reports what breaks in the project at o.To. Its checks are "files" (only
// if one could not be read), "imports", "uses", "stored-data" and, for
// TypeScript, "types"; "compiler" fails if that needs a tsc and there is none.
// Given o.From, it adds the fields "from", "untouched",
// "catalog" and "readingList". The caller says which commit it is about.
func Run(ctx context.Context, o Options) (*report.Report, error) {
	if o.To == nil {
		return nil, errors.New("compat needs a commit to move to")
	}
	// The catalogs have no part in the findings, and are compared meanwhile.
	packages := start(func() (*catalog.Changes, error) {
		if o.From == nil {
			return nil, nil
		}
		return catalog.Compare(ctx, o.Cache, o.From, o.To)
	})
	s := newSession(o)
	opened := start(func() (*release, error) { return s.open(ctx, o.To) })
	err := s.begin(ctx)
	to, openErr := opened()
	compared, catalogErr := packages()
	if err = cmp.Or(err, openErr); err != nil {
		return nil, err
	}
	defer s.end()
	defer to.Save()
	differing := start(func() ([]Change, error) { return surfaceChanges(ctx, o.Cache, s.from, to) })
	m := newMove(s.uses, s.from, to)
	r, err := s.judge(ctx, m)
	changes, changesErr := differing()
	if err = cmp.Or(err, changesErr); err != nil {
		return nil, err
	}
	if s.types.missing != nil {
		r.Check("compiler", s.types.missing...)
	}
	if s.from == nil {
		return r, nil
	}
	r.Field("from", o.From.ID)
	out, touched := summary{r, o.ListChanges}, m.touched()
	out.untouched(changes, touched)
	if catalogErr != nil {
		r.Skipf("catalog", "the packages, toolchain and skills could not be compared: %v", catalogErr)
	} else {
		out.catalog(compared)
	}
	if list, err := m.readingList(ctx, touched); err != nil {
		r.Skipf("reading-list", "the changed files could not be listed: %v", err)
	} else {
		out.reading(list)
	}
	return r, ctx.Err()
}

// A session holds what every comparison of one project from one commit shares.
type session struct {
	Options
	reader *surface.Reader
	uses   *usage.Uses
	from   *release
	types  compiler
}

func newSession(o Options) *session { return &session{Options: o, reader: surface.NewReader(o.Cache)} }

// begin reads the project and the old commit, both at once.
func (s *session) begin(ctx context.Context) (err error) {
	if s.Project == nil {
		return errors.New("compat needs a project")
	}
	read := start(func() (*usage.Uses, error) { return usage.Read(ctx, s.Project) })
	var openErr error
	if s.From != nil {
		s.from, openErr = s.open(ctx, s.From)
	}
	if s.uses, err = read(); err != nil || openErr != nil {
		return cmp.Or(err, openErr)
	}
	s.types, err = s.findCompiler(ctx)
	return err
}

// start begins some work, and returns the function that waits for its result.
func start[T any](work func() (T, error)) func() (T, error) {
	result := sync.OnceValues(work)
	go result() //nolint:errcheck // whoever waits gets the error
	return result
}

// open opens a commit and, if there is one to compare it with, reads all of it.
func (s *session) open(ctx context.Context, commit *source.Commit) (*release, error) {
	opened, err := s.reader.Open(ctx, commit)
	if err != nil {
		return nil, err
	}
	r := newRelease(opened)
	if s.From != nil {
		r.unreadable()
	}
	return r, nil
}

// end keeps what was read for the next run.
func (s *session) end() {
	if s.from != nil {
		s.from.Save()
	}
}

// judge runs the checks of one move.
func (s *session) judge(ctx context.Context, m *move) (*report.Report, error) {
	r := &report.Report{}
	compiled := s.types.start(ctx, m)
	CheckFiles(r, s.uses)
	imports := m.apply(importRules(), isImport)
	importDoubt := m.doubt()
	var uses []report.Finding
	if m.from != nil {
		uses = m.apply(useRules(), isOtherUse)
	}
	diagnostics, typesDoubt := compiled()
	types := merge(diagnostics, m.to.name, imports, uses)
	conclude(r, "imports", importDoubt, imports)
	if m.from == nil {
		r.Skipf("uses", "%s", cmp.Or(s.NoFrom, "there is no commit to compare with, so only imports were checked; name the one that the project works with in --from"))
	} else {
		conclude(r, "uses", cmp.Or(m.from.unreadable(), m.to.unreadable(), m.doubt()), uses)
		stored := m.storedVersionsChanged()
		conclude(r, "stored-data", m.doubt(), stored)
	}
	if s.types.applies {
		conclude(r, "types", typesDoubt, types)
	}
	report.Sort(r.Findings)
	return r, ctx.Err()
}

// doubt returns, and forgets, what the rules could not judge; or "".
func (m *move) doubt() string {
	unknown := m.unknown
	if m.unknown = nil; len(unknown) == 0 {
		return ""
	}
	return "the source of " + m.to.name + " gives no answer for " + listed(unknown, 3) + "; check by hand, or run `dshlock fetch` if the clone lacks objects"
}

// unreadable says why some of the commit's sources are unknown, or returns "".
func (r *release) unreadable() string {
	if _, reason := r.Sources(); reason != "" {
		return "not all of " + r.name + " could be read: " + reason
	}
	return ""
}

// conclude records a check with its findings. With a doubt and no error, it did
// not pass: it is skipped for that reason.
func conclude(r *report.Report, id, doubt string, found []report.Finding) {
	r.Check(id, found...)
	if last := &r.Checks[len(r.Checks)-1]; doubt != "" && last.Status == report.Passed {
		last.Status, last.Reason = report.Skipped, doubt
	} else if doubt != "" {
		r.Skipf(id+"-unknown", "%s", doubt)
	}
}

// CheckFiles lists the check "files" as skipped if a file of the project that
// may hold uses could not be read.
func CheckFiles(r *report.Report, uses *usage.Uses) {
	var reasons []string
	for _, err := range uses.Unread {
		reasons = append(reasons, err.Error())
	}
	if len(reasons) > 0 {
		r.Skipf("files", "%s could not be read: %s; mend each, or have git ignore it", count(len(reasons), "file"), listed(reasons, 3))
	}
}

// Imports adds to r the check "imports": that every import, and every row of a
// cordis file, resolves at one commit. While they do, it reads only the files
// that they reach.
func Imports(r *report.Report, uses *usage.Uses, at *surface.Surface) {
	m := newMove(uses, nil, newRelease(at))
	found := m.apply(importRules(), isImport)
	conclude(r, "imports", m.doubt(), found)
}
