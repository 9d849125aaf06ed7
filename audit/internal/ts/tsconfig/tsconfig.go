// Package tsconfig reads the TypeScript compiler's configuration files.
package tsconfig

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// maxConfigs bounds how many files one tsconfig extends, directly or not.
const maxConfigs = 64

// A Config is a tsconfig file, merged with those that it extends. Every value's Place says
// which file it came from, and so what its paths are relative to.
type Config struct {
	Name       string
	Options    map[string]*jsondoc.Value
	Lists      map[string]*jsondoc.Value // files, include and exclude
	References []string
}

func newConfig(name string) *Config {
	return &Config{Name: name, Options: map[string]*jsondoc.Value{}, Lists: map[string]*jsondoc.Value{}}
}

// Strict stands in where a folder has no tsconfig.
func Strict(dir string) *Config {
	c := newConfig(path.Join(dir, "tsconfig.json"))
	c.assumeStrict()
	return c
}

func (c *Config) assumeStrict() {
	c.Options["strict"], c.Options["skipLibCheck"] = jsondoc.From(true), jsondoc.From(true)
}

// Read reads the project's configuration with that name.
func Read(dir *confined.Dir, name string) (*Config, error) {
	c, left := newConfig(name), maxConfigs
	var merge func(name string) error
	merge = func(name string) error {
		text, err := dir.ReadText(name)
		if err != nil || len(strings.TrimSpace(string(text))) == 0 {
			return err
		}
		doc, err := parse(name, text)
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
		c.add(doc, name == c.Name)
		return nil
	}
	return c, merge(name)
}

func (c *Config) add(doc *jsondoc.Value, top bool) {
	for _, option := range doc.Get("compilerOptions").Members() {
		c.Options[option.Key] = option
	}
	maps.DeleteFunc(c.Options, func(_ string, value *jsondoc.Value) bool { return value.Is(jsondoc.Null) })
	for _, key := range []string{"files", "include", "exclude"} {
		if list := doc.Get(key); list.Is(jsondoc.Array) {
			c.Lists[key] = list
		}
	}
	for _, reference := range doc.Get("references").Elements() {
		name := c.Resolve(reference.Get("path"))
		if path.Ext(name) != ".json" {
			name = path.Join(name, "tsconfig.json")
		}
		if top {
			c.References = append(c.References, name)
		}
	}
}

// findBase returns the project's file that an "extends" in the file from names, or "".
func findBase(dir *confined.Dir, from, base string) string {
	base = strings.ReplaceAll(base, `\`, "/")
	places := []string{path.Join(path.Dir(from), base)}
	if !strings.HasPrefix(base, ".") {
		places = nil
		for _, folder := range Ancestors(from) {
			places = append(places, path.Join(folder, "node_modules", base))
		}
	}
	for _, place := range places {
		for _, name := range []string{place, place + ".json", place + "/tsconfig.json"} {
			if info, err := dir.Stat(name); err == nil && info.Mode().IsRegular() {
				return name
			}
		}
	}
	return ""
}

// Ancestors returns the folders that hold a file of the project, nearest first.
func Ancestors(name string) []string {
	var dirs []string
	for name != "." && name != "/" {
		name = path.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}

// Resolve returns a path that the configuration holds, from the project's root.
func (c *Config) Resolve(value *jsondoc.Value) string {
	if value == nil {
		return ""
	}
	return c.ResolveIn(path.Dir(value.Place.File), value.Str())
}

// ResolveIn is [Config.Resolve] for a path that is relative to dir.
func (c *Config) ResolveIn(dir, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if rest, ok := strings.CutPrefix(name, "${configDir}"); ok {
		return path.Join(path.Dir(c.Name), rest)
	}
	if path.IsAbs(name) || strings.Index(name, ":/") == 1 {
		return name
	}
	return path.Join(dir, name)
}

// Choose returns those of the project's files that the configuration has the compiler check.
func (c *Config) Choose(sorted []string) (chosen []string) {
	patterns, exclude := lists.Map(c.Lists["include"].Elements(), c.Resolve), lists.Map(c.Lists["exclude"].Elements(), c.Resolve)
	if c.Lists["include"] == nil && c.Lists["files"] == nil {
		patterns = []string{path.Dir(c.Name)}
	}
	if c.Lists["exclude"] == nil {
		exclude = []string{c.Resolve(c.Options["outDir"]), c.Resolve(c.Options["declarationDir"])}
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
	for _, file := range c.Lists["files"].Elements() {
		if _, ok := slices.BinarySearch(sorted, c.Resolve(file)); ok {
			chosen = append(chosen, c.Resolve(file))
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(chosen))), func(name string) bool { return !ts.IsTypeScript(name) && !c.Options["checkJs"].True() })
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

// parse reads a tsconfig file: JSON that may have comments and trailing commas.
func parse(name string, text []byte) (*jsondoc.Value, error) {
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

// An Output says that a build turns the files of one folder of a package into those of another.
type Output struct{ From, To string }

// CustomaryOutputs returns the folders that packages build into, the more specific ones first.
func CustomaryOutputs() []Output {
	return []Output{{"src", "lib/types"}, {"src", "dist/types"}, {"src", "lib"}, {"src", "dist"}, {"src", "build"}, {"src", "out"}, {"src", "types"}}
}

// NamedOutputs returns the folders that one configuration file names itself. A broken file names none.
func NamedOutputs(name string, text []byte) (outputs []Output) {
	config, _ := parse(name, text)
	options := config.Get("compilerOptions")
	for _, key := range []string{"declarationDir", "outDir"} {
		if to := options.Get(key).Str(); to != "" {
			outputs = append(outputs, Output{cmp.Or(options.Get("rootDir").Str(), "src"), path.Clean(to)})
		}
	}
	return outputs
}
