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

// layOut writes the sources of those packages of a commit, or finds them in the cache.
func layOut(ctx context.Context, store *cache.Cache, s *harness.Surface, wanted folderSet, rest string) (*layout, error) {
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
				if l.paths[specifier] = file; !wanted.has(file) {
					l.paths[specifier] = rest
				}
			}
		}
		for specifier, pattern := range s.Wildcards(p) {
			if l.paths[specifier] = rest; !wanted.has(pattern) {
				continue
			}
			prefix, _, _ := strings.Cut(pattern, "*")
			more, err := codeUnder(ctx, s.Commit, path.Dir(prefix))
			if err != nil {
				return nil, err
			}
			l.paths[specifier], files = pattern, append(files, more...)
		}
	}
	files = slices.DeleteFunc(sortedSet(append(files, reached...)), func(name string) bool { return !wanted.has(name) })
	// The key is the files' content, so releases that differ only in their manifests share a folder.
	content := make([]string, len(files))
	for i, name := range files {
		content[i] = name + s.FileID(name).String()
	}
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
