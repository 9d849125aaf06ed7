package codec

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// How deep arrays and objects may nest: where they are decoded, and in JSON that is kept as it is.
const (
	dshMaxDepth    = 200
	dshMaxRawDepth = 10_000
)

// A dshScanner reads JSON text. After its first error it is at the end of the text, so every loop ends.
type dshScanner struct {
	data  []byte
	at    int
	depth int
	err   error
	// scratch holds the last string that had escapes.
	scratch []byte
}

func (s *dshScanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err, s.at = fmt.Errorf(format, args...), len(s.data)
	}
}

func (s *dshScanner) expected(what string) {
	if s.at == len(s.data) {
		s.fail("expected %s, but the text ends", what)
	}
	s.fail("expected %s at byte %d, but found %q", what, s.at, s.data[s.at:min(s.at+12, len(s.data))])
}

// peek returns the first byte after white space, or 0 at the end.
func (s *dshScanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// take steps over one byte, if it is the next after white space.
func (s *dshScanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// word steps over true, false or null, if it is next.
func (s *dshScanner) word(word string) bool {
	if s.peek() != word[0] || len(s.data)-s.at < len(word) || string(s.data[s.at:s.at+len(word)]) != word {
		return false
	}
	s.at += len(word)
	return true
}

// open enters an array or an object, and reports whether it has an item.
func (s *dshScanner) open(opening, closing byte, limit int) bool {
	if !s.take(opening) {
		s.expected(strconv.QuoteRune(rune(opening)))
	} else if s.depth >= limit {
		s.fail("values nest deeper than the limit of %d", limit)
	}
	if s.err != nil || s.take(closing) {
		return false
	}
	s.depth++
	return true
}

// more reports whether another item follows.
func (s *dshScanner) more(closing byte) bool {
	if s.take(',') {
		return true
	}
	if s.depth--; !s.take(closing) {
		s.expected("',' or " + strconv.QuoteRune(rune(closing)))
	}
	return false
}

// key reads a key and its colon. The result lasts until the next string is read.
func (s *dshScanner) key() []byte {
	key := s.text()
	if !s.take(':') {
		s.expected("':'")
	}
	return key
}

// number returns the text of a number.
func (s *dshScanner) number() []byte {
	s.peek()
	start := s.at
	s.one('-', '-')
	valid := s.one('0', '0') || s.digits()
	if valid && s.one('.', '.') {
		valid = s.digits()
	}
	if valid && s.one('e', 'E') {
		s.one('+', '-')
		valid = s.digits()
	}
	if !valid {
		s.expected("a number")
		return nil
	}
	return s.data[start:s.at]
}

// one steps over the very next byte, if it is either of two.
func (s *dshScanner) one(a, b byte) bool {
	if s.at == len(s.data) || s.data[s.at] != a && s.data[s.at] != b {
		return false
	}
	s.at++
	return true
}

func (s *dshScanner) digits() bool {
	start := s.at
	for s.at < len(s.data) && s.data[s.at]-'0' <= 9 {
		s.at++
	}
	return s.at > start
}

// skip checks a value of any kind, and returns its text.
func (s *dshScanner) skip() []byte {
	first := s.peek()
	start := s.at
	switch {
	case first == '"':
		s.text()
	case first == '{':
		for more := s.open('{', '}', dshMaxRawDepth); more; more = s.more('}') {
			s.key()
			s.skip()
		}
	case first == '[':
		for more := s.open('[', ']', dshMaxRawDepth); more; more = s.more(']') {
			s.skip()
		}
	case first == '-' || first-'0' <= 9:
		s.number()
	case !s.word("null") && !s.word("true") && !s.word("false"):
		s.expected("a value")
	}
	return s.data[start:s.at]
}

// end checks that nothing follows the value.
func (s *dshScanner) end() {
	if s.peek(); s.at < len(s.data) {
		s.expected("the end")
	}
}

// A JavaScript string can hold half of a surrogate pair, as when a stream is cut inside an emoji. In Go
// such a half is the three bytes that UTF-8 would give it (WTF-8), so that it is written back as it came.

// The letters that may follow a backslash, and what each stands for.
const (
	dshEscapes = `"\/bfnrt`
	dshEscaped = "\"\\/\b\f\n\r\t"
)

// dshPlain returns how many of the first bytes are no quote, backslash or control character.
// It looks at eight at a time.
func dshPlain(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 {
		w := binary.LittleEndian.Uint64(text[n:])
		if found := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & highs; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && text[n] >= ' ' && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return n
}

// text returns the content of a string. The result lasts until the next string is read.
func (s *dshScanner) text() []byte {
	if !s.take('"') {
		s.expected("a string")
		return nil
	}
	s.scratch = s.scratch[:0]
	for s.err == nil {
		plain := s.data[s.at:]
		plain = plain[:dshPlain(plain)]
		s.at += len(plain)
		switch {
		case s.one('\\', '\\'):
			if s.scratch == nil {
				s.scratch = make([]byte, 0, min(len(plain)+len(s.data)-s.at, 64<<10))
			}
			s.scratch = append(s.scratch, plain...)
			s.escape()
		case !s.one('"', '"'):
			s.expected("the end of a string")
		case len(s.scratch) == 0:
			return plain
		default:
			s.scratch = append(s.scratch, plain...)
			return s.scratch
		}
	}
	return nil
}

// escape adds what follows a backslash to the string that is being read.
func (s *dshScanner) escape() {
	if s.at < len(s.data) {
		if i := strings.IndexByte(dshEscapes, s.data[s.at]); i >= 0 {
			s.scratch, s.at = append(s.scratch, dshEscaped[i]), s.at+1
			return
		}
	}
	r, ok := dshCodeUnit(s.data[s.at-1:])
	if !ok {
		s.expected("an escape")
		return
	}
	s.at += len("u0000")
	if !utf16.IsSurrogate(r) {
		s.scratch = utf8.AppendRune(s.scratch, r)
	} else if low, _ := dshCodeUnit(s.data[s.at:]); utf16.DecodeRune(r, low) != utf8.RuneError {
		s.scratch, s.at = utf8.AppendRune(s.scratch, utf16.DecodeRune(r, low)), s.at+len(`\u0000`)
	} else {
		s.scratch = append(s.scratch, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
	}
}

// dshCodeUnit reads the escape \uXXXX that text starts with.
func dshCodeUnit(text []byte) (rune, bool) {
	if len(text) < len(`\u0000`) || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}

// dshQuote appends text as a JSON string.
func dshQuote(out []byte, text string) []byte {
	out = append(out, '"')
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == 0xED && i+2 < len(text) && text[i+1]&0xE0 == 0xA0 && text[i+2]&0xC0 == 0x80:
			out = fmt.Appendf(out, `\u%04x`, 0xD000|int(text[i+1]&0x3F)<<6|int(text[i+2]&0x3F))
			i += 2
		case c >= ' ' && c != '"' && c != '\\':
			out = append(out, c)
		case strings.IndexByte(dshEscaped, c) >= 0:
			out = append(out, '\\', dshEscapes[strings.IndexByte(dshEscaped, c)])
		default:
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
	return append(out, '"')
}
