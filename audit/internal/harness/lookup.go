package harness

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// findFile returns the file that the compiler reads for an import of name, or "" if there is none.
func (s *Surface) findFile(name string) (string, error) {
	if _, ok := s.saved.files[name]; ok && ts.IsWritten(name) {
		return name, nil
	}
	for _, candidate := range ts.Candidates(name) {
		entry, err := s.Commit.Entry(candidate)
		switch {
		case err == nil && entry.Mode.IsRegular():
			return candidate, nil
		case err == nil && ts.IsCode(candidate):
			return "", fmt.Errorf("%s is not a regular file", candidate)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return "", err
		}
	}
	return "", nil
}
