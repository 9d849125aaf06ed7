package project

import (
	"cmp"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A SettingKind is the type of a [Setting] once the Harness has read it.
type SettingKind string

// The kinds. An expression is a "!!js" value, or any other whose type the file does not show.
const (
	ExpressionSetting SettingKind = "expression"
	NullSetting       SettingKind = "null"
	StringSetting     SettingKind = "string"
	NumberSetting     SettingKind = "number"
	BooleanSetting    SettingKind = "boolean"
	ListSetting       SettingKind = "array"
	ObjectSetting     SettingKind = "object"
)

// A Setting is a row's config, or a part of it. An alias shares the Setting of its anchor.
type Setting struct {
	Kind SettingKind
	// Text is the value of a string, a number or a boolean.
	Text string
	// Entries are the items of a list, which have no key, or the properties of an object.
	Entries []SettingEntry
}

// A SettingEntry is a value with the key and the place at which it is written.
type SettingEntry struct {
	Key string
	At  textfile.Site
	*Setting
}

// decimalNumber is what every YAML reader takes for the same number.
var decimalNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

func (c *cordisFile) setting(node *yaml.Node) *Setting {
	node = cmp.Or(node.Alias, node)
	if s := c.settings[node]; s != nil {
		return s
	}
	s := &Setting{Kind: ExpressionSetting}
	c.settings[node] = s
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		s.Kind = NullSetting
	case tag == "!!str" || tag == "!!timestamp": // the Harness's dialect has no dates
		s.Kind, s.Text = StringSetting, node.Value
	case tag == "!!bool":
		s.Kind, s.Text = BooleanSetting, strings.ToLower(node.Value)
	case (tag == "!!int" || tag == "!!float") && decimalNumber.MatchString(node.Value):
		s.Kind, s.Text = NumberSetting, node.Value
	case tag == "!!seq":
		s.Kind = ListSetting
		for _, item := range node.Content {
			s.Entries = append(s.Entries, SettingEntry{At: c.site(item), Setting: c.setting(item)})
		}
	case tag == "!!map" && field(node, "__jsExpr").Kind == 0: // that key is how JSON spells "!!js"
		s.Kind = ObjectSetting
		for i := 0; i+1 < len(node.Content); i += 2 {
			key := node.Content[i]
			s.Entries = append(s.Entries, SettingEntry{key.Value, c.site(key), c.setting(node.Content[i+1])})
		}
	}
	return s
}

// Setting returns what is known of a value in code, as a config. Only objects and strings are told apart.
func (a Arg) Setting() *Setting {
	s := &Setting{Kind: ExpressionSetting}
	switch {
	case a.Doubt != Proved:
	case a.Form == StringForm && len(a.Texts) == 1:
		s.Kind, s.Text = StringSetting, a.Texts[0]
	case a.Closed && !a.Instance:
		s.Kind = ObjectSetting
		for _, key := range a.Keys {
			s.Entries = append(s.Entries, SettingEntry{key.Name, key.At, key.Value.Setting()})
		}
	}
	return s
}
