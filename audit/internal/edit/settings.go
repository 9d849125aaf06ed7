package edit

import (
	"bytes"
	"path"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Setting is a string that has a key in a JSON or YAML file.
type Setting struct {
	// Keys lead to it from the top of the file.
	Keys  []string
	Value string
	// Span holds the value, without its quotes.
	Span textfile.Span
	// Key is where its own key starts. In YAML only the line is known.
	Key textfile.Site
}

// Settings returns the strings of a JSON or YAML file that are written as they
// read, with no escape or alias. The nil *File has none.
func (f *File) Settings() []Setting {
	if f == nil {
		return nil
	}
	if f.settings == nil {
		f.settings = f.readSettings()
	}
	return f.settings
}

func (f *File) readSettings() []Setting {
	if path.Ext(f.Name) == ".json" {
		return f.jsonSettings()
	}
	var root yaml.Node
	if yaml.Unmarshal(f.Text, &root) != nil || len(root.Content) == 0 {
		return nil
	}
	return f.yamlSettings(root.Content[0], nil)
}

func (f *File) jsonSettings() (settings []Setting) {
	decoder := jsontext.NewDecoder(bytes.NewReader(f.Text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var key textfile.Site
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return settings
		}
		kind, count := decoder.StackIndex(decoder.StackDepth())
		if token.Kind() != '"' || kind != '{' {
			continue
		}
		value, end := token.String(), int(decoder.InputOffset())-1
		span := textfile.Span{Start: end - len(value), End: end}
		if count%2 == 1 {
			key = f.lines.Site(f.Name, textfile.Span{Start: max(0, span.Start-1), End: end + 1})
		} else if f.has(span, value) {
			settings = append(settings, Setting{Keys: slices.Collect(decoder.StackPointer().Tokens()), Value: value, Span: span, Key: key})
		}
	}
}

func (f *File) yamlSettings(mapping *yaml.Node, keys []string) (settings []Setting) {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		keys, node := append(slices.Clip(keys), mapping.Content[i].Value), mapping.Content[i+1]
		if node.Kind != yaml.ScalarNode || node.Line > len(f.lines) {
			settings = append(settings, f.yamlSettings(node, keys)...)
			continue
		}
		start := int(f.lines[node.Line-1])
		for range node.Column - 1 { // the column counts characters
			_, size := utf8.DecodeRune(f.Text[start:])
			start += size
		}
		if node.Anchor != "" {
			start = len(f.Text) - len(bytes.TrimLeft(bytes.TrimPrefix(f.Text[start:], []byte("&"+node.Anchor)), " \t"))
		}
		if node.Style != 0 {
			start++
		}
		if span := (textfile.Span{Start: start, End: start + len(node.Value)}); f.has(span, node.Value) {
			key := textfile.Place{File: f.Name, Line: mapping.Content[i].Line}
			settings = append(settings, Setting{Keys: keys, Value: node.Value, Span: span, Key: key.Locate()})
		}
	}
	return settings
}

func (f *File) has(span textfile.Span, text string) bool {
	return span.Start >= 0 && span.End <= len(f.Text) && string(f.Text[span.Start:span.End]) == text
}
