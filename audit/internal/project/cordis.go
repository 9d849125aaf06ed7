package project

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/lock/files/textfile"
	"github.com/dshlock/dshlock/lock/npm"
)

// MaxCordisSize is the size of the largest cordis file that is read.
const MaxCordisSize = 2 << 20

// A Cordis is what a cordis.yml or cordis.patch.yml holds.
type Cordis struct {
	// Refs are its rows, its patches and the services that they inject.
	Refs []*Ref
	// IDs are the ids of the rows that it adds.
	IDs []string

	file string
	// seen keeps an aliased node from being read twice, so that a file costs
	// no more than its size.
	seen map[*yaml.Node]bool
}

// ReadCordis reads text, the decoded content of a cordis file.
func ReadCordis(file string, text []byte) (*Cordis, error) {
	at := textfile.Place{File: file}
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

// cordisUses reads a cordis file of the project.
func cordisUses(file *File, text []byte) (refs []*Ref, own []owned, err error) {
	c, err := ReadCordis(file.Name, text)
	if err != nil {
		return nil, nil, err
	}
	lines := textfile.StartsOf(text)
	for _, ref := range c.Refs {
		ref.File, ref.At = file, lines.Find(text, ref.At.Place, ref.Name)
	}
	for _, id := range c.IDs {
		own = append(own, owned{kind: ownRow, name: id})
	}
	return c.Refs, own, nil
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
	c.Refs = append(c.Refs, &Ref{At: textfile.Place{File: c.file, Line: node.Line}.Locate(), Op: op, Name: node.Value, Optional: optional})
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
