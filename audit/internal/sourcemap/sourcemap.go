// Package sourcemap finds the line that a place in built code was made from, by
// the source map (ECMA-426) that lies beside the code or inside it.
package sourcemap

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"path"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Map is the source map of one file.
type Map struct {
	Version        int      `json:"version"`
	SourceRoot     string   `json:"sourceRoot"`
	Sources        []string `json:"sources"`
	SourcesContent []string `json:"sourcesContent"`
	Mappings       string   `json:"mappings"`

	// folder holds the map, and lines are those of the built file.
	folder string
	lines  [][]byte
}

// Of returns the map of a file, or nil if it has none that can be read. A map
// is read from files alone, never from an address.
func Of(files textfile.Files, name string) *Map {
	code, err := files.ReadText(name)
	if err != nil {
		return nil
	}
	const mark = "//# sourceMappingURL="
	address := url.PathEscape(path.Base(name)) + ".map"
	if i := bytes.LastIndex(code, []byte(mark)); i >= 0 {
		line, _, _ := bytes.Cut(code[i+len(mark):], []byte("\n"))
		address = string(bytes.TrimSpace(line))
	}
	var text []byte
	if _, inline, ok := strings.Cut(address, ";base64,"); ok && strings.HasPrefix(address, "data:") {
		text, err = base64.StdEncoding.DecodeString(inline)
	} else if address, err = url.PathUnescape(address); err == nil {
		name = path.Join(path.Dir(name), address)
		text, err = files.ReadText(name)
	}
	m := &Map{folder: path.Dir(name), lines: bytes.Split(code, []byte("\n"))}
	if err != nil || json.Unmarshal(text, m, jsontext.AllowInvalidUTF8(true)) != nil || m.Version != 3 {
		return nil
	}
	return m
}

// Origin returns where a site of the built file came from, and the text of that
// line if the map holds it. The place is the zero one if the map does not say.
func (m *Map) Origin(at textfile.Site) (origin textfile.Place, text string) {
	if m == nil || at.Line < 1 || at.Line > len(m.lines) {
		return origin, ""
	}
	built := m.lines[at.Line-1]
	before := built[:len(built)-len(bytes.TrimLeft(built, " \t"))]
	if at.Column > 0 {
		before = built[:min(at.Column-1, len(built))]
	}
	source, line, ok := m.find(at.Line-1, len(utf16.Encode(bytes.Runes(before))))
	if !ok || source < 0 || source >= len(m.Sources) || line < 0 {
		return origin, ""
	}
	origin = textfile.Place{File: m.locate(m.Sources[source]), Line: line + 1}
	if source < len(m.SourcesContent) {
		if lines := strings.SplitN(m.SourcesContent[source], "\n", min(line, len(m.SourcesContent[source]))+2); line < len(lines) {
			text = strings.TrimSpace(lines[line])
		}
	}
	return origin, text
}

// locate returns the name of a source: a path from the project's root if the URL that the map gives it is relative.
func (m *Map) locate(source string) string {
	if m.SourceRoot != "" && !strings.Contains(source, ":") {
		source = strings.TrimSuffix(m.SourceRoot, "/") + "/" + strings.TrimPrefix(source, "/")
	}
	if decoded, err := url.PathUnescape(source); err == nil {
		source = decoded
	}
	if source = strings.TrimPrefix(source, "file://"); strings.Contains(source, ":") || path.IsAbs(source) {
		return source
	}
	return path.Join(m.folder, source)
}

// find returns the source and the line of the segment that covers a column of a
// built line. All count from 0, and the column in UTF-16 code units.
func (m *Map) find(builtLine, column int) (source, line int, ok bool) {
	var now [5]int // the built column, the source, its line, its column, and a name
	row := 0
	for segments := range strings.SplitSeq(m.Mappings, ";") {
		now[0] = 0
		for segment := range strings.SplitSeq(segments, ",") {
			fields := advance(&now, segment)
			if fields < 0 {
				return 0, 0, false
			}
			if row == builtLine && fields > 0 && now[0] <= column {
				source, line, ok = now[1], now[2], fields >= 4
			}
		}
		if row++; row > builtLine {
			break
		}
	}
	return source, line, ok
}

// advance adds a segment's numbers, which are in base64 VLQ, to those so far. It
// returns how many there are, or -1 if the segment is malformed.
func advance(now *[5]int, segment string) (fields int) {
	const (
		digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
		more   = 32 // the bit that says that another digit follows
	)
	value, shift := 0, 0
	for i := range len(segment) {
		digit := strings.IndexByte(digits, segment[i])
		if digit < 0 || shift > 30 || fields == len(now) {
			return -1
		}
		value, shift = value|digit&^more<<shift, shift+5
		if digit&more == 0 {
			now[fields] += (value >> 1) * (1 - 2*(value&1)) // the lowest bit is the sign
			fields, value, shift = fields+1, 0, 0
		}
	}
	if shift > 0 {
		return -1
	}
	return fields
}
