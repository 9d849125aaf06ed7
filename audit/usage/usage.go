// Package usage finds what a project uses of DeepSeek Harness, and at which lines.
//
// It reads TypeScript, JavaScript, JSX, package.json and cordis YAML, and knows
// nothing of any commit: the result is chains of [Ref], such as "the member
// execute of the service commands, called with three arguments", which the
// caller follows through the declarations of a commit.
//
// Values are followed through local variables, destructuring, fields of this,
// callbacks and type annotations, those of the project's own interfaces too.
// They are not followed into an unannotated parameter of the project's own
// functions, with one exception: one that is named like a context is taken for
// one, unless it is used as no context can be.
package usage

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/progress"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
)

// Uses is what a project uses of the Harness.
type Uses struct {
	// Refs are the uses, file by file. The steps that cannot fail, such as an
	// Await, are reached only through [Ref.Of].
	Refs []*Ref
	Own  Own
	// TypeScript lists the project's TypeScript files, less build output.
	TypeScript []string
	// Unread has an error for each file that may hold uses and could not be
	// read. While there is one, Refs is not complete.
	Unread []error
}

// Read finds the uses in the files that git does not ignore, outside
// node_modules and any copy of the Harness.
func Read(ctx context.Context, dir *project.Dir) (*Uses, error) {
	progress.Stepf(ctx, "reading the project")
	names, err := dir.Files(ctx)
	if err != nil {
		return nil, err
	}
	r := &reader{dir: dir, layout: layout{names: names, manifests: map[string]*jsondoc.Value{}, built: map[string]bool{}}}
	uses := &Uses{Own: Own{}}
	if err := r.readManifests(ctx, uses); err != nil {
		return nil, err
	}
	files := r.choose(uses)
	results, err := source.Map(ctx, files, func(file *File) (result, error) { return r.read(file, mayUseHarness), nil })
	if err != nil {
		return nil, err
	}
	if err := r.followBarrels(ctx, results); err != nil {
		return nil, err
	}
	uses.gather(results)
	return uses, nil
}

// A reader reads one project.
type reader struct {
	layout
	dir *project.Dir
	// modules has every code file. The map does not change once files are being read.
	modules map[string]*module
}

// A result is what one file holds.
type result struct {
	file *File
	refs []*Ref
	own  []owned
	// skipped says that the file's text showed no sign of the Harness.
	skipped bool
	// barrel says that the file re-exports from the Harness.
	barrel bool
	err    error
}

func (r *reader) readManifests(ctx context.Context, uses *Uses) error {
	names := slices.DeleteFunc(slices.Clone(r.names), func(name string) bool { return path.Base(name) != "package.json" })
	type parsed struct {
		manifest *jsondoc.Value
		err      error
	}
	all, err := source.Map(ctx, names, func(name string) (p parsed, _ error) {
		var text []byte
		if text, p.err = r.dir.ReadText(name); p.err == nil {
			p.manifest, p.err = jsondoc.ParseLenient(name, text)
		}
		return p, nil
	})
	for i, p := range all {
		if p.err == nil {
			r.manifests[path.Dir(names[i])] = p.manifest
		} else if !isTest(names[i]) {
			uses.unread(p.err)
		}
	}
	return err
}

// choose returns the files that can hold uses.
func (r *reader) choose(uses *Uses) (files []*File) {
	patches := map[string]bool{}
	for dir, manifest := range r.manifests {
		patches[bundlePatch(dir, manifest)] = true
	}
	r.modules = map[string]*module{}
	for _, name := range r.names {
		if !tsread.IsCode(name) && !isCordisFile(name) && !patches[name] && path.Base(name) != "package.json" {
			continue
		}
		file := r.file(name)
		if file == nil || file.Built && tsread.IsDeclarations(name) {
			continue
		}
		files = append(files, file)
		if tsread.IsCode(name) {
			r.modules[name] = &module{reader: r, file: file}
		}
		if tsread.IsTypeScript(name) && !file.Built {
			uses.TypeScript = append(uses.TypeScript, name)
		}
	}
	return files
}

// read reads one file. Code is scanned only if its text is wanted.
func (r *reader) read(file *File, wanted func(*File, []byte) bool) result {
	if path.Base(file.Name) == "package.json" {
		return readManifest(file, r.manifests[path.Dir(file.Name)])
	}
	text, err := r.dir.ReadText(file.Name)
	switch {
	case err != nil:
		return result{err: err}
	case !tsread.IsCode(file.Name):
		cordis, err := ReadCordis(file, text)
		if err != nil {
			return result{err: err}
		}
		return cordis.result()
	case !wanted(file, text):
		return result{file: file, skipped: !file.Built}
	}
	return scan(r.modules[file.Name], text)
}

// followBarrels scans the skipped files that may import the Harness through a
// file of the project.
func (r *reader) followBarrels(ctx context.Context, results []result) error {
	var stems [][]byte
	var skipped []*result
	for i, res := range results {
		if res.barrel {
			stem, _, _ := strings.Cut(path.Base(res.file.Name), ".")
			if stems = append(stems, []byte("/"+stem)); stem == "index" {
				stems = append(stems, []byte("/"+path.Base(path.Dir(res.file.Name))))
			}
		} else if res.skipped {
			skipped = append(skipped, &results[i])
		}
	}
	if len(stems) == 0 {
		return nil
	}
	slices.SortFunc(stems, bytes.Compare)
	stems = slices.CompactFunc(stems, bytes.Equal)
	_, err := source.Map(ctx, skipped, func(res *result) (none struct{}, _ error) {
		*res = r.read(res.file, func(_ *File, text []byte) bool {
			return slices.ContainsFunc(stems, func(stem []byte) bool { return bytes.Contains(text, stem) })
		})
		return none, nil
	})
	return err
}

func (u *Uses) gather(results []result) {
	injected := map[string]bool{}
	for _, res := range results {
		u.unread(res.err)
		for _, own := range res.own {
			u.Own[own] = true
		}
		for _, ref := range res.refs {
			if ref.Op == Inject {
				injected[ref.Name] = true
			}
		}
	}
	for _, res := range results {
		for _, ref := range res.refs {
			root := ref.Root()
			doubted := root.guess != nil && !root.guess.confirmed
			if root.Presumed = doubted && root.Op == Service && !injected[root.Name]; !doubted || !root.guess.refuted {
				u.Refs = append(u.Refs, ref)
			}
		}
	}
}

// unread notes an error, unless it only says that a file that git lists was deleted.
func (u *Uses) unread(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		u.Unread = append(u.Unread, err)
	}
}
