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

// read reads the whole file, whose format must lie between oldest and newest.
func (l jsonLock) read(oldest, newest int, member func(key string) error) error {
	err := l.eachMember(func(key string) error {
		if key != "lockfileVersion" {
			return member(key)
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
	err = l.read(0, 3, func(key string) error {
		if key != "packages" {
			return l.SkipValue()
		}
		return l.eachMember(func(key string) error {
			c, err := entry(key)
			if inScope(c.Name) {
				copies = append(copies, c)
			}
			return err
		})
	})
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
	err = l.read(13, 13, func(key string) error {
		if key != "packages" && key != "projects" {
			return l.SkipValue()
		}
		return l.eachMember(entry)
	})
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
