package typecheck

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/project"
)

// maxConfigs bounds how many files one tsconfig extends, directly or not.
const maxConfigs = 64

// A tsconfig is one of the project's, merged with those that it extends. Every value's Place says
// which file it came from, and so what its paths are relative to.
type tsconfig struct {
	name       string
	options    map[string]*jsondoc.Value
	lists      map[string]*jsondoc.Value // files, include and exclude
	references []string
}

func newConfig(name string) *tsconfig {
	return &tsconfig{name: name, options: map[string]*jsondoc.Value{}, lists: map[string]*jsondoc.Value{}}
}

// strictConfig stands in where a folder has no tsconfig.
func strictConfig(dir string) *tsconfig {
	c := newConfig(path.Join(dir, "tsconfig.json"))
	c.assumeStrict()
	return c
}

func (c *tsconfig) assumeStrict() {
	c.options["strict"], c.options["skipLibCheck"] = jsondoc.From(true), jsondoc.From(true)
}

func readConfig(dir *project.Dir, name string) (*tsconfig, error) {
	c, left := newConfig(name), maxConfigs
	var merge func(name string) error
	merge = func(name string) error {
		text, err := dir.ReadText(name)
		if err != nil || len(strings.TrimSpace(string(text))) == 0 {
			return err
		}
		doc, err := surface.ParseTSConfig(name, text)
		if err != nil {
			return err
		}
		for _, base := range append(slices.Clone(doc.Get("extends").Elements()), doc.Get("extends")) {
			if base.Str() == "" {
				continue
			}
			if left--; left < 0 {
				return base.Place.Errorf(`"extends" is circular, or leads to more than %d files`, maxConfigs)
			}
			// A base that is not installed, or lies outside the project, most often turns strict on.
			if found := findBase(dir, name, base.Str()); found == "" {
				c.assumeStrict()
			} else if err := merge(found); err != nil {
				return err
			}
		}
		c.add(doc, name == c.name)
		return nil
	}
	return c, merge(name)
}

func (c *tsconfig) add(doc *jsondoc.Value, top bool) {
	for _, option := range doc.Get("compilerOptions").Members() {
		c.options[option.Key] = option
	}
	maps.DeleteFunc(c.options, func(_ string, value *jsondoc.Value) bool { return value.Is(jsondoc.Null) })
	for _, key := range []string{"files", "include", "exclude"} {
		if list := doc.Get(key); list.Is(jsondoc.Array) {
			c.lists[key] = list
		}
	}
	for _, reference := range doc.Get("references").Elements() {
		name := c.resolve(reference.Get("path"))
		if path.Ext(name) != ".json" {
			name = path.Join(name, "tsconfig.json")
		}
		if top {
			c.references = append(c.references, name)
		}
	}
}

// findBase returns the project's file that an "extends" in the file from names, or "".
func findBase(dir *project.Dir, from, base string) string {
	base = strings.ReplaceAll(base, `\`, "/")
	places := []string{path.Join(path.Dir(from), base)}
	if !strings.HasPrefix(base, ".") {
		places = nil
		for _, folder := range ancestors(from) {
			places = append(places, path.Join(folder, "node_modules", base))
		}
	}
	for _, place := range places {
		for _, name := range []string{place, place + ".json", place + "/tsconfig.json"} {
			if info, err := dir.Root.Stat(name); err == nil && info.Mode().IsRegular() {
				return name
			}
		}
	}
	return ""
}

// ancestors returns the folders that hold a file of the project, nearest first.
func ancestors(name string) []string {
	var dirs []string
	for name != "." && name != "/" {
		name = path.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}

// resolve returns a path that the configuration holds, from the project's root.
func (c *tsconfig) resolve(value *jsondoc.Value) string {
	if value == nil {
		return ""
	}
	return c.resolveIn(path.Dir(value.Place.File), value.Str())
}

func (c *tsconfig) resolveIn(dir, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if rest, ok := strings.CutPrefix(name, "${configDir}"); ok {
		return path.Join(path.Dir(c.name), rest)
	}
	if path.IsAbs(name) || strings.Index(name, ":/") == 1 {
		return name
	}
	return path.Join(dir, name)
}

// choose returns those of the project's files that the configuration has the compiler check.
func (c *tsconfig) choose(sorted []string) []string {
	include := c.lists["include"].Elements()
	patterns := make([]string, len(include))
	for i, pattern := range include {
		patterns[i] = c.resolve(pattern)
	}
	if c.lists["include"] == nil && c.lists["files"] == nil {
		patterns = []string{path.Dir(c.name)}
	}
	var exclude, chosen []string
	for _, pattern := range c.lists["exclude"].Elements() {
		exclude = append(exclude, c.resolve(pattern))
	}
	if c.lists["exclude"] == nil {
		exclude = []string{c.resolve(c.options["outDir"]), c.resolve(c.options["declarationDir"])}
	}
	for _, pattern := range patterns {
		// Only the files that start as the pattern does can match it.
		prefix := pattern[:strings.IndexAny(pattern+"*", "*?")]
		if pattern == "." {
			prefix = ""
		}
		first, _ := slices.BinarySearch(sorted, prefix)
		for _, name := range sorted[first:] {
			if !strings.HasPrefix(name, prefix) {
				break
			}
			if matches(pattern, name) && !slices.ContainsFunc(exclude, func(pattern string) bool { return matches(pattern, name) }) {
				chosen = append(chosen, name)
			}
		}
	}
	for _, file := range c.lists["files"].Elements() {
		if _, ok := slices.BinarySearch(sorted, c.resolve(file)); ok {
			chosen = append(chosen, c.resolve(file))
		}
	}
	return slices.DeleteFunc(sortedSet(chosen), func(name string) bool { return !tsread.IsTypeScript(name) && !c.options["checkJs"].True() })
}

// matches reports whether a tsconfig pattern names a file or a folder that holds it.
func matches(pattern, name string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == "." || name == pattern || strings.HasPrefix(name, pattern+"/")
	}
	// Brackets and braces are plain characters here.
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "[", `\[`), "{", `\{`)
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}
