package surface

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// findFile returns the file that the compiler reads for an import of name, or "" if there is none.
func (s *Surface) findFile(name string) (string, error) {
	if _, ok := s.saved.files[name]; ok && isWritten(name) {
		return name, nil
	}
	for _, candidate := range candidates(name) {
		entry, err := s.Commit.Entry(candidate)
		switch {
		case err == nil && entry.Mode.IsRegular():
			return candidate, nil
		case err == nil && tsread.IsCode(candidate):
			return "", fmt.Errorf("%s is not a regular file", candidate)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return "", err
		}
	}
	return "", nil
}

// isWritten reports whether name is TypeScript that no build makes.
func isWritten(name string) bool {
	return tsread.IsTypeScript(name) && !tsread.IsDeclarations(name)
}

func candidates(name string) []string {
	switch {
	case isWritten(name):
		return []string{name}
	case !tsread.IsCode(name):
		return append([]string{name + ".ts", name + ".tsx", name + ".d.ts", name + ".js", name + ".jsx", name}, candidates(name+"/index.js")...)
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
	if module := path.Ext(name)[1:2]; module == "m" || module == "c" {
		return []string{stem + "." + module + "ts", stem + ".ts", stem + ".tsx", stem + ".d." + module + "ts", name}
	}
	return []string{stem + ".ts", stem + ".tsx", stem + ".d.ts", name, stem + ".js", stem + ".jsx"}
}
