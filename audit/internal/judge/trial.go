package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A trial judges one project against the commit to. The commit from, which may
// be nil, only explains: what a thing was, and what replaced it.
type trial struct {
	project  *project.Project
	from, to *resolve.Release
	// aware holds what each file uses that to has and from lacks.
	aware map[awareness]bool
	// warned holds the changed declarations that each file was told of.
	warned    map[warning]bool
	bundlesOf map[*resolve.Release]*bundles
	// index is made when a rule first needs it.
	index *refIndex
	// unknown lists the uses that cannot be judged.
	unknown []string
	// names lists the names that each import takes.
	names map[*project.Ref][]*project.Ref
	// families lists the different steps that each file takes from each thing.
	families map[family][]*project.Ref
	// exporters lists, by name, the specifiers that export it at to.
	exporters map[string][]string
}

func newTrial(p *project.Project, at, earlier *resolve.Release) *trial {
	if earlier != nil {
		at.Follow(earlier)
	}
	return &trial{project: p, from: earlier, to: at, warned: map[warning]bool{}, bundlesOf: map[*resolve.Release]*bundles{}}
}

type awareness struct {
	file *project.File
	what string
}

// A use is a ref with what it leads to in each commit. With one commit, before is nil.
type use struct {
	*project.Ref
	before, after *resolve.Target
}

// lost reports whether u held before and is known to fail now.
func (u use) lost() bool { return u.before.Found() && u.after.Missing() }

// fails reports whether u is known to fail. A ref that may be about something
// else fails only if it held before, which shows that it is about the Harness.
func (u use) fails() bool { return u.lost() || u.after.Missing() && u.certain() }

// certain reports whether u is known to be about the Harness. In a test, only an import is: the rest may be a mock.
func (u use) certain() bool { return u.Certain() && (!u.File.Test || isImport(u.Ref)) }

func isImport(ref *project.Ref) bool {
	return ref.Op == project.Module || ref.Op == project.Row || ref.Op == project.Dependency || ref.IsImport()
}

func isOtherUse(ref *project.Ref) bool { return !isImport(ref) }

// apply runs the rules on the refs that are wanted.
func (t *trial) apply(rules []rule, wanted func(*project.Ref) bool) []report.Finding {
	var found findings
	for _, ref := range t.project.Refs {
		if !wanted(ref) || t.project.Own.Covers(ref) {
			continue
		}
		u := use{ref, t.from.Resolve(ref), t.to.Resolve(ref)}
		for _, rule := range rules {
			if said := rule(t, u); said != nil {
				found.add(ref, said...)
				break
			}
		}
	}
	list := found.list()
	// A changed form is no news on a line with an error.
	broken := map[textfile.Place]bool{}
	for _, f := range list {
		broken[f.Place] = broken[f.Place] || f.Severity == report.Error && f.Column < longLine
	}
	return slices.DeleteFunc(list, func(f report.Finding) bool {
		return f.Code == codeTypeChanged && f.Severity != report.Error && broken[f.Place]
	})
}

// knows reports whether u's file also uses one of the names, which only the new
// commit has. Such a file is written for both commits, and probably reaches the
// old form only on the old one.
func (t *trial) knows(u use, names ...string) bool {
	if t.aware == nil {
		t.aware = map[awareness]bool{}
		for _, ref := range t.project.Refs {
			switch before, after := t.from.Resolve(ref), t.to.Resolve(ref); {
			case ref.Op == project.Call:
				if t.from != nil && len(t.from.Fitting(ref)) == 0 && len(t.to.Fitting(ref)) > 0 {
					t.aware[awareness{ref.File, ref.String()}] = true
				}
			case t.from == nil && after.Found() && ref.Of == nil, before.Missing() && after.Found() && ref.Mirror == "":
				t.aware[awareness{ref.File, ref.Name}] = true
				if ref.Op == project.Member && ref.Optional {
					t.aware[awareness{ref.File, ref.Of.String() + "."}] = true
				}
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return t.aware[awareness{u.File, name}] })
}

type family struct {
	file *project.File
	op   project.Op
	of   string
}

// siblings returns the steps of ref's kind that its file takes from the same thing, each once.
func (t *trial) siblings(ref *project.Ref) []*project.Ref {
	if t.families == nil {
		type member struct {
			family
			chain    int32
			optional bool
		}
		t.families = map[family][]*project.Ref{}
		seen, spelled := map[member]bool{}, map[int32]string{}
		for _, other := range t.project.Refs {
			if other.Of == nil {
				continue
			}
			key := family{other.File, other.Op, remember(spelled, other.Of.Chain(), other.Of.String)}
			if m := (member{key, other.Chain(), other.Optional}); !seen[m] {
				seen[m], t.families[key] = true, append(t.families[key], other)
			}
		}
	}
	return t.families[family{ref.File, ref.Op, ref.Of.String()}]
}

// doubt returns, and forgets, what the rules could not judge.
func (t *trial) doubt() report.Text {
	unknown := t.unknown
	if t.unknown = nil; len(unknown) == 0 {
		return report.Text{}
	}
	return report.Textf("the source of %s gives no answer for %s; check by hand, or run %s if the clone lacks objects", t.to.Name, report.Some(unknown, 3), report.Fetch)
}
