package gather

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// runnable returns those of a package's files that the Harness may load: what an entry point reaches, and the rest
// but for tests, the TypeScript that was built into its entry points and what a linked folder would not publish.
func runnable(dir *confined.Dir, names []string, linked bool) ([]string, error) {
	manifest, err := npm.ReadManifest(dir, npm.ManifestFile)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool { _, found := slices.BinarySearch(names, name); return found }
	targets := slices.Concat(project.CodeTargets(manifest.Doc.Get("main")), project.CodeTargets(manifest.Doc.Get("exports")))
	entries := slices.DeleteFunc(lists.Map(targets, path.Clean), func(name string) bool { return !ts.IsCode(name) })
	present := slices.DeleteFunc(slices.Clone(entries), func(name string) bool { return !has(name) })
	if len(entries) > 0 && len(present) == 0 {
		return nil, fmt.Errorf("its entry point %s is not there; build the package", entries[0])
	}
	built := len(present) > 0 && !slices.ContainsFunc(present, ts.IsTypeScript)
	published := manifest.Doc.Get("files").Elements()
	spare := func(name string) bool {
		return project.IsTest(name) || built && ts.IsTypeScript(name) || linked && len(published) > 0 && !matches(published, name)
	}
	reached := map[string]bool{}
	for queue := slices.Concat(present, manifest.BundlePatches(), []string{npm.ManifestFile}); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !reached[name] && has(name) {
			reached[name] = true
			text, _ := dir.ReadText(name) // whoever reads its code says that it cannot be
			for _, match := range relativeImport.FindAllSubmatch(text, -1) {
				target := path.Join(path.Dir(name), "."+string(match[1]))
				queue = append(queue, target, target+".js", target+"/index.js")
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !reached[name] && spare(name) }), nil
}

// relativeImport matches what follows the first dot of a relative path that ends a string.
var relativeImport = regexp.MustCompile(`\.(\.?/[\w./@-]+)['"]`)

// matches reports whether one of the patterns of a manifest's "files" takes in a file.
func matches(patterns []*jsondoc.Value, name string) bool {
	return slices.ContainsFunc(patterns, func(v *jsondoc.Value) bool {
		pattern := strings.TrimPrefix(path.Clean(v.Str()), "/")
		return pattern == "." || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}
