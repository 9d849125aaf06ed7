package ts

import "strings"

// Format prints the type-level tokens from start up to end on one line. The result does not depend
// on the source's layout, comments, quotes, or optional separators.
func (f *File) Format(start, end int) string {
	end = min(end, len(f.Tokens))
	if start >= end {
		return ""
	}
	if end == start+1 && f.Kind(start) == Name {
		return f.Value(start)
	}
	var (
		out   strings.Builder
		last  = -1                        // the last token printed
		level = formatLevel{}             // the innermost bracket
		outer = make([]formatLevel, 0, 8) // those around it
		tight bool                        // no space may follow the last token
	)
	out.Grow(min(int(f.Tokens[end-1].End-f.Tokens[start].Start)+8, 8*(end-start)))
	for i := start; i < end; i++ {
		t := f.Tokens[i]
		text := f.text[t.Start:t.End]
		space := last >= 0 && !tight
		tight = false
		if level.members && t.Newline && level.conditionals == 0 && f.startsMember(i) {
			out.WriteString("; ")
			space = false
		}
		if t.char == '{' && f.char(f.Next(i)) == ':' && (f.char(i-1) == '(' || f.char(i-1) == ',') && f.Next(i) < end {
			t.Kind, text, i = Name, "_", f.Match(i) // a parameter that is a pattern
		}
		switch t.Kind {
		case String:
			if text[0] != '\'' || strings.IndexByte(text, '\\') >= 0 {
				text = Quote(f.Value(i))
			}
		case TemplateHead, TemplateMiddle, TemplateTail:
			text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", `\n`)
			space, tight = space && t.Kind == TemplateHead, t.Kind != TemplateTail
		case Punct:
			switch text {
			case ",", ";":
				if f.closes(i+1) || f.char(i+1) == '>' {
					continue
				}
				if space = false; level.members {
					text = ";"
				}
			case "|", "&":
				if last < 0 || !f.endsType(i-1) {
					tight = !space
					continue
				}
			case "(", "[", "{", "<", "<<":
				space = space && (text == "{" || !f.endsType(last) && f.char(last) != '?' || f.char(last) == '?' && level.conditionals > 0)
				tight = text != "{" || f.char(i+1) == '}'
				for range max(1, f.angles(i)) {
					outer, level = append(outer, level), formatLevel{members: text == "{"}
				}
			case ")", "]", "}", ">":
				if space = space && text == "}"; len(outer) > 0 {
					outer, level = outer[:len(outer)-1], outer[len(outer)-1]
				}
			case "?":
				if space = level.extends > 0; space {
					level.extends, level.conditionals = level.extends-1, level.conditionals+1
				}
			case ":":
				if space = level.conditionals > 0; space {
					level.conditionals--
				}
			case ".":
				space, tight = false, true
			case "...", "-", "+":
				space, tight = space && f.char(last) != ']', true
			}
		case Name:
			if text == "extends" && last >= 0 && f.endsType(i-1) && !t.Newline {
				level.extends++
			}
		}
		if space {
			out.WriteByte(' ')
		}
		out.WriteString(text)
		last = i
	}
	return out.String()
}

// A formatLevel is the state of Format inside one pair of brackets.
type formatLevel struct {
	members      bool // the brackets are braces
	extends      int  // conditional types that wait for their "?"
	conditionals int  // those that wait for their ":"
}

// endsType reports whether a type can end with token i.
func (f *File) endsType(i int) bool {
	switch f.Kind(i) {
	case Name:
		switch f.Text(i) {
		case "extends", "keyof", "typeof", "readonly", "is", "in", "as", "new":
			return f.IsProperty(i)
		}
		return true
	case Punct:
		c := f.char(i)
		return c == ')' || c == ']' || c == '}' || c == '>'
	}
	return f.Kind(i) != TemplateHead && f.Kind(i) != TemplateMiddle
}

// startsMember reports whether token i, the first of its line, starts another member of an object type.
func (f *File) startsMember(i int) bool {
	c := f.char(i)
	return f.endsType(i-1) && (f.Kind(i) != Punct || c == '(' || c == '[' || c == '<')
}
