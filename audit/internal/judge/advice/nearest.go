package advice

import (
	"slices"
	"strings"
)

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
