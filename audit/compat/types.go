package compat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/typecheck"
	"github.com/dshlock/dshlock/lock/textfile"
)

const codeCompilerMissing report.Code = "compiler-missing"

// A compiler checks a project's types against each new commit, and once
// against the old one.
type compiler struct {
	// applies says that the project has TypeScript.
	applies bool
	// skipped says why the compiler cannot run, or is "".
	skipped string
	// missing holds an error if the compiler is wanted and there is none.
	missing []report.Finding
	checker *typecheck.Checker
	before  func() (*typecheck.Result, error)
}

func (s *session) findCompiler(ctx context.Context) (c compiler, err error) {
	if c.applies = len(s.uses.TypeScript) > 0; !c.applies {
		return c, nil
	}
	if s.NoTypes {
		c.skipped = "--no-types was given, so changes of shape were not checked; run without it, with tsc on PATH or in --tsc"
		return c, nil
	}
	switch c.checker, err = typecheck.New(ctx, s.Project, s.Cache, s.TSC); {
	case errors.Is(err, typecheck.ErrNoTypeScript):
		c.applies = false
	case errors.Is(err, typecheck.ErrNoCompiler):
		c.skipped = err.Error() + "; install TypeScript, or name its compiler in --tsc"
		c.missing = one(codeCompilerMissing.Errorf(textfile.Place{File: s.uses.TypeScript[0], Line: 1}, "the project has TypeScript, and its types cannot be checked: %v", err).
			Fixf("run `npm install --global typescript`, or pass --tsc PATH; or pass --no-types for an incomplete result"))
	case err != nil:
		return c, err
	case s.from == nil:
		c.skipped = "only new errors count, and there is no commit to compare with; name one in --from"
	default:
		c.before = sync.OnceValues(func() (*typecheck.Result, error) { return c.checker.Check(ctx, s.from.Surface) })
	}
	return c, nil
}

// start begins to check a move, and returns the function that waits for the
// new errors. That gives the reason too, if the check did not run to its end.
func (c compiler) start(ctx context.Context, m *move) func() ([]typecheck.Diagnostic, string) {
	if c.before == nil || m.from.Commit.Tree == m.to.Commit.Tree {
		return func() ([]typecheck.Diagnostic, string) { return nil, c.skipped }
	}
	before := start(c.before)
	after := start(func() (*typecheck.Result, error) { return c.checker.Check(ctx, m.to.Surface) })
	return func() ([]typecheck.Diagnostic, string) {
		old, oldErr := before()
		now, err := after()
		if err != nil || oldErr != nil {
			reasons := slices.DeleteFunc([]error{err, oldErr}, func(err error) bool { return err == nil })
			return nil, reasons[0].Error() + "; try another compiler with --tsc"
		}
		fresh := now.Since(old)
		// Build output and a copy of the Harness are not the project's code.
		return slices.DeleteFunc(fresh.Diagnostics, func(d typecheck.Diagnostic) bool {
			_, own := slices.BinarySearch(m.uses.TypeScript, d.File)
			return !own
		}), strings.Join(fresh.Incomplete, "; ")
	}
}
