package ts

import (
	"path"
	"strings"
)

// IsCode reports whether a file's name is that of TypeScript or JavaScript.
func IsCode(name string) bool {
	switch path.Ext(name) {
	case ".js", ".jsx", ".mjs", ".cjs":
		return true
	}
	return IsTypeScript(name)
}

// IsTypeScript reports whether a file's name is that of TypeScript, declaration files included.
func IsTypeScript(name string) bool {
	switch path.Ext(name) {
	case ".ts", ".tsx", ".mts", ".cts":
		return true
	}
	return false
}

// IsDeclarations reports whether a file's name is that of a declaration file, such as "a.d.ts".
func IsDeclarations(name string) bool {
	return IsTypeScript(name) && strings.HasSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
}
