package guide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeGuide = diag.Uses.Declare("upgrade-guide",
	"An upgrade guide of the Harness is about a name that the project uses and that goes away, or a config key that it sets.",
	"Read the guide's Migration section. The other guides between the two commits are listed without a warning,",
	"with the lines that use their names.")

// Terms returns what to search the project's text for.
func (s *Set) Terms() (terms []spelled.Term) {
	for _, g := range s.guides {
		for _, n := range g.Names {
			if t, distinctive := term(n.Text); distinctive {
				terms = append(terms, t)
			}
		}
	}
	return terms
}

// A Project is all that a guide's names are looked for in.
type Project struct {
	*project.Survey
	Manifests []*npm.Manifest
	Spelled   *spelled.Found
	// Surface is the commit that the project works with.
	Surface *harness.Surface
}

// AddTo adds the check "guides" to a report, unless there is no guide. It
// returns every guide, with the lines that use its names.
func (s *Set) AddTo(r *report.Report, p Project) (listed []report.Guide) {
	if s.doubt != nil {
		diag.Skipf(r, "guides", "%s", report.Textf("the Harness's upgrade guides could not be read: %v", s.doubt).Excused())
	}
	if s.doubt != nil || len(s.guides) == 0 {
		return nil
	}
	// What goes away has been found by the other checks, which compare the commits.
	index, gone := usesOf(p.Project(), p.Surface.Services("")), map[textfile.Site]bool{}
	for _, f := range r.Findings {
		gone[f.Site] = gone[f.Site] || strings.HasSuffix(string(f.Code), "-removed")
	}
	var findings []diag.Finding
	for _, g := range s.guides {
		var all, hurt []match
		for _, n := range g.Names {
			for _, u := range append(p.uses(index, n.Text), g.configUses(p.Files, n.Text)...) {
				if all = append(all, match{n, u}); u.sets && !n.InSteps || gone[u.Site] {
					hurt = append(hurt, match{n, u})
				}
			}
		}
		if hurt != nil {
			findings = append(findings, g.finding(tidy(hurt)))
		}
		g.Uses = lists.Map(tidy(all), func(m match) report.GuideUse { return report.GuideUse{Name: m.Text, Place: m.Place} })
		listed = append(listed, g.Guide)
	}
	diag.Sort(findings)
	var reason report.Text
	if unread := p.Spelled.Unread; len(unread) > 0 {
		reason = report.Textf("not every file could be searched for the guides' names: %v", unread[0])
	}
	diag.CheckOrSkip(r, "guides", reason, findings...)
	return listed
}

// A match is a use of one of a guide's names.
type match struct {
	name
	use
}

func (p Project) uses(index map[string][]use, text string) []use {
	uses := manifestUses(p.Manifests, text)
	for _, key := range keys(text) {
		uses = append(uses, index[key]...)
	}
	if t, distinctive := term(text); distinctive {
		for _, hit := range p.Spelled.Hits[t] {
			uses = append(uses, use{Site: hit.Site, sets: strings.HasPrefix(text, "DSH_")})
		}
	}
	return uses
}

// tidy keeps one match for each line, and none in build output if the sources
// have one. The order stays the guide's, which starts with what changed.
func tidy(matches []match) []match {
	inSource := slices.ContainsFunc(matches, func(m match) bool { return !m.built })
	matches = lists.FirstOfEach(matches, func(m match) textfile.Place { return m.Place })
	return slices.DeleteFunc(matches, func(m match) bool { return m.built && inSource })
}

// finding is the one warning for a guide: at the first use, with the others as related places.
func (g guide) finding(matches []match) diag.Finding {
	first := matches[0]
	f := diag.Warningf(codeGuide, first.Site, "the upgrade guide %q names %s", g.Title, first.Text).
		Quoting(report.Related{Role: "guide", Commit: g.Commit, Place: textfile.Place{File: g.Path, Line: first.Row}, Text: cmp.Or(g.Description, g.Title)})
	var others []string
	for _, m := range matches[1:] {
		f.Related = append(f.Related, report.Related{Role: "also", Place: m.Place, Text: m.Text})
		others = append(others, fmt.Sprintf("%s (%s)", m.Place, m.Text))
	}
	if others != nil {
		f = f.With("also at " + diag.Some(others, 5))
	}
	if g.Undone {
		return f.Fixf("this move undoes the change; read %s in the Harness at %.12s", g.Path, g.Commit)
	}
	return f.Fixf("follow the Migration section of %s in the Harness at %.12s", g.Path, g.Commit)
}

// A use is a place of the project that a name may stand for.
type use struct {
	textfile.Site
	// sets marks the setting of a config key, of a field of the manifest or of a variable.
	sets, built bool
}

// usesOf indexes by [key] what a project uses. The services give their types,
// by which a guide may call them.
func usesOf(p *project.Project, services harness.Table) map[string][]use {
	index := map[string][]use{}
	for _, ref := range p.Refs {
		if ref.File.Test || p.Own.Covers(ref) {
			continue
		}
		add := func(key string, at textfile.Site) {
			index[key] = append(index[key], use{Site: at, built: ref.File.Built})
		}
		switch ref.Op {
		case project.Inject, project.Service, project.Lookup:
			add(key("ctx."+ref.Name), ref.At)
			add(ref.Name, ref.At)
		case project.Module, project.Dependency, project.Row, project.Patch, project.Listen, project.Emit, project.Record, project.Slot:
			add(ref.Name, ref.At)
		case project.Member:
			if ref.IsImport() || isCompound(ref.Name) {
				add(ref.Name, ref.At)
			}
			if !ref.IsImport() {
				add(key(ref.String()), ref.At)
			}
			for _, d := range services.Get(ref.Of.Name).Decls {
				if ref.Of.Of == nil {
					add(key(d.Held().Name+"."+ref.Name), ref.At)
				}
			}
		case project.Call, project.New, project.Literal:
			if ref.Of.Op == project.Service { // a method of the context itself
				add(key(ref.Of.String()), ref.Of.At)
			}
			for _, arg := range ref.Args {
				eachKey(arg, ref.Of.String(), add)
			}
		}
	}
	return index
}

// eachKey adds the keys of an object literal, and of those inside it.
func eachKey(arg project.Arg, owner string, add func(string, textfile.Site)) {
	for _, k := range arg.Keys {
		if add(key(owner+"."+k.Name), k.At); isCompound(k.Name) {
			add(k.Name, k.At)
		}
		eachKey(k.Value, k.Name, add)
	}
}

// manifestUses returns the places at which a package.json has a field such as engines.dsh.
func manifestUses(manifests []*npm.Manifest, text string) (uses []use) {
	for _, manifest := range manifests {
		if steps := strings.Split(text, "."); len(steps) > 1 {
			if field := manifest.Doc.Get(steps...); field != nil {
				uses = append(uses, use{Site: field.Place.Locate(), sets: true})
			}
		}
	}
	return uses
}

// configUses returns the places at which a row that the guide names, by its package or its id, sets a config key.
// The key may be a path, which may start with the row's id or with "config".
func (g guide) configUses(files []*project.File, text string) (uses []use) {
	for _, file := range files {
		for _, row := range file.Rows {
			if row.Config == nil || file.Test || !slices.ContainsFunc(g.Names, func(n name) bool {
				first, _, _ := strings.Cut(n.Text, ".")
				return n.Text == row.Name || first == row.ID || n.Text == npm.CLI+"-"+row.ID
			}) {
				continue
			}
			entry := row.Config
			for step := range strings.SplitSeq(strings.TrimPrefix(strings.TrimPrefix(text, row.ID+"."), "config."), ".") {
				i := slices.IndexFunc(entry.Entries, func(e project.SettingEntry) bool { return e.Key == step })
				if i < 0 {
					entry = nil
					break
				}
				entry = &entry.Entries[i]
			}
			if entry != nil {
				uses = append(uses, use{Site: entry.At, sets: true})
			}
		}
	}
	return uses
}
