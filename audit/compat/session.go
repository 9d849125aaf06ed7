package compat

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/source"
)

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
	read := start(func() (*usage.Uses, error) {
		if s.Uses != nil {
			return s.Uses, nil
		}
		return usage.Read(ctx, s.Project)
	})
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
	r.CheckOrSkip("imports", importDoubt, imports...)
	if m.from == nil {
		r.Skipf("uses", "%s", cmp.Or(s.NoFrom, "there is no commit to compare with, so only imports were checked; name the one that the project works with in --from"))
	} else {
		r.CheckOrSkip("uses", cmp.Or(m.from.unreadable(), m.to.unreadable(), m.doubt()), uses...)
		stored := m.storedVersionsChanged()
		r.CheckOrSkip("stored-data", m.doubt(), stored...)
	}
	if s.types.applies {
		r.CheckOrSkip("types", typesDoubt, types...)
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
	return "the source of " + m.to.name + " gives no answer for " + report.Some(unknown, 3) + "; check by hand, or run `dshlock fetch` if the clone lacks objects"
}

// unreadable says why some of the commit's sources are unknown, or returns "".
func (r *release) unreadable() string {
	if _, reason := r.Sources(); reason != "" {
		return "not all of " + r.name + " could be read: " + reason
	}
	return ""
}
