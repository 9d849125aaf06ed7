package ts

import (
	"slices"
	"strings"
	"unicode"
)

// IsTag reports whether a name is shaped like the type of a Session record: 'word/word'.
func IsTag(name string) bool {
	isOther := func(r rune) bool {
		return r != '/' && r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return strings.IndexByte(name, '/') > 0 && !strings.HasSuffix(name, "/") && !strings.ContainsFunc(name, isOther)
}

// Tags returns, in byte order, the tags that the file gives as a "type", in a
// value or in a type: those of {type: 'a/b'} and of {type: 'a/b' | 'a/c'}.
func (f *File) Tags() []string {
	var tags []string
	for i, token := range f.Tokens {
		if token.Kind != String || f.char(i-1) != ':' || !f.Is(i-2, "type") {
			continue
		}
		for at := i; at == i || f.char(at-1) == '|' && f.Kind(at) == String; at += 2 {
			if tag := f.Value(at); IsTag(tag) {
				tags = append(tags, tag)
			}
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}
