package usage

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/textfile"
)

// MaxCordisSize is the size of the largest cordis file that is read.
const MaxCordisSize = 2 << 20

func isCordisFile(name string) bool {
	ext := path.Ext(name)
	return (ext == ".yml" || ext == ".yaml") && strings.Contains(path.Base(name), "cordis")
}

// A Cordis is what a cordis.yml or cordis.patch.yml holds.
type Cordis struct {
	// Refs are its rows, its patches and the services that they inject.
	Refs []*Ref
	// IDs are the ids of the rows that it adds.
	IDs []string

	file *File
	// seen keeps an aliased node from being read twice, so that a file costs
	// no more than its size.
	seen map[*yaml.Node]bool
}

// ReadCordis reads text, the decoded content of a cordis file.
func ReadCordis(file *File, text []byte) (*Cordis, error) {
	at := textfile.Place{File: file.Name}
	if len(text) > MaxCordisSize {
		return nil, at.Errorf("the file is larger than the limit of %d MiB for a cordis file", MaxCordisSize>>20)
	}
	c := &Cordis{file: file, seen: map[*yaml.Node]bool{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return nil, at.Errorf("%w", err)
		}
		for _, list := range document.Content {
			c.rows(list, false)
		}
	}
}

func (c *Cordis) result() result {
	res := result{refs: c.Refs}
	for _, id := range c.IDs {
		res.own = append(res.own, owned{kind: ownRow, name: id})
	}
	return res
}

func (c *Cordis) rows(list *yaml.Node, disabled bool) {
	if list = c.enter(list); list.Kind != yaml.SequenceNode {
		return
	}
	for _, row := range list.Content {
		if row = c.enter(row); row.Kind == yaml.MappingNode {
			c.row(row, disabled)
		}
	}
}

func (c *Cordis) row(row *yaml.Node, disabled bool) {
	id, name, off := field(row, "id"), field(row, "name"), field(row, "disabled")
	disabled = disabled || off.Value == "true"
	switch {
	case name.Value != "":
		c.IDs = append(c.IDs, id.Value)
		if strings.HasPrefix(name.Value, npm.Scope) {
			c.add(Row, name, disabled)
		}
	case id.Value != "":
		c.add(Patch, id, disabled)
	}
	inject := c.enter(field(row, "inject"))
	for i, service := range inject.Content {
		if service.Tag == "!!str" && (inject.Kind == yaml.SequenceNode || i%2 == 0) {
			c.add(Inject, service, disabled)
		}
	}
	c.rows(field(row, "insert"), disabled)
	// The config of a group is its rows; an include has patches.
	config := field(row, "config")
	if field(row, "group").Value == "true" || strings.HasSuffix(name.Value, "group") {
		c.rows(config, disabled)
	}
	c.rows(field(config, "patches"), disabled)
}

func (c *Cordis) add(op Op, node *yaml.Node, optional bool) {
	c.Refs = append(c.Refs, &Ref{File: c.file, Line: node.Line, Op: op, Name: node.Value, Optional: optional})
}

// enter returns node, or an empty one if it was entered before.
func (c *Cordis) enter(node *yaml.Node) *yaml.Node {
	if node = unalias(node); c.seen[node] {
		return &yaml.Node{}
	}
	c.seen[node] = true
	return node
}

// field returns the value of key in a mapping, or an empty node.
func field(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return unalias(mapping.Content[i+1])
		}
	}
	return &yaml.Node{}
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}
