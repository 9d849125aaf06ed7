package harness

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

const deprecatedTag = "@deprecated"

// deprecation matches the tag in a doc comment, and takes its text up to the next tag or the comment's end.
var deprecation = regexp.MustCompile(`(?s)/\*\*(?:[^*]|\*+[^*/])*?[\s*]?` + deprecatedTag + `\b(.*?)(?:\n[\s*]*@|\*/)`)

// commentsWith yields each run of comments that holds a mark, with the token that follows it.
func commentsWith(f *ts.File, text []byte, mark string) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for at := 0; ; {
			n := bytes.Index(text[at:], []byte(mark))
			if n < 0 {
				return
			}
			// A comment is what lies between two tokens.
			next := sort.Search(len(f.Tokens), func(i int) bool { return int(f.Tokens[i].End) > at+n })
			start := 0
			if next > 0 {
				start = int(f.Tokens[next-1].End)
			}
			if next == len(f.Tokens) || !yield(next, text[start:f.Tokens[next].Start]) {
				return
			}
			at = int(f.Tokens[next].End)
		}
	}
}

// readDeprecated finds the names whose doc comments have the tag.
func readDeprecated(f *ts.File, text []byte) (found []ts.Decl) {
	for next, comments := range commentsWith(f, text, deprecatedTag) {
		if match := deprecation.FindSubmatch(comments); match != nil {
			note := slices.DeleteFunc(strings.Fields(string(match[1])), func(word string) bool { return word == "*" })
			name := declaredName(f, next)
			found = append(found, ts.Decl{Name: f.Value(name), Line: f.Line(name), Value: &ts.Value{Kind: ts.StringValue, Text: strings.Join(note, " ")}})
		}
	}
	return found
}

// declaredName returns the token that names the declaration which starts at i.
func declaredName(f *ts.File, i int) int {
	for f.Is(i, "@") {
		for i += 2; f.Is(i, "."); {
			i += 2
		}
		if f.Is(i, "(") {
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

// A docKey finds a doc comment by the name that follows it, and a line.
type docKey struct {
	name string
	line int
}

var (
	docComment = regexp.MustCompile(`(?s)^.*/\*\*(.*?)\*+/`)
	docMargin  = regexp.MustCompile(`(?m)^[ \t]*\* ?|\r`)
	docLink    = regexp.MustCompile(`\{@link\w*\s+([^}]*)\}`)
)

// Doc returns the text of d's doc comment, with its line breaks and its tags such as "@param", or "".
// The first call for a file reads that file again, since the cache holds no comments.
func (s *Surface) Doc(d Decl) string {
	return Cached(s, "docs "+d.File, func() map[docKey]string { return s.readDocs(d.File) })[docKey{d.Name, d.Line}]
}

func (s *Surface) readDocs(file string) map[docKey]string {
	f, text := s.tokenize(file)
	if f == nil {
		return nil
	}
	defer f.Release()
	docs := map[docKey]string{}
	// braces are those that are open at the token i.
	braces, i := []int{0}, 0
	for next, comments := range commentsWith(f, text, "/**") {
		for ; i < next; i++ {
			if f.Is(i, "{") {
				braces = append(braces, i)
			} else if f.Is(i, "}") && len(braces) > 1 {
				braces = braces[:len(braces)-1]
			}
		}
		if match := docComment.FindSubmatch(comments); match != nil {
			name := declaredName(f, next)
			doc := strings.TrimSpace(docLink.ReplaceAllString(docMargin.ReplaceAllString(string(match[1]), ""), "$1"))
			docs[docKey{f.Value(name), f.Line(name)}] = doc
			// A member of an object type that is written in place has the line of the declaration around it.
			if around := (docKey{f.Value(name), f.Line(braces[len(braces)-1])}); len(braces) > 1 && docs[around] == "" {
				docs[around] = doc
			}
		}
	}
	return docs
}
