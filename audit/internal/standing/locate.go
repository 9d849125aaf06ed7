package standing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/shell"
	"github.com/dshlock/dshlock/lock"
)

// RootVariable names a repository of the Harness for every project.
const RootVariable = "DSH_HARNESS_ROOT"

// Repository returns the URL of the Harness that a pin, which may be nil, is on.
func Repository(pin *lock.Pin) string {
	if pin == nil {
		return ledger.Repository
	}
	return cmp.Or(pin.Repository, ledger.Repository)
}

// Remote returns the address to fetch a pin's repository from.
func (s *Standing) Remote(pin *lock.Pin) string {
	url := Repository(pin)
	if !strings.Contains(url, ":") && !filepath.IsAbs(url) {
		return filepath.Join(s.Dir.Path, url)
	}
	return url
}

// NamedRoot returns the repository that the user named, and the flag or variable that named
// it. If there is one, no other repository is read.
func (s *Standing) NamedRoot(pin *lock.Pin) (path string, by report.Text) {
	if s.Sources.Root != "" {
		return s.Sources.Path(s.Sources.Root), report.Textf("%s", report.HarnessRoot)
	}
	variables := []string{RootVariable}
	if pin != nil && pin.Variable != "" {
		variables = []string{pin.Variable, RootVariable}
	}
	for _, variable := range variables {
		if value := os.Getenv(variable); value != "" {
			return s.Sources.Path(value), report.Textf("%s", variable)
		}
	}
	return "", report.Text{}
}

// Repositories returns where to look for a pin's source, in order. If anywhere is set, it adds
// the cached copies of other repositories. Those are good for finding a commit by its id, but
// their branches and tags are not the pin's.
func (s *Standing) Repositories(ctx context.Context, pin *lock.Pin, anywhere bool) ([]*git.Repo, error) {
	if path, by := s.NamedRoot(pin); path != "" {
		repo, err := s.Sources.Open(path)
		if err != nil {
			return nil, diag.NewError("%s: %s", by, err)
		}
		return []*git.Repo{repo}, nil
	}
	pins := slices.DeleteFunc(s.allPins(ctx, pin), func(other *lock.Pin) bool {
		return !anywhere && git.Canonical(s.Remote(other)) != git.Canonical(s.Remote(pin))
	})
	var repos []*git.Repo
	add := func(repo *git.Repo, err error) error {
		if err == nil && !slices.Contains(repos, repo) {
			repos = append(repos, repo)
		}
		return err
	}
	for _, pin := range pins {
		if pin == nil || pin.Fallback == "" {
			continue
		}
		if err := add(s.Sources.Open(filepath.Join(s.Dir.Path, pin.Fallback))); err != nil && !errors.Is(err, git.ErrNotRepository) {
			return nil, err
		}
	}
	for _, pin := range pins {
		url := s.Remote(pin)
		// A copy that cannot be opened counts as not fetched.
		_ = add(s.Sources.open("cache "+url, func() (*git.Repo, error) { return git.OpenCached(s.Sources.Cache, url) }))
	}
	return repos, nil
}

// allPins returns the pins that can say where a source is. The list starts with first, goes on
// with the project's other pins, and has nil for the official repository.
func (s *Standing) allPins(ctx context.Context, first *lock.Pin) []*lock.Pin {
	pins := []*lock.Pin{first}
	if s.Pins.File != nil {
		pins = append(pins, s.Pins.File.Pins...)
	}
	if submodule := s.Pins.Submodule(ctx); submodule != nil {
		pins = append(pins, submodule)
	}
	return append(pins, nil)
}

// LookUp returns the commit that a ref names in the first of the pin's
// repositories that has it. If none has, the error is a [*NotFetchedError].
func (s *Standing) LookUp(ctx context.Context, pin *lock.Pin, ref string) (*git.Commit, error) {
	repos, err := s.Repositories(ctx, pin, git.IsHex(ref, 40))
	if err != nil {
		return nil, err
	}
	var found *git.Commit
	for _, repo := range repos {
		commit, err := repo.Commit(ref)
		_, missing := errors.AsType[*git.MissingError](err)
		switch {
		case err != nil && !missing && found == nil:
			return nil, err
		case err != nil || found != nil && commit.ID != found.ID:
		case !repo.Partial():
			return commit, nil
		case found == nil:
			found = commit // unless a later one has all its files
		}
	}
	if found == nil {
		return nil, s.Lacks(pin, strings.TrimPrefix(ref, "refs/tags/"))
	}
	return found, nil
}

// A NotFetchedError says that no repository at hand has a ref, and how to get it.
type NotFetchedError struct {
	Ref string
	// Root is the repository that the user named, or "", and By the option or the variable that names it.
	Root  string
	By    report.Text
	Fetch report.Action
	// Declined says that the user asked for a run without the source.
	Declined bool
	// untagged is the repository of a release that is known to have no tag there, or "".
	untagged string
}

// Source is [Standing.LookUp] for a check. It finds nothing if the user asked to go without
// the source.
func (s *Standing) Source(ctx context.Context, pin *lock.Pin, ref string) (*git.Commit, error) {
	if s.Sources.Declined {
		return nil, &NotFetchedError{Ref: ref, Declined: true}
	}
	return s.LookUp(ctx, pin, ref)
}

// Lacks returns the error for a ref that a pin's repositories do not have.
func (s *Standing) Lacks(pin *lock.Pin, ref string) *NotFetchedError {
	root, by := s.NamedRoot(pin)
	return &NotFetchedError{Ref: ref, Root: root, By: by, Fetch: s.Fetching(pin, ref)}
}

// Cause says what is missing, and where.
func (e *NotFetchedError) Cause() string {
	if e.Declined {
		return "the Harness source was not read"
	}
	if e.Root != "" {
		return fmt.Sprintf("%s is not in %s", e.Ref, e.Root)
	}
	return fmt.Sprintf("the Harness source of %s is not here", e.Ref)
}

// Fix says how to get it.
func (e *NotFetchedError) Fix() report.Text {
	if e.Declined {
		return report.Textf("%s was given", report.NoSource).Excused()
	}
	if e.untagged != "" {
		return report.Textf("it has no tag, so %s", fromHistory(e.untagged))
	}
	if e.Root != "" {
		return report.Textf("fetch it there with git, or drop %s and run %s", e.By, e.Fetch)
	}
	return report.Textf("run %s, or pass %s", e.Fetch, report.HarnessRoot)
}

// fromHistory says how to use a release that has no tag, and that only the history of a repository shows.
func fromHistory(remote string) report.Text {
	return report.Textf("run `%s`, and pass %s with that clone", shell.Line("git", "clone", "--bare", git.Redact(remote)), report.HarnessRoot)
}

func (e *NotFetchedError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the same message as an error that keeps its actions.
func (e *NotFetchedError) Unwrap() error { return diag.NewError("%s; %s", e.Cause(), e.Fix()) }

// NotFetched returns the [*NotFetchedError] in err, if there is one.
func NotFetched(err error) (*NotFetchedError, bool) { return errors.AsType[*NotFetchedError](err) }

// A Link is a place where the project takes its DSH from a folder.
type Link struct {
	// Path is absolute, and Root is the checkout that holds it, or "".
	Path, Root string
	At         textfile.Place
	// Submodule marks the checkout of the project's submodule.
	Submodule bool
}

// Links returns one link for each checkout of the Harness that the project builds against. It
// also returns the first link that leads into no checkout.
func (s *Standing) Links(ctx context.Context) ([]Link, error) {
	tree, err := s.Pins.Tree(ctx)
	if err != nil {
		return nil, err
	}
	var links []Link
	submodule := s.Pins.Submodule(ctx)
	add := func(path string, at textfile.Place) {
		l := Link{Path: path, At: at, Submodule: submodule != nil && at == submodule.At}
		if resolved, err := filepath.EvalSymlinks(path); err == nil && confined.GitRoot(resolved) != confined.GitRoot(s.Dir.Path) {
			l.Root = confined.GitRoot(resolved)
		}
		links = append(links, l)
	}
	if s.Pin != nil && s.Pin.Delivery.Text == lock.FromSource {
		path, _ := s.NamedRoot(s.Pin)
		if path == "" {
			path = filepath.Join(s.Dir.Path, s.Pin.Fallback)
		}
		// A host that asks for no package builds against nothing, and needs no checkout.
		if add(path, s.Pin.Delivery.At); links[0].Root == "" && len(tree.Requests()) == 0 {
			links = nil
		}
	}
	if submodule != nil && s.Dir.Exists(submodule.Fallback+"/.git") {
		add(filepath.Join(s.Dir.Path, submodule.Fallback), submodule.At)
	}
	for _, l := range tree.Links {
		path := filepath.FromSlash(l.Path)
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir.Path, filepath.Dir(l.At.File), path)
		}
		add(path, l.At)
	}
	return lists.FirstOfEach(links, func(l Link) string { return l.Root }), nil
}
