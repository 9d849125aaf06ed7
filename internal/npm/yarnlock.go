package npm

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// readYarnLock reads the yarn.lock of any Yarn. An entry's key lists the
// requests that it answers; Yarn 1 gives its address as "resolved", and later
// ones give name@specifier as "resolution".
func readYarnLock(file string, text []byte) ([]Copy, error) {
	var copies []Copy
	var entry *Copy
	metadata := false
	if isJSON(text) {
		return nil, unreadable(textfile.Place{File: file, Line: 1}, "Yarn's JSON format")
	}
	for r := range outline(text, 1) {
		switch {
		case r.depth == 0:
			entry, metadata = nil, string(r.key) == "__metadata"
			if !mentionsScope(r.key) {
				continue
			}
			first, _, _ := strings.Cut(string(r.key), ",")
			name, spec := splitSpec(strings.TrimSuffix(first, `"`))
			if request, ok := requestOf(name, spec, textfile.Place{File: file, Line: r.line}); ok {
				copies = append(copies, Copy{Name: request.Name, Origin: request.Origin(), At: request.At})
				entry = &copies[len(copies)-1]
			}
		case metadata && string(r.key) == "version":
			if err := knownFormat(textfile.Place{File: file, Line: r.line}, string(r.value), 1, 10); err != nil {
				return nil, err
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
	patched := map[string]bool{}
	for i, c := range copies {
		switch c.Origin {
		case Patched:
			patched[c.key()] = true
		case Linked, Workspace:
			copies[i].Version = ""
		}
	}
	return slices.DeleteFunc(copies, func(c Copy) bool { return c.Origin == Registry && patched[c.key()] })
}
