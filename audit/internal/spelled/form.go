package spelled

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Form is a way in which programs write a kind of name.
type Form uint8

// The forms.
const (
	// Word is the name, and not a part of a longer one.
	Word Form = iota
	// String is a string that holds the name and no more.
	String
	// Endpoint is a String, the end of a URL, or for "a/b" the strings "a" and "b" side by side.
	Endpoint
	// File is the end of a path.
	File
	// Flag is an argument on a command line of dsh.
	Flag
	// Class is a selector of a class whose name a build has put a hash to.
	Class
	// Folder is a path, or its parts as strings side by side.
	Folder
	// Version is a version that stands alone or in a tag, and is no bound of a range.
	Version
)

// contextSize is how many bytes before a name its form may depend on.
const contextSize = 160

// needles returns the texts of which one is there wherever the term is spelled.
func (t Term) needles() []string {
	if _, method, split := strings.Cut(t.Name, "/"); split && t.Form == Endpoint {
		return []string{t.Name, `"` + method + `"`, `'` + method + `'`}
	}
	if t.Form == Folder {
		return []string{t.Name, path.Base(t.Name)}
	}
	return []string{t.Name}
}

// fits reports whether the text around one of the term's needles has its form.
func (t Term) fits(file string, text []byte, at textfile.Span) bool {
	before, after := text[max(0, at.Start-contextSize):at.Start], text[at.End:]
	switch t.Form {
	case String:
		return isString(before, after)
	case Endpoint:
		if isQuote(text[at.Start]) {
			namespace, _, _ := strings.Cut(t.Name, "/")
			match := patterns().previousString.FindSubmatch(before)
			return match != nil && string(match[1]) == namespace
		}
		inURL := bytes.HasSuffix(before, []byte("api/")) || bytes.HasSuffix(before, []byte("}/"))
		return isString(before, after) || inURL && endsPath(after)
	case File:
		return endsPath(after) && (patterns().pathStart.Match(before) || hasHashComments(file) && last(before) == '/')
	case Flag:
		return isWord(before, after) && isFlag(text, at)
	case Class:
		return isClass(before, after)
	case Folder:
		joined, ok := bytes.CutSuffix(patterns().separator.ReplaceAll(text[at.Start-len(before):at.End], []byte("/")), []byte(t.Name))
		return ok && isWord(joined, after) && first(after) != '.'
	case Version:
		before = bytes.TrimSuffix(bytes.TrimSuffix(before, []byte("v")), []byte("dsh-"))
		return isWord(before, after) && first(after) != '.' && !bytes.ContainsAny(before[max(0, len(before)-2):], "<>^~")
	}
	return isWord(before, after)
}

// isFlag tells a flag of dsh from one of another program. On a command line,
// dsh must be the command. In a list of arguments, the lines around it must show
// that dsh is started or, for a flag of several words, at least speak of it.
func isFlag(text []byte, at textfile.Span) bool {
	p, before := patterns(), text[max(0, at.Start-contextSize):at.Start]
	around := func(size int) []byte { return text[max(0, at.Start-size):min(len(text), at.End+size)] }
	switch {
	case p.parsesFlag.Match(before):
		return false
	case p.commandLine.Match(before):
		return true
	case !isQuote(last(before)) && !bytes.HasSuffix(before, []byte(" - ")): // an item of YAML
		return false
	}
	return p.startsDSH.Match(around(300)) || bytes.Count(text[at.Start:at.End], []byte("-")) > 2 && p.namesDSH.Match(around(2000))
}

// isClass knows [class*="_name"], and a whole class with its hash at either
// end: .Ab3dEf_name and ._name_ab3de_12.
func isClass(before, after []byte) bool {
	p := patterns()
	if first(after) == '_' {
		return p.classAttribute.Match(before) || last(before) == '_' && p.hashAfter.Match(after)
	}
	hash := p.hashBefore.FindSubmatch(before)
	isHash := hash != nil && len(bytes.Trim(hash[1], "abcdefghijklmnopqrstuvwxyz_")) > 0
	return !isNamePart(first(after)) && (isHash || p.classAttribute.Match(before))
}

// patterns match the text around a name.
var patterns = sync.OnceValue(func() (p struct {
	previousString, pathStart, separator         *regexp.Regexp
	parsesFlag, commandLine, startsDSH, namesDSH *regexp.Regexp
	classAttribute, hashBefore, hashAfter        *regexp.Regexp
}) {
	p.previousString = regexp.MustCompile(`["']([\w-]+)["']\s*,\s*(?:["']?\w+["']?\s*[:=]\s*)?$`)
	p.pathStart = regexp.MustCompile("[\"'`](?:[\\w.~$%{}()/\\\\:-]*[/\\\\])?$")
	p.separator = regexp.MustCompile(`["']\s*[,/]\s*["']|\\+`)
	p.parsesFlag = regexp.MustCompile(`(?:(?:[Oo]ption|add_argument|includes|indexOf)\(|==|case)\s*["'](?:-\w, )?$`)
	p.commandLine = regexp.MustCompile(`(?:\bdsh(?:@\S+|\.cmd)?|\$\{?(?i:dsh(?:_?(?:bin|cli|cmd))?)\}?|\sweb)["']?\s(?:[^\n;&|]|\\\r?\n)*$`)
	p.startsDSH = regexp.MustCompile(`["']web["']|["'/]dsh(?:\.cmd)?["']|(?i:(?:dsh|harness)_?(?:bin|path|cli|entry|exe|cmd|command|arg))`)
	p.namesDSH = regexp.MustCompile(`(?:\b|_)(?:dsh|DSH)|Dsh|[Hh]arness`)
	p.classAttribute = regexp.MustCompile(`\[class[*$]=\s*\\?["']?(?:[\w-]*_)?$`)
	p.hashBefore = regexp.MustCompile(`\._?([\w-]{6})_$`)
	p.hashAfter = regexp.MustCompile(`^_[a-z0-9]{5}_\d`)
	return p
})

func first(text []byte) byte {
	if len(text) == 0 {
		return '\n'
	}
	return text[0]
}

func last(text []byte) byte { return first(text[max(0, len(text)-1):]) }

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func isNamePart(c byte) bool {
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func isWord(before, after []byte) bool { return !isNamePart(last(before)) && !isNamePart(first(after)) }

// isString allows for a string inside another, whose quotes are escaped.
func isString(before, after []byte) bool {
	return isQuote(last(before)) && first(bytes.TrimPrefix(after, []byte(`\`))) == last(before)
}

func endsPath(after []byte) bool {
	c := first(after)
	return !isNamePart(c) && c != '.' && c != '/'
}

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
