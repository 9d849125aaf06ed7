// Package project finds what a project uses of DeepSeek Harness, and at which lines.
//
// It reads TypeScript, JavaScript, JSX, the scripts of Vue and Svelte files,
// package.json and cordis YAML, and knows nothing of any commit: the result is
// chains of [Ref], such as "the member execute of the service commands, called
// with three arguments", which the caller follows through a commit's declarations.
//
// Each code file is first reduced to a summary, by itself. The summaries are
// then linked: values are passed along assignments, arguments, results,
// properties and imports until nothing more changes.
package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/lock/files/confined"
	"github.com/dshlock/dshlock/lock/progress"
)

// A Project is what a project uses of the Harness. Nothing changes it once it is loaded.
type Project struct {
	Dir *confined.Dir
	// Names are all the project's files, read or not, in byte order, less those of a copy of the Harness.
	Names []string
	// Files are the files that were read, in byte order of name.
	Files []*File
	// Refs are the uses, in order of place. The steps that cannot fail, such as
	// an Await, are reached only through [Ref.Of].
	Refs []*Ref
	// Strays are the objects whose way to or from the Harness, if any, is not known.
	Strays  []*Stray
	Own     Own
	Waivers waiver.Set
	// Unread has an error for each file that may hold uses and could not be
	// read. While there is one, Refs is not complete.
	Unread []error
}

// HasCode reports whether any TypeScript or JavaScript was read.
func (p *Project) HasCode() bool {
	return slices.ContainsFunc(p.Files, func(f *File) bool { return f.Code })
}

// Load reads the files that git does not ignore, in nested repositories too,
// but not in node_modules or a copy of the Harness.
func Load(ctx context.Context, dir *confined.Dir) (*Project, error) {
	progress.Stepf(ctx, "reading the project")
	p := &Project{Dir: dir, Own: Own{}}
	layout, err := readLayout(ctx, dir, p.unread)
	if err != nil {
		return nil, err
	}
	p.Names = slices.DeleteFunc(slices.Clone(layout.names), layout.inHarness)
	all, err := layout.readAll(ctx)
	if err != nil {
		return nil, err
	}
	var units []*unit
	for _, c := range all {
		p.unread(c.err)
		p.Waivers = append(p.Waivers, c.waivers...)
		if c.file == nil {
			continue
		}
		p.Files, p.Refs = append(p.Files, c.file), append(p.Refs, c.refs...)
		for _, own := range c.own {
			p.Own[own] = true
		}
		if c.summary != nil {
			units = append(units, &unit{Summary: c.summary, file: c.file})
		}
	}
	p.link(layout, units)
	slices.SortStableFunc(p.Refs, func(a, b *Ref) int {
		return cmp.Or(strings.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	return p, ctx.Err()
}

// unread notes an error, unless it only says that a file that git lists was deleted.
func (p *Project) unread(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Unread = append(p.Unread, err)
	}
}
