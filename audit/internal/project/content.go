package project

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/lock/npm"
)

// content is what one file holds, whatever the others do.
type content struct {
	// file is nil for one that turned out to hold no uses of any kind.
	file *File
	// summary is set for code. A manifest or a cordis file has refs and own instead.
	summary *summary.Summary
	refs    []*Ref
	own     []owned
	waivers waiver.Set
	// library is set, and nothing else, for a library that is left unread.
	library *File
	// err says why a file that may hold uses could not be read.
	err error
}

// read reads one file; a library, only if it is imported. The error is for a waiver that is malformed.
func (l *layout) read(file *File, imported bool) (content, error) {
	if path.Ext(file.Name) == "" && !l.isScript(file.Name) {
		return content{}, nil
	}
	text, err := l.dir.ReadText(file.Name)
	switch {
	case path.Base(file.Name) == npm.ManifestFile:
		return l.readManifest(file, text)
	case !file.Code && !l.isCordisFile(file.Name):
		return content{waivers: waiver.InComments(file.Name, text)}, nil
	case err != nil:
		return content{err: err}, nil
	}
	c := content{file: file, waivers: waiver.InComments(file.Name, text)}
	if !imported && isLibrary(file, text) {
		return content{library: file}, nil
	}
	if file.Code {
		c.summary, c.err = summary.Read(file.Name, text)
	} else {
		c.refs, c.own, c.err = cordisUses(file, text)
	}
	switch {
	case c.err != nil && file.Code && !mayUseHarness(file, text):
		return content{}, nil
	case c.err != nil:
		return content{err: c.err, waivers: c.waivers}, nil
	case file.Code:
		file.describe(c.summary)
	}
	return c, nil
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
