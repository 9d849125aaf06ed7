// Package fold joins the compiler's errors with dshlock's own findings.
package fold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/judge/rules"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

var codeTypeError = diag.Uses.Declare("type-error",
	"The TypeScript compiler rejects this line because of what the commit declares.",
	"An error on a line that has a finding of another kind is quoted there. So are errors that follow from a",
	"lost type, such as a parameter that is now implicitly `any`.")

// maxFolded is the most of the compiler's lines that one finding quotes.
const maxFolded = 12

// A merger joins the compiler's errors with dshlock's own findings.
type merger struct {
	pass *analysis.Pass
	// at holds the findings of each line; causes, the errors of each file.
	at     map[textfile.Place][]*analysis.Finding
	causes map[string][]*analysis.Finding
	// lostImport is the first import that fails, in a file that is no manifest.
	lostImport *analysis.Finding
	folded     map[*analysis.Finding]int
	added      []*analysis.Finding
	refs       map[textfile.Place][]*project.Ref
}

// Merge changes the findings in own to hold what the compiler says of their
// lines and what follows from them, and returns the compiler's other errors.
func Merge(pass *analysis.Pass, diagnostics []typecheck.Diagnostic, own ...[]analysis.Finding) []analysis.Finding {
	m := merger{pass: pass, at: map[textfile.Place][]*analysis.Finding{}, causes: map[string][]*analysis.Finding{}, folded: map[*analysis.Finding]int{}}
	m.refs = analysis.Grouped(pass, (*project.Ref).Place)
	for _, list := range own {
		for i := range list {
			m.index(&list[i])
		}
	}
	var followers []typecheck.Diagnostic
	for _, d := range diagnostics {
		if followsOn(d.Code) {
			followers = append(followers, d)
		} else {
			m.place(d)
		}
	}
	for _, d := range followers {
		if cause := m.causeOf(d); cause != nil {
			m.quote(cause, fmt.Sprintf("follows from this: %s: TS%d %s", d.Place, d.Code, d.Message))
		} else if !d.Alone {
			m.place(d)
		}
	}
	for f, n := range m.folded {
		if n > maxFolded {
			f.Finding = f.With(fmt.Sprintf("and %d more from the compiler", n-maxFolded))
		}
	}
	return lists.Map(m.added, func(f *analysis.Finding) analysis.Finding { return *f })
}

func (m *merger) index(f *analysis.Finding) {
	if f.Severity != report.Error && f.Excuse == "" { // it says nothing that the compiler could confirm
		return
	}
	if m.at[f.Place] = append(m.at[f.Place], f); f.Severity == report.Error {
		m.causes[f.File] = append(m.causes[f.File], f)
		if m.lostImport == nil && losesTypes(f) {
			m.lostImport = f
		}
	}
}

// place puts an error with the finding on its line, which it confirms, or else
// makes it a finding.
func (m *merger) place(d typecheck.Diagnostic) {
	text := fmt.Sprintf("TS%d %s", d.Code, d.Message)
	f := m.weigh(d, text)
	if here := m.findingsOf(d); len(here) > 0 {
		own := here[max(0, slices.IndexFunc(here, func(f *analysis.Finding) bool {
			return f.Severity == report.Error && f.Code != rules.CodeModuleUnshared
		}))]
		if own.Confirm(f) {
			m.causes[own.File] = append(m.causes[own.File], own)
		}
		if own.Line != d.Line {
			text += fmt.Sprintf(" (line %d)", d.Line)
		}
		m.quote(own, "tsc: "+text)
	} else if !d.Alone || !m.isArtefact(d) {
		f.Finding = withNextStep(m.pass, f.With(d.Details[:min(len(d.Details), maxFolded)]...), d)
		m.added = append(m.added, &f)
		m.index(&f)
	}
}

// weigh returns the finding that one of the compiler's errors is by itself.
func (m *merger) weigh(d typecheck.Diagnostic, text string) analysis.Finding {
	found := analysis.Diagnostic{Effect: analysis.Mistyped, Held: !d.Alone}
	found.Finding = diag.Findingf(codeTypeError, d.Place, "this does not compile against %s: %s", m.pass.To.Name, text)
	if d.Lacking != "" {
		found.Unknown = "the compiler did not see the real types of " + d.Lacking + "; if that is not installed, install it and check again"
	}
	// A string that is no value of a type of strings lacks only a brand, which is gone when the code runs.
	if match := stringFor().FindStringSubmatch(wholeText(d)); match != nil && slices.ContainsFunc(advice.ExportersOf(m.pass, match[1]), func(specifier string) bool {
		wanted := m.pass.To.TypeOf(m.pass.To.Export(specifier, match[1]))
		return wanted.Kind == types.String && !wanted.Literal
	}) {
		found.Effect = analysis.Harmless
	}
	return m.pass.WeighRejection(found)
}

// wholeText returns all the lines of one of the compiler's errors.
func wholeText(d typecheck.Diagnostic) string {
	return strings.Join(append([]string{d.Message}, d.Details...), "\n")
}

// isArtefact reports whether an error may come only of compiling against sources in place of published
// packages. Those lack the generated Remote namespaces, and may give a name the other side's type. So
// a cast proves nothing, and a service of both sides, or a name that the rules have looked up, is left to them.
func (m *merger) isArtefact(d typecheck.Diagnostic) bool {
	const doubtfulCast = 2352
	hasClient := slices.ContainsFunc(m.pass.Project.Files, func(f *project.File) bool { return f.Side == project.Client })
	text := strings.ReplaceAll(wholeText(d), `"`, "")
	return d.Code == doubtfulCast || strings.Contains(text, "does not exist on type 'TypertClientRemote'") ||
		slices.ContainsFunc(m.refs[d.Place], func(ref *project.Ref) bool {
			return hasClient && m.pass.To.OnBothSides(ref.Root()) || strings.Contains(text, "Property '"+ref.Name+"' does not exist") && m.pass.To.Resolve(ref).Found() ||
				ref.Op != project.Member && strings.Contains(text, "ype '"+ref.Name+"' is not assignable")
		})
}

// findingsOf returns the findings on an error's line. The compiler puts one
// argument too many on that argument's line, which may be below the call's.
func (m *merger) findingsOf(d typecheck.Diagnostic) []*analysis.Finding {
	const wrongCount, longestCall = 2554, 30
	if here := m.at[d.Place]; len(here) > 0 || d.Code != wrongCount {
		return here
	}
	for at := d.Place; at.Line > d.Line-longestCall; at.Line-- {
		if i := slices.IndexFunc(m.at[at], func(f *analysis.Finding) bool { return f.Code == rules.CodeArgumentsChanged }); i >= 0 && m.folded[m.at[at][i]] == 0 {
			return m.at[at][i : i+1]
		}
	}
	return nil
}

func (m *merger) quote(f *analysis.Finding, line string) {
	if m.folded[f]++; m.folded[f] <= maxFolded {
		f.Finding = f.With(resolve.Clip(line))
	}
}

// causeOf returns the error that a follow-on error most likely comes from: one
// on its line, a failed import in its file, the nearest error above it, or a
// failed import anywhere.
func (m *merger) causeOf(d typecheck.Diagnostic) (cause *analysis.Finding) {
	for _, f := range m.causes[d.File] {
		switch {
		case f.Line == d.Line:
			return f
		case cause != nil && losesTypes(cause):
		case losesTypes(f), f.Line < d.Line && (cause == nil || f.Line > cause.Line):
			cause = f
		}
	}
	return cmp.Or(cause, m.lostImport)
}

// losesTypes reports whether f is an import whose names now have no types.
func losesTypes(f *analysis.Finding) bool {
	return ts.IsTypeScript(f.File) && rules.IsFailedImport(f.Code)
}

// followsOn reports whether the compiler gives that code where a type was lost:
// something is implicitly any or unknown, or an expected error is gone.
func followsOn(code int) bool {
	return slices.Contains([]int{7005, 7006, 7008, 7010, 7011, 7019, 7022, 7023, 7031, 7034, 7053, 2347, 2571, 18046, 2578}, code)
}

var (
	// The compiler puts the types of a message in single quotes.
	quotedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'`) })
	stringFor  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`'(?:string|"[^']*")' is not assignable to [a-z ]+'(\w+)[' ]`)
	})
	notAKeyOf = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'("[^"]+")' .* 'keyof (\w+)'`) })
)

// withNextStep gives the finding for one of the compiler's errors a next step that names the Harness's types in it.
func withNextStep(pass *analysis.Pass, f diag.Finding, d typecheck.Diagnostic) diag.Finding {
	const noOverload = 2769 // the compiler then explains only the last overload
	for _, ref := range pass.Project.Refs {
		if d.Code == noOverload && resolve.IsCall(ref) && ref.Place() == d.Place && len(pass.To.Signatures(ref)) > 1 {
			return f.Quoting(pass.To.Quote("now", pass.To.Signatures(ref))...).Fixf("make the arguments fit one of these signatures; the compiler explains only the last")
		}
	}
	f.Fix = stepFor(pass, wholeText(d))
	return f
}

// stepFor returns the next step for a message of the compiler.
func stepFor(pass *analysis.Pass, message string) report.Text {
	if m := notAKeyOf().FindStringSubmatch(message); m != nil && len(advice.ExportersOf(pass, m[2])) > 0 &&
		slices.ContainsFunc(pass.To.Augmented(), func(s harness.Symbol) bool { return s.Name == m[2] }) {
		return report.Textf("if %s is your own, add it to the interface %s in a `declare module '%s'` block; %s shows the keys that it has",
			m[1], m[2], declaring(pass, m[2]), report.ShowAPI.With(pass.To.Name, m[2]))
	}
	var names []string
	for _, name := range advice.TypeNames(strings.Join(quotedText().FindAllString(message, -1), " ")) {
		if len(advice.ExportersOf(pass, name)) > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return report.Textf("make it fit the new type")
	}
	// The type that is asked for comes last in a message.
	names = names[max(0, len(names)-advice.MaxSuggestions):]
	return report.Textf("make it fit the new type, which %s shows", report.ShowAPI.With(append([]string{pass.To.Name}, names...)...))
}

// declaring returns the specifier whose own file declares an exported name, or else the first that exports it.
func declaring(pass *analysis.Pass, name string) string {
	specifiers := advice.ExportersOf(pass, name)
	return specifiers[max(0, slices.IndexFunc(specifiers, func(specifier string) bool {
		decls := pass.To.Export(specifier, name).Decls
		return len(decls) > 0 && decls[0].File == pass.To.Entry(specifier).File
	}))]
}
