package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// A Finding is a diagnostic that has been given its severity.
type Finding struct {
	diag.Finding
	// Excuse says why a break is not proved. The compiler may still prove it.
	Excuse string
}

// Final returns f as a report has it: an excuse makes it a warning, and is its last line.
func (f Finding) Final() diag.Finding {
	if f.Excuse == "" {
		return f.Finding
	}
	f.Breaks = ""
	return f.As(report.Warning).With("not an error: " + f.Excuse)
}

// Confirm makes f an error if what the compiler says of its line is one, and reports whether that changed it.
func (f *Finding) Confirm(rejection Finding) bool {
	if f.Severity == report.Error || rejection.Severity != report.Error {
		return false
	}
	f.Severity, f.Breaks, f.Excuse = report.Error, report.Build, ""
	return true
}

// The excuses that hold for the compiler's errors as for the rules'.
const (
	unshipped  = "no entry point of the plugin leads to this file"
	harmless   = "it does no harm when the code runs"
	transpiled = "only a compiler would object, and the project does not check this file against the Harness"
)

// weigh gives a diagnostic its severity, or reports that it is not worth a word. It is an error only
// if the value is the Harness's, the commit says no, and the line runs on this commit.
func (p *Pass) weigh(d Diagnostic) (f Finding, keep bool) {
	u := d.use
	doubt, allowance := p.doubt(d), p.allowance(u)
	uncompiled := u.File.Uncompiled || u.File.Transpiled
	unchecked := d.Untyped || !IsCompiled(u.Ref) || uncompiled
	// Of what is in doubt, allowed for or harmless, only a change is news.
	if !d.Held && (doubt != project.Proved || allowance != "" || d.Effect == Harmless && unchecked) {
		return f, false
	}
	guess := doubt != project.Proved && !doubt.Settles()
	switch d.Effect {
	case Note:
		return Finding{Finding: d.As(report.Note)}, true
	case Hint, Advisory:
		return Finding{Finding: d.As(report.Warning)}, !guess && !u.File.Test
	}

	f.Finding = d.As(report.Warning)
	switch {
	case guess:
		f.Excuse = doubt.String()
	case d.Unknown != "":
		f.Excuse = d.Unknown
	case u.File.Unloaded && p.stage(d) == report.Run:
		f.Excuse = "no row of the bundle loads this entry point"
	case (u.File.Unshipped || u.File.Test) && !d.Held:
		f.Excuse = unshipped
	case u.Caught && !d.Held && u.After.Missing() && (u.Op == project.Member && !IsImport(u.Ref) || u.Op == project.Listen):
		f.Excuse = "the name is tried under a catch, so it may be a guess"
	case d.Effect == Harmless && (unchecked || !d.Held):
		f.Excuse = harmless
	case d.Effect == Mistyped && (unchecked || !d.Held): // what types the project's compiler sees is for a compiler to say
		f.Excuse = "the Harness is not seen to depend on it when the code runs"
	case uncompiled && ts.IsTypeScript(u.File.Name) && p.stage(d) == report.Build:
		f.Excuse = transpiled
	case !d.Held && p.isRetyped(u):
		f.Excuse = "a type of the project's allows for it, and the object may be another than the Harness declares"
	case allowance != "":
		f.Excuse = allowance
	case d.hasAlternative():
		f.Excuse = fmt.Sprintf("line %d has the form that this commit wants, so the file may serve several", d.Alternative.At.Line)
	case p.decider(true).Skips(u.Ref):
		f.Excuse = "it stands under a test that the commit alone does not decide, as other plugins or the profile may"
	default:
		f.Severity, f.Breaks = report.Error, p.stage(d)
	}
	return f, true
}

// WeighFault gives its severity to what the loader found. It is an error only if something is sure to be lost.
func WeighFault(fault *loader.Fault) diag.Finding {
	f := Finding{fault.As(report.Warning), fault.Unknown}
	if fault.Effect != "" {
		f.Severity, f.Breaks = report.Error, report.Run
	}
	return f.Final()
}

// WeighRejection gives its severity to a line that the compiler rejects. That is an error where the
// project's own build would meet it, or where a line that is held to have compiled may now fail when it runs.
func (p *Pass) WeighRejection(d Diagnostic) Finding {
	f := Finding{d.As(report.Warning), d.Unknown}
	file := cmp.Or(lists.Find(p.Project.Files, func(file *project.File) bool { return file.Name == d.File }), &project.File{})
	switch {
	case f.Excuse != "":
	case (file.Transpiled || file.Uncompiled) && (!d.Held || file.Test || d.Effect == Harmless):
		f.Excuse = transpiled
	case d.Held:
	case d.Effect == Harmless:
		f.Excuse = harmless
	case file.Unshipped:
		f.Excuse = unshipped
	case slices.ContainsFunc(p.Project.Own.TypedServices(), func(name string) bool { return p.To.Services("").Get(name).Present() }):
		f.Excuse = "the project declares services of the Harness itself, so its own compiler may not see these types"
	}
	if f.Excuse == "" {
		f.Severity, f.Breaks = report.Error, report.Build
	}
	return f
}

// isRetyped reports whether a type of the project's vouches for what the commit does not declare, where the object may have
// it all the same: a member that an interface lacks, or the form of a call on a service of which each side has its own.
func (p *Pass) isRetyped(u Use) bool {
	if u.Op == project.Member {
		return u.Untyped() && u.After.Missing() && !u.After.OfClass()
	}
	isOwn := func(own *project.Ref) bool {
		return own.Mirror != "" && len(own.Args) == len(u.Args) && own.String() == u.String()
	}
	return u.Op == project.Call && len(p.To.Fitting(u.Ref)) == 0 && p.To.OnBothSides(u.Root()) && slices.ContainsFunc(p.Named(project.Call, ""), isOwn)
}

// doubt says how far the value that a diagnostic is about is known to be the Harness's.
func (p *Pass) doubt(d Diagnostic) project.Doubt {
	u, doubt := d.use, max(d.use.Doubt(), d.Value)
	switch {
	case u.File.Test && (u.Op == project.Row || u.Op == WholeRow):
		return project.InTest
	case u.After.Missing() && !IsImport(u.Ref) && p.Project.Own.Declares(u.Ref):
		// The name is the project's own, unless its declaration is a copy of one that the Harness had.
		return max(doubt, project.Ambiguous)
	}
	return doubt
}

// allowance says why the project can do without the very thing that u names, or returns "".
// It excuses that thing's absence, and nothing that is done with it where it is there.
func (p *Pass) allowance(u Use) string {
	switch imported := IsImport(u.Ref); {
	case u.After.Found() && !imported, resolve.IsCall(u.Ref):
		return ""
	case u.Field == "dsh.client.inject":
		return "the browser's loader does not act on this list"
	case u.Field == npm.PeerDependencies && !slices.ContainsFunc(p.Project.Refs, func(ref *project.Ref) bool { return ref.Op == project.Module && npm.PackageOf(ref.Name) == u.Name }):
		return "DSH installs no peers, and nothing imports this one"
	case u.Optional:
		return "the project allows for its absence"
	case imported && u.TypeOnly && p.Project.Own.Declares(u.Ref):
		return "only types are imported, and the project declares them itself"
	case imported && u.File.Test && p.declaresAll(u.Ref):
		return "the project declares what this test imports, so the test runner may give it a stub"
	case u.Op == project.Module && ts.IsDeclarations(u.File.Name) && len(p.Steps(u.Ref)) == 0:
		return "a declaration file that takes no name from a module compiles without it"
	case !imported && p.addsMember(u):
		return "the project adds a member of that name to something of the Harness"
	}
	return ""
}

// declaresAll reports whether the project declares an imported name itself, or each that it takes from a module.
func (p *Pass) declaresAll(ref *project.Ref) bool {
	if ref.IsImport() {
		return p.Project.Own.Declares(ref)
	}
	names := p.Steps(ref)
	return len(names) > 0 && !slices.ContainsFunc(names, func(name *project.Ref) bool { return !p.declaresAll(name) })
}

// addsMember reports whether the project gives the Harness's object a member that its type lacks, or has a subclass that does.
func (p *Pass) addsMember(u Use) bool {
	return u.Op == project.Member && (p.Project.Own.Declares(u.Ref) ||
		u.After != nil && slices.ContainsFunc(u.After.Among().Types, func(class string) bool { return p.Project.Own.SubclassAdds(class, u.Name) }))
}

// hasAlternative reports whether another line may take this one's place. One that is
// ignored can stand beside it; one that fails must be chosen by some test.
func (d Diagnostic) hasAlternative() bool {
	other := d.Alternative
	return other != nil && (d.Effect == Ignored || other.Counted || d.use.Conditional || other.Conditional && other.At.Line <= d.use.At.Line)
}

// stage says when an error shows. It is empty for a member of the project's own
// type, which the compiler does not compare and which the code may never reach.
func (p *Pass) stage(d Diagnostic) report.Stage {
	switch u := d.use; {
	case u.Op == project.Dependency && u.Field != "dsh.client.external":
		return report.Install
	case u.Mirror != "":
		return ""
	case d.Effect == Harmless, d.Effect == Mistyped, ts.IsDeclarations(u.File.Name), IsImport(u.Ref) && p.isErased(u.Ref):
		return report.Build
	}
	return report.Run
}

// isErased reports whether the compiler drops an import: it is marked as one of
// types, or the earlier commit shows each name that it takes to be a type.
func (p *Pass) isErased(ref *project.Ref) bool {
	switch {
	case ref.TypeOnly || ref.Root().TypeOnly:
		return true
	case !ts.IsTypeScript(ref.File.Name):
		return false
	case ref.IsImport():
		before := p.From.Resolve(ref)
		return before.Found() && OnlyTypes(before.Symbol)
	}
	names := p.Steps(ref)
	return len(names) > 0 && !slices.ContainsFunc(names, func(name *project.Ref) bool { return !p.isErased(name) })
}

// An Outcome is what one check found.
type Outcome struct {
	Findings []Finding
	// Doubt says what could not be judged, or is empty.
	Doubt report.Text
}

// Final returns the findings as a report has them.
func (o Outcome) Final() []diag.Finding {
	findings := lists.Map(o.Findings, Finding.Final)
	diag.Sort(findings)
	return findings
}

// A weighed is a diagnostic with the finding that it becomes.
type weighed struct {
	Diagnostic
	finding Finding
}

// Findings gives the diagnostics their severity, drops those that repeat others,
// and returns them by whether they are about imports. The pass then forgets them.
func (p *Pass) Findings() (imports, uses Outcome) {
	var all []weighed
	for _, d := range p.diagnostics {
		if f, keep := p.weigh(d); keep {
			all = append(all, weighed{d, f})
		}
	}
	outcomes := map[bool]*Outcome{true: &imports, false: &uses}
	for _, w := range merged(withoutRebuilt(withoutLesser(all))) {
		if w.use.Mirror != "" {
			w.finding.Finding = w.finding.With("the project's own " + w.use.Mirror + " describes it here, which hides the change from the compiler")
		}
		if w.use.File.Built {
			w.finding.Finding = w.finding.With("this is build output: if its source is already mended, build again")
		}
		o := outcomes[IsImport(w.use.Ref)]
		o.Findings = append(o.Findings, w.finding)
	}
	for imported, places := range p.undecided {
		outcomes[imported].Doubt = p.NoAnswer(places)
	}
	p.diagnostics = nil
	clear(p.undecided)
	return imports, uses
}

// NoAnswer says that the commit's source does not answer for some things. It is empty if there are none.
func (p *Pass) NoAnswer(things []string) report.Text {
	if len(things) == 0 {
		return report.Text{}
	}
	return report.Textf("the source of %s gives no answer for %s; check by hand, or run %s if the clone lacks objects", p.To.Name, diag.Some(things, 3), report.Fetch)
}

// withoutLesser leaves each use with what one rule says: the first that finds an error, or else
// the first. It drops the hints on a line of which an earlier rule speaks.
func withoutLesser(all []weighed) []weighed {
	heard, firstRank := map[*project.Ref]weighed{}, map[textfile.Site]int{}
	for _, w := range all {
		if first, ok := heard[w.use.Ref]; !ok || w.finding.Severity == report.Error && first.finding.Severity != report.Error {
			heard[w.use.Ref] = w
		}
		if rank, ok := firstRank[w.line()]; !ok || w.rank < rank {
			firstRank[w.line()] = w.rank
		}
	}
	return slices.DeleteFunc(all, func(w weighed) bool {
		return w.rank != heard[w.use.Ref].rank || w.Effect == Hint && w.rank > firstRank[w.line()]
	})
}

// withoutRebuilt drops what build output only repeats of its package's source, as the next build mends it.
func withoutRebuilt(all []weighed) []weighed {
	inSource := map[[2]string]bool{}
	for _, w := range all {
		if !w.use.File.Built && !w.use.File.Test {
			inSource[[2]string{w.use.File.Package, w.subject()}] = true
		}
	}
	return slices.DeleteFunc(all, func(w weighed) bool {
		return w.use.File.Built && inSource[[2]string{w.use.File.Package, w.subject()}]
	})
}

// merged makes one finding, with the edits of all, of those that say the same of one line or tell a file of one declaration.
func merged(all []weighed) (list []weighed) {
	type key struct {
		at      textfile.Site
		subject string
		decl    *ts.Decl
	}
	seen := map[key]int{}
	for _, w := range all {
		k := key{at: w.line(), subject: w.subject()}
		if w.Once != nil {
			k = key{at: textfile.Place{File: w.File}.Locate(), decl: w.Once}
		}
		i, repeated := seen[k]
		if !repeated {
			seen[k], list = len(list), append(list, w)
			continue
		}
		edits := list[i].finding.Editing(w.Edits...).Edits
		if w.finding.Severity == report.Error {
			list[i] = w
		}
		list[i].finding.Edits = edits
	}
	return list
}

// subject identifies what a diagnostic says, wherever it stands.
func (d Diagnostic) subject() string {
	return strings.Join([]string{string(d.Code), d.use.String(), d.use.Field, d.Part}, "\x00")
}

// line returns a diagnostic's line or, as one line of a minified file holds many statements, its place in that line.
func (d Diagnostic) line() textfile.Site {
	const minified = 400 // the column past which a line is taken for minified code
	if d.Column > minified {
		return d.Site
	}
	return d.Place.Locate()
}
