package codegen

import (
	"bytes"
	"errors"

	"github.com/dshlock/dshlock/contracts"
)

// ReadContract returns the contract in the constant JSON of a generated file.
func ReadContract(text []byte) (*contracts.Contract, error) {
	_, rest, found := bytes.Cut(text, []byte("\nconst JSON = `"))
	literal, _, closed := bytes.Cut(rest, []byte("`"))
	if !found || !closed {
		return nil, errors.New("its constant JSON is missing")
	}
	return contracts.Parse(string(literal))
}
