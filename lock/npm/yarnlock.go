package npm

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/lock/files/textfile"
)

// readYarnLock reads the yarn.lock of any Yarn. An entry's key lists the
// requests that it answers; Yarn 1 gives its address as "resolved", and later
// ones give name@specifier as "resolution".
func readYarnLock(file string, text []byte) ([]Copy, error) {
	var copies []Copy
	var entry *Copy
	for r := range outline(text, 1) {
		switch {
		case r.depth == 0:
			entry = nil
			if !mentionsDSH(r.key) {
				continue
			}
			first, _, _ := strings.Cut(string(r.key), ",")
			if name, spec := splitSpec(strings.TrimSuffix(first, `"`)); IsDSH(name) {
				copies = append(copies, Copy{Name: name, Origin: OriginOf(name, spec), At: textfile.Place{File: file, Line: r.line}})
				entry = &copies[len(copies)-1]
			}
		case entry == nil:
		case string(r.key) == "version":
			entry.Version = string(r.value)
		case string(r.key) == "resolved" && entry.Origin == Registry:
			entry.Origin = originOfDownload(entry.Name, entry.Version, string(r.value))
		case string(r.key) == "resolution":
			name, spec := splitSpec(string(r.value))
			spec, _, _ = strings.Cut(spec, "::")
			if entry.Origin = OriginOf(name, spec); name != entry.Name {
				entry.Origin = Aliased
			}
		}
	}
	return withoutPatchBases(copies), nil
}

// withoutPatchBases drops the release that a patch applies to: Yarn lists it
// beside the patched copy, and installs only the latter. It also drops the
// version that Yarn makes up for a link.
func withoutPatchBases(copies []Copy) []Copy {
	patched := map[[2]string]bool{}
	for i, c := range copies {
		switch c.Origin {
		case Patched:
			patched[[2]string{c.Name, c.Version}] = true
		case Linked, Workspace:
			copies[i].Version = ""
		}
	}
	return slices.DeleteFunc(copies, func(c Copy) bool { return c.Origin == Registry && patched[[2]string{c.Name, c.Version}] })
}
