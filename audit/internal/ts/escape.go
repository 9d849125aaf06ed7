package ts

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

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
		n := strings.IndexByte(text[:min(len(text), 16)], '}')
		if n < 0 {
			return 0, 0
		}
		digits, size = text[3:n], n+1
	case strings.HasPrefix(text, `\u`) && len(text) >= 6:
		digits, size = text[2:6], 6
	case strings.HasPrefix(text, `\x`) && len(text) >= 4:
		digits, size = text[2:4], 4
	default:
		return 0, 0
	}
	n, err := strconv.ParseUint(digits, 16, 21)
	if err != nil {
		return 0, 0
	}
	return rune(n), size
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
