package codec

import (
	"fmt"
	"strconv"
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
