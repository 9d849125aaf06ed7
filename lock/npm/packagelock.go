package npm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/lock/files/jsondoc"
	"github.com/dshlock/dshlock/lock/files/textfile"
)

// packageLock gathers the copies in a package-lock.json. It streams, because
// nearly all of a large one is about other packages.
type packageLock struct {
	*jsontext.Decoder
	file  string
	lines *textfile.Lines
}

func readPackageLock(file string, text []byte) ([]Copy, error) {
	l := packageLock{jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)), file, textfile.Index(text)}
	// Format 3 has "packages", format 1 "dependencies", and format 2 both.
	var flat, nested []Copy
	err := l.eachMember(func(key string) error {
		switch key {
		case "packages":
			return l.eachMember(func(folder string) error {
				const parent = "node_modules/"
				if i := strings.LastIndex(folder, parent); i >= 0 && IsDSH(folder[i+len(parent):]) {
					return l.readEntry(folder[i+len(parent):], &flat, false)
				}
				return l.SkipValue()
			})
		case Dependencies:
			return l.eachMember(func(name string) error { return l.readEntry(name, &nested, true) })
		}
		return l.SkipValue()
	})
	if err != nil {
		return nil, jsondoc.Explain(file, text, l.InputOffset(), err)
	}
	if flat != nil {
		return flat, nil
	}
	return nested, nil
}

// eachMember reads an object. For each key, read must consume the value.
func (l packageLock) eachMember(read func(key string) error) error {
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

func (l packageLock) readEntry(name string, copies *[]Copy, nests bool) error {
	at := textfile.Place{File: l.file, Line: l.lines.At(int(l.InputOffset()) - 1)}
	fields := map[string]string{}
	err := l.eachMember(func(key string) error {
		if key == Dependencies && nests {
			return l.eachMember(func(name string) error { return l.readEntry(name, copies, true) })
		}
		if kind := l.PeekKind(); kind != '"' && kind != 't' {
			return l.SkipValue()
		}
		token, err := l.ReadToken()
		fields[key] = token.String()
		return err
	})
	if err != nil || !IsDSH(name) {
		return err
	}
	c := Copy{Name: name, Version: fields["version"], At: at}
	switch {
	case fields["link"] == "true":
		c.Origin = Linked
	case cmp.Or(fields["name"], name) != name:
		c.Origin = Aliased
	case strings.Contains(c.Version, ":"): // format 1 puts an address in the version's place
		c.Origin, c.Version = OriginOf(name, c.Version), ""
	default:
		c.Origin = originOfDownload(name, c.Version, fields["resolved"])
	}
	*copies = append(*copies, c)
	return nil
}
