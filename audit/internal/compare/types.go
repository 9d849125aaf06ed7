package compare

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/parallel"
)

var codeCompilerMissing = diag.Uses.Declare("compiler-missing",
	"The project has TypeScript, and there is no `tsc` to check changes of shape with.",
	"Install TypeScript 5, 6 or 7 so that `tsc` is on PATH, or name a compiler. dshlock never runs the",
	"project's own copy unless you name it. If you skip the compiler, the result is incomplete.")

// A compiler checks a project's types against each commit, and once against the earlier one.
type compiler struct {
	// skipped says why the compiler cannot run, or is empty.
	skipped report.Text
	// missing holds an error if the compiler is wanted and there is none.
	missing []diag.Finding
	checker *typecheck.Checker
	before  func() (*typecheck.Result, error)
}

// findCompiler returns nil where there are no types to check.
func (s *subject) findCompiler(ctx context.Context) (*compiler, error) {
	first := slices.IndexFunc(s.project.Files, func(f *project.File) bool { return ts.IsTypeScript(f.Name) && !f.Built })
	switch {
	case first < 0:
		return nil, nil
	case s.options.NoTypes:
		return &compiler{skipped: report.Textf("%s was given, so changes of shape were not checked; run without it, with tsc on PATH or in %s", report.NoTypes, report.Compiler).Excused()}, nil
	}
	path := s.options.TSC
	if path != "" {
		path = s.standing.Sources.Path(path)
	}
	checker, err := typecheck.New(ctx, s.project.Project(), s.standing.Sources.Cache, path)
	switch {
	case errors.Is(err, typecheck.ErrNoTypeScript):
		return nil, nil
	case errors.Is(err, typecheck.ErrNoCompiler):
		missing := diag.Errorf(codeCompilerMissing, textfile.Place{File: s.project.Files[first].Name, Line: 1}, "the project has TypeScript, and its types cannot be checked: %v", err).
			Fixf("run `npm install --global typescript`, or pass %s; or pass %s for an incomplete result", report.Compiler, report.NoTypes)
		if own := typecheck.OwnCompiler(s.standing.Dir.Path); own != "" {
			if short, err := filepath.Rel(s.standing.Sources.Here, own); err == nil {
				own = filepath.ToSlash(short)
			}
			missing = missing.Fixf("to run the project's own compiler, pass %s; or pass %s for an incomplete result", report.Compiler.With(own), report.NoTypes)
		}
		return &compiler{skipped: report.Textf("%s; install TypeScript, or name its compiler in %s", err, report.Compiler), missing: []diag.Finding{missing}}, nil
	case err != nil:
		return nil, err
	}
	return &compiler{checker: checker, before: sync.OnceValues(func() (*typecheck.Result, error) { return checker.Check(ctx, s.from.Surface) })}, nil
}

// startTypes begins to check the project's types against a commit, and returns the function that
// waits for the errors. That gives the reason too, if the check did not run to its end.
func (s *subject) startTypes(ctx context.Context, to *resolve.Release) func() ([]typecheck.Diagnostic, report.Text) {
	c := s.compiler
	if c.checker == nil {
		return func() ([]typecheck.Diagnostic, report.Text) { return nil, c.skipped }
	}
	wait := parallel.Start(func() (*typecheck.Result, error) { return s.typeErrors(ctx, to) })
	return func() (_ []typecheck.Diagnostic, doubt report.Text) {
		result, err := wait()
		if err != nil {
			return nil, report.Textf("%s; try another compiler with %s", err, report.Compiler)
		}
		if len(result.Incomplete) > 0 {
			doubt = report.Textf("%s", strings.Join(result.Incomplete, "; "))
		}
		return result.Diagnostics, doubt
	}
}

// typeErrors returns the errors that a commit shows by itself. If the project is known
// to work with another commit, any error that it does not have there counts too.
func (s *subject) typeErrors(ctx context.Context, to *resolve.Release) (*typecheck.Result, error) {
	checker := s.compiler.checker
	if s.from == nil || s.earlier.assumed || s.from.Commit.Tree == to.Commit.Tree {
		return checker.Involving(ctx, to.Surface)
	}
	return checker.Moved(ctx, to.Surface, parallel.Start(s.compiler.before))
}

// needCompiler makes r fail if the compiler is wanted and there is none.
func (s *subject) needCompiler(r *report.Report) {
	if s.compiler != nil && s.compiler.missing != nil {
		diag.Check(r, "compiler", s.compiler.missing...)
	}
}
