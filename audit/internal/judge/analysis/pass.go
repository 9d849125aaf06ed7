package analysis

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/memo"
)

// A Pass applies rules to one project and the commit To. The commit From, which may be
// nil, only explains: what a thing was, and what replaced it. With no source, To is nil too.
type Pass struct {
	Project  *project.Project
	From, To *resolve.Release

	// current holds the use and the rank of the rule that is running.
	current     Diagnostic
	diagnostics []Diagnostic
	undecided   map[bool][]string // by whether the use is an import
	cached      memo.Map[any, any]
}

// NewPass returns a pass on which no rule has run.
func NewPass(p *project.Project, to, from *resolve.Release) *Pass {
	if from != nil {
		to.Follow(from)
	}
	return &Pass{Project: p, From: from, To: to, undecided: map[bool][]string{}}
}

// Run gives each rule the uses that it wants. What the project supplies itself is
// not judged, nor is a line that a test keeps from running on the commit.
func (p *Pass) Run(rules ...Rule) {
	wanting := map[project.Op][]int{}
	for rank, rule := range rules {
		for _, op := range rule.Ops {
			wanting[op] = append(wanting[op], rank)
		}
	}
	run := func(u Use) {
		for _, rank := range wanting[u.Op] {
			p.current = Diagnostic{use: u, rank: rank}
			rules[rank].Run(p, u)
		}
	}
	tests := p.decider(false)
	for _, ref := range p.Project.Refs {
		if wanting[ref.Op] != nil && !p.Project.Own.Covers(ref) && !tests.Skips(ref) {
			run(p.Use(ref))
		}
	}
	for _, file := range p.Project.Files {
		for _, row := range file.Rows {
			run(Use{Ref: &project.Ref{File: file, At: row.At, Op: WholeRow, Name: row.ID + " " + row.Name}, Row: row})
		}
	}
}

// Use resolves a ref against both commits.
func (p *Pass) Use(ref *project.Ref) Use {
	return Use{Ref: ref, Before: p.From.Resolve(ref), After: p.To.Resolve(ref)}
}

// Report records a diagnostic about the use that the rule was given.
func (p *Pass) Report(d Diagnostic) {
	d.use, d.rank, d.Held = p.current.use, p.current.rank, d.Held || p.current.use.Lost()
	p.diagnostics = append(p.diagnostics, d)
}

// Undecided records that the commit's source gives no answer for the use that the rule was given.
func (p *Pass) Undecided(reason string) {
	u := p.current.use
	text := u.Place().String()
	if reason != "" {
		text += " (" + reason + ")"
	}
	p.undecided[IsImport(u.Ref)] = append(p.undecided[IsImport(u.Ref)], text)
}

// Cached returns what compute gives for a key, which it is asked once in a pass.
// As with a context's values, the key should have a type of the caller's own.
func Cached[V any](p *Pass, key any, compute func() V) V {
	return p.cached.Get(key, func() any { return compute() }).(V)
}

// Grouped returns the project's refs by a key, in order of place. Those with the zero key are left out.
// There is one grouping for each type of key.
func Grouped[K comparable](p *Pass, keyOf func(*project.Ref) K) map[K][]*project.Ref {
	var zero K
	return Cached(p, zero, func() map[K][]*project.Ref {
		groups := map[K][]*project.Ref{}
		for _, ref := range p.Project.Refs {
			if key := keyOf(ref); key != zero {
				groups[key] = append(groups[key], ref)
			}
		}
		return groups
	})
}

// Named returns the project's refs with an op and a name.
func (p *Pass) Named(op project.Op, name string) []*project.Ref {
	type named struct {
		op   project.Op
		name string
	}
	return Grouped(p, func(ref *project.Ref) named { return named{ref.Op, ref.Name} })[named{op, name}]
}

// Steps returns the refs that go on from one, such as the names that are taken from a module.
func (p *Pass) Steps(of *project.Ref) []*project.Ref {
	return Grouped(p, func(ref *project.Ref) *project.Ref { return ref.Of })[of]
}

// NeedsValue reports whether an imported name must exist when the code runs. In
// TypeScript, a plain import may be of a type alone.
func (p *Pass) NeedsValue(name *project.Ref) bool {
	return !name.TypeOnly && (!ts.IsTypeScript(name.File.Name) || len(p.Steps(name)) > 0)
}

// OnlyTypes reports whether an export has no value when the code runs.
func OnlyTypes(s harness.Symbol) bool {
	return s.TypeOnly || len(s.Decls) > 0 && !slices.ContainsFunc(s.Decls, func(d harness.Decl) bool { return d.Kind != ts.Interface && d.Kind != ts.Alias })
}

// WasAndNow quotes declarations of the two commits.
func (p *Pass) WasAndNow(before, after []harness.Decl) []report.Related {
	return slices.Concat(p.From.Quote("was", before), p.To.Quote("now", after))
}
