package npm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/yamldoc"
	"github.com/dshlock/dshlock/internal/lists"
)

const pnpmWorkspaceFile, yarnSettingsFile = "pnpm-workspace.yaml", ".yarnrc.yml"

// A Layout is what a workspace's root says of all its packages.
type Layout struct {
	// Packages are the patterns of their folders.
	Packages []string

	// settings hold catalogs, overrides and patches, in order of precedence: pnpm-workspace.yaml, the
	// files that it includes, .yarnrc.yml, and the manifest with its parts "workspaces" and "pnpm".
	settings []*jsondoc.Value
	catalogs []Request
}

// ReadLayout reads the layout of the workspace whose root manifest, which may be nil, is given.
func ReadLayout(files textfile.Files, root *Manifest) (l Layout, err error) {
	pnpm, err := readYAML(files, pnpmWorkspaceFile)
	l.settings = []*jsondoc.Value{pnpm}
	for _, source := range pnpm.Get("include").Members() {
		// Any other source is an installed package, or lies outside the project.
		if name := path.Clean(source.Key); strings.HasPrefix(source.Key, "./") && fs.ValidPath(name) {
			included, failure := readYAML(files, name)
			l.settings, err = append(l.settings, included), cmp.Or(err, failure)
		}
	}
	for _, doc := range l.settings {
		for _, item := range doc.Get("packages").Elements() {
			pattern := strings.TrimPrefix(item.Text, "!")
			l.Packages = append(l.Packages, strings.TrimSuffix(item.Text, pattern)+path.Join(path.Dir(doc.Place.File), pattern))
		}
	}
	if pnpm.Get("catalog") == nil && pnpm.Get("catalogs") == nil {
		yarn, failure := readYAML(files, yarnSettingsFile)
		l.settings, err = append(l.settings, yarn), cmp.Or(err, failure)
	}
	if root != nil {
		// The first is npm's form, and the second Yarn's.
		patterns := slices.Concat(root.Doc.Get("workspaces").Elements(), root.Doc.Get("workspaces", "packages").Elements())
		l.Packages = append(l.Packages, lists.Map(patterns, (*jsondoc.Value).Str)...)
		l.settings = append(l.settings, root.Doc.Get("workspaces"), root.Doc, root.Doc.Get("pnpm"))
	}
	l.settings = slices.DeleteFunc(l.settings, func(doc *jsondoc.Value) bool { return doc == nil })
	for _, doc := range l.settings {
		l.addCatalog("default", doc, doc.Get("catalog"))
		for _, named := range doc.Get("catalogs").Members() {
			l.addCatalog(named.Key, doc, named)
		}
	}
	return l, err
}

func (l *Layout) addCatalog(name string, doc, catalog *jsondoc.Value) {
	for _, row := range rowsOf(catalog, "entries") {
		if request, ok := requestOf(row.Key, row.Str(), row.Place); ok {
			request.Section, request.Row, request.Doc = name, row, doc
			l.catalogs = append(l.catalogs, request)
		}
	}
}

// rowsOf returns the rows of a setting. pnpm also has a grouped form, with them under one key.
func rowsOf(setting *jsondoc.Value, group string) []*jsondoc.Value {
	if setting.Get(group).Is(jsondoc.Object) {
		setting = setting.Get(group)
	}
	return setting.Members()
}

// readYAML reads a file of settings as JSON is read, but that every scalar is a string. It is nil if there is none.
func readYAML(files textfile.Files, name string) (*jsondoc.Value, error) {
	text, err := files.ReadText(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case len(text) > MaxWorkspaceFileSize:
		return nil, textfile.Place{File: name}.Errorf("the file is larger than the limit of %d MiB", MaxWorkspaceFileSize>>20)
	}
	// Decoding it all refuses the aliases that would multiply its size.
	var root yaml.Node
	var all struct {
		Packages []string
		Rest     map[string]any `yaml:",inline"`
	}
	if err := cmp.Or(yaml.Unmarshal(text, &root), yamldoc.RepeatedKey(&root), root.Load(&all, yaml.WithUniqueKeys(false))); err != nil {
		return nil, yamldoc.Error(name, err)
	}
	return yamlFile{name, text, textfile.StartsOf(text)}.value(&root), nil
}

type yamlFile struct {
	name  string
	text  []byte
	lines textfile.LineStarts
}

// end returns the offset at which a scalar's content ends, if it is written as it reads.
func (f yamlFile) end(scalar *yaml.Node) int32 {
	const maxColumn = 10_000 // each costs a walk along its line
	if scalar.Line < 1 || scalar.Line > len(f.lines) || scalar.Column > maxColumn {
		return 0
	}
	rest := f.text[f.lines[scalar.Line-1]:]
	for range scalar.Column - 1 { // the column counts characters
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	rest = bytes.TrimLeft(bytes.TrimPrefix(rest, []byte("&"+scalar.Anchor)), " \t")
	if scalar.Style != 0 { // a quote
		return int32(len(f.text) - len(rest) + 1 + len(scalar.Value))
	}
	return int32(len(f.text) - len(rest) + len(scalar.Value))
}

func (f yamlFile) value(node *yaml.Node) *jsondoc.Value {
	v := &jsondoc.Value{Place: textfile.Place{File: f.name, Line: node.Line}}
	items := lists.Map(node.Content, f.value)
	switch node.Kind {
	case yaml.ScalarNode:
		v.Kind, v.Text, v.End = jsondoc.String, node.Value, f.end(node)
	case yaml.DocumentNode:
		return items[0]
	case yaml.AliasNode:
		return yamlFile{name: f.name}.value(node.Alias) // it is not written here
	case yaml.SequenceNode:
		v.Kind, v.Items = jsondoc.Array, items
	case yaml.MappingNode:
		var merged []*jsondoc.Value
		for pair := range slices.Chunk(items, 2) {
			if pair[1].Key, pair[1].Place = pair[0].Text, pair[0].Place; pair[1].Key != "<<" {
				v.Items = append(v.Items, pair[1])
				continue
			}
			for _, source := range append(pair[1].Elements(), pair[1]) {
				merged = append(merged, source.Members()...)
			}
		}
		v.Kind, v.Items = jsondoc.Object, lists.FirstOfEach(append(v.Items, merged...), func(member *jsondoc.Value) string { return member.Key })
	}
	return v
}

// MaxWorkspaceFileSize is the size of the largest pnpm-workspace.yaml that is read.
const MaxWorkspaceFileSize = 1 << 20

// Includes reports whether the patterns make a folder a package of the workspace.
func (l Layout) Includes(folder string) bool {
	included := false
	for _, pattern := range l.Packages {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), folder) {
			if negated {
				return false
			}
			included = true
		}
	}
	return included
}

// maxFolders is the most folders that are looked through for a workspace's packages.
const maxFolders = 500_000

// Folders returns, in byte order, the folders that the layout includes. It calls
// list, which gives the folders in one, only where a pattern may lead.
func (l Layout) Folders(list func(dir string) ([]string, error)) ([]string, error) {
	var found []string
	left := maxFolders
	var visit func(dir string, rest []string) error
	visit = func(dir string, rest []string) error {
		if len(rest) == 0 {
			found = append(found, dir)
			return nil
		}
		names, err := list(dir)
		if left -= len(names); left < 0 {
			return fmt.Errorf("the workspace has more than the limit of %d folders", maxFolders)
		}
		next := rest[1:]
		if rest[0] == "**" {
			err, next = cmp.Or(err, visit(dir, next)), rest
		}
		for _, name := range names {
			hidden := name == "node_modules" || name[0] == '.' && rest[0][0] != '.'
			if err == nil && !hidden && doublestar.MatchUnvalidated(rest[0], name) {
				err = visit(path.Join(dir, name), next)
			}
		}
		return err
	}
	for _, pattern := range l.Packages {
		parts := slices.DeleteFunc(strings.Split(path.Clean(pattern), "/"), func(part string) bool { return part == "." || part == "" })
		if strings.HasPrefix(pattern, "!") {
			continue
		} else if err := visit(".", parts); err != nil {
			return nil, err
		}
	}
	return lists.Filter(lists.SortedSet(found), l.Includes), nil
}

// lookUp replaces a catalog: specifier by the catalog's.
func (l Layout) lookUp(request Request) string {
	catalog, ok := strings.CutPrefix(request.Spec, "catalog:")
	if !ok {
		return request.Spec
	}
	row := lists.Find(l.catalogs, func(row Request) bool {
		return row.Section == cmp.Or(catalog, "default") && row.Row.Key == request.Name
	})
	return cmp.Or(row.Spec, request.Spec)
}

// A root is a folder in which a package manager runs: the project's own, or
// that of a workspace above it.
type root struct {
	*confined.Dir
	// up leads to it from the project's root, and member back down.
	up, member string
	// manifest may be nil.
	manifest *Manifest
	layout   Layout
}

func readRoot(dir *confined.Dir, up string) (r root, err error) {
	r = root{Dir: dir, up: up}
	if dir.Exists(ManifestFile) {
		if r.manifest, err = ReadManifest(dir, ManifestFile); err != nil {
			return r, err
		}
	}
	r.layout, err = ReadLayout(dir, r.manifest)
	return r, err
}

// manager returns the package manager that the manifest names, or else the one whose files lie in r, or "".
func (r root) manager() string {
	if r.manifest != nil {
		name, _, _ := strings.Cut(r.manifest.Doc.Get("packageManager").Str(), "@")
		if slices.ContainsFunc(lockfileReaders, func(l lockfileReader) bool { return l.manager == name }) {
			return name
		}
	}
	telling := slices.Concat(lockfileReaders, []lockfileReader{{pnpmWorkspaceFile, "pnpm", nil}, {yarnSettingsFile, "yarn", nil}})
	return lists.Find(telling, func(l lockfileReader) bool { return r.Exists(l.name) }).manager
}

// name and place give a name and a place of r from the project's root.
func (r root) name(name string) string { return path.Join(r.up, name) }

func (r root) place(at textfile.Place) textfile.Place {
	at.File = r.name(at.File)
	return at
}

// workspaceAbove returns the workspace that lists the project as a member, within
// the enclosing git repository. The caller closes it. A folder above that
// cannot be read is no workspace, to a package manager either.
func workspaceAbove(project *confined.Dir) (root, bool) {
	if project.StandsAlone() {
		return root{}, false
	}
	top, member, up := confined.GitRoot(project.Path), "", ""
	for at := project.Path; at != top && at != filepath.Dir(at); {
		at, member, up = filepath.Dir(at), path.Join(filepath.Base(at), member), path.Join(up, "..")
		dir, err := confined.Open(at)
		if err != nil {
			break
		}
		if r, err := readRoot(dir, up); err == nil && r.layout.Includes(member) {
			r.member = member
			return r, true
		}
		_ = dir.Close()
	}
	return root{}, false
}
