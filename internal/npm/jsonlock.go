package npm

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// parseJSONLock returns the entries of a lockfile that may be about the Harness. Its format must lie between oldest and newest.
func parseJSONLock(file string, text []byte, oldest, newest int) (*jsondoc.Value, error) {
	// An escape could spell the scope.
	doc, err := jsondoc.ParseEntries(file, text, func(entry []byte) bool { return mentionsScope(entry) || bytes.Contains(entry, []byte(`\`)) })
	if format := doc.Get("lockfileVersion"); format != nil {
		err = cmp.Or(knownFormat(format.Place, format.Text, oldest, newest), err)
	}
	for _, v := range []*jsondoc.Value{doc, doc.Get("packages"), doc.Get("projects"), doc.Get(Dependencies)} {
		if v != nil && !v.Is(jsondoc.Object) {
			err = cmp.Or(err, v.Place.Errorf("expected an object"))
		}
	}
	return doc, err
}

func isJSON(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) }

// withoutTrailingCommas blanks the commas that Bun and pnpm put after a last
// member, so that the text is JSON.
func withoutTrailingCommas(text []byte) []byte {
	text = bytes.Clone(text)
	for i, c := range text {
		if c != '}' && c != ']' {
			continue
		}
		if before := bytes.TrimRight(text[:i], " \t\r\n"); bytes.HasSuffix(before, []byte(",")) {
			before[len(before)-1] = ' '
		}
	}
	return text
}

// readBunLock reads a bun.lock. A key is the path of names at which a package is
// installed, and its value is a list that starts with name@specifier.
func readBunLock(file string, text []byte) (copies []Copy, err error) {
	doc, err := parseJSONLock(file, withoutTrailingCommas(text), 0, 3)
	for _, entry := range doc.Get("packages").Members() {
		if len(entry.Elements()) == 0 {
			return nil, cmp.Or(err, entry.Place.Errorf("the entry of %s is not a list that starts with its package", entry.Key))
		}
		name, spec := splitSpec(entry.Items[0].Text)
		if asked := lastPackage(entry.Key); inScope(asked) && asked != name {
			copies = append(copies, Copy{Name: asked, Origin: Aliased, At: entry.Place})
		} else if inScope(name) {
			copies = append(copies, lockedCopy(name, spec, entry.Place))
		}
	}
	return copies, err
}

// readPnpmJSONLock reads pnpm's format 13, whose packages are keyed by name@specifier.
// An entry's array of snapshots has one for each copy, as in [readPnpmLock].
func readPnpmJSONLock(file string, text []byte) (copies []Copy, err error) {
	doc, err := parseJSONLock(file, withoutTrailingCommas(text), 13, 13)
	for _, entry := range slices.Concat(doc.Get("projects").Members(), doc.Get("packages").Members()) {
		if name, spec := splitPnpmKey(entry.Key); inScope(name) {
			c := lockedCopy(name, spec, entry.Place)
			c.Version = cmp.Or(entry.Get("version").Str(), c.Version)
			copies = append(copies, slices.Repeat([]Copy{c}, max(1, len(entry.Get("snapshots").Elements())))...)
		}
		copies = append(copies, linksIn(entry, entry.Place)...)
	}
	return copies, err
}

// linksIn returns the packages of the Harness that an entry of format 13 takes from a folder.
func linksIn(entry *jsondoc.Value, at textfile.Place) (copies []Copy) {
	for _, v := range slices.Concat(entry.Members(), entry.Elements()) {
		if inScope(v.Key) && strings.HasPrefix(cmp.Or(v.Get("version"), v).Str(), "link:") {
			copies = append(copies, Copy{Name: v.Key, Origin: Linked, At: at})
		}
		copies = append(copies, linksIn(v, at)...)
	}
	return copies
}

// readPackageLock gathers the copies in a package-lock.json.
func readPackageLock(file string, text []byte) (copies []Copy, err error) {
	doc, err := parseJSONLock(file, text, 1, 3)
	// Format 3 has "packages", format 1 "dependencies", and format 2 both.
	for _, entry := range doc.Get("packages").Members() {
		const parent = "node_modules/"
		if i := strings.LastIndex(entry.Key, parent); i >= 0 {
			copies = appendInstalled(copies, entry.Key[i+len(parent):], entry)
		}
	}
	if copies == nil {
		copies = appendNested(nil, doc)
	}
	return copies, err
}

// appendNested appends the copies that format 1 nests under "dependencies".
func appendNested(copies []Copy, parent *jsondoc.Value) []Copy {
	for _, entry := range parent.Get(Dependencies).Members() {
		copies = appendInstalled(appendNested(copies, entry), entry.Key, entry)
	}
	return copies
}

// appendInstalled appends what is installed under a name, which may be an alias, if that is a package of the Harness.
func appendInstalled(copies []Copy, name string, entry *jsondoc.Value) []Copy {
	own, version := entry.Get("name").Str(), entry.Get("version").Str()
	if !inScope(name) {
		// Format 1 gives an alias in the version's place.
		name, version, _ = released(cmp.Or(own, name), version)
	}
	c := Copy{Name: name, Version: version, At: entry.Place}
	switch {
	case !inScope(name):
		return copies
	case entry.Get("link").True():
		c.Origin = Linked
	case cmp.Or(own, name) != name:
		c.Origin = Aliased
	case strings.Contains(version, ":"): // format 1 puts an address there too
		c.Origin, c.Version = OriginOf(name, version), ""
	default:
		c.Origin = originOfDownload(name, version, entry.Get("resolved").Str())
	}
	return append(copies, c)
}
