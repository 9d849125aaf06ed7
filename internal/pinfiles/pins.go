package pinfiles

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/pelletier/go-toml/v2"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// packagePins returns a file for each lockfile that holds DSH, and one for the
// manifests' exact versions.
func packagePins(tree *npm.Tree) []*lock.File {
	var files []*lock.File
	for _, lockfile := range tree.Lockfiles {
		if len(lockfile.Copies) > 0 && !lockfile.IsAbove() {
			files = append(files, lock.NewFile(lockfile.Name, lock.Packages, pinOfCopies(lockfile.Copies, tree)))
		}
	}
	declared := slices.DeleteFunc(tree.Declared(), func(c npm.Copy) bool { return strings.HasPrefix(c.At.File, "../") })
	if len(declared) > 0 {
		files = append(files, lock.NewFile(declared[0].At.File, lock.Packages, pinOfCopies(declared, tree)))
	}
	return files
}

func pinOfCopies(copies []npm.Copy, tree *npm.Tree) *lock.Pin {
	pin := &lock.Pin{At: copies[0].At}
	releases := lists.Filter(copies, func(c npm.Copy) bool { return npm.IsVersion(c.Version) && c.Origin != npm.Aliased })
	versions := lists.Map(lists.FirstOfEach(releases, func(c npm.Copy) string { return c.Version }), copyOf)
	slices.SortFunc(versions, func(a, b lock.Copy) int { return npm.CompareVersions(a.Version, b.Version) })
	if len(versions) > 1 {
		pin.At, pin.Mixed = versions[0].At, versions
		return pin
	}
	if len(versions) == 1 {
		pin.At, pin.Version = versions[0].At, lock.Field{Text: versions[0].Version, At: versions[0].At}
	}
	for _, c := range slices.Concat(copies, tree.Replaced, tree.Declared()) {
		// A release with a patch is still that release, and a review can cover the patch.
		patchedRelease := c.Origin == npm.Patched && tree.HasFile(c) && len(versions) == 1
		if c.Origin != npm.Registry && !patchedRelease {
			pin.At, pin.Modified = c.At, new(copyOf(c))
			break
		}
	}
	return pin
}

func copyOf(c npm.Copy) lock.Copy {
	return lock.Copy{Name: c.Name, Version: c.Version, Origin: c.Origin.Phrase(), At: c.At}
}

const pyproject = "pyproject.toml"

var tomlFiles = []string{"uv.lock", "poetry.lock", pyproject}

// wheelName matches the names of the Harness's wheels, in each spelling that Python takes for the same.
const wheelName = `deepseek[-_.]+harness[-_.]+(?:sdk|runtime[-_.]+bin)`

var (
	namesWheel = regexp.MustCompile(`(?i)` + wheelName)
	// requirement matches one of PEP 508, and takes its name and what it asks for, less extras and markers.
	requirement = regexp.MustCompile(`(?i)^\s*(` + wheelName + `)\s*(?:\[.*?\])?\s*([(=<>!~@][^;]*)`)
	exactly     = regexp.MustCompile(`===?\s*([\w.!+-]+)(?:$|[\s,)])`)
	pep440      = regexp.MustCompile(`^v?0*(\d+)(?:\.0*(\d+))?(?:\.0*(\d+))?(?:[-_.]?(a|alpha|b|beta|c|rc|pre|preview)[-_.]?0*(\d*))?$`)
	// reference matches a line that takes in another list of requirements, or of constraints.
	reference = regexp.MustCompile(`(?m)^[ \t]*(?:-[rc]|--requirement|--constraint)[ \t=]*([^\s/]\S*)`)
	comment   = regexp.MustCompile(`(?m)(^|[ \t])#.*`)
)

// ReleaseOfWheel returns the release that a version of PEP 440 stands for, such as "0.2.1-rc.2"
// for "0.2.1rc2". It is "" for a development, post or local version.
func ReleaseOfWheel(version string) string {
	match := pep440.FindStringSubmatch(strings.ToLower(version))
	if match == nil {
		return ""
	}
	release := match[1] + "." + cmp.Or(match[2], "0") + "." + cmp.Or(match[3], "0")
	if match[4] == "" {
		return release
	}
	return release + "-" + cmp.Or(map[byte]string{'a': "alpha", 'b': "beta"}[match[4][0]], "rc") + "." + cmp.Or(match[5], "0")
}

// pythonPins returns a file for each of Python's lockfiles and lists of requirements that holds a wheel of the Harness to one version.
func pythonPins(dir *confined.Dir) (files []*lock.File, err error) {
	names := slices.Clone(tomlFiles)
	for _, pattern := range []string{"requirements.txt", "*requirements*.txt", "requirements/*.txt"} {
		for _, base := range namesIn(dir, path.Dir(pattern)) {
			name := path.Join(path.Dir(pattern), base)
			if matches, _ := path.Match(pattern, name); matches {
				names = append(names, name)
			}
		}
	}
	for seen := map[string]bool{}; len(names) > 0; names = names[1:] {
		name := names[0]
		if seen[name] || !dir.Exists(name) {
			continue
		}
		text, err := dir.ReadText(name)
		if err != nil {
			return nil, err
		}
		file := pythonFile{name: name}
		if seen[name] = true; !slices.Contains(tomlFiles, name) {
			for _, match := range reference.FindAllSubmatch(text, -1) {
				names = append(names, path.Join(path.Dir(name), string(match[1])))
			}
		}
		if err := file.read(textfile.LF(text)); err != nil {
			return nil, err
		} else if len(file.copies) > 0 {
			files = append(files, lock.NewFile(name, lock.Python, pinOfCopies(file.copies, &npm.Tree{})))
		}
	}
	return files, nil
}

// namesIn lists a folder without looking at its entries: above a project, one may be DSH's home.
func namesIn(dir *confined.Dir, name string) (names []string) {
	if dir.Root == nil {
		return nil
	}
	if folder, err := dir.Root.Open(name + "/."); err == nil {
		defer folder.Close()
		names, _ = folder.Readdirnames(0) // what cannot be listed pins nothing
	}
	return slices.Sorted(slices.Values(names))
}

// A pythonFile gathers the wheels of the Harness that one file names exactly.
type pythonFile struct {
	name string
	// lines are without their comments.
	lines  []string
	copies []npm.Copy
}

func (f *pythonFile) read(text []byte) error {
	const maxMentions = 1000 // each costs a search for its line
	if mentions := len(namesWheel.FindAllIndex(text, maxMentions+1)); mentions == 0 {
		return nil
	} else if mentions > maxMentions {
		return textfile.Place{File: f.name}.Errorf("it names the Harness's wheels more than the limit of %d times", maxMentions)
	} else if err := textfile.Conflict(f.name, text); err != nil {
		return err
	}
	f.lines = strings.Split(comment.ReplaceAllString(string(text), ""), "\n")
	if !slices.Contains(tomlFiles, f.name) {
		for line := range strings.SplitSeq(strings.ReplaceAll(strings.Join(f.lines, "\n"), "\\\n", ""), "\n") {
			f.addRequirement(line)
		}
		return nil
	}
	var doc map[string]any
	err := toml.Unmarshal(text, &doc)
	if at := (textfile.Place{File: f.name}); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, _ = syntax.Position()
		}
		return at.Errorf("%w", err)
	}
	f.walk("", doc)
	return nil
}

// walk looks through a TOML value and all inside it, as each tool has tables of its own for requirements.
func (f *pythonFile) walk(key string, value any) {
	switch v := value.(type) {
	case string:
		if key == "" {
			f.addRequirement(v)
		} else if strings.IndexAny(v, "=v0123456789") == 0 && !strings.Contains(v, "|") {
			f.addRequirement(key + "==" + strings.TrimLeft(v, "=")) // Poetry's name = "version"
		}
	case []any:
		for _, item := range v {
			f.walk("", item)
		}
	case map[string]any:
		if name, ok := v["name"].(string); ok { // an entry of a lockfile
			key = name
		}
		source, _ := v["source"].(map[string]any)
		if source != nil && source["registry"] == nil && source["type"] != "legacy" || v["git"] != nil || v["path"] != nil || v["url"] != nil {
			f.addRequirement(key + " @")
		}
		if version, ok := v["version"].(string); ok {
			f.walk(key, version)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			f.walk(key, v[key])
		}
	}
}

// addRequirement notes a requirement if it is of one of the wheels, and is not for a range.
func (f *pythonFile) addRequirement(text string) {
	match := requirement.FindStringSubmatch(text)
	if match == nil {
		return
	}
	c, written := npm.Copy{Name: match[1], Origin: "custom"}, ""
	if exact := exactly.FindStringSubmatch(match[2]); exact != nil && match[2][0] != '@' {
		if written, c.Version = exact[1], ReleaseOfWheel(exact[1]); c.Version != "" {
			c.Origin = npm.Registry
		}
	} else if match[2][0] != '@' {
		return
	}
	// Its line is the first with its name and its version, or else with its name.
	line := slices.IndexFunc(f.lines, func(line string) bool {
		return line == `name = "`+c.Name+`"` || strings.Contains(line, c.Name) && strings.Contains(line, written)
	})
	if line < 0 {
		line = slices.IndexFunc(f.lines, namesWheel.MatchString)
	}
	c.At = textfile.Place{File: f.name, Line: line + 1}
	f.copies = append(f.copies, c)
}

const gitmodules = ".gitmodules"

// readSubmodule reads the commit that git's index has for a submodule of the Harness.
func readSubmodule(ctx context.Context, dir *confined.Dir) (*lock.File, error) {
	if !dir.Exists(gitmodules) || confined.GitRoot(dir.Path) == "" {
		return nil, nil
	}
	text, err := dir.ReadText(gitmodules)
	if err != nil {
		return nil, err
	}
	modules := config.New()
	if err := config.NewDecoder(bytes.NewReader(text)).Decode(modules); err != nil {
		return nil, lock.Place{File: gitmodules, Line: textfile.ConflictLine(text)}.Errorf("%w", err)
	}
	for _, module := range modules.Section("submodule").Subsections {
		url := module.Option("url")
		folder, err := confined.CleanName(module.Option("path"))
		if err != nil || !git.NamesHarness(url) && !git.NamesHarness(folder) && !npm.IsHarness(dir, folder) {
			continue
		}
		commit, err := dir.Gitlink(ctx, folder)
		if err != nil {
			return nil, err
		}
		if commit == "" {
			continue // it was removed, and its entry left behind
		}
		at := lock.Place{File: gitmodules, Line: textfile.StartsOf(text).At(bytes.Index(text, []byte(`"`+module.Name+`"`)))}
		if strings.HasPrefix(url, ".") {
			url = "" // it is relative to the project's own remote
		}
		return lock.NewFile(gitmodules, lock.Submodule, &lock.Pin{At: at, Commit: commit, Repository: url, Fallback: folder}), nil
	}
	return nil, nil
}

// HarnessSubmodule returns the folder of a project's submodule of the Harness, or "".
func HarnessSubmodule(ctx context.Context, dir *confined.Dir) string {
	if file, _ := readSubmodule(ctx, dir); file != nil {
		return file.Default.Fallback
	}
	return ""
}
