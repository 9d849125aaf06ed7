package standing

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/lock"
)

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
		if !slices.ContainsFunc(links, func(seen Link) bool { return seen.Root == l.Root }) {
			links = append(links, l)
		}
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
	return links, nil
}
