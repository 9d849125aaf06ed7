package harness

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

// A BootGate is the check of a plugin's ranges that a commit makes before it
// loads the plugin. The zero value is a commit with no such check.
type BootGate struct {
	// File holds the check, or is "" if there is none.
	File string
	// Engines says that engines.dsh decides alone where it is set. Otherwise
	// only the DSH peer ranges count.
	Engines bool
	// Prereleases says that a range admits every pre-release within it.
	Prereleases bool
	// Doubt says why it is not known whether there is a gate, or is "".
	Doubt string
}

// BootGate finds the code that matches a manifest's peers against a version. It
// looks in the packages that boot the Harness, and in any that uses semver.
func (s *Surface) BootGate() BootGate {
	return Remember(s, "boot gate", func() (BootGate, bool) {
		gate := s.findBootGate()
		return gate, gate.Doubt == ""
	})
}

func (s *Surface) findBootGate() BootGate {
	doubt, boots := s.doubt, false
	for _, p := range s.packages {
		if strings.Contains(p.Name, "boot") {
			boots = true
		} else if !p.usesSemver {
			continue
		}
		var gate BootGate
		err := s.Commit.Walk(s.ctx, path.Join(p.Dir, "src"), func(name string, entry git.Entry) (err error) {
			if gate.File == "" && entry.Mode.IsRegular() && ts.IsCode(name) {
				gate, err = s.gateIn(name, entry)
			}
			return err
		})
		if gate.File != "" {
			return gate
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			doubt = cmp.Or(doubt, err.Error())
		}
	}
	if !boots {
		doubt = cmp.Or(doubt, "it has no package that boots it")
	}
	return BootGate{Doubt: doubt}
}

// gateIn reads one file's code. What its comments say does not count.
func (s *Surface) gateIn(name string, entry git.Entry) (BootGate, error) {
	text, err := s.Commit.ReadEntry(name, entry)
	if err != nil || !bytes.Contains(text, []byte(npm.PeerDependencies)) {
		return BootGate{}, err
	}
	file, err := ts.Tokenize(name, text)
	if err != nil {
		return BootGate{}, err
	}
	defer file.Release()
	words, matches := map[string]bool{}, false
	for i := range file.Tokens {
		switch file.Kind(i) {
		case ts.Name:
			words[file.Text(i)] = true
			matches = matches || file.Is(i, "satisfies") && file.Is(i+1, "(")
		case ts.String:
			words[file.Value(i)] = true
		}
	}
	if !matches || !words[npm.PeerDependencies] {
		return BootGate{}, nil
	}
	return BootGate{File: name, Engines: words["engines"] || words["engines.dsh"], Prereleases: words["includePrerelease"]}, nil
}
