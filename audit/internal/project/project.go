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
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/internal/pinfiles"
	"github.com/dshlock/dshlock/internal/progress"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// A Project is what a project uses of the Harness. Nothing changes it once it is loaded.
type Project struct {
	Survey
	// Refs are the uses, in order of place. The steps that cannot fail, such as
	// an Await, are reached only through [Ref.Of].
	Refs []*Ref
}

// follow finds the uses in the files that were read for a survey.
func (s Survey) follow(layout *layout, all []content) *Project {
	p := &Project{Survey: s}
	p.Outline = Outline{Own: Own{}, Unread: slices.Clone(layout.unread)}
	layout.markEntries(all)
	groups, _ := parallel.Map(context.Background(), layout.groups(all), func(group []*content) (linked, error) {
		units, _ := parallel.Map(context.Background(), group, func(c *content) (*unit, error) { return c.parse(), nil })
		return link(layout, slices.DeleteFunc(units, func(u *unit) bool { return u == nil })), nil
	})
	for _, c := range all {
		if c.err != nil && !errors.Is(c.err, fs.ErrNotExist) { // git may list a file that was deleted
			p.Unread = append(p.Unread, c.err.Error())
		}
		if c.file != nil {
			p.Files, p.Refs = append(p.Files, c.file), append(p.Refs, c.refs...)
		}
		for _, own := range c.own {
			p.Own[own] = true
		}
	}
	p.join(groups)
	slices.SortStableFunc(p.Refs, func(a, b *Ref) int {
		return cmp.Or(strings.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	p.Uses = len(p.Refs)
	for _, ref := range p.Refs {
		if slices.Contains([]Op{Inject, Service, Lookup, Listen, Emit, Slot}, ref.Op) {
			p.Roots = append(p.Roots, Root{ref.At, ref.Op, ref.Name})
		}
	}
	return p
}

// join adds what was found in each group. A service that one injects counts for all.
func (p *Project) join(groups []linked) {
	for _, group := range groups {
		p.Refs, p.Unfollowed = append(p.Refs, group.refs...), append(p.Unfollowed, group.unfollowed...)
		maps.Copy(p.Own, group.own)
	}
	slices.SortStableFunc(p.Unfollowed, func(a, b report.Unfollowed) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	injected := map[string]bool{}
	for _, ref := range p.Refs {
		injected[ref.Name] = injected[ref.Name] || ref.Op == Inject
	}
	for _, group := range groups {
		for _, ref := range group.made {
			ref.doubt.raise(InTest, ref.Op == Module && ref.File.Test && p.Own[owned{kind: ownAlias, name: ref.Name}])
			if g := ref.guess; g != nil {
				// Cordis gives ctx.name only to a plugin that injects it, so an inject bears the guess out.
				ref.doubt.raise(Ambiguous, true)
				ref.doubt.raise(Named, ref.Op == Service && !g.confirmed && (g.unloaded || !injected[ref.Name]))
			}
		}
	}
}

// A Survey is a project without its uses. Where the same files were read before,
// it costs no more than to read them again, and the uses are found only on demand.
type Survey struct {
	Dir *confined.Dir
	// Names are all the project's files, read or not, in byte order, less those of a copy of the Harness.
	Names   []string
	Waivers waiver.Set
	Cache   *cache.Cache
	Outline

	aliases aliases
	project func() *Project
	// recorded is Dir with a record of what was read through it, and identity stands for what is known without a read.
	recorded *confined.Dir
	identity cache.Key
}

// An Outline is what a survey remembers of a project's code.
type Outline struct {
	// Files are the files that were read, in byte order of name.
	Files []*File
	Own   Own
	// Uses is the number of refs.
	Uses int
	// Roots are the services, events and slots that start their chains.
	Roots []Root
	// Unread has the reason for each file that may hold uses and could not be
	// read. While there is one, the uses are not complete.
	Unread []string
	// Unfollowed are the places where a value of the Harness leaves sight, in order.
	Unfollowed []report.Unfollowed
}

// A Root is what a survey remembers of a ref that starts a chain.
type Root struct {
	At   textfile.Site
	Op   Op
	Name string
}

// Options say how to read a project.
type Options struct {
	// Cache may be nil.
	Cache *cache.Cache
	// Without lists folders that are no part of the project.
	Without []string
}

// Open reads the files that git does not ignore, in nested repositories too,
// but not in node_modules or a copy of the Harness.
func Open(ctx context.Context, dir *confined.Dir, options Options) (*Survey, error) {
	progress.Stepf(ctx, "reading the project")
	layout, err := readLayout(ctx, dir.Recording())
	if err != nil {
		return nil, err
	}
	without := func(name string) bool { return pinfiles.Within(name, options.Without...) }
	all, err := parallel.Map(ctx, slices.DeleteFunc(layout.candidates(), func(f *File) bool { return without(f.Name) }), layout.read)
	if err != nil {
		return nil, err
	}
	layout.readConfigs()
	s := &Survey{Dir: dir, recorded: layout.dir, Cache: options.Cache, aliases: layout.aliases, Names: slices.DeleteFunc(slices.Clone(layout.names), layout.inHarness)}
	s.identity = cache.NewKey("project", slices.Concat([]string{dir.Path}, layout.names, layout.unread, []string{""}, options.Without)...)
	for _, c := range all {
		s.Waivers = append(s.Waivers, c.waivers...)
	}
	s.project = sync.OnceValue(func() *Project {
		p := s.follow(layout, all)
		p.Dir = s.recorded
		all = nil // so that the texts can be freed
		return p
	})
	outline, cached := Recall[Outline](s, "outline")
	if s.Outline = outline; !cached {
		s.Outline = s.project().Outline
		Keep(s, s.Outline, "outline")
		return s, ctx.Err()
	}
	// Rows are not stored, so a cordis file stands for itself.
	for _, c := range all {
		if c.file != nil && len(c.file.Rows) > 0 {
			s.Files[slices.IndexFunc(s.Files, func(f *File) bool { return f.Name == c.file.Name })] = c.file
		}
	}
	return s, ctx.Err()
}

// A cacheEntry is a cached value, with all that had been read of the project when it was made.
type cacheEntry[T any] struct {
	Reads confined.Reads
	Value T
}

// Keep caches a value that depends only on the inputs and on what was read through [Survey.Project].
func Keep[T any](s *Survey, value T, inputs ...string) {
	packed.Put(s.Cache, cache.NewKey(s.identity.String(), inputs...), &cacheEntry[T]{s.recorded.Reads(), value})
}

// Recall returns what [Keep] cached for those inputs, if every read would still get the same answer.
func Recall[T any](s *Survey, inputs ...string) (value T, ok bool) {
	var e cacheEntry[T]
	if !packed.Get(s.Cache, cache.NewKey(s.identity.String(), inputs...), &e) || !s.recorded.Unchanged(e.Reads) {
		return value, false
	}
	return e.Value, true
}

// Project returns the project with its uses. Its Files are those that its refs point to, and its Dir records what is read.
func (s *Survey) Project() *Project { return s.project() }

// HasCode reports whether any TypeScript or JavaScript was read.
func (s *Survey) HasCode() bool {
	return slices.ContainsFunc(s.Files, func(f *File) bool { return f.Code })
}
