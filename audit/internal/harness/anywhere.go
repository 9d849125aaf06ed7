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
	spelled map[string]bool
	// subtypes lists the files in which something extends or implements a type, by that type's name.
	subtypes map[string][]string
}

func (s *Surface) readAnywhere() *anywhere {
	a := &anywhere{spelled: map[string]bool{}, subtypes: map[string][]string{}}
	names, _ := s.Sources()
	for _, f := range inParallel(names, s.indexed) {
		if f.doubt != "" {
			continue
		}
		for _, name := range f.parsed.spelled {
			a.spelled[name] = true
		}
		for _, base := range f.parsed.bases {
			a.subtypes[base] = append(a.subtypes[base], f.path)
		}
	}
	return a
}

// basesOf returns the names of the types that d extends or implements.
func basesOf(d *ts.Decl) []string {
	names := slices.Concat(d.Bases, d.Implements)
	for i, base := range names {
		names[i], _, _ = strings.Cut(base, "<")
	}
	return names
}

// Spells reports whether the commit has a string of the form 'word/word' anywhere in its code.
func (s *Surface) Spells(name string) bool {
	return Cached(s, "anywhere", s.readAnywhere).spelled[name]
}

// ReadsProperty reports whether a file with one of those declarations reads a
// property of that name, of anything, without allowing for its absence.
func (s *Surface) ReadsProperty(decls []Decl, name string) bool {
	read := regexp.MustCompile(`\.` + regexp.QuoteMeta(name) + `\b(\s*(\?|[=!]==? undefined))?`)
	return slices.ContainsFunc(decls, func(d Decl) bool {
		text, _ := s.Commit.ReadText(d.File) // it was read for its declarations
		// A dot before the match makes it a spread. The pattern starts with plain text, which is far quicker to find.
		return slices.ContainsFunc(read.FindAllSubmatchIndex(text, -1), func(at []int) bool { return at[0] > 0 && text[at[0]-1] != '.' && at[2] < 0 })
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
		return slices.ContainsFunc(Cached(s, "anywhere", s.readAnywhere).subtypes[base], func(file string) bool {
			return slices.ContainsFunc(s.file(file).module.Decls, func(d ts.Decl) bool {
				return slices.Contains(basesOf(&d), base) && (slices.ContainsFunc(d.Members, func(m ts.Decl) bool { return m.Name == name }) || has(d.Name))
			})
		})
	}
	return slices.ContainsFunc(members.Types, has)
}
