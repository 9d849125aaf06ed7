package project

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

// content is what one file holds, whatever the others do.
type content struct {
	// file is nil for one that turned out to hold no uses of any kind.
	file    *File
	waivers waiver.Set
	// text is set until code is parsed.
	text []byte
	// refs and own are set for a manifest or a cordis file.
	refs []*Ref
	own  []owned
	// err says why a file that may hold uses could not be read.
	err error
}

// read reads one file, but leaves code unparsed. The error is for a waiver that is malformed.
func (l *layout) read(file *File) (c content, err error) {
	if path.Ext(file.Name) == "" && !l.isScript(file.Name) {
		return c, nil
	}
	text, readErr := l.dir.ReadText(file.Name)
	if path.Base(file.Name) == npm.ManifestFile {
		return l.readManifest(file, text)
	}
	switch c.waivers = waiver.InComments(file.Name, text); {
	case !file.Code && !l.isCordisFile(file.Name):
	case readErr != nil:
		c.err = readErr
	case file.Code:
		c.file, c.text = file, text
	default:
		c.readRows(file, text)
	}
	return c, nil
}

// uncheckedLine finds the comments that turn the compiler off for the next line, of which maxUnchecked count in a file.
var uncheckedLine = regexp.MustCompile(`@ts-(ignore|expect-error)`)

const maxUnchecked = 256

// parse returns the unit for a file of code, or nil if it has none.
func (c *content) parse() *unit {
	file, text := c.file, c.text
	s, err := summary.Read(file.Name, text)
	switch c.text = nil; {
	case err == nil:
		file.describe(s)
		for _, at := range uncheckedLine.FindAllIndex(text, maxUnchecked) {
			file.unchecked = append(file.unchecked, file.locate(summary.Span{Start: int32(at[0])}).Line+1)
		}
		return &unit{Summary: s, file: file}
	case mayUseHarness(file, text):
		*c = content{err: err}
	default:
		*c = content{}
	}
	return nil
}

// isScript reports whether a file starts with a line that has JavaScript run it.
func (l *layout) isScript(name string) bool {
	head, _ := l.dir.ReadHead(name, 128) // what cannot be read is not known to be one
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.HasPrefix(line, []byte("#!")) && slices.ContainsFunc(strings.Fields(string(line)), func(word string) bool {
		return slices.Contains([]string{"node", "nodejs", "bun", "deno", "tsx", "ts-node", "zx"}, path.Base(word))
	})
}

// mayUseHarness reports whether code that cannot be parsed shows any sign of
// the Harness. Templates and fixtures that are not code at all show none.
func mayUseHarness(file *File, text []byte) bool {
	signs := []string{npm.Scope, "ctx", "Ctx", "ontext", "inject", "apply", "lots", "$on", "cordis", ".type", "export ", "exports"}
	return file.Side == Client || slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
}

// describe notes what a file imports, and lets that overrule the side that its name suggests.
func (f *File) describe(s *summary.Summary) {
	bundled, onNode := false, false
	f.lines = s.Lines
	for _, n := range s.Nodes {
		switch {
		case n.Name == browserLoader:
			bundled = true
		case n.Kind == summary.Module:
			f.Imports = append(f.Imports, n.Name)
			if onNode = onNode || strings.HasPrefix(n.Name, "node:"); isHarness(n.Name) && strings.HasSuffix(n.Name, "/client") {
				f.Side = Client
			}
		case n.Kind == summary.Import:
			f.Imports = append(f.Imports, s.Nodes[n.Of].Name)
		}
	}
	if onNode {
		f.Side = Host
	} else if bundled {
		f.Side = Client
	}
}

// readRows reads a cordis file of the project.
func (c *content) readRows(file *File, text []byte) {
	read, err := readCordis(file.Name, text, file.Patches)
	if c.err = err; err != nil {
		return
	}
	c.file, c.refs, file.Rows = file, read.Refs, read.Rows
	for _, ref := range c.refs {
		ref.File = file
	}
	for _, row := range file.Rows {
		if !row.Patch && !row.Apart {
			c.own = append(c.own, owned{kind: ownRow, name: row.ID})
		}
	}
}

// readManifest returns the Harness packages that a package.json lists. The
// manifest of a fixture is data, and says nothing of the project.
func (l *layout) readManifest(file *File, text []byte) (content, error) {
	manifest := l.manifests[path.Dir(file.Name)]
	if file.Test || manifest == nil {
		return content{}, nil
	}
	c, lines := content{file: file, own: []owned{{kind: ownPackage, name: manifest.Name()}}}, textfile.StartsOf(text)
	add := func(at textfile.Place, name, field string, optional bool) {
		c.refs = append(c.refs, &Ref{File: file, At: lines.Find(text, at, name), Op: Dependency, Name: name, Field: field, Optional: optional})
	}
	for _, r := range manifest.Requests {
		optional := r.Section == npm.DevDependencies || r.Section == npm.OptionalDependencies ||
			r.Section == npm.PeerDependencies && manifest.Doc.Get("peerDependenciesMeta", r.Name, "optional").True()
		if add(r.At, r.Name, r.Section, optional); r.Origin() != npm.Registry {
			c.own = append(c.own, owned{kind: ownRedirect, name: r.Name})
		}
	}
	for _, list := range []string{"inject", "external"} {
		for _, entry := range manifest.Doc.Get("dsh", "client", list).Elements() {
			if isHarness(entry.Str()) || list == "external" && entry.Str() != "" {
				add(entry.Place, entry.Text, "dsh.client."+list, list == "inject") // the loader does not act on "inject"
			}
		}
	}
	var err error
	c.waivers, err = waiver.InManifest(l.dir, manifest)
	return c, err
}
