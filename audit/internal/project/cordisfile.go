package project

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/yamldoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// MaxCordisSize is the size of the largest cordis file that is read.
const MaxCordisSize = 2 << 20

// A cordisFile is what a cordis.yml or cordis.patch.yml holds.
type cordisFile struct {
	// Refs are the packages that its rows load, the ids that it patches and the services that it injects.
	Refs []*Ref
	// Rows are its rows and patches, in order.
	Rows []*CordisRow

	file  string
	text  []byte
	lines textfile.LineStarts
	// seen and settings keep an aliased node from being read twice, so that a
	// file costs no more than its size.
	seen     map[*yaml.Node]bool
	settings map[*yaml.Node]*Setting
	lists    int
	// unquoted gathers the [CordisRow.Unquoted] of the row that is being read.
	unquoted []textfile.Site
}

// A CordisRow is a row that a cordis file adds, or a patch of a row.
type CordisRow struct {
	// At is the place of its ID, or else of its Name.
	At, NameAt textfile.Site
	// Name is the specifier that a row loads. In a patch it is a guard: the
	// patch is skipped unless the row has that name.
	ID, Name string
	Patch    bool
	// Config is nil if the row has none. That of a patch replaces the row's whole config.
	Config *SettingEntry
	// Disabled says that it is always off. Switched says that a patch sets "disabled" to anything.
	Disabled, Switched bool
	// Off says that it sets "disabled" itself, and MayBeOff that it does so by an expression.
	Off, MayBeOff bool
	// Unquoted are its expressions that the Harness reads as mappings, for want of quotes.
	Unquoted []textfile.Site
	// Parent is the group or the patch in which it is written, or nil. Group says that its config is a list of rows.
	Parent *CordisRow
	Group  bool
	// Inject lists the services that it adds to those of its plugin.
	Inject []Root
	// Scope is the same for the rows of one file whose ids must differ. It is
	// [ProfileScope] for those that a patch adds beside the Harness's own.
	Scope int
	// Apart says that it is in a tree of its own, such as an agent preset's, where no patch of a profile reaches.
	Apart bool
}

// ProfileScope is the Scope of the rows at the top of a profile.
const ProfileScope = 0

// ReadPatches returns the rows and patches of some files of patches, and the first reason that one could not be read.
func ReadPatches(files textfile.Files, names ...string) (rows []*CordisRow, first error) {
	for _, name := range names {
		text, unread := files.ReadText(name)
		c, err := readCordis(name, text, true)
		if first = cmp.Or(first, unread, err); err == nil {
			rows = append(rows, c.Rows...)
		}
	}
	return rows, first
}

// unquotedChoice matches `key: !!js a ? b : c`. That is no YAML, but js-yaml reads it as a mapping of unquotedKey to c.
var unquotedChoice = regexp.MustCompile(`(?m)^([ -]*[\w.-]+: +)!!js +[^\s'"|>](?:[^\n:#]|:\S)*\?(?:[^\n:#,]*|[^\n:#]* ): (?:[^\n:]|:\S)*$`)

const unquotedKey = "[object Object]"

// NewCordisDecoder reads the text of a cordis file as the Harness does.
func NewCordisDecoder(text []byte) *yaml.Decoder {
	return yaml.NewDecoder(bytes.NewReader(unquotedChoice.ReplaceAll(text, []byte("${1}{'"+unquotedKey+"': !!js c}"))))
}

// readCordis takes a file for a list of rows, unless patches is set, or its name or its items show otherwise.
func readCordis(file string, text []byte, patches bool) (*cordisFile, error) {
	if len(text) > MaxCordisSize {
		return nil, textfile.Place{File: file}.Errorf("the file is larger than the limit of %d MiB for a cordis file", MaxCordisSize>>20)
	}
	c := &cordisFile{file: file, text: text, lines: textfile.StartsOf(text), seen: map[*yaml.Node]bool{}, settings: map[*yaml.Node]*Setting{}}
	patches = patches || strings.Contains(path.Base(file), "patch")
	for decoder := NewCordisDecoder(text); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return nil, yamldoc.Error(file, err)
		}
		for _, list := range document.Content {
			if patches || slices.ContainsFunc(list.Content, isPatch) {
				c.rows(list, CordisRow{Patch: true, Scope: ProfileScope})
			} else {
				c.rows(list, CordisRow{Scope: c.newScope()})
			}
		}
	}
}

// isPatch reports whether an item can only be a patch.
func isPatch(item *yaml.Node) bool {
	return field(item, "name").Value == "" && (field(item, "insert").Kind != 0 || field(item, "id").Value != "")
}

func (c *cordisFile) newScope() int {
	c.lists++
	return c.lists
}

// rows reads a list. Each of its items starts as a copy of like.
func (c *cordisFile) rows(list *yaml.Node, like CordisRow) {
	if list = c.enter(list); list.Kind != yaml.SequenceNode {
		return
	}
	for _, node := range list.Content {
		if node = c.enter(node); node.Kind == yaml.MappingNode {
			c.row(node, like)
		}
	}
}

func (c *cordisFile) row(node *yaml.Node, row CordisRow) {
	id, name, off := field(node, "id"), field(node, "name"), field(node, "disabled")
	row.ID, row.Name, row.Switched = id.Value, name.Value, off.Kind != 0
	row.Patch = row.Patch && (row.ID != "" || row.Name == "") // a name alone can only be meant as a row
	row.Off, row.MayBeOff = strings.EqualFold(off.Value, "true"), row.Switched && off.ShortTag() != "!!bool" && off.ShortTag() != "!!null"
	row.Disabled, row.Group = row.Disabled || row.Off, field(node, "group").Value == "true" || strings.HasSuffix(row.Name, "group")
	inner := CordisRow{Parent: &row, Disabled: row.Disabled, Apart: row.Apart, Scope: c.newScope()}
	if row.At, row.NameAt = c.site(name), c.site(name); row.ID != "" {
		row.At = c.site(id)
	}
	if key, value := entry(node, "config"); key.Kind != 0 {
		row.Config = &SettingEntry{key.Value, c.site(key), c.setting(value)}
	}
	c.setting(off)
	row.Unquoted, c.unquoted = c.unquoted, nil
	switch {
	case row.Patch && row.ID != "":
		c.Rows = append(c.Rows, &row)
		c.add(Patch, id, row.Disabled)
	case row.Patch:
		inner.Scope = row.Scope
	case row.Name != "":
		c.Rows = append(c.Rows, &row)
		if strings.HasPrefix(row.Name, npm.Scope) {
			c.add(Row, name, row.Disabled)
		}
	}
	inject := c.enter(field(node, "inject"))
	for i, service := range inject.Content {
		if service.Tag == "!!str" && (inject.Kind == yaml.SequenceNode || i%2 == 0) {
			c.add(Inject, service, row.Disabled)
			row.Inject = append(row.Inject, Root{c.site(service), Inject, service.Value})
		}
	}
	c.rows(field(node, "insert"), inner)
	// The config of a group is its rows; an include has patches, and an agent preset plugins.
	config := field(node, "config")
	if row.Group {
		c.rows(config, inner)
	}
	c.rows(field(config, "patches"), CordisRow{Patch: true, Disabled: row.Disabled, Apart: row.Apart, Scope: c.newScope()})
	if row.Patch || strings.HasPrefix(row.Name, npm.Scope) {
		c.rows(field(config, "plugins"), CordisRow{Disabled: row.Disabled, Apart: true, Scope: c.newScope()})
	}
}

func (c *cordisFile) add(op Op, node *yaml.Node, optional bool) {
	c.Refs = append(c.Refs, &Ref{At: c.site(node), Op: op, Name: node.Value, Optional: optional})
}

func (c *cordisFile) site(node *yaml.Node) textfile.Site {
	return c.lines.Find(c.text, textfile.Place{File: c.file, Line: node.Line}, node.Value)
}

// enter returns node, or an empty one if it was entered before.
func (c *cordisFile) enter(node *yaml.Node) *yaml.Node {
	if node = cmp.Or(node.Alias, node); c.seen[node] {
		return &yaml.Node{}
	}
	c.seen[node] = true
	return node
}

// field returns the value of key in a mapping, or an empty node.
func field(mapping *yaml.Node, key string) *yaml.Node {
	_, value := entry(mapping, key)
	return value
}

// entry returns the nodes of a key and of its value, or empty ones.
func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], cmp.Or(mapping.Content[i+1].Alias, mapping.Content[i+1])
		}
	}
	return &yaml.Node{}, &yaml.Node{}
}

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
		if s.Kind = ObjectSetting; field(node, unquotedKey).Kind != 0 {
			c.unquoted = append(c.unquoted, c.site(node))
		}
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
		s.Kind, s.Entries = ObjectSetting, lists.Map(a.Keys, func(key Key) SettingEntry { return SettingEntry{key.Name, key.At, key.Value.Setting()} })
	}
	return s
}
