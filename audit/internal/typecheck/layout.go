package typecheck

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// untypedFile is empty and so no module. What is imported from it is "any", as a value and as a type.
const untypedFile = "untyped.d.ts"

// A layout is a commit's sources on disk.
type layout struct {
	*cache.Folder
	paths    map[string]string // the file, from the folder, of each specifier or wildcard
	scopes   map[string]bool   // see [npm.ScopeOf]
	problems []string
}

// layOut writes the sources of the wanted packages of a commit, or with nil of all, or finds them in the cache.
func layOut(ctx context.Context, store *cache.Cache, s *harness.Surface, wanted map[*harness.Package]bool, rest string) (*layout, error) {
	isWanted := func(file string) bool { return wanted == nil || wanted[s.PackageOf(file)] }
	l := &layout{paths: map[string]string{}, scopes: map[string]bool{}}
	reached, incomplete := s.Sources()
	if incomplete != "" {
		l.problems = []string{fmt.Sprintf("part of commit %.12s cannot be read: %s", s.Commit.ID, incomplete)}
	}
	var files []string
	packages, _ := s.Packages()
	for _, p := range packages {
		l.scopes[npm.ScopeOf(p.Name)] = true
		for _, specifier := range p.Specifiers() {
			if file := s.Entry(specifier).File; file != "" {
				if l.paths[specifier] = file; !isWanted(file) {
					l.paths[specifier] = rest
				}
			}
		}
	}
	for specifier, pattern := range s.Wildcards() {
		if l.paths[specifier] = rest; !isWanted(pattern) {
			continue
		}
		prefix, _, _ := strings.Cut(pattern, "*")
		more, err := codeUnder(ctx, s.Commit, path.Dir(prefix))
		if err != nil {
			return nil, err
		}
		l.paths[specifier], files = pattern, append(files, more...)
	}
	files = slices.DeleteFunc(lists.SortedSet(append(files, reached...)), func(name string) bool { return !isWanted(name) })
	// The key is the files' content, so releases that differ only in their manifests share a folder.
	content := lists.Map(files, func(name string) string { return name + s.FileID(name).String() })
	var err error
	l.Folder, err = store.Folder(ctx, cache.NewKey("typecheck sources", content...), func(dir string) error {
		_, err := parallel.Map(ctx, files, func(name string) (struct{}, error) { return struct{}{}, writeSource(s.Commit, name, dir) })
		return errors.Join(err, os.WriteFile(filepath.Join(dir, unreachedFile), []byte(unreachedText), 0o666), os.WriteFile(filepath.Join(dir, untypedFile), nil, 0o666))
	})
	return l, err
}

func codeUnder(ctx context.Context, commit *git.Commit, dir string) ([]string, error) {
	var files []string
	err := commit.Walk(ctx, dir, func(name string, entry git.Entry) error {
		if entry.Name == "node_modules" {
			return fs.SkipDir
		}
		if entry.Mode.IsRegular() && ts.IsCode(name) {
			files = append(files, name)
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// writeSource writes a file of the Harness, marked so that the compiler takes types from it and
// spends no time on looking for errors in it.
func writeSource(commit *git.Commit, name, dir string) error {
	data, err := commit.ReadText(name)
	if err != nil {
		return err
	}
	data = withoutBodies(name, data)
	marked := []byte("// @ts-nocheck\n")
	if bytes.HasPrefix(data, []byte("#!")) {
		marked = append(marked, "//"...)
	}
	name = filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, append(marked, data...), 0o666)
}

// A project's imports reach a small part of the Harness, and only those packages
// are laid out. Every other specifier leads to this file, which has a type error.
// If the compiler reports it, something that dshlock does not read, such as an
// installed package, imports more, and the check is made again with all of the Harness.
const (
	unreachedFile = "unreached.ts"
	unreachedText = witnessText
)

// withoutBodies empties the functions whose result type is written, since no
// type that a caller sees can depend on their bodies. A body that imports
// something stays: the module may add to other modules' types.
func withoutBodies(name string, text []byte) []byte {
	if !ts.IsTypeScript(name) {
		return text
	}
	f, err := ts.Tokenize(name, text)
	if err != nil {
		return text // the compiler says what is wrong with it
	}
	defer f.Release()
	var out []byte
	done := 0
	for i := 0; i < len(f.Tokens); i++ {
		if !f.Is(i, ")") || !f.Is(i+1, ":") || f.Is(i+2, "{") {
			continue
		}
		open := f.TypeEnd(i + 2)
		if !f.Is(open, "{") || f.Tokens[open].Newline || imports(f, open) {
			continue
		}
		i = f.Match(open)
		out, done = append(out, text[done:f.Tokens[open].End]...), int(f.Tokens[i].Start)
	}
	return append(out, text[done:]...)
}

// imports reports whether a block has an import(…).
func imports(f *ts.File, open int) bool {
	for i, end := open, f.Match(open); i < end; i++ {
		if f.Is(i, "import") && f.Is(i+1, "(") {
			return true
		}
	}
	return false
}
