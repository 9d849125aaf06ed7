package advice

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/shell"
)

// heirs returns the new packages that may stand in for one that is gone: the
// one in its folder, those that took over most of its exports, or those with a
// name like its own.
func heirs(pass *analysis.Pass, old *harness.Package) []string {
	var added []string
	packages, _ := pass.To.Packages()
	for _, p := range packages {
		if _, status := pass.From.Package(p.Name); !status.Absent() {
			continue
		} else if p.Dir == old.Dir {
			return []string{p.Name}
		}
		added = append(added, p.Name)
	}
	exports := pass.From.Exports(old.Name).Symbols
	taken := map[string]int{}
	for _, symbol := range exports {
		for _, specifier := range NewExporters(pass, symbol.Name) {
			if taken[specifier]++; 2*taken[specifier] > len(exports) && len(exports) > 2 {
				return []string{npm.PackageOf(specifier)}
			}
		}
	}
	return Likely(old.Name, added)
}

// WhereNow says what became of each name that u takes from a lost module, and
// whether all of them can still be imported.
func WhereNow(pass *analysis.Pass, u analysis.Use) (lines []string, allExported bool) {
	allExported = true
	for _, ref := range pass.Steps(u.Ref) {
		old := pass.From.Resolve(ref).Declarations()
		if now := MovedTo(pass, ref); len(now) > 0 {
			lines = append(lines, ref.Name+" is now in "+someHomes(pass, ref, now))
			continue
		}
		allExported = false
		if step := withoutImport(pass, ref, old); step != "" {
			lines = append(lines, ref.Name+" "+step)
		} else if len(old) > 0 {
			lines = append(lines, ref.Name+" is gone, and nothing was found in its place")
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines), allExported && len(lines) > 0
}

// someHomes lists the specifiers that export a name now, and says so if none declares it as before.
func someHomes(pass *analysis.Pass, name *project.Ref, specifiers []string) string {
	text, before := diag.Some(specifiers, MaxSuggestions), pass.From.Resolve(name)
	if before.Found() && !slices.ContainsFunc(specifiers, func(specifier string) bool {
		return slices.Equal(pass.To.Export(specifier, name.Name).Signatures(), before.Signatures())
	}) {
		text += ", where it is declared differently: " + resolve.Clip(strings.Join(pass.To.Export(specifiers[0], name.Name).Signatures(), "; "))
	}
	return text
}

// withoutImport says how to have a name that can no longer be imported, or returns "".
func withoutImport(pass *analysis.Pass, name *project.Ref, old []harness.Decl) string {
	if service, method := asMethod(pass, name, old); service != "" {
		return fmt.Sprintf("is now a method of a service: %s (%s)", callOnService(service, name.Name), method.Decls[0].Place())
	}
	if d, ok := unexported(pass, old); ok {
		return fmt.Sprintf("can no longer be imported here; to keep it, copy it from %s", d.Place())
	}
	return ""
}

// MovedTo returns the specifiers from which an imported name can be had now:
// those that gained it, or else those that export the same declaration.
func MovedTo(pass *analysis.Pass, name *project.Ref) []string {
	unusable := func(specifier string) bool { return !canImport(pass, name, specifier) }
	if gained := slices.DeleteFunc(NewExporters(pass, name.Name), unusable); len(gained) > 0 {
		return gained
	}
	before := pass.From.Resolve(name)
	return slices.DeleteFunc(slices.Clone(ExportersOf(pass, name.Name)), func(specifier string) bool {
		return unusable(specifier) || before.Found() && !slices.Equal(pass.To.Export(specifier, name.Name).Signatures(), before.Signatures())
	})
}

// canImport reports whether taking a name from another specifier would raise no error of its own.
func canImport(pass *analysis.Pass, name *project.Ref, specifier string) bool {
	if !pass.NeedsValue(name) {
		return true
	}
	shared, loadable := loader.Shares(pass.To, specifier)
	external := resolve.IsBundle(name.File) && !loadable || pass.From != nil && pass.From.SharedModules().Get(specifier).Present()
	return !analysis.OnlyTypes(pass.To.Export(specifier, name.Name)) && (shared || !external || name.File.Side != project.Client)
}

// NewExporters returns the specifiers that export a name now, and did not at the earlier commit.
func NewExporters(pass *analysis.Pass, name string) []string {
	return slices.DeleteFunc(slices.Clone(ExportersOf(pass, name)), func(specifier string) bool {
		return pass.From != nil && pass.From.Export(specifier, name).Present()
	})
}

// ExportersOf returns the specifiers of published packages that export a name
// at the new commit. The names that every plugin has say nothing, and have none.
func ExportersOf(pass *analysis.Pass, name string) []string {
	type key struct{}
	return analysis.Cached(pass, key{}, func() map[string][]string {
		exporters := map[string][]string{}
		packages, _ := pass.To.Packages()
		for _, p := range packages {
			for _, specifier := range p.Specifiers() {
				for _, symbol := range pass.To.Exports(specifier).Symbols {
					if !p.Private && !harness.IsTestSupport(p.Dir) && !slices.Contains([]string{"default", "apply", "inject", "name", "Config"}, symbol.Name) {
						exporters[symbol.Name] = append(exporters[symbol.Name], specifier)
					}
				}
			}
		}
		return exporters
	})[name]
}

// TypeNames returns the words of a text that may name types.
func TypeNames(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 2 || word[0] < 'A' || word[0] > 'Z' })
}

// AfterPackage gives f the next step for a package that is gone. A successor
// is named only where no import shows what the project needs of it.
func AfterPackage(pass *analysis.Pass, u analysis.Use, f diag.Finding, old *harness.Package) diag.Finding {
	moved, allExported := WhereNow(pass, u)
	f = f.With(moved...).Editing(MovingImports(pass, u.Ref)...)
	imported := slices.ContainsFunc(old.Specifiers(), func(specifier string) bool {
		return slices.ContainsFunc(pass.Named(project.Module, specifier), func(module *project.Ref) bool { return len(pass.Steps(module)) > 0 })
	})
	switch {
	case allExported:
		return f.Fixf("import those names from where they are now")
	case len(moved) > 0:
		return f.Fixf("remove this import, and replace each name as told above%s", changeOf(pass, old.Dir))
	case imported && u.Op == project.Dependency:
		return f.Fixf("remove this; the findings at its imports say where each name went")
	}
	if heirs := heirs(pass, old); len(heirs) > 0 {
		return f.Fixf("it was probably replaced by %s: name that instead, or do without it", strings.Join(heirs, " or "))
	}
	return f.Fixf("remove this, as no package was found in its place%s", changeOf(pass, old.Dir))
}

// AfterExport gives d the next step for an imported name that is gone.
func AfterExport(pass *analysis.Pass, u analysis.Use, d analysis.Diagnostic) analysis.Diagnostic {
	moved := MovedTo(pass, u.Ref)
	if len(moved) == 0 {
		u.Before, u.After = resolve.LookUp(pass.From.Exports(u.Of.Name), u.Name), resolve.LookUp(pass.To.Exports(u.Of.Name), u.Name)
		return Replace(pass, u, d, report.Textf("do without it; %s lists what is left", report.ListExports.With(pass.To.Name, u.Of.Name)))
	}
	if d.Finding = d.Fixf("import it from %s", someHomes(pass, u.Ref, moved)); certainHome(pass, u.Ref) != "" {
		d.Finding = d.Editing(MovingImports(pass, u.Of)...)
	}
	return d
}

// A Nesting is a member that now lies one level down, inside a holder.
type Nesting struct {
	Holder, Member harness.Symbol
	// members are all the holder's.
	members harness.Table
}

func (n Nesting) String() string { return n.Holder.Name + "." + n.Member.Name }

// NestedKey looks for a key that its type has lost, and has not renamed, inside the other properties of its owners.
func NestedKey(pass *analysis.Pass, key analysis.Use, owners []harness.Table) (Nesting, bool) {
	if _, renamed := successors(key); renamed {
		return Nesting{}, false
	}
	return nested(pass, key, resolve.Given, owners...)
}

// nested looks for a lost member inside the members of its owner, which may
// have several forms. What it finds is new there, and fits where the old one
// did: it has the same name, or a like name and the same declaration.
func nested(pass *analysis.Pass, u analysis.Use, way resolve.Direction, owners ...harness.Table) (found Nesting, ok bool) {
	old := u.Before.Declarations()
	if len(old) == 0 {
		return found, false
	}
	for _, holder := range harness.Join(owners...).Symbols {
		if holder.Name == "" || resolve.IsPrivate(holder.Decls) {
			continue
		}
		members, before := pass.To.MembersInside(holder), pass.From.MembersInside(u.Before.Among().Get(holder.Name))
		for _, member := range members.Symbols {
			if len(member.Decls) == 0 || resolve.IsPrivate(member.Decls) || before.Get(member.Name).Present() {
				continue
			}
			now := member.Decls[0]
			if member.Name == u.Name && old[0].Has(ts.Callable) == now.Has(ts.Callable) && resolve.Suits(old[0], now, way) {
				return Nesting{holder, member, members}, true
			}
			if sameButForName(old, member.Decls) && Likely(u.Name, []string{member.Name}) != nil {
				found, ok = Nesting{holder, member, members}, true
			}
		}
	}
	return found, ok
}

// AlsoRequired names the other members that the holder must have.
func (n Nesting) AlsoRequired() (names []string) {
	for _, other := range n.members.Symbols {
		if other.Name != n.Member.Name && len(other.Decls) > 0 && !other.Decls[0].Has(ts.Optional) {
			names = append(names, other.Name)
		}
	}
	return names
}

// asMethod looks for a lost function among the methods that the services of
// its file's side have gained. The method has its name and its parameters.
func asMethod(pass *analysis.Pass, ref *project.Ref, old []harness.Decl) (service string, method harness.Symbol) {
	if len(old) == 0 || !old[0].Has(ts.Callable) || len(old[0].Params) == 0 {
		return "", method
	}
	sides := []string{ledger.Host}
	if ref.File.Side == project.Client {
		sides[0] = ledger.Client
	}
	if ref.IsImport() {
		sides = append(sides, "") // the file's side is a guess, and an exported name says more than a method's
	}
	for _, side := range sides {
		for _, s := range pass.To.Services(side).Symbols {
			method = pass.To.MembersInside(s).Get(ref.Name)
			if len(method.Decls) == 0 || resolve.IsPrivate(method.Decls) || pass.From.MembersInside(pass.From.Context(side).Get(s.Name)).Get(ref.Name).Present() {
				continue
			}
			if slices.EqualFunc(old[0].Params, method.Decls[0].Params, func(a, b ts.Param) bool {
				return a == b || ref.IsImport() && (a.Name == b.Name || a.Type == b.Type)
			}) {
				return s.Name, method
			}
		}
	}
	return "", harness.Symbol{}
}

func callOnService(service, method string) string {
	return fmt.Sprintf("inject '%s', and call ctx.%s.%s", service, service, method)
}

// unexported returns the declaration of a lost export that the Harness still
// has in its source, where no entry point gives it out.
func unexported(pass *analysis.Pass, old []harness.Decl) (harness.Decl, bool) {
	if len(old) == 0 {
		return harness.Decl{}, false
	}
	files, _ := pass.To.Sources()
	for i, module := range pass.To.Modules(files) {
		for j := 0; module != nil && j < len(module.Decls); j++ {
			if d := &module.Decls[j]; d.Name == old[0].Name && d.Signature() == old[0].Signature() && !harness.IsTestSupport(files[i]) {
				return harness.Decl{Decl: d, File: files[i]}, true
			}
		}
	}
	return harness.Decl{}, false
}

// ownChange ends a next step with the command that shows what the Harness did
// to the file that declared a thing. It is empty where one repository does not hold both commits.
func ownChange(pass *analysis.Pass, old []harness.Decl) report.Text {
	if len(old) == 0 {
		return report.Text{}
	}
	return changeOf(pass, old[0].File)
}

func changeOf(pass *analysis.Pass, path string) report.Text {
	repo := pass.To.Commit.Repo
	for _, r := range []*resolve.Release{pass.From, pass.To} {
		if commit, err := repo.Commit(r.Commit.ID); err != nil || commit.Tree != r.Commit.Tree || repo.Temporary {
			return report.Text{}
		}
	}
	return report.Textf("\nrun `%s` to see the Harness's own change", shell.Line("git", "-C", repo.Path, "diff", pass.From.Commit.ID[:12], pass.To.Commit.ID[:12], "--", path))
}
