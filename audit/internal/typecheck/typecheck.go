// Package typecheck runs the TypeScript compiler on a project against the Harness's sources at a
// commit, and finds the errors that involve its declarations, or that another commit did not have.
//
// The sources that the project reaches are laid out in the cache, without the bodies that no type
// depends on, and the compiler's configuration is written to a temporary folder. It has the project's
// files, dependencies and checking options, and no option that writes a file or loads code. The project
// needs no node_modules: an import that resolves nowhere is an error whatever the Harness declares, and
// so is neither. TypeScript 5 to 7 are supported.
package typecheck

import (
	"cmp"
	"context"
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/progress"
	"github.com/dshlock/dshlock/lock/files/cache"
)

var (
	// ErrNoTypeScript says that the project has nothing for the compiler to check.
	ErrNoTypeScript = errors.New("the project has no TypeScript")
	// ErrNoCompiler is the cause of finding no tsc on PATH.
	ErrNoCompiler = errors.New("no tsc on PATH")
)

// A Diagnostic is an error that the compiler reports in one of the project's files.
type Diagnostic struct {
	textfile.Place
	Column int `json:"column"`
	// Code is the compiler's number, such as 2307 for TS2307.
	Code    int    `json:"code"`
	Message string `json:"message"`
	// Details are the further lines of the message, less their first indent.
	Details []string `json:"details,omitempty"`
	// Alone says that no other commit shows the line to have compiled. Lacking then names a
	// module whose types the compiler did not see, and which the error may come of, or is "".
	Alone   bool   `json:"-"`
	Lacking string `json:"-"`
}

// A Result is the outcome of checking the project.
type Result struct {
	// Diagnostics are in order of place.
	Diagnostics []Diagnostic
	// Incomplete says what was not checked, and why. With any, no diagnostics is not a pass.
	Incomplete []string
}

// A Checker checks one project. It is safe for concurrent use, and runs one compiler for each core.
type Checker struct {
	// Version is the compiler's, such as "7.0.2".
	Version string

	compiler *compiler
	// plan has every source file, and compiled only those that the project's own build checks.
	plan, compiled *plan
	cache          *cache.Cache
	slots          *semaphore.Weighted
}

// New prepares to check a project with the compiler at the path tsc. If tsc is empty, the
// compiler is the first on PATH that is not the project's own. store may be nil.
//
// The error is [ErrNoTypeScript], whatever the compiler, if there is nothing to check.
func New(ctx context.Context, loaded *project.Project, store *cache.Cache, tsc string) (*Checker, error) {
	all, err := loaded.Dir.Files(ctx)
	if err != nil {
		return nil, err
	}
	p := newPlan(loaded, all, true)
	if !slices.ContainsFunc(p.programs, func(p *program) bool { return slices.ContainsFunc(p.files, isImplementation) }) {
		return nil, ErrNoTypeScript
	}
	found, err := findCompiler(ctx, tsc, p.root)
	if err != nil {
		return nil, err
	}
	slots := semaphore.NewWeighted(int64(min(max(2, runtime.GOMAXPROCS(0)), 8)))
	return &Checker{Version: found.version, compiler: found, plan: p, compiled: newPlan(loaded, all, false), cache: store, slots: slots}, nil
}

// Check returns every error in the project's files against one commit. It fails if the compiler
// crashed, or stopped before it checked types.
func (c *Checker) Check(ctx context.Context, s *harness.Surface) (*Result, error) {
	result, err := c.check(ctx, s, s.Reached(c.plan.specifiers), unreachedFile)
	if errors.Is(err, errUnreached) {
		return c.check(ctx, s, nil, unreachedFile)
	}
	return result, err
}

var errUnreached = errors.New("the project reaches a package of the Harness that was not laid out")

// check lays out the wanted packages, and has the specifiers of all others lead to the file rest.
func (c *Checker) check(ctx context.Context, s *harness.Surface, wanted map[*harness.Package]bool, rest string) (*Result, error) {
	harness, err := layOut(ctx, c.cache, s, wanted, rest)
	if err != nil {
		return nil, err
	}
	defer harness.Close()
	progress.Stepf(ctx, "Checking types against %.12s", s.Commit.ID)
	programs := c.plan.using(harness.scopes)
	results := make([]*Result, len(programs))
	group, ctx := errgroup.WithContext(ctx)
	for i, p := range programs {
		group.Go(func() (err error) {
			if err = c.slots.Acquire(ctx, 1); err == nil {
				defer c.slots.Release(1)
				results[i], err = c.run(ctx, p, harness)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return Join(append(results, &Result{Incomplete: slices.Concat(c.plan.problems, harness.problems)})...), nil
}

// Join returns all that some results hold, each thing once, as the first of them has it.
func Join(results ...*Result) *Result {
	all := &Result{}
	for _, result := range results {
		all.Diagnostics = append(all.Diagnostics, result.Diagnostics...)
		all.Incomplete = append(all.Incomplete, result.Incomplete...)
	}
	slices.SortStableFunc(all.Diagnostics, compareDiagnostics)
	all.Diagnostics = slices.CompactFunc(all.Diagnostics, func(a, b Diagnostic) bool { return compareDiagnostics(a, b) == 0 })
	all.Incomplete = lists.SortedSet(all.Incomplete)
	return all
}

func compareDiagnostics(a, b Diagnostic) int {
	return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, a.Code-b.Code, strings.Compare(a.Message, b.Message))
}

// Since returns the errors of r that are new. The compiler may word or place one fault differently
// against another commit, so an error is new only where its line has errors in more columns than
// before, and its own column had none.
func (r *Result) Since(before *Result) *Result {
	old, now := columns(before), columns(r)
	isNew := func(d Diagnostic) bool { return len(now[d.Place]) > len(old[d.Place]) && !old[d.Place][d.Column] }
	return &Result{Diagnostics: lists.Filter(r.Diagnostics, isNew), Incomplete: lists.SortedSet(slices.Concat(before.Incomplete, r.Incomplete))}
}

func columns(r *Result) map[textfile.Place]map[int]bool {
	byLine := map[textfile.Place]map[int]bool{}
	for _, d := range r.Diagnostics {
		if byLine[d.Place] == nil {
			byLine[d.Place] = map[int]bool{}
		}
		byLine[d.Place][d.Column] = true
	}
	return byLine
}

// Involving returns the errors that one commit shows by itself. They are in the sources that the
// project compiles, tests aside, and they go away when nothing of the Harness has a type. That leaves
// out the project's own mistakes, and most of what comes of its other packages not being installed.
func (c *Checker) Involving(ctx context.Context, s *harness.Surface) (*Result, error) {
	return c.involving(ctx, s, c.untyped(ctx, s))
}

// Moved returns the errors that a commit has and an earlier one, whose errors before gives, does not.
// It adds those that the commit shows by itself; see [Checker.Involving].
func (c *Checker) Moved(ctx context.Context, s *harness.Surface, before func() (*Result, error)) (*Result, error) {
	now, err := c.Check(ctx, s)
	old, oldErr := before()
	if err = cmp.Or(err, oldErr); err != nil {
		return nil, err
	}
	// Each further run of the compiler is made only if an old error is left for it to decide.
	fresh, untyped := now.Since(old), c.untyped(ctx, s)
	undecided := func(d Diagnostic) bool {
		_, compiled := c.compiled.owners[d.File]
		_, isNew := slices.BinarySearchFunc(fresh.Diagnostics, d, compareDiagnostics)
		return compiled && !isNew
	}
	if !slices.ContainsFunc(now.Diagnostics, undecided) {
		return fresh, nil
	}
	if own, err := untyped(); err != nil || !slices.ContainsFunc(now.Since(own).Diagnostics, undecided) {
		return fresh, err
	}
	proved, err := c.involving(ctx, s, untyped)
	if err != nil {
		return nil, err
	}
	return Join(fresh, proved), nil
}

// narrow returns a checker of the sources that the project compiles, tests aside.
func (c *Checker) narrow() *Checker {
	narrow := *c
	narrow.plan = c.compiled
	return &narrow
}

// untyped returns the function that finds, once, the errors of those sources when nothing of the Harness has a type.
func (c *Checker) untyped(ctx context.Context, s *harness.Surface) func() (*Result, error) {
	return sync.OnceValues(func() (*Result, error) { return c.narrow().check(ctx, s, map[*harness.Package]bool{}, untypedFile) })
}

func (c *Checker) involving(ctx context.Context, s *harness.Surface, ownErrors func() (*Result, error)) (*Result, error) {
	typed, err := c.narrow().Check(ctx, s)
	if err != nil || len(typed.Diagnostics) == 0 {
		return typed, err
	}
	untyped, err := ownErrors()
	if err != nil {
		return nil, err
	}
	result, lacking := typed.Since(untyped), c.compiled.lacking(typed)
	for i, d := range result.Diagnostics {
		result.Diagnostics[i].Alone, result.Diagnostics[i].Lacking = true, lacking[d.File]
	}
	return result, nil
}

// lacking returns, for each file that imports a module whose real types the compiler did not
// see, directly or through other files, the name of one such module. Node's own do not count.
func (p *plan) lacking(r *Result) map[string]string {
	const notFound, noDeclarations = 2307, 7016
	modules, importers := map[string]string{}, map[string][]string{}
	var queue []string
	mark := func(file, module string) {
		if modules[file] == "" {
			modules[file], queue = module, append(queue, file)
		}
	}
	for _, d := range r.Diagnostics {
		if quoted := strings.Split(d.Message, "'"); (d.Code == notFound || d.Code == noDeclarations) && len(quoted) > 2 && !strings.HasPrefix(quoted[1], "node:") {
			mark(d.File, quoted[1])
		}
	}
	isSource := func(name string) bool { _, ok := p.owners[name]; return ok }
	for _, program := range p.programs {
		for _, alias := range program.config.Options["paths"].Members() {
			if strings.HasPrefix(alias.Key, npm.Scope) && slices.ContainsFunc(alias.Elements(), func(target *jsondoc.Value) bool {
				stub := program.config.Resolve(target) // it clashes with the real declarations
				return ts.IsDeclarations(stub) && isSource(stub)
			}) {
				for _, file := range program.files {
					mark(file, alias.Key)
				}
			}
		}
	}
	for _, file := range p.project.Files {
		for _, specifier := range file.Imports {
			if source := lists.Find(ts.Candidates(path.Join(path.Dir(file.Name), specifier)), isSource); source != "" {
				importers[source] = append(importers[source], file.Name)
			} else if p.project.Own.Declares(&project.Ref{Op: project.Module, Name: specifier}) {
				mark(file.Name, specifier)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, importer := range importers[queue[0]] {
			mark(importer, modules[queue[0]])
		}
	}
	return modules
}
