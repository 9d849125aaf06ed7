package judge

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/harness"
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

// replace gives f its next step: the likely replacements of u's name in the same
// table, leaving out what the earlier commit had beside it, or else the step given.
func (t *trial) replace(u use, f report.Finding, otherwise string, args ...any) report.Finding {
	var fresh, alike []string
	for _, symbol := range u.after.among.Symbols {
		if (!u.before.present() || !u.before.among.Get(symbol.Name).Present()) && !isPrivate(symbol.Decls) {
			if fresh = append(fresh, symbol.Name); sameButForName(u.before.decls(), symbol.Decls) {
				alike = append(alike, symbol.Name)
			}
		}
	}
	names := likely(u.Name, fresh)
	if best := likely(u.Name, alike); len(best) > 0 {
		names = best
	} else if len(alike) == 1 && len(names) == 0 {
		names = alike
	}
	if len(names) == 0 {
		return f.Fixf(otherwise, args...)
	}
	for _, name := range names {
		f = f.Quoting(t.to.quote("new", u.after.among.Get(name).Decls)...)
	}
	if t.knows(u, names...) {
		f = soften(f, "this file uses the new name too")
	}
	if !u.before.present() {
		return f.Fixf("check the name; the nearest that %s has is %s", t.to.Name, strings.Join(names, " or "))
	}
	return f.Fixf("it was probably replaced by %s: use that", strings.Join(names, " or "))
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
		slices.EqualFunc(a.Members, b.Members, func(x, y ts.Decl) bool { return x.Name == y.Name })
}
