package spelled

import (
	"bytes"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// Comments are the comments of a file, in order.
type Comments []textfile.Span

// Has reports whether the byte at an offset is in a comment.
func (c Comments) Has(offset int) bool {
	i := sort.Search(len(c), func(i int) bool { return c[i].End > offset })
	return i < len(c) && c[i].Start <= offset
}

// A marker opens and closes one kind of comment.
type marker struct{ open, close string }

// hasHashComments reports whether a file is in a language whose comments start with "#".
func hasHashComments(name string) bool {
	return slices.Contains([]string{"", ".sh", ".bash", ".zsh", ".fish", ".ps1", ".py", ".rb", ".pl", ".ex", ".nix", ".yml", ".yaml", ".toml", ".env", ".conf", ".service"}, path.Ext(name))
}

func markersOf(name string) []marker {
	switch {
	case hasHashComments(name):
		return []marker{{"#", "\n"}, {`"""`, `"""`}, {"<#", "#>"}}
	case path.Ext(name) == ".bat" || path.Ext(name) == ".cmd":
		return []marker{{"REM ", "\n"}, {"rem ", "\n"}, {"::", "\n"}}
	}
	return []marker{{"//", "\n"}, {"/*", "*/"}, {"<!--", "-->"}}
}

// CommentsOf finds the comments of a file without knowing its grammar. One
// opens outside quotes, and where a word could start. A quote is taken to end
// with its line, so a stray one misleads no further.
func CommentsOf(name string, text []byte) (comments Comments) {
	markers := markersOf(name)
	matters := [256]bool{'\n': true, '\\': true, '"': true, '\'': true, '`': true}
	for _, m := range markers {
		matters[m.open[0]] = true
	}
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case !matters[c]:
		case c == '\n' || c == quote:
			quote = 0
		case c == '\\':
			i++
		case quote == 0:
			k := slices.IndexFunc(markers, func(m marker) bool { return m.open[0] == c && bytes.HasPrefix(text[i:], []byte(m.open)) })
			if k >= 0 && strings.IndexByte(" \t\n;,({}>", last(text[:i])) >= 0 {
				m, start := markers[k], i
				length := bytes.Index(text[i+len(m.open):], []byte(m.close))
				switch {
				case length >= 0:
					i += len(m.open) + length + len(m.close) - 1
				case m.close == "\n":
					i = len(text) - 1
				default: // nothing closes it, nor any later one
					markers = slices.Delete(markers, k, k+1)
					continue
				}
				comments = append(comments, textfile.Span{Start: start, End: i + 1})
			} else if isQuote(c) {
				quote = c
			}
		}
	}
	return comments
}
