package harness

import (
	"bytes"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

const deprecatedTag = "@deprecated"

// deprecation matches the tag in a doc comment, and takes its text up to the next tag or the comment's end.
var deprecation = regexp.MustCompile(`(?s)/\*\*(?:[^*]|\*+[^*/])*?[\s*]?` + deprecatedTag + `\b(.*?)(?:\n[\s*]*@|\*/)`)

// readDeprecated finds the names whose doc comments have the tag.
func readDeprecated(f *ts.File, text []byte) (found []ts.Decl) {
	for at := 0; ; {
		n := bytes.Index(text[at:], []byte(deprecatedTag))
		if n < 0 {
			return found
		}
		// A comment is what lies between two tokens.
		next := sort.Search(len(f.Tokens), func(i int) bool { return int(f.Tokens[i].End) > at+n })
		if next == len(f.Tokens) {
			return found
		}
		start := 0
		if next > 0 {
			start = int(f.Tokens[next-1].End)
		}
		if match := deprecation.FindSubmatch(text[start:f.Tokens[next].Start]); match != nil {
			note := slices.DeleteFunc(strings.Fields(string(match[1])), func(word string) bool { return word == "*" })
			name := declaredName(f, next)
			found = append(found, ts.Decl{Name: f.Value(name), Line: f.Line(name), Value: &ts.Value{Kind: ts.StringValue, Text: strings.Join(note, " ")}})
		}
		at = int(f.Tokens[next].End)
	}
}

// declaredName returns the token that names the declaration which starts at i.
func declaredName(f *ts.File, i int) int {
	for f.Is(i, "@") {
		if i += 2; f.Is(i, "(") {
			i = f.Next(i)
		}
	}
	isWord := func(i int) bool { return f.Kind(i) == ts.Name || f.Kind(i) == ts.String || f.Is(i, "*") }
	for isWord(i) && isWord(i+1) && !f.Is(i+1, "extends") && !f.Is(i+1, "implements") && !f.Tokens[i+1].Newline {
		i++
	}
	return i
}

// Deprecated reports whether d's doc comment has the tag "@deprecated", and returns the tag's text.
func (d Decl) Deprecated() (note string, marked bool) {
	if d.scope == nil || d.scope.file.blob == nil {
		return "", false
	}
	for _, mark := range d.scope.file.blob.deprecated {
		if mark.Name == d.Name && mark.Line == d.Line {
			return mark.Value.Text, true
		}
	}
	return "", false
}
