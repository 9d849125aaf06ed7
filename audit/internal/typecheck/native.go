package typecheck

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/programs"
)

// native returns the program that TypeScript 7's tsc script would start, or "".
// Starting Node only to reach it takes a quarter of a run. It is taken only from
// the folder that holds the script's own package, and at that package's version.
func native(script string) string {
	script = realPath(script)
	own := filepath.Dir(filepath.Dir(script))
	modules := filepath.Dir(own)
	if info, err := os.Stat(modules); err != nil || info.Mode()&0o022 != 0 || filepath.Base(script) != "tsc" {
		return "" // where others may write, the script checks who owns the program
	}
	name, version := packageAt(own)
	platform := "typescript-" + runtime.GOOS + "-" + cmp.Or(map[string]string{"amd64": "x64"}[runtime.GOARCH], runtime.GOARCH)
	for _, modules := range []string{filepath.Join(own, "node_modules"), modules} {
		dir := filepath.Join(modules, "@typescript", platform)
		if _, beside := packageAt(dir); name == "typescript" && beside != "" && beside == version {
			path, _ := programs.Named(filepath.Join(dir, "lib", "tsc"))
			return path
		}
	}
	return ""
}

// packageAt returns the name and the version of the package in a folder, or "" for both.
func packageAt(dir string) (name, version string) {
	text, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	doc, _ := jsondoc.ParseLenient("package.json", text)
	return doc.Get("name").Str(), doc.Get("version").Str()
}
