// Package contract writes a project's generated Go contracts, finds them, and checks them.
package contract

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/internal/pinfiles"
	"github.com/dshlock/dshlock/lock"
)

// A Generated is a Go contract in the project, or the file of types beside one.
type Generated struct {
	// Name is its path from the project root.
	Name string
	codegen.Inputs
	// hasTypes is set if its folder has a file of types.
	hasTypes bool
}

// at is the line that records the contract's inputs.
func (g Generated) at() textfile.Place { return textfile.Place{File: g.Name, Line: 2} }

// readGenerated returns nil for a file that dshlock did not write.
func readGenerated(dir *confined.Dir, name string) (*Generated, error) {
	if info, err := dir.Root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	head, err := dir.ReadHead(name, codegen.HeadSize)
	if err != nil {
		return nil, err
	}
	inputs, err := codegen.ReadInputs(name, head)
	if errors.Is(err, codegen.ErrNotGenerated) {
		return nil, nil
	}
	return &Generated{Name: name, Inputs: inputs}, err
}

// Find finds the project's own generated contracts: not those of a
// vendored module, nor of a folder with a pin of its own.
func Find(ctx context.Context, s *standing.Standing) ([]*Generated, error) {
	files, err := s.Dir.Files(ctx)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		before, _, vendored := strings.Cut("/"+name, "/vendor/")
		return path.Ext(name) != ".go" || vendored && s.Dir.Exists("."+before+"/vendor/modules.txt")
	})
	found, err := parallel.Map(ctx, files, func(name string) (*Generated, error) { return readGenerated(s.Dir, name) })
	found = slices.DeleteFunc(found, func(g *Generated) bool { return g == nil || !owns(ctx, s, path.Dir(g.Name)) })
	for _, g := range found {
		g.hasTypes = slices.ContainsFunc(found, func(other *Generated) bool { return other.Types && path.Dir(other.Name) == path.Dir(g.Name) })
	}
	return found, err
}

// owns reports whether no folder between the project's root and this one has a pin of its own.
// The packages of a workspace's member are no such pin.
func owns(ctx context.Context, s *standing.Standing, folder string) bool {
	for ; folder != "."; folder = path.Dir(folder) {
		dir, err := confined.Open(filepath.Join(s.Dir.Path, folder))
		if err != nil {
			continue
		}
		nested, err := pinfiles.Read(ctx, dir)
		_ = dir.Close()
		if err != nil || nested.File != nil && (nested.File.Kind != lock.Packages || !isMember(ctx, s, folder)) {
			return false
		}
	}
	return true
}

func isMember(ctx context.Context, s *standing.Standing, folder string) bool {
	tree, err := s.Pins.Tree(ctx)
	return err == nil && tree.HasMember(folder)
}

// Regenerating returns the action that writes the contract afresh for a pin.
func (g Generated) Regenerating(s *standing.Standing, pin *lock.Pin) report.Action {
	name, verb := g.Name, report.Generate
	if g.Types { // they are written with the contract of their folder
		name = path.Dir(name)
	}
	if g.hasTypes {
		verb = report.GenerateTypes
	}
	out, err := filepath.Rel(s.Sources.Here, filepath.Join(s.Dir.Path, name))
	if err != nil {
		out = name
	}
	return s.On(pin, verb.With(filepath.ToSlash(out)))
}
