// Package ts reads TypeScript, JavaScript and JSX without running or type-checking it.
//
// [Tokenize] splits a file into tokens and matches its brackets, so that a caller can scan for
// references and step over what it does not care about. [File.Module] reads the imports, exports and
// declarations. No expression tree is built, and function bodies are only tokenized.
package ts

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// Limits on one file. Input past them is refused.
const (
	MaxSize   = 64 << 20  // bytes
	MaxTokens = 8_000_000 // tokens
	MaxDepth  = 1000      // brackets, templates and JSX elements inside one another
)

// A Kind is a class of token.
type Kind uint8

// The kinds of token. Comments and white space make none.
const (
	EOF            Kind = iota // before the first token and after the last
	Name                       // an identifier, a keyword or a #private name
	Punct                      // an operator or a bracket; ">" always stands alone, as in "A<B<C>>"
	Number                     // 1, 0x1f, 1n
	String                     // 'a', "a", or `a` with no substitution
	Regexp                     // /a/g
	TemplateHead               // `a${
	TemplateMiddle             // }a${
	TemplateTail               // }a`
	JSXStart                   // the "<" of an element; its tag follows as Name and "." tokens
	JSXAttribute               // an attribute's name
	JSXText                    // text between tags, or an attribute's quoted value
	JSXEnd                     // "/>", or a whole closing tag
)

// A Token is a piece of a file's text.
type Token struct {
	Kind Kind
	// Newline is set if a line ends between this token and the one before.
	Newline bool
	// char is the text of a one-byte Punct.
	char byte
	// Start and End are byte offsets.
	Start, End int32
	match      int32
}

// A File is tokenized text. Its methods name a token by its index in Tokens, and take any index
// outside it for an [EOF] token. A File is not safe for concurrent use.
type File struct {
	Name   string
	Tokens []Token

	text  string
	data  []byte
	lines textfile.LineStarts
}

// A Span is the tokens from Start up to, but not including, End.
type Span struct{ Start, End int }

func (f *File) at(i int) Token {
	if uint(i) < uint(len(f.Tokens)) {
		return f.Tokens[i]
	}
	return Token{match: int32(i)}
}

func (f *File) char(i int) byte { return f.at(i).char }

// sameLine reports whether token i exists and follows the one before it with no line end between.
func (f *File) sameLine(i int) bool { return f.Kind(i) != EOF && !f.Tokens[i].Newline }

// Kind returns the kind of token i.
func (f *File) Kind(i int) Kind { return f.at(i).Kind }

// Text returns token i as it is written. The result shares the memory of the whole file.
func (f *File) Text(i int) string {
	t := f.at(i)
	return f.text[t.Start:t.End]
}

// Is reports whether token i is that name, keyword or punctuation.
func (f *File) Is(i int, text string) bool {
	if uint(i) >= uint(len(f.Tokens)) {
		return false
	}
	t := &f.Tokens[i]
	return int(t.End-t.Start) == len(text) && (t.Kind == Name || t.Kind == Punct) && f.text[t.Start:t.End] == text
}

// IsProperty reports whether token i follows "." or "?.".
func (f *File) IsProperty(i int) bool { return f.char(i-1) == '.' || f.Is(i-1, "?.") }

// Value returns a copy of what token i stands for: the content of a [String] or the spelling of a
// [Name], with escapes decoded, and the text of any other token.
func (f *File) Value(i int) string {
	switch text := f.Text(i); f.Kind(i) {
	case String:
		return unescape(text[1 : len(text)-1])
	case Name:
		return unescape(text)
	default:
		return strings.Clone(text)
	}
}

// Line returns the line, counted from 1, on which token i starts.
func (f *File) Line(i int) int {
	if f.lines == nil {
		f.lines = textfile.StartsOf(f.data)
	}
	if i >= len(f.Tokens) {
		return f.lines.At(len(f.text))
	}
	return f.lines.At(int(f.at(i).Start))
}

// Place returns the file and line of token i.
func (f *File) Place(i int) textfile.Place { return textfile.Place{File: f.Name, Line: f.Line(i)} }

// Match returns the other end of the pair that token i opens or closes: (), [], {}, a template's
// head and tail, or a JSX element's start and end. For any other token it returns i.
func (f *File) Match(i int) int { return int(f.at(i).match) }

// Next returns the token after i or, if i opens a pair, after its other end.
func (f *File) Next(i int) int { return max(i, f.Match(i)) + 1 }

// closes reports whether token i ends the pair, the substitution or the file that it is in.
func (f *File) closes(i int) bool {
	t := f.at(i)
	return t.Kind == EOF || t.Kind == TemplateMiddle || int(t.match) < i
}

// unescape returns a copy of text with JavaScript's escapes decoded.
func unescape(text string) string {
	if strings.IndexByte(text, '\\') < 0 && strings.IndexByte(text, '\r') < 0 {
		return strings.Clone(text)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var out strings.Builder
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 || i == len(text)-1 {
			return out.String() + text
		}
		out.WriteString(text[:i])
		text = text[i:]
		r, size := unicodeEscape(text)
		if size > 0 {
			if low, more := unicodeEscape(text[size:]); utf16.IsSurrogate(r) && utf16.IsSurrogate(low) {
				r, size = utf16.DecodeRune(r, low), size+more
			}
			out.WriteRune(r)
			text = text[size:]
			continue
		}
		if n := strings.IndexByte("0bfnrtv", text[1]); n >= 0 {
			out.WriteByte("\x00\b\f\n\r\t\v"[n])
		} else if text[1] != '\n' {
			out.WriteByte(text[1])
		}
		text = text[2:]
	}
}

// unicodeEscape decodes the \xHH, \uHHHH or \u{H…} that text starts with. The size is 0 if there is none.
func unicodeEscape(text string) (r rune, size int) {
	var digits string
	switch {
	case strings.HasPrefix(text, `\u{`):
		if n := strings.IndexByte(text[:min(len(text), 16)], '}'); n >= 0 {
			digits, size = text[3:n], n+1
		}
	case strings.HasPrefix(text, `\u`) && len(text) >= 6:
		digits, size = text[2:6], 6
	case strings.HasPrefix(text, `\x`) && len(text) >= 4:
		digits, size = text[2:4], 4
	}
	if n, err := strconv.ParseUint(digits, 16, 21); err == nil {
		return rune(n), size
	}
	return 0, 0
}

// Quote returns text as a string literal in single quotes.
func Quote(text string) string {
	out := []byte{'\''}
	for _, r := range text {
		switch {
		case r == '\'' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case !unicode.IsPrint(r):
			out = fmt.Appendf(out, `\u{%x}`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return string(append(out, '\''))
}
