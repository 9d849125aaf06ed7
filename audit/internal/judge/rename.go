package judge

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
)

// maxSuggestions is the most likely replacements that a finding names.
const maxSuggestions = 3

// likely returns those of the new names that may replace a name that is gone,
// the likeliest first. A name is likely if the two share at least half of
// their words.
func likely(gone string, added []string) []string {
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
	return names[:min(len(names), maxSuggestions)]
}

// words splits a name in camel case, or with separators, into words in lower
// case and without a plural s. The words that all packages share are left out.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range strings.TrimPrefix(name, dshPrefix) {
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
func successors(u use) (names []string, same bool) {
	var fresh, alike []string
	for _, symbol := range u.after.Among.Symbols {
		if (!u.before.Found() || !u.before.Among.Get(symbol.Name).Present()) && !resolve.IsPrivate(symbol.Decls) {
			if fresh = append(fresh, symbol.Name); sameButForName(u.before.Declarations(), symbol.Decls) {
				alike = append(alike, symbol.Name)
			}
		}
	}
	if best := likely(u.Name, alike); len(best) > 0 {
		return best, true
	}
	if names = likely(u.Name, fresh); len(alike) == 1 && len(names) == 0 {
		return alike, false
	}
	return names, false
}

// replace gives f its next step: where u's name went, or what likely replaces
// it, or else the step given and the Harness's own change.
func (t *trial) replace(u use, f report.Finding, otherwise string, args ...any) report.Finding {
	names, same := successors(u)
	old := u.before.Declarations()
	if !same && u.Op == project.Member {
		if moved, ok := t.elsewhere(u, f); ok {
			return moved
		}
	}
	if len(names) == 0 {
		if u.IsImport() {
			if step := t.withoutImport(u.Ref, old); step != "" {
				return f.Fixf("it %s", step)
			}
		}
		return f.Fixf("%s%s", report.Textf(otherwise, args...), t.ownChange(old))
	}
	for _, name := range names {
		f = f.Quoting(t.to.Quote("new", u.after.Among.Get(name).Decls)...)
	}
	if t.knows(u, names...) {
		f = soften(f, "this file uses the new name too")
	} else if same && len(names) == 1 && isOnlySuccessor(u, names[0]) {
		f = f.Editing(t.renaming(u, names[0])...)
	}
	switch list := strings.Join(names, " or "); {
	case !u.before.Found():
		return f.Fixf("check the name; the nearest that %s has is %s", t.to.Name, list)
	case same:
		return f.Fixf("it was replaced by %s: use that, as it is declared the same", list)
	default:
		return f.Fixf("it was probably replaced by %s: compare the declarations before you use that%s", list, t.ownChange(old))
	}
}

// isOnlySuccessor reports whether a new name stands in for u's name alone, and
// not for several that were merged into it.
func isOnlySuccessor(u use, name string) bool {
	return !slices.ContainsFunc(u.before.Among.Symbols, func(other harness.Symbol) bool {
		return other.Name != u.Name && !u.after.Among.Get(other.Name).Present() &&
			sameButForName(other.Decls, u.after.Among.Get(name).Decls) && likely(other.Name, []string{name}) != nil
	})
}

// elsewhere gives f its next step if a member is now inside another, or on a service.
func (t *trial) elsewhere(u use, f report.Finding) (report.Finding, bool) {
	if !u.IsImport() {
		if n, ok := t.nested(u, resolve.Taken, u.after.Among); ok {
			return f.Quoting(t.to.Quote("new", n.member.Decls)...).Fixf("it moved into %s: use %s", n.holder.Name, n), true
		}
	}
	if service, method := t.asMethod(u.Ref, u.before.Declarations()); service != "" && (u.IsImport() || resolve.NamesService(u.Of)) {
		return f.Quoting(t.to.Quote("new", method.Decls)...).Fixf("it is now a method of a service: %s", callOnService(service, u.Name)), true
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
