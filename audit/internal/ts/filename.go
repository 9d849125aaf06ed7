package ts

import (
	"path"
	"slices"
	"strings"
)

// IsCode reports whether a file's name is that of TypeScript or JavaScript.
func IsCode(name string) bool {
	return IsTypeScript(name) || slices.Contains([]string{".js", ".jsx", ".mjs", ".cjs"}, path.Ext(name))
}

// IsTypeScript reports whether a file's name is that of TypeScript, declaration files included.
func IsTypeScript(name string) bool {
	return slices.Contains([]string{".ts", ".tsx", ".mts", ".cts"}, path.Ext(name))
}

// IsDeclarations reports whether a file's name is that of a declaration file, such as "a.d.ts".
func IsDeclarations(name string) bool {
	return IsTypeScript(name) && strings.HasSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
}

// IsWritten reports whether name is TypeScript that no build makes.
func IsWritten(name string) bool { return IsTypeScript(name) && !IsDeclarations(name) }

// Candidates returns the files that the compiler tries, in order, for an import of the path name.
func Candidates(name string) []string {
	switch {
	case IsWritten(name): // Published declarations import each other by the names of their sources.
		return []string{name, strings.TrimSuffix(name, path.Ext(name)) + ".d" + strings.TrimSuffix(path.Ext(name), "x")}
	case !IsCode(name):
		return append([]string{name + ".ts", name + ".tsx", name + ".d.ts", name + ".js", name + ".jsx", name}, Candidates(name+"/index.js")...)
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
	if module := path.Ext(name)[1:2]; module == "m" || module == "c" {
		return []string{stem + "." + module + "ts", stem + ".ts", stem + ".tsx", stem + ".d." + module + "ts", name}
	}
	return []string{stem + ".ts", stem + ".tsx", stem + ".d.ts", name, stem + ".js", stem + ".jsx"}
}
