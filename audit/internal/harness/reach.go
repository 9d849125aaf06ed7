package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/npm"
)

// A sourceFile is a file that an entry point reaches.
type sourceFile struct {
	path string
	// host is set if an entry point other than "./client" reaches it within its package, and client if
	// a "./client" entry point reaches it from any package.
	host, client bool
	// notable is set if it adds to the tables of the whole workspace. No other file is decoded for them
	// when the cache is warm.
	notable bool
}

// The declarations that are looked for in every file, since they move between packages.
const (
	recordsName  = "SessionEventMap"
	slotsName    = "SlotMap"
	platformName = "PLATFORM_MODULES"
	formatName   = "SESSION_FORMAT_VERSION"
	bundlesName  = "DEFAULT_PROFILE_BUNDLES"
)

func isDomain(d *ts.Decl) bool {
	return d.Value != nil && d.Value.Kind == ts.CallValue && d.Value.Text == "defineDomain"
}

// isLandmark reports whether d is an augmentation, a storage domain, or has one of the names above.
func isLandmark(d ts.Decl) bool {
	switch d.Name {
	case recordsName, slotsName, platformName, formatName, bundlesName:
		return true
	}
	return d.Kind == ts.AmbientModule || d.Kind == ts.Global || isDomain(&d)
}

func isClientEntry(specifier string) bool {
	_, subpath := npm.SplitSpecifier(specifier)
	return subpath == "./client" || strings.HasPrefix(subpath, "./client/")
}

// findSources returns the files that the packages' entry points reach, in other packages too if across
// is set, and why there may be more.
func (s *Surface) findSources(packages []*Package, across bool) (sources []sourceFile, doubt string) {
	var specifiers, hostRoots, clientRoots []string
	for _, pkg := range packages {
		specifiers = append(specifiers, pkg.Specifiers()...)
	}
	for i, entry := range inParallel(specifiers, s.Entry) {
		switch {
		case !entry.Present():
			doubt = cmp.Or(doubt, entry.Reason)
		case isClientEntry(specifiers[i]):
			clientRoots = append(clientRoots, entry.File)
		default:
			hostRoots = append(hostRoots, entry.File)
		}
	}
	all := s.reach(slices.Concat(hostRoots, clientRoots), across)
	host, client := s.reach(hostRoots, false), s.reach(clientRoots, across)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		f := s.skim(name)
		doubt = cmp.Or(doubt, f.doubt)
		for _, l := range s.links(f) {
			doubt = cmp.Or(doubt, l.doubt)
		}
		notable := f.doubt == "" && f.parsed.notable
		sources = append(sources, sourceFile{name, host[name], client[name], notable})
	}
	return sources, doubt
}

// reach returns the roots and the files that they import, from other packages too if across is set.
func (s *Surface) reach(roots []string, across bool) map[string]bool {
	seen := map[string]bool{}
	var next []string
	add := func(name string) {
		if name != "" && !seen[name] {
			seen[name], next = true, append(next, name)
		}
	}
	for _, root := range roots {
		add(root)
	}
	for len(next) > 0 {
		level := inParallel(next, func(name string) []link { return s.links(s.skim(name)) })
		next = nil
		for _, links := range level {
			for _, l := range links {
				if l.relative || across {
					add(l.path)
				}
			}
		}
	}
	return seen
}
