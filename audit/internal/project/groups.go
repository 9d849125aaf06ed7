package project

import (
	"bytes"
	"context"
	"path"
	"slices"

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
	named, _ := parallel.Map(context.Background(), code, func(c *content) ([]string, error) { return l.namedFiles(c), nil })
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
	for i, names := range named {
		for _, name := range names {
			if j, ok := index[name]; ok && j != i {
				leaders[leader(j)], imported[j] = leader(i), true
			}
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

// namedFiles returns the files that any string of a file may name by a relative
// path. It does not parse, so it finds all that the file imports, and perhaps more.
func (l *layout) namedFiles(c *content) (names []string) {
	const longest = 1000
	for _, quote := range []byte("'\"`") {
		for text, found := c.text, true; found; {
			_, text, found = bytes.Cut(text, []byte{quote, '.'})
			end := bytes.IndexByte(text[:min(len(text), longest)], quote)
			if end < 0 || end > 0 && text[0] != '/' && text[0] != '.' {
				continue
			}
			relative, _, _ := bytes.Cut(text[:end], []byte("?"))
			target := path.Join(path.Dir(c.file.Name), "."+string(relative))
			names = append(names, target, l.resolve(target))
		}
	}
	return names
}

// A linked is what linking one group finds.
type linked struct {
	refs []*Ref
	own  Own
	// made has the refs and the steps that lead to them.
	made []*Ref
}

// linkGroup summarizes and links one group, and lets go of its code.
func (l *layout) linkGroup(group []*content) linked {
	units, _ := parallel.Map(context.Background(), group, func(c *content) (*unit, error) { return l.parse(c), nil })
	return link(l, slices.DeleteFunc(units, func(u *unit) bool { return u == nil }))
}
