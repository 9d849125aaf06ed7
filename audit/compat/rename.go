package compat

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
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
