package ts

import "strings"

// startsElement reports whether the "<" at pos opens a JSX element, and neither compares nor opens a
// list of type parameters.
func (s *scanner) startsElement() bool {
	last := len(s.Tokens) - 1
	if s.endsOperand(last) || s.Is(last, "?.") || s.peek(1) == '<' || s.peek(1) == '=' {
		return false
	}
	if !s.typed {
		return true
	}
	pos, newline := s.pos, s.newline
	defer func() {
		if s.err == nil {
			s.pos, s.newline = pos, newline
		}
	}()
	s.pos++
	name := s.lookAhead()
	if name == ">" {
		return true
	}
	switch s.lookAhead() {
	case ",", "=":
		return false
	case "extends":
		next := s.lookAhead()
		return next == "=" || next == ">" || next == "/"
	case ">":
		// "<T>(x)" starts a function type, unless what follows is JSX text and the tag is closed.
		if s.lookAhead() != "(" {
			return true
		}
		rest := s.text[s.pos:]
		stop := strings.IndexAny(rest, "<>{}")
		return stop >= 0 && (rest[stop] == '<' || rest[stop] == '{') && s.isClosedSomewhere(name)
	}
	return name != "const"
}

// lookAhead steps over a name or one other byte, and returns it.
func (s *scanner) lookAhead() string {
	if !s.skipSpace() {
		return ""
	}
	start := s.pos
	s.pos = max(s.nameEnd(start), start+1)
	return s.text[start:s.pos]
}

// isClosedSomewhere reports whether the file has a closing tag with that name.
func (s *scanner) isClosedSomewhere(name string) bool {
	if s.closedTags == nil {
		s.closedTags = map[string]bool{}
		offset := 0
		for part := range strings.SplitSeq(s.text, "</") {
			s.closedTags[s.text[offset:s.nameEnd(offset)]] = true
			offset += len(part) + len("</")
		}
	}
	return s.closedTags[name]
}

// element scans a JSX element with all that it holds.
func (s *scanner) element() {
	s.push(JSXStart, s.pos+1)
	if !s.tag() {
		return
	}
	for s.pos < len(s.text) {
		switch n := strings.IndexAny(s.text[s.pos:], "<{"); {
		case n < 0:
			s.pos = len(s.text)
		case n > 0:
			s.emit(JSXText, s.pos+n)
		case s.peek(0) == '{':
			s.container()
		case !strings.HasPrefix(strings.TrimLeft(s.text[s.pos+1:], " \t\r\n"), "/"):
			s.element()
		default:
			s.endElement()
			return
		}
	}
}

// endElement scans up to the ">" that ends an element.
func (s *scanner) endElement() {
	if n := strings.IndexByte(s.text[s.pos:], '>'); n >= 0 {
		s.pop(JSXEnd, s.pos+n+1)
	} else {
		s.pos = len(s.text)
	}
}

// tag scans the rest of an opening tag, and reports whether children follow.
func (s *scanner) tag() bool {
	for s.skipSpace() {
		last := len(s.Tokens) - 1
		switch c := s.text[s.pos]; {
		case c == '>':
			s.emit(Punct, s.pos+1)
			return true
		case c == '/':
			s.endElement()
			return false
		case c == '{':
			s.container()
		case c == '<' && s.char(last) == '=':
			s.element()
		case c == '<':
			s.tagTypeArguments()
		case c == '=' || c == '.':
			s.emit(Punct, s.pos+1)
		case c == '"' || c == '\'':
			if n := strings.IndexByte(s.text[s.pos+1:], c); n >= 0 {
				s.emit(JSXText, s.pos+n+2)
			} else {
				s.failAt(s.pos, "the string is never closed")
			}
		case s.Kind(last) == JSXStart || s.char(last) == '.':
			s.tagWord(Name)
		default:
			s.tagWord(JSXAttribute)
		}
	}
	return false
}

// tagWord scans a name that may hold dashes and colons.
func (s *scanner) tagWord(kind Kind) {
	end := s.nameEnd(s.pos)
	if end == s.pos {
		s.unexpected()
		return
	}
	for end < len(s.text) && (s.text[end] == '-' || s.text[end] == ':') {
		end = s.nameEnd(end + 1)
	}
	s.emit(kind, end)
}

func (s *scanner) tagTypeArguments() {
	s.jsx = false
	defer func() { s.jsx = true }()
	for depth := 0; s.skipSpace(); {
		s.token()
		if depth += s.angles(len(s.Tokens) - 1); depth <= 0 {
			return
		}
	}
}

// container scans "{", the code after it, and its "}".
func (s *scanner) container() {
	depth := len(s.open)
	s.push(Punct, s.pos+1)
	for len(s.open) > depth && s.skipSpace() {
		s.token()
	}
}
