package project

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/parallel"
)

// Values pass between files only by way of imports. So the code falls into groups
// that are linked apart: at once on several cores, and with only those in memory.

// groups returns the files of code that import one another, the largest group first.
// A library that no file imports is in none.
func (l *layout) groups(all []content) [][]*content {
	var code []*content
	index := map[string]int{}
	for i := range all {
		if c := &all[i]; c.text != nil {
			index[c.file.Name], code = len(code), append(code, c)
		}
	}
	named, _ := parallel.Map(context.Background(), code, func(c *content) ([]int, error) { return l.namedFiles(c, index), nil })
	l.markUnused(code, named)
	leaders, imported := make([]int, len(code)), make([]bool, len(code))
	for i := range leaders {
		leaders[i] = i
	}
	leader := func(i int) int {
		for ; leaders[i] != i; i = leaders[i] {
			leaders[i] = leaders[leaders[i]]
		}
		return i
	}
	for i, others := range named {
		for _, j := range others {
			leaders[leader(j)], imported[j] = leader(i), imported[j] || j != i
		}
	}
	groups := make([][]*content, len(code))
	for i, c := range code {
		if !imported[i] && isLibrary(c.file, c.text) {
			*c = content{}
		} else {
			groups[leader(i)] = append(groups[leader(i)], c)
		}
	}
	groups = slices.DeleteFunc(groups, func(group []*content) bool { return group == nil })
	slices.SortStableFunc(groups, func(a, b []*content) int { return sizeOf(b) - sizeOf(a) })
	return groups
}

func sizeOf(group []*content) (size int) {
	for _, c := range group {
		size += len(c.text)
	}
	return size
}

// namedFiles returns, by their index, the files that any string of a file may name.
// It does not parse, so it finds all that the file imports, and perhaps more.
func (l *layout) namedFiles(c *content, index map[string]int) (named []int) {
	const longest = 1000
	for _, quote := range []byte("'\"`") {
		for text, found := c.text, true; found; {
			if _, text, found = bytes.Cut(text, []byte{quote}); len(text) == 0 || strings.IndexByte(l.initials, text[0]) < 0 {
				continue
			}
			end := bytes.IndexByte(text[:min(len(text), longest)], quote)
			if end < 0 || end > 1 && text[0] == '.' && text[1] != '/' && text[1] != '.' {
				continue
			}
			specifier, _, _ := strings.Cut(string(text[:end]), "?")
			for _, target := range l.pathsOf(c.file, specifier) {
				for _, name := range []string{target, l.resolve(target)} {
					if i, ok := index[name]; ok {
						named = append(named, i)
					}
				}
			}
		}
	}
	return named
}

// A linked is what linking one group finds.
type linked struct {
	refs       []*Ref
	own        Own
	unfollowed []report.Unfollowed
	// made has the refs and the steps that lead to them.
	made []*Ref
}

// linkGroup summarizes and links one group, and lets go of its code.
func (l *layout) linkGroup(group []*content) linked {
	units, _ := parallel.Map(context.Background(), group, func(c *content) (*unit, error) { return l.parse(c), nil })
	return link(l, slices.DeleteFunc(units, func(u *unit) bool { return u == nil }))
}
