package surface

import (
	"bytes"

	"github.com/tailscale/hujson"

	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/textfile"
)

// ParseTSConfig reads a tsconfig file: JSON that may have comments and trailing commas.
func ParseTSConfig(name string, text []byte) (*jsondoc.Value, error) {
	config, err := jsondoc.ParseLenient(name, text)
	if err == nil {
		return config, nil
	}
	// hujson recurses without a limit.
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > 10_000 {
		return nil, err
	}
	plain, err := hujson.Standardize(append(bytes.Clone(text), '\n'))
	if err != nil {
		return nil, textfile.Place{File: name}.Errorf("%w", err)
	}
	return jsondoc.ParseLenient(name, plain)
}
