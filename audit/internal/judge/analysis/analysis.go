// Package analysis defines what a rule is given and what it reports, in the manner of go/analysis.
//
// A rule says only what it found. Whether that is an error, a warning or
// nothing is decided afterwards, for all rules alike, by [Pass.Findings].
package analysis

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/memo"
)

// A Rule finds one kind of break.
type Rule struct {
	// Name identifies the rule. Its doc is that of the kind of finding which is declared beside it.
	Name string
	// Ops are the kinds of use that Run is called with.
	Ops []project.Op
	Run func(*Pass, Use)
}

// WholeRow is the op of a use that stands for a row or a patch of a cordis file.
const WholeRow project.Op = 255

// A Use is a ref with what it leads to in each commit. With one commit, Before is nil.
type Use struct {
	*project.Ref
	Before, After *resolve.Target
	// Row is set if the op is WholeRow.
	Row *project.CordisRow
}

// Lost reports whether the earlier commit has what u names, and the commit being judged does not.
func (u Use) Lost() bool { return u.Before.Found() && u.After.Missing() }

// IsImport reports whether ref loads or names a package, or takes a name from one.
func IsImport(ref *project.Ref) bool {
	return ref.Op == project.Module || ref.Op == project.Row || ref.Op == project.Dependency || ref.IsImport()
}

// IsCompiled reports whether the compiler sees ref with the Harness's own types.
func IsCompiled(ref *project.Ref) bool { return ts.IsTypeScript(ref.File.Name) && !ref.Untyped() }

// A Diagnostic is what a rule found. Its Finding has no severity yet.
type Diagnostic struct {
	diag.Finding
	Effect Effect
	// Unknown says why the commit's answer is unknown. It is empty where the answer is no.
	Unknown string
	// Held says that the code is known to be written for the Harness: it suited another commit,
	// or it spells one of the Harness's own names. A lost use need not say so.
	Held bool
	// Value says how the value that is handed over is known, beyond how the use itself is.
	Value project.Doubt
	// Untyped says that the compiler does not check this, even in a use that it sees.
	Untyped bool
	// Alternative is a use in the same file that does the same in the way that the commit wants.
	Alternative *project.Ref
	// Part tells apart the diagnostics of one kind about one use, such as by a property's name.
	Part string
	// Once is the declaration that this is about, if a file should hear of it only once.
	Once *ts.Decl

	use Use
	// rank is the place of the rule in its list.
	rank int
}

// An Effect is what follows from a diagnostic, if the line runs and the value is the Harness's.
type Effect uint8

const (
	// Hint means that a declaration changed in a way that may matter. It is no news beside a finding of an earlier rule.
	Hint Effect = iota
	// Advisory means that nothing fails, or not yet, but the reader will want to change the line.
	Advisory
	// Note means that the reader can do nothing about it here.
	Note
	// Harmless means that the compiler rejects the line, which still works when it runs.
	Harmless
	// Mistyped means that the compiler rejects the line, and it is not known what happens when it runs.
	Mistyped
	// Ignored means that the line runs, and what it is meant to do silently does not happen.
	Ignored
	// Fails means that the line throws, waits for ever, or goes on with a wrong value.
	Fails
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

// decider returns what decides the project's tests for features against the commit.
// If likely is set, it also takes the answers that the commit only suggests.
func (p *Pass) decider(likely bool) *project.Decider {
	type key bool
	return Cached(p, key(likely), func() *project.Decider {
		return project.NewDecider(func(probe project.Probe) project.Truth {
			if truth, sure := p.answer(probe); sure && probe.Ref.Doubt() == project.Proved || likely {
				return truth
			}
			return project.Maybe
		})
	})
}

// answer says what a test finds on the commit. That is not sure where the profile has
// a say: another plugin may add a service, a slot or a package, and a row may be left out.
func (p *Pass) answer(probe project.Probe) (truth project.Truth, sure bool) {
	if p.Project.Own.Covers(probe.Ref) {
		return project.Maybe, true
	}
	for ref := probe.Ref; ref != nil; ref = ref.Of {
		if u := p.Use(ref); u.After.Missing() {
			if p.Project.Own.Declares(ref) || p.addsMember(u) {
				return project.Maybe, true
			}
			return project.No, u.Lost() || ref.Op == project.Module || ref.Op == project.Member && !p.MayBeAdded(u)
		}
	}
	ref, target := probe.Ref, p.To.Resolve(probe.Ref)
	if !target.Found() && probe.Asks == project.IsFunction {
		return project.Yes, false // the source does not say, so a fallback for that method is not proved to run
	}
	if !target.Found() || ref.Op == project.Member && p.To.MayLack(target) {
		return project.Maybe, true
	}
	if ref.Op != project.Member {
		return project.Yes, ref.Op != project.Lookup
	}
	forms, _ := resolve.FormsOf(p.To.ValueOf(target))
	isObject := len(forms) == 1 && (forms[0] == project.ObjectForm || forms[0] == project.ListForm)
	if probe.Asks == project.IsDefined && len(forms) > 0 || p.To.IsFunction(ref) || probe.Asks == project.IsTruthy && isObject {
		return project.Yes, !p.To.MayOmit(target, true)
	}
	return project.Maybe, true
}

// MayBeAdded reports whether a member that its declared type lacks may be there all the same: every
// object has it, it is a service of some plugin, or the value may be of a narrower type that has it.
func (p *Pass) MayBeAdded(u Use) bool {
	return project.IsObjectMember(u.Name) || slices.Contains(u.After.Among().Types, "Context") || resolve.NamespaceOf(u.Ref) != "" ||
		project.IsFunctionMember(u.Name) && p.To.IsFunction(u.Of) || p.To.InSubtype(u.After.Among(), u.Name)
}
