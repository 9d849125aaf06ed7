package harness

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// anywhere is what any file of the commit says, exported or not. It takes every
// file to work out, so it is asked only where a declaration has said no.
type anywhere struct {
	tags, spelled map[string]bool
	// subtypes lists the classes and interfaces that extend or implement a type, by that type's name.
	subtypes map[string][]*ts.Decl
}

func (s *Surface) readAnywhere() *anywhere {
	a := &anywhere{tags: map[string]bool{}, spelled: map[string]bool{}, subtypes: map[string][]*ts.Decl{}}
	names, _ := s.Sources()
	for _, f := range inParallel(names, s.file) {
		if f.module == nil {
			continue
		}
		for _, tag := range f.blob.tags {
			a.tags[tag] = true
		}
		for _, name := range f.blob.spelled {
			a.spelled[name] = true
		}
		for i := range f.module.Decls {
			d := &f.module.Decls[i]
			for _, base := range slices.Concat(d.Bases, d.Implements) {
				name, _, _ := strings.Cut(base, "<")
				a.subtypes[name] = append(a.subtypes[name], d)
			}
		}
	}
	return a
}

// HasTag reports whether the commit gives anything that "type", such as 'session/event'.
func (s *Surface) HasTag(tag string) bool { return s.anywhere().tags[tag] }

// Spells reports whether the commit has a string of the form 'word/word' anywhere in its code.
func (s *Surface) Spells(name string) bool { return s.anywhere().spelled[name] }

// ReadsProperty reports whether a file with one of those declarations reads a
// property of that name, of anything, without allowing for its absence.
func (s *Surface) ReadsProperty(decls []Decl, name string) bool {
	read := regexp.MustCompile(`[^.]\.` + regexp.QuoteMeta(name) + `\b(\s*(\?|[=!]==? undefined))?`)
	return slices.ContainsFunc(decls, func(d Decl) bool {
		text, _ := s.Commit.ReadText(d.File) // it was read for its declarations
		return slices.ContainsFunc(read.FindAllSubmatch(text, -1), func(match [][]byte) bool { return match[1] == nil })
	})
}

// InSubtype reports whether something that extends or implements the type with
// those members has a member of that name, public or not. Types are matched by name.
func (s *Surface) InSubtype(members Table, name string) bool {
	seen := map[string]bool{}
	var has func(base string) bool
	has = func(base string) bool {
		if seen[base] {
			return false
		}
		seen[base] = true
		return slices.ContainsFunc(s.anywhere().subtypes[base], func(d *ts.Decl) bool {
			return slices.ContainsFunc(d.Members, func(m ts.Decl) bool { return m.Name == name }) || has(d.Name)
		})
	}
	return slices.ContainsFunc(members.Types, has)
}
