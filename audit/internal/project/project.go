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

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/parallel"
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
	groups, _ := parallel.Map(context.Background(), layout.groups(all), func(group []*content) (linked, error) { return layout.linkGroup(group), nil })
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
