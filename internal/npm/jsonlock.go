package npm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A jsonLock reads a lockfile that is JSON. It streams, because nearly all of a
// large one is about other packages.
type jsonLock struct {
	*jsontext.Decoder
	file  string
	text  []byte
	lines *textfile.Lines
}

func newJSONLock(file string, text []byte) jsonLock {
	return jsonLock{jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)), file, text, textfile.Index(text)}
}

func isJSON(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) }

// withoutTrailingCommas blanks the commas that Bun and pnpm put after a last
// member, so that the text can be streamed as JSON.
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

// place returns the line of what was read last.
func (l jsonLock) place() textfile.Place {
	return textfile.Place{File: l.file, Line: l.lines.At(int(l.InputOffset()) - 1)}
}

// sections gives, for some keys at the top of a lockfile, the function that reads each member of that object.
type sections map[string]func(key string) error

// read reads the whole file, whose format must lie between oldest and newest.
func (l jsonLock) read(oldest, newest int, wanted sections) error {
	err := l.eachMember(func(key string) error {
		if member := wanted[key]; member != nil {
			return l.eachMember(member)
		} else if key != "lockfileVersion" {
			return l.SkipValue()
		}
		var format string
		if err := l.readScalar(&format); err != nil {
			return err
		}
		return knownFormat(l.place(), format, oldest, newest)
	})
	if err == nil || errors.Is(err, ErrUnreadable) {
		return err
	}
	return jsondoc.Explain(l.file, l.text, l.InputOffset(), err)
}

// eachMember reads an object. For each key, read must consume the value.
func (l jsonLock) eachMember(read func(key string) error) error {
	switch token, err := l.ReadToken(); {
	case err != nil:
		return err
	case token.Kind() != '{':
		return errors.New("expected an object")
	case l.StackDepth() > jsondoc.MaxDepth:
		return fmt.Errorf("nested deeper than the limit of %d levels", jsondoc.MaxDepth)
	}
	for {
		token, err := l.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		if err := read(token.String()); err != nil {
			return err
		}
	}
}

// readScalar reads a value as text, and passes over an object or an array.
func (l jsonLock) readScalar(into *string) error {
	if kind := l.PeekKind(); kind == '{' || kind == '[' {
		return l.SkipValue()
	}
	token, err := l.ReadToken()
	if err == nil {
		*into = token.String()
	}
	return err
}

// readBunLock reads a bun.lock. A key is the path of names at which a package is
// installed, and its value is a list that starts with name@specifier.
func readBunLock(file string, text []byte) (copies []Copy, err error) {
	l := newJSONLock(file, withoutTrailingCommas(text))
	entry := func(key string) (Copy, error) {
		at := l.place()
		value, err := l.ReadValue()
		if err != nil || !mentionsScope(value) && !strings.Contains(key, Scope) {
			return Copy{}, err
		}
		var entry []any
		if err := json.Unmarshal(value, &entry); err != nil || len(entry) == 0 {
			return Copy{}, fmt.Errorf("the entry of %s is not a list that starts with its package", key)
		}
		name, spec := splitSpec(fmt.Sprint(entry[0]))
		if asked := lastPackage(key); inScope(asked) && asked != name {
			return Copy{Name: asked, Origin: Aliased, At: at}, nil
		}
		return lockedCopy(name, spec, at), nil
	}
	err = l.read(0, 3, sections{"packages": func(key string) error {
		c, err := entry(key)
		if inScope(c.Name) {
			copies = append(copies, c)
		}
		return err
	}})
	return copies, err
}

// readPnpmJSONLock reads pnpm's format 13, whose packages are keyed by name@specifier.
// An entry's array of snapshots has one for each copy, as in [pnpmLock].
func readPnpmJSONLock(file string, text []byte) (copies []Copy, err error) {
	l := newJSONLock(file, withoutTrailingCommas(text))
	entry := func(key string) error {
		at := l.place()
		text, err := l.ReadValue()
		if err != nil || !mentionsScope(text) && !inScope(key) {
			return err
		}
		doc, err := jsondoc.ParseLenient(file, text)
		if name, spec := splitPnpmKey(key); inScope(name) {
			c := lockedCopy(name, spec, at)
			c.Version = cmp.Or(doc.Get("version").Str(), c.Version)
			copies = append(copies, slices.Repeat([]Copy{c}, max(1, len(doc.Get("snapshots").Elements())))...)
		}
		copies = append(copies, linksIn(doc, at)...)
		return err
	}
	err = l.read(13, 13, sections{"packages": entry, "projects": entry})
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
func readPackageLock(file string, text []byte) ([]Copy, error) {
	l := newJSONLock(file, text)
	// Format 3 has "packages", format 1 "dependencies", and format 2 both.
	var flat, nested []Copy
	err := l.read(1, 3, sections{
		"packages": func(folder string) error {
			const parent = "node_modules/"
			if i := strings.LastIndex(folder, parent); i >= 0 {
				return l.readEntry(folder[i+len(parent):], &flat, false)
			}
			return l.SkipValue()
		},
		Dependencies: func(name string) error { return l.readEntry(name, &nested, true) },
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
