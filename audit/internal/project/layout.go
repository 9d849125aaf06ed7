package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/pinfiles"
)

// A Side is where code runs. The two have separate contexts.
type Side uint8

// The sides.
const (
	Host Side = iota
	Client
)

// A File is a file of the project that was read.
type File struct {
	// Name is slash-separated and relative to the project root.
	Name string
	// Package is the folder of the nearest package.json, or ".".
	Package string
	Side    Side
	// Code marks TypeScript and JavaScript, and Imports lists the specifiers that it imports.
	Code    bool
	Imports []string
	// Test marks a test, a mock or a fixture.
	Test bool
	// Entry marks what a manifest or a row loads, and the source that it is built
	// from. mayBeEntry marks each file of a package where that source cannot be told.
	Entry, mayBeEntry bool
	// Unshipped marks a script or an experiment, beside a plugin, that no entry point leads to.
	// Uncompiled marks a file that the project's tsconfig files leave out.
	// Transpiled marks one that is built with no check against the Harness's types.
	Unshipped, Uncompiled, Transpiled bool
	// Unloaded marks a plugin that a bundle exports and no row of the project loads, and what only that leads to.
	Unloaded bool
	// Static are the imports that are resolved before it runs.
	Static []ts.Import
	// Startup lists what surely happens when it is loaded as a plugin: each Inject that it waits for, each Service that
	// apply reads, the place of each Call into the Harness and of each Module that it requires,
	// the Literal name of what it registers, and its id as a Bundle.
	Startup []Root
	// Built marks committed build output.
	Built bool
	// Bundled marks a bundle that the browser's module loader runs as it is.
	Bundled bool
	// ReadsRoot marks a file that reads ctx.root, through which any service can be read with no inject.
	ReadsRoot bool
	// Rows are the rows and patches of a cordis file. Patches marks one that a manifest names as its bundle's patch.
	Rows    []*CordisRow `packed:"-"`
	Patches bool

	// Asks holds, for each service that the file reaches, the members that the project reads of it from there.
	Asks map[string]map[string]bool `packed:"-"`

	lines textfile.LineStarts `packed:"-"`
	// unchecked lists the lines on which a comment has the compiler allow anything.
	unchecked []int `packed:"-"`
}

// A layout is what the names of the files and the manifests say of a project.
type layout struct {
	dir *confined.Dir
	// names are all the project's files, in byte order.
	names []string
	// manifests are by folder, and packages by name.
	manifests, packages map[string]*npm.Manifest
	// aliases and compiled are the "paths" and the files of the tsconfig files.
	aliases  aliases
	compiled map[string]bool
	// initials has each byte that a specifier for one of the project's files may start with.
	initials string
	// patches are the cordis files that manifests name.
	patches map[string]bool
	// unread says why some manifests or nested repositories could not be read.
	unread []string
}

// readLayout lists the project.
func readLayout(ctx context.Context, dir *confined.Dir) (l *layout, err error) {
	l = &layout{
		dir: dir, manifests: map[string]*npm.Manifest{}, packages: map[string]*npm.Manifest{}, patches: map[string]bool{},
		aliases: aliases{}, compiled: map[string]bool{}, initials: ".",
	}
	unread := func(err error) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // git may list a file that was deleted
			l.unread = append(l.unread, err.Error())
		}
	}
	if l.names, err = listFiles(ctx, dir, unread); err != nil {
		return nil, err
	}
	for _, name := range l.names {
		if path.Base(name) != npm.ManifestFile || l.inHarness(name) {
			continue
		}
		manifest, err := npm.ReadManifest(dir, name)
		if err != nil {
			if !IsTest(name) {
				unread(err)
			}
			continue
		}
		if l.manifests[manifest.Folder] = manifest; manifest.Name() != "" && !IsTest(name) {
			l.packages[manifest.Name()], l.initials = manifest, l.initials+manifest.Name()[:1]
		}
		for _, patch := range manifest.BundlePatches() {
			l.patches[patch] = true
		}
	}
	return l, nil
}

// listFiles lists the project's files, with those of the repositories inside it.
func listFiles(ctx context.Context, dir *confined.Dir, unread func(error)) ([]string, error) {
	listing, err := dir.Listing(ctx)
	if err != nil || len(listing.Repositories) == 0 {
		return listing.Files, err
	}
	names, harness := slices.Clone(listing.Files), pinfiles.HarnessSubmodule(ctx, dir)
	for nested := slices.Clone(listing.Repositories); len(nested) > 0; nested = nested[1:] {
		switch folder := nested[0]; {
		case folder == harness || npm.IsHarness(dir, folder) || dir.IsDshlock(folder):
		case len(dir.ReadDir(folder)) == 0:
			unread(textfile.Place{File: folder}.Errorf("the submodule is not checked out"))
		default:
			inner, err := dir.ListNested(ctx, folder)
			unread(err)
			names, nested = append(names, inner.Files...), append(nested, inner.Repositories...)
		}
	}
	slices.Sort(names)
	return names, nil
}

// candidates returns the files that can hold uses or waivers.
func (l *layout) candidates() (files []*File) {
	for _, name := range l.names {
		ext := path.Ext(name)
		code := ts.IsCode(name) || summary.IsComponent(name) || ext == ""
		isYAML := (ext == ".yml" || ext == ".yaml") && !slices.Contains(npm.LockfileNames(), path.Base(name))
		ofYarn := strings.HasPrefix(name, ".yarn/") || strings.HasPrefix(name, ".pnp.")
		if !code && !isYAML && !l.patches[name] && path.Base(name) != npm.ManifestFile || ofYarn || l.inHarness(name) {
			continue
		}
		file := &File{Name: name, Package: l.packageOf(name), Code: code, Test: IsTest(name), Patches: l.patches[name]}
		inside := strings.TrimPrefix(name, file.Package+"/")
		if file.Built = code && l.isBuilt(file.Package, inside); file.Built && ts.IsDeclarations(name) {
			continue
		}
		if manifest := l.manifests[file.Package]; manifest != nil && hasClient(manifest) && looksLikeClient(inside) {
			file.Side = Client
		}
		files = append(files, file)
	}
	return files
}

// inHarness reports whether a file belongs to a copy of the Harness inside the project.
func (l *layout) inHarness(name string) bool {
	return slices.ContainsFunc(tsconfig.Ancestors(name), func(dir string) bool {
		return dir != "." && l.manifests[dir] != nil && l.manifests[dir].Name() == npm.HarnessRoot
	})
}

func (l *layout) packageOf(name string) string {
	return cmp.Or(lists.Find(tsconfig.Ancestors(name), func(dir string) bool { return l.manifests[dir] != nil }), ".")
}

func (l *layout) isCordisFile(name string) bool {
	return l.patches[name] || strings.Contains(path.Base(name), "cordis") || strings.HasSuffix(name, ".patch.yml")
}

func (l *layout) has(name string) bool {
	_, found := slices.BinarySearch(l.names, name)
	return found
}

// resolve returns the file that an import of target means, or "".
func (l *layout) resolve(target string) string { return lists.Find(ts.Candidates(target), l.has) }

// isBuilt reports whether a file of a package is build output: it lies in a
// folder that builds write to, and is a declaration file, has a source map, or
// has a source of the same name under src. Its neighbours say nothing of it.
func (l *layout) isBuilt(pkg, inside string) bool {
	if ts.IsTypeScript(inside) && !ts.IsDeclarations(inside) {
		return false
	}
	for _, output := range tsconfig.CustomaryOutputs() {
		rest, ok := strings.CutPrefix(inside, output.To+"/")
		if !ok || output.To == "types" { // by itself, that folder holds declarations written by hand
			continue
		}
		source := path.Join(pkg, output.From, strings.TrimSuffix(rest, path.Ext(rest)))
		return ts.IsDeclarations(inside) || l.has(path.Join(pkg, inside+".map")) || l.resolve(source) != ""
	}
	return strings.HasSuffix(inside, ".min.js")
}

// hasClient reports whether a package has a half that runs in the browser.
func hasClient(manifest *npm.Manifest) bool {
	return manifest.Doc.Get("dsh", "client") != nil || manifest.Doc.Get("exports", "./client") != nil
}

// looksLikeClient judges by its name a file of a package that has a browser half.
func looksLikeClient(name string) bool {
	dir, base := path.Split(name)
	return strings.HasSuffix(base, "sx") || summary.IsComponent(base) || strings.Contains("/"+dir, "/client/") ||
		strings.HasPrefix(base, "client.") && strings.Count(dir, "/") <= 1
}

// IsTest reports whether a path is that of a test, a mock or a fixture.
func IsTest(name string) bool {
	dir, base := path.Split(name)
	folders := []string{"test", "tests", "__tests__", "__mocks__", "mocks", "fixtures", "__fixtures__", "e2e", "testdata", "androidTest", "Tests"}
	marks := []string{".test.", ".spec.", ".e2e.", "_test.", "Test.kt", "Test.java", "Tests.swift"}
	return slices.ContainsFunc(strings.Split(dir, "/"), func(folder string) bool { return slices.Contains(folders, folder) }) ||
		strings.HasPrefix(base, "test_") || slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(base, mark) })
}
