package ts

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// Tokenize splits text, the decoded content of the file called name, into tokens. JSX is read
// unless name ends in .ts, .mts or .cts. The file keeps text, which must not change afterwards.
// Every error is a *textfile.Error.
func Tokenize(name string, text []byte) (*File, error) {
	if len(text) > MaxSize {
		return nil, textfile.Place{File: name}.Errorf("the file is larger than the limit of %d MiB", MaxSize>>20)
	}
	s := &scanner{File: File{Name: name, data: text, text: unsafe.String(unsafe.SliceData(text), len(text))}}
	if spare, ok := spareTokens.Get().(*[]Token); ok {
		s.Tokens = *spare
	}
	bytesPerToken := 8
	if len(text) > 200*strings.Count(s.text, "\n") {
		bytesPerToken = 2 // it is minified
	}
	s.Tokens = slices.Grow(s.Tokens, min(MaxTokens, len(text)/bytesPerToken))
	s.typed = IsTypeScript(name)
	s.jsx = !s.typed || path.Ext(name) == ".tsx"
	if strings.HasPrefix(s.text, "#!") {
		s.lineComment()
	}
	for s.skipSpace() {
		s.token()
	}
	if len(s.open) > 0 {
		s.failAt(int(s.Tokens[s.innermost()].Start), "%s is never closed", s.describe(s.innermost()))
	}
	if s.err != nil {
		return nil, s.err
	}
	return &s.File, nil
}

var spareTokens sync.Pool

// Release lets a later [Tokenize] reuse the memory of f's tokens, and leaves f empty. It is only an
// aid to speed.
func (f *File) Release() {
	tokens := f.Tokens[:0]
	f.Tokens = nil
	spareTokens.Put(&tokens)
}

type scanner struct {
	File
	pos        int
	newline    bool
	open       []int // the tokens whose pairs are not closed yet
	jsx, typed bool
	closedTags map[string]bool
	err        error
}

// failAt keeps the first error and ends the scan.
func (s *scanner) failAt(offset int, format string, args ...any) {
	if s.err == nil {
		s.err = textfile.Place{File: s.Name, Line: 1 + strings.Count(s.text[:offset], "\n")}.Errorf(format, args...)
	}
	s.pos = len(s.text)
}

func (s *scanner) describe(i int) string {
	switch s.Kind(i) {
	case TemplateHead:
		return "the template"
	case JSXStart:
		return "the JSX element"
	}
	return `"` + s.Text(i) + `"`
}

// peek returns the byte n places ahead, or 0 past the end.
func (s *scanner) peek(n int) byte {
	if s.pos+n < len(s.text) {
		return s.text[s.pos+n]
	}
	return 0
}

// emit makes a token of the text up to end.
func (s *scanner) emit(kind Kind, end int) {
	t := Token{Kind: kind, Newline: s.newline, Start: int32(s.pos), End: int32(end), match: int32(len(s.Tokens))}
	if kind == Punct && end == s.pos+1 {
		t.char = s.text[s.pos]
	}
	s.Tokens = append(s.Tokens, t)
	s.pos, s.newline = end, false
	if len(s.Tokens) > MaxTokens {
		s.failAt(end, "the file has more than the limit of %d tokens", MaxTokens)
	}
}

func (s *scanner) innermost() int {
	if len(s.open) == 0 {
		return -1
	}
	return s.open[len(s.open)-1]
}

// push emits a token that opens a pair.
func (s *scanner) push(kind Kind, end int) {
	s.open = append(s.open, len(s.Tokens))
	s.emit(kind, end)
	if len(s.open) > MaxDepth {
		s.failAt(end, "nesting is deeper than the limit of %d", MaxDepth)
	}
}

// pop emits a token that closes the innermost pair.
func (s *scanner) pop(kind Kind, end int) {
	first, last := s.innermost(), len(s.Tokens)
	s.open = s.open[:len(s.open)-1]
	s.emit(kind, end)
	s.Tokens[first].match, s.Tokens[last].match = int32(last), int32(first)
}

// skipSpace steps over white space and comments, and reports whether a token follows.
func (s *scanner) skipSpace() bool {
	for s.pos < len(s.text) {
		switch c := s.text[s.pos]; {
		case c > '/' && c < utf8.RuneSelf:
			return true
		case c == ' ' || c == '\t' || c == '\v' || c == '\f':
			s.pos++
		case c == '\n' || c == '\r':
			s.pos, s.newline = s.pos+1, true
		case c == '/' && s.peek(1) == '/':
			s.lineComment()
		case c == '/' && s.peek(1) == '*':
			s.blockComment()
		case c < utf8.RuneSelf:
			return true
		default:
			r, size := utf8.DecodeRuneInString(s.text[s.pos:])
			if !isSpace(r) {
				return true
			}
			s.pos, s.newline = s.pos+size, s.newline || r == '\u2028' || r == '\u2029'
		}
	}
	return false
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func (s *scanner) lineComment() {
	for ; s.pos < len(s.text); s.pos++ {
		if c := s.text[s.pos]; c == '\n' || c == '\r' || c == 0xe2 && s.peek(1) == 0x80 && s.peek(2)&^1 == 0xa8 {
			return
		}
	}
}

func (s *scanner) blockComment() {
	// A doc comment has a star on every line and few slashes, so look for the slash.
	for end := s.pos + 3; end < len(s.text); end++ {
		n := strings.IndexByte(s.text[end:], '/')
		if n < 0 {
			break
		}
		if end += n; s.text[end-1] == '*' {
			s.newline = s.newline || strings.IndexByte(s.text[s.pos:end], '\n') >= 0
			s.pos = end + 1
			return
		}
	}
	s.failAt(s.pos, "the comment is never closed")
}

// token scans the token at pos or, for JSX, the whole element.
func (s *scanner) token() {
	switch c := s.text[s.pos]; c {
	case '(', '[', '{':
		s.push(Punct, s.pos+1)
	case ')', ']', '}':
		s.closeBracket(c)
	case ',', ';', ':', '~', '@', '>':
		s.emit(Punct, s.pos+1)
	case '\'', '"':
		s.quoted(c)
	case '`':
		s.template()
	case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		s.number()
	case '.', '/', '<', '=', '!', '+', '-', '*', '%', '&', '|', '^', '?':
		s.operator(c)
	case '#':
		s.emit(Name, s.nameEnd(s.pos+1))
	default:
		if end := s.nameEnd(s.pos); end > s.pos {
			s.emit(Name, end)
		} else {
			s.unexpected()
		}
	}
}

func (s *scanner) unexpected() {
	r, _ := utf8.DecodeRuneInString(s.text[s.pos:])
	s.failAt(s.pos, "unexpected character %q", r)
}

func (s *scanner) closeBracket(c byte) {
	switch first := s.innermost(); {
	case c == ')' && s.char(first) == '(', c != ')' && s.char(first) == c-2:
		s.pop(Punct, s.pos+1)
	case c == '}' && s.Kind(first) == TemplateHead:
		s.template()
	case first < 0:
		s.failAt(s.pos, `"%c" closes nothing`, c)
	default:
		s.failAt(s.pos, `"%c" does not close %s of line %d`, c, s.describe(first), s.Line(first))
	}
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isNameByte(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) || c == '_' || c == '$' }

// nameEnd returns where the run of identifier characters at offset i ends.
func (s *scanner) nameEnd(i int) int {
	for text := s.text; i < len(text); {
		switch c := text[i]; {
		case isNameByte(c):
			i++
		case c == '\\':
			_, size := unicodeEscape(text[i:])
			if size == 0 {
				return i
			}
			i += size
		case c < utf8.RuneSelf:
			return i
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			if size == 1 || isSpace(r) {
				return i
			}
			i += size
		}
	}
	return i
}

func (s *scanner) number() {
	n, decimal := 0, s.peek(0) != '0' || !isNameByte(s.peek(1)) || s.peek(1)|0x20 == 'e'
	for dot := !decimal; ; n++ {
		switch c := s.peek(n); {
		case decimal && c|0x20 == 'e':
			if dot = true; s.peek(n+1) == '+' || s.peek(n+1) == '-' {
				n++
			}
		case c == '.' && !dot:
			dot = true
		case !isNameByte(c):
			s.emit(Number, s.pos+n)
			return
		}
	}
}

func (s *scanner) quoted(quote byte) {
	for i := s.pos + 1; i < len(s.text) && s.text[i] != '\n'; i++ {
		switch s.text[i] {
		case quote:
			s.emit(String, i+1)
			return
		case '\\':
			if i++; strings.HasPrefix(s.text[i:], "\r\n") {
				i++
			}
		}
	}
	s.failAt(s.pos, "the string is never closed")
}

// template scans from a template's opening "`", or from the "}" that ends a substitution.
func (s *scanner) template() {
	first := s.text[s.pos] == '`'
	for i := s.pos + 1; i < len(s.text); i++ {
		switch c := s.text[i]; {
		case c == '\\':
			i++
			continue
		case c == '`' && first:
			s.emit(String, i+1)
		case c == '`':
			s.pop(TemplateTail, i+1)
		case c != '$' || !strings.HasPrefix(s.text[i:], "${"):
			continue
		case first:
			s.push(TemplateHead, i+2)
		default:
			s.emit(TemplateMiddle, i+2)
		}
		return
	}
	s.failAt(s.pos, "the template is never closed")
}

func (s *scanner) regexp() {
	inClass := false
	for i := s.pos + 1; i < len(s.text) && s.text[i] != '\n'; i++ {
		switch c := s.text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			s.emit(Regexp, s.nameEnd(i+1))
			return
		}
	}
	s.failAt(s.pos, "the regular expression is never closed")
}

func (s *scanner) operator(c byte) {
	size, next := 1, s.peek(1)
	switch {
	case c == '.' && isDigit(next):
		s.number()
		return
	case c == '/' && !s.endsOperand(len(s.Tokens)-1):
		s.regexp()
		return
	case c == '<' && s.jsx && s.startsElement():
		s.element()
		return
	case c == '.':
		if next == '.' && s.peek(2) == '.' {
			size = 3
		}
	case c == '=' && next == '>', c == '?' && next == '.' && !isDigit(s.peek(2)), (c == '+' || c == '-') && next == c:
		size = 2
	case c == '=' || c == '!':
		for size < 3 && s.peek(size) == '=' {
			size++
		}
	default:
		if next == c && strings.IndexByte("<*&|?", c) >= 0 {
			size++
		}
		if s.peek(size) == '=' && (c != '?' || size == 2) {
			size++
		}
	}
	s.emit(Punct, s.pos+size)
}
