// Package yamldoc finds and places the faults of YAML files.
package yamldoc

import (
	"cmp"
	"errors"

	"go.yaml.in/yaml/v4"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// Error returns err as an error in a file, at the line that the library names, or else the first.
func Error(file string, err error) *textfile.Error {
	if placed, ok := errors.AsType[*yaml.LoadError](err); ok {
		return &textfile.Error{Place: textfile.Place{File: file, Line: max(1, placed.Mark.Line)}, Err: errors.New(placed.Message)}
	}
	return &textfile.Error{Place: textfile.Place{File: file, Line: 1}, Err: err}
}

// RepeatedKey returns an error if a mapping in node has a key twice. The library's own check takes quadratic time.
func RepeatedKey(node *yaml.Node) (err error) {
	seen := map[string]bool{}
	for i, part := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && part.Kind == yaml.ScalarNode {
			if seen[part.Value] {
				return &yaml.LoadError{Mark: yaml.Mark{Line: part.Line}, Message: "a mapping has the key '" + part.Value + "' twice"}
			}
			seen[part.Value] = true
		}
		err = cmp.Or(err, RepeatedKey(part))
	}
	return err
}
