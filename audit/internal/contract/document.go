package contract

import (
	"errors"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// outsideProject stands for the path of a capability document that the project
// does not hold. The contract's own copy of it is then the only one.
const outsideProject = "(outside the project)"

// recordedDocument returns the capability document that a contract with that
// text was made from, or nil for the packaged one.
func recordedDocument(s *standing.Standing, g *Generated, text []byte) (*contracts.Document, error) {
	switch g.CapabilityFile {
	case "":
		return nil, nil
	case outsideProject:
		contract, err := codegen.ReadContract(text)
		if err != nil {
			return nil, err
		}
		return contract.Document, nil
	}
	return readDocument(s.Dir, g.CapabilityFile)
}

func readDocument(dir *confined.Dir, name string) (*contracts.Document, error) {
	text, err := dir.ReadText(name)
	if err != nil {
		return nil, err
	}
	document, err := contracts.ParseDocument(text)
	if fault, ok := errors.AsType[*contracts.DocumentError](err); ok {
		return nil, textfile.Place{File: name, Line: fault.Line}.Errorf("%w", fault.Err)
	}
	return document, err
}

// namedDocument reads a capability document, and returns the path to record for it.
func namedDocument(s *standing.Standing, name string) (string, *contracts.Document, error) {
	dir, name, err := locate(s, name)
	if err != nil {
		return "", nil, err
	}
	document, err := readDocument(dir, name)
	if dir != s.Dir {
		defer dir.Close()
		name = outsideProject
	}
	return name, document, err
}
