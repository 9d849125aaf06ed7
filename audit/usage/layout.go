package usage

import (
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/npm"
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
	// Test marks a test, a mock or a fixture.
	Test bool
	// Built marks committed build output, of which only imports are read.
	Built bool
}

// A layout is what the names of the files and the manifests say of a project.
type layout struct {
	// names are all the project's files, in byte order.
	names []string
	// manifests are by folder.
	manifests map[string]*jsondoc.Value
	// built remembers which folders hold build output.
	built map[string]bool
}

func (l *layout) has(name string) bool {
	_, found := slices.BinarySearch(l.names, name)
	return found
}

// under returns the names inside a folder.
func (l *layout) under(dir string) []string {
	start, _ := slices.BinarySearch(l.names, dir+"/")
	end, _ := slices.BinarySearch(l.names, dir+"0") // the byte after the slash
	return l.names[start:end]
}

// file describes the file with that name. It returns nil for one that belongs
// to a copy of the Harness inside the project.
func (l *layout) file(name string) *File {
	f := &File{Name: name, Package: ".", Test: isTest(name)}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if manifest := l.manifests[dir]; manifest.Get("name").Str() == npm.HarnessRoot {
			return nil
		} else if manifest != nil && f.Package == "." {
			f.Package = dir
		}
	}
	inside := strings.TrimPrefix(name, f.Package+"/")
	if top, _, ok := strings.Cut(inside, "/"); ok && tsread.IsCode(name) {
		f.Built = l.isBuilt(f.Package, top)
	}
	f.Built = f.Built || strings.HasSuffix(name, ".min.js") || strings.HasPrefix(name, ".yarn/") || strings.HasPrefix(name, ".pnp.")
	if l.manifests[f.Package].Get("dsh", "client") != nil && looksLikeClient(inside) {
		f.Side = Client
	}
	return f
}

// isBuilt reports whether the folder top of a package holds build output: it
// is named so, and one of its files has a source of the same name under src.
func (l *layout) isBuilt(pkg, top string) bool {
	if !slices.Contains([]string{"lib", "dist", "build", "out"}, top) {
		return false
	}
	dir := path.Join(pkg, top)
	built, known := l.built[dir]
	if !known {
		built = slices.ContainsFunc(l.under(dir), func(name string) bool {
			return tsread.IsCode(name) && l.resolve(path.Join(pkg, "src", strings.TrimSuffix(name[len(dir):], path.Ext(name)))) != ""
		})
		l.built[dir] = built
	}
	return built
}

// resolve returns the file that a relative import means by target, or "".
func (l *layout) resolve(target string) string {
	stem := target
	if tsread.IsCode(target) {
		stem = strings.TrimSuffix(target, path.Ext(target))
	}
	for _, base := range []string{stem, path.Join(stem, "index")} {
		for _, ext := range []string{".ts", ".tsx", ".mts", ".cts", ".d.ts", ".js", ".jsx", ".mjs", ".cjs"} {
			if l.has(base + ext) {
				return base + ext
			}
		}
	}
	return ""
}

// looksLikeClient judges by its name a file of a package that has a browser half.
func looksLikeClient(name string) bool {
	dir, base := path.Split(name)
	return strings.HasSuffix(base, "sx") || strings.Contains("/"+dir, "/client/") ||
		strings.HasPrefix(base, "client.") && strings.Count(dir, "/") <= 1
}

func isTest(name string) bool {
	dir, base := path.Split(name)
	for folder := range strings.SplitSeq(dir, "/") {
		switch folder {
		case "test", "tests", "__tests__", "__mocks__", "mocks", "fixtures", "__fixtures__", "e2e":
			return true
		}
	}
	return strings.Contains(base, ".test.") || strings.Contains(base, ".spec.") || strings.Contains(base, ".e2e.")
}
