package audit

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
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/source"
)

// rootVariable names a repository of the Harness for every project.
const rootVariable = "DSH_HARNESS_ROOT"

// repository returns the URL of the Harness that a pin, which may be nil, is on.
func repository(pin *lock.Pin) string {
	if pin == nil {
		return ledger.Repository
	}
	return cmp.Or(pin.Repository, ledger.Repository)
}

// remote returns the address to fetch a pin's repository from.
func (p *Project) remote(pin *lock.Pin) string {
	url := repository(pin)
	if !strings.Contains(url, ":") && !filepath.IsAbs(url) {
		return filepath.Join(p.Dir.Path, url)
	}
	return url
}

// namedRoot returns the repository that the user named by flag or variable,
// and by what. No other is then read.
func (p *Project) namedRoot(pin *lock.Pin) (path, by string) {
	if p.options.HarnessRoot != "" {
		return p.path(p.options.HarnessRoot), "--harness-root"
	}
	variables := []string{rootVariable}
	if pin != nil && pin.Variable != "" {
		variables = []string{pin.Variable, rootVariable}
	}
	for _, variable := range variables {
		if value := os.Getenv(variable); value != "" {
			return p.path(value), variable
		}
	}
	return "", ""
}

// repositories returns where to look for a pin's source, in order. With
// anywhere, it adds the cached copies of other repositories, which may hold a
// commit but whose refs mean something else.
func (p *Project) repositories(ctx context.Context, pin *lock.Pin, anywhere bool) ([]*source.Repo, error) {
	if path, by := p.namedRoot(pin); path != "" {
		repo, err := p.openPath(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", by, err)
		}
		return []*source.Repo{repo}, nil
	}
	pins := slices.DeleteFunc(p.allPins(ctx, pin), func(other *lock.Pin) bool {
		return !anywhere && source.Canonical(p.remote(other)) != source.Canonical(p.remote(pin))
	})
	var repos []*source.Repo
	add := func(repo *source.Repo, err error) error {
		if err == nil && !slices.Contains(repos, repo) {
			repos = append(repos, repo)
		}
		return err
	}
	for _, pin := range pins {
		if pin == nil || pin.Fallback == "" {
			continue
		}
		if err := add(p.openPath(filepath.Join(p.Dir.Path, pin.Fallback))); err != nil && !errors.Is(err, source.ErrNotRepository) {
			return nil, err
		}
	}
	for _, pin := range pins {
		url := p.remote(pin)
		// A copy that cannot be opened counts as not fetched.
		_ = add(p.openRepo("cache "+url, func() (*source.Repo, error) { return source.OpenCached(p.options.Cache, url) }))
	}
	return repos, nil
}

// allPins returns first, the project's other pins that can say where a source
// is, and nil, which stands for the official repository.
func (p *Project) allPins(ctx context.Context, first *lock.Pin) []*lock.Pin {
	pins := []*lock.Pin{first}
	if p.pins.File != nil {
		pins = append(pins, p.pins.File.Pins...)
	}
	if submodule := p.pins.Submodule(ctx); submodule != nil {
		pins = append(pins, submodule)
	}
	return append(pins, nil)
}

func (p *Project) openPath(path string) (*source.Repo, error) {
	return p.openRepo(path, func() (*source.Repo, error) { return source.Open(path) })
}

func (p *Project) openRepo(key string, open func() (*source.Repo, error)) (*source.Repo, error) {
	if p.repos[key] == nil {
		repo, err := open()
		if err != nil {
			return nil, err
		}
		p.repos[key], p.closers = repo, append(p.closers, repo)
	}
	return p.repos[key], nil
}

// A notFetchedError says that no repository at hand has a ref, and how to get it.
type notFetchedError struct {
	ref string
	// root is the repository that the user named, and by the flag or variable.
	root, by string
	fetch    string
}

// lacks returns the error for a ref that a pin's repositories do not have.
func (p *Project) lacks(pin *lock.Pin, ref string) *notFetchedError {
	root, by := p.namedRoot(pin)
	return &notFetchedError{ref, root, by, p.fetchCommand(pin, ref)}
}

func (e *notFetchedError) cause() string {
	if e.root != "" {
		return fmt.Sprintf("%s is not in %s, which %s names", e.ref, e.root, e.by)
	}
	return fmt.Sprintf("the Harness source of %s is not here", e.ref)
}

func (e *notFetchedError) fix() string {
	if e.root != "" {
		return fmt.Sprintf("fetch it there with git, or drop %s and run `%s`", e.by, e.fetch)
	}
	return fmt.Sprintf("run `%s`, or pass --harness-root", e.fetch)
}

func (e *notFetchedError) Error() string { return e.cause() + "; " + e.fix() }

func notFetched(err error) (*notFetchedError, bool) { return errors.AsType[*notFetchedError](err) }

// lookUp returns the commit that a ref names in the first of the pin's
// repositories that has it. If none has, the error is a *notFetchedError.
func (p *Project) lookUp(ctx context.Context, pin *lock.Pin, ref string) (*source.Commit, error) {
	repos, err := p.repositories(ctx, pin, lock.IsHex(ref, 40))
	if err != nil {
		return nil, err
	}
	var found *source.Commit
	for _, repo := range repos {
		commit, err := repo.Commit(ref)
		_, missing := errors.AsType[*source.MissingError](err)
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
		return nil, p.lacks(pin, strings.TrimPrefix(ref, "refs/tags/"))
	}
	return found, nil
}
