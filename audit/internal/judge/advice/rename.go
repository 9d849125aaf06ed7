// Package advice says what to do about a finding: where a name went, what replaces it, and which edits are certain.
package advice

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// PackagePrefix starts the names of the Harness's own packages.
const PackagePrefix = npm.Scope + "dsh-"

// MaxSuggestions is the most likely replacements that a finding names.
const MaxSuggestions = 3

// Likely returns those of the new names that may replace a name that is gone,
// the likeliest first. A name is likely if the two share at least half of
// their words.
func Likely(gone string, added []string) []string {
	old := words(gone)
	scores := map[string]float64{}
	var names []string
	for _, name := range added {
		now := words(name)
		shared := 0
		for _, word := range old {
			if slices.Contains(now, word) {
				shared++
			}
		}
		if score := 2 * float64(shared) / float64(len(old)+len(now)); score > 0.5 && scores[name] == 0 {
			scores[name] = score
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return names[:min(len(names), MaxSuggestions)]
}

// words splits a name in camel case, or with separators, into words in lower
// case and without a plural s. The words that all packages share are left out.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range strings.TrimPrefix(name, PackagePrefix) {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	parts := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range parts {
		parts[i] = strings.TrimSuffix(word, "s")
	}
	return parts
}

// successors returns the likely replacements of u's name in the same table,
// leaving out what the earlier commit had beside it. They are the same if their
// names are like the old one and their declarations are the old one's.
func successors(u analysis.Use) (names []string, same bool) {
	var fresh, alike []string
	for _, symbol := range u.After.Among().Symbols {
		if (!u.Before.Found() || !u.Before.Among().Get(symbol.Name).Present()) && !resolve.IsPrivate(symbol.Decls) {
			if fresh = append(fresh, symbol.Name); sameButForName(u.Before.Declarations(), symbol.Decls) {
				alike = append(alike, symbol.Name)
			}
		}
	}
	if best := Likely(u.Name, alike); len(best) > 0 {
		return best, true
	}
	if names = Likely(u.Name, fresh); len(alike) == 1 && len(names) == 0 {
		return alike, false
	}
	return names, false
}

// Replace gives d its next step: where u's name went, or what likely replaces
// it, or else the step given and the Harness's own change.
func Replace(pass *analysis.Pass, u analysis.Use, d analysis.Diagnostic, otherwise report.Text) analysis.Diagnostic {
	names, same := successors(u)
	old := u.Before.Declarations()
	if !same && u.Op == project.Member {
		if moved, ok := elsewhere(pass, u, d.Finding); ok {
			d.Finding = moved
			return d
		}
	}
	for _, name := range names {
		d.Finding = d.Quoting(pass.To.Quote("new", u.After.Among().Get(name).Decls)...)
		d.Alternative = cmp.Or(d.Alternative, useOfSuccessor(pass, u, name))
	}
	if d.Alternative == nil && same && len(names) == 1 && isOnlySuccessor(u, names[0]) {
		d.Finding = d.Editing(renaming(pass, u, names[0])...)
	}
	switch list := strings.Join(names, " or "); {
	case list == "" && u.IsImport() && withoutImport(pass, u.Ref, old) != "":
		d.Finding = d.Fixf("it %s", withoutImport(pass, u.Ref, old))
	case list == "":
		d.Finding = d.Fixf("%s%s", otherwise, ownChange(pass, old))
	case !u.Before.Found():
		d.Finding = d.Fixf("check the name; the nearest that %s has is %s", pass.To.Name, list)
	case same:
		d.Finding = d.Fixf("it was replaced by %s: use that, as it is declared the same", list)
	default:
		d.Finding = d.Fixf("it was probably replaced by %s: compare the declarations before you use that%s", list, ownChange(pass, old))
	}
	return d
}

// useOfSuccessor returns a use, in u's file, of a name that may replace u's, or nil. A member
// counts only if the earlier commit had u's: otherwise u is more likely a misspelling of it.
func useOfSuccessor(pass *analysis.Pass, u analysis.Use, name string) *project.Ref {
	return lists.Find(pass.Named(u.Op, name), func(other *project.Ref) bool {
		return other.File == u.File && other.Mirror == "" && pass.To.Resolve(other).Found() &&
			(other.Of == nil || u.Before.Found() && other.Of.String() == u.Of.String())
	})
}

// isOnlySuccessor reports whether a new name stands in for u's name alone, and
// not for several that were merged into it.
func isOnlySuccessor(u analysis.Use, name string) bool {
	return !slices.ContainsFunc(u.Before.Among().Symbols, func(other harness.Symbol) bool {
		return other.Name != u.Name && !u.After.Among().Get(other.Name).Present() &&
			sameButForName(other.Decls, u.After.Among().Get(name).Decls) && Likely(other.Name, []string{name}) != nil
	})
}

// elsewhere gives f its next step if a member is now inside another, or on a service.
func elsewhere(pass *analysis.Pass, u analysis.Use, f diag.Finding) (diag.Finding, bool) {
	if !u.IsImport() {
		if n, ok := nested(pass, u, resolve.Taken, u.After.Among()); ok {
			return f.Quoting(pass.To.Quote("new", n.Member.Decls)...).Fixf("it moved into %s: use %s", n.Holder.Name, n), true
		}
	}
	if service, method := asMethod(pass, u.Ref, u.Before.Declarations()); service != "" && (u.IsImport() || resolve.NamesService(u.Of)) {
		return f.Quoting(pass.To.Quote("new", method.Decls)...).Fixf("it is now a method of a service: %s", callOnService(service, u.Name)), true
	}
	return f, false
}

// sameButForName reports whether two declarations differ only in their names,
// and say enough for that to mean something.
func sameButForName(old, now []harness.Decl) bool {
	if len(old) != 1 || len(now) != 1 {
		return false
	}
	a, b := old[0], now[0]
	telling := len(a.Params) > 0 || len(a.Members) > 0 || strings.ToLower(a.Type+a.Returns) != a.Type+a.Returns
	return telling && a.Kind == b.Kind && a.Type == b.Type && a.Returns == b.Returns && slices.Equal(a.Params, b.Params) &&
		slices.EqualFunc(a.Members, b.Members, func(x, y ts.Decl) bool { return x.Name == y.Name && x.Type == y.Type })
}

// Nearest returns the few names that are most like one that is not among them:
// those of which it may be a misspelling, or else those that share its words.
func Nearest(name string, among []string) []string {
	for most := 0; most <= min(2, len(name)/4); most++ {
		near := slices.DeleteFunc(slices.Clone(among), func(other string) bool {
			return !within(most, strings.ToLower(name), strings.ToLower(other))
		})
		if near = slices.Compact(slices.Sorted(slices.Values(near))); len(near) > 0 {
			return near[:min(len(near), MaxSuggestions)]
		}
	}
	return Likely(name, among)
}

// within reports whether adding, dropping or changing at most n bytes makes b of a.
func within(n int, a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= n
	}
	return n > 0 && (within(n-1, a[1:], b) || within(n-1, a, b[1:]) || within(n-1, a[1:], b[1:]))
}
