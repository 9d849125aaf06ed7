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
	// Uses are the project's, if the caller has read them already.
	Uses *usage.Uses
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

// CheckFiles lists the check "files" as skipped if a file of the project that
// may hold uses could not be read.
func CheckFiles(r *report.Report, uses *usage.Uses) {
	var reasons []string
	for _, err := range uses.Unread {
		reasons = append(reasons, err.Error())
	}
	if len(reasons) > 0 {
		r.Skipf("files", "%s could not be read: %s; mend each, or have git ignore it", report.Counted(len(reasons), "file"), report.Some(reasons, 3))
	}
}

// Imports adds to r the check "imports": that every import, and every row of a
// cordis file, resolves at one commit. While they do, it reads only the files
// that they reach.
func Imports(r *report.Report, uses *usage.Uses, at *surface.Surface) {
	m := newMove(uses, nil, newRelease(at))
	found := m.apply(importRules(), isImport)
	r.CheckOrSkip("imports", m.doubt(), found...)
}
