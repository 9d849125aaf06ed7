package npm

import (
	"cmp"
	"strings"
)

// readPackageLock gathers the copies in a package-lock.json.
func readPackageLock(file string, text []byte) ([]Copy, error) {
	l := newJSONLock(file, text)
	// Format 3 has "packages", format 1 "dependencies", and format 2 both.
	var flat, nested []Copy
	err := l.read(1, 3, func(key string) error {
		switch key {
		case "packages":
			return l.eachMember(func(folder string) error {
				const parent = "node_modules/"
				if i := strings.LastIndex(folder, parent); i >= 0 {
					return l.readEntry(folder[i+len(parent):], &flat, false)
				}
				return l.SkipValue()
			})
		case Dependencies:
			return l.eachMember(func(name string) error { return l.readEntry(name, &nested, true) })
		}
		return l.SkipValue()
	})
	if flat != nil {
		return flat, err
	}
	return nested, err
}

// readEntry reads the entry of what is installed under a name, which may be an alias.
func (l jsonLock) readEntry(name string, copies *[]Copy, nests bool) error {
	at := l.place()
	var own, version, resolved, link string
	err := l.eachMember(func(key string) error {
		switch {
		case key == Dependencies && nests:
			return l.eachMember(func(name string) error { return l.readEntry(name, copies, true) })
		case key == "name":
			return l.readScalar(&own)
		case key == "version":
			return l.readScalar(&version)
		case key == "resolved":
			return l.readScalar(&resolved)
		case key == "link":
			return l.readScalar(&link)
		}
		return l.SkipValue()
	})
	if !inScope(name) {
		// Format 1 gives an alias in the version's place.
		name, version, _ = released(cmp.Or(own, name), version)
	}
	if err != nil || !inScope(name) {
		return err
	}
	c := Copy{Name: name, Version: version, At: at}
	switch {
	case link == "true":
		c.Origin = Linked
	case cmp.Or(own, name) != name:
		c.Origin = Aliased
	case strings.Contains(version, ":"): // format 1 puts an address there too
		c.Origin, c.Version = OriginOf(name, version), ""
	default:
		c.Origin = originOfDownload(name, version, resolved)
	}
	*copies = append(*copies, c)
	return nil
}
