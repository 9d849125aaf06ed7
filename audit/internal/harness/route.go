package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/npm"
)

// A route is one subpath of a manifest. It has no targets if it is closed with null.
type route struct {
	subpath string
	targets []string // declaration files first
	implied bool     // by a manifest with no "exports"
}

func routesOf(manifest *jsondoc.Value) []route {
	exports := manifest.Get("exports")
	if exports == nil || exports.Is(jsondoc.Null) {
		main := slices.DeleteFunc([]string{manifest.Get("types").Str(), manifest.Get("typings").Str(), manifest.Get("module").Str(), manifest.Get("main").Str()},
			func(target string) bool { return target == "" })
		return []route{{".", append(main, "index.js"), len(main) == 0}, {"./*", []string{"./*"}, true}}
	}
	members := exports.Members()
	if len(members) == 0 || !strings.HasPrefix(members[0].Key, ".") {
		return []route{{subpath: ".", targets: targetsOf(exports)}}
	}
	routes := make([]route, len(members))
	for i, member := range members {
		routes[i] = route{subpath: member.Key, targets: targetsOf(member)}
	}
	return routes
}

// targetsOf returns the files under every condition of an "exports" value.
func targetsOf(value *jsondoc.Value) []string {
	if value.Is(jsondoc.String) {
		return []string{value.Text}
	}
	var types, others []string
	for _, item := range value.Items {
		if item.Key == "types" {
			types = append(types, targetsOf(item)...)
		} else {
			others = append(others, targetsOf(item)...)
		}
	}
	return append(types, others...)
}

// match finds the route for a subpath as Node does, and what its "*" stands for.
func (p *Package) match(subpath string) (best route, star string) {
	longest := -1
	for _, r := range p.routes {
		prefix, suffix, wild := strings.Cut(r.subpath, "*")
		if !wild && r.subpath == subpath {
			return r, ""
		}
		rest, ok := strings.CutPrefix(subpath, prefix)
		if wild && ok && strings.HasSuffix(rest, suffix) && (len(prefix) > longest || len(prefix) == longest && len(r.subpath) > len(best.subpath)) {
			best, star, longest = r, strings.TrimSuffix(rest, suffix), len(prefix)
		}
	}
	return best, star
}

// Targets returns the files to which any package's manifest leads a subpath, under one condition or another.
func Targets(manifest *jsondoc.Value, subpath string) (files []string) {
	r, star := (&Package{routes: routesOf(manifest)}).match(subpath)
	for _, target := range r.targets {
		files = append(files, path.Clean(strings.ReplaceAll(target, "*", star)))
	}
	return files
}

// Specifiers returns, in byte order, the import specifiers that the package lists one by one. It
// leaves out wildcard subpaths, which [Surface.Entry] resolves all the same.
func (p *Package) Specifiers() []string {
	var specifiers []string
	for _, r := range p.routes {
		if len(r.targets) > 0 && !r.implied && !strings.Contains(r.subpath, "*") && (r.subpath == "." || strings.HasPrefix(r.subpath, "./")) {
			specifiers = append(specifiers, p.Name+r.subpath[1:])
		}
	}
	slices.Sort(specifiers)
	return specifiers
}

// LeavesOut reports whether a wildcard of the package's "exports" leads a specifier to a file that
// its "files" keep out of the published package.
func (p *Package) LeavesOut(specifier string) bool {
	_, subpath := npm.SplitSpecifier(specifier)
	r, star := p.match(subpath)
	if len(p.files) == 0 || r.implied || star == "" {
		return false
	}
	return !slices.ContainsFunc(r.targets, func(target string) bool {
		file := path.Clean(strings.ReplaceAll(target, "*", star))
		return slices.ContainsFunc(p.files, func(pattern string) bool { return mayPublish(pattern, file) })
	})
}

// mayPublish reports whether a file starts as a pattern of "files" does, up to its first wildcard.
func mayPublish(pattern, file string) bool {
	start := pattern[:strings.IndexAny(pattern+"*", "*?[{(")]
	return strings.HasPrefix("/"+file, path.Clean("/"+start))
}
