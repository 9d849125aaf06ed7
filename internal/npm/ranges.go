package npm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

// IsVersion reports whether text is one whole semantic version.
func IsVersion(text string) bool {
	text, _, _ = strings.Cut(text, "+")
	return text != "" && semver.Canonical("v"+text) == "v"+text
}

// Exact returns the version that spec names, if it names exactly one.
func Exact(spec string) (version string, ok bool) {
	version = strings.TrimLeft(strings.TrimSpace(spec), "=v")
	return version, IsVersion(version)
}

// CompareVersions orders versions as npm does.
func CompareVersions(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// IsRange reports whether spec is a version range, and not a tag or an address.
func IsRange(spec string) bool {
	return parseRange(spec, false) != nil
}

// Admits says who accepts version for a range.
//
// npm admits a pre-release only where the range names one of the same x.y.z,
// except that its installer takes any version for "*". DSH's boot gate admits
// every pre-release that lies within the range.
func Admits(spec, version string) (npm, bootGate bool) {
	if spec = strings.TrimSpace(spec); spec == "*" || spec == "" {
		return true, true
	}
	release, _, _ := strings.Cut(version, "-")
	namesPrerelease := func(c comparator) bool { return strings.HasPrefix(c.version, release+"-") }
	within := func(set []comparator) bool {
		return IsVersion(version) && !slices.ContainsFunc(set, func(c comparator) bool { return !c.admits(version) })
	}
	return slices.ContainsFunc(parseRange(spec, false), func(set []comparator) bool {
		return within(set) && (semver.Prerelease("v"+version) == "" || slices.ContainsFunc(set, namesPrerelease))
	}), slices.ContainsFunc(parseRange(spec, true), within)
}

// A comparator is one of <, <=, =, >= and >, with a whole version.
type comparator struct{ operator, version string }

func (c comparator) admits(version string) bool {
	return strings.Contains(c.operator, []string{"<", "=", ">"}[1+CompareVersions(version, c.version)])
}

var (
	spaceAfterOperator = regexp.MustCompile(`([<>=~^])\s+`)
	simpleRange        = regexp.MustCompile(`^([<>]=?|~>?|\^)?=?v?(\d+|[xX*])(?:\.(\d+|[xX*])(?:\.(\d+|[xX*])(-[\w.-]+)?(?:\+[\w.-]+)?)?)?$`)
)

// parseRange desugars a range as node-semver does, with its option includePrerelease, into
// sets of comparators of which one set must hold. It returns nil for what is no range.
func parseRange(spec string, prereleases bool) (sets [][]comparator) {
	for alternative := range strings.SplitSeq(spaceAfterOperator.ReplaceAllString(spec, "$1"), "||") {
		words := strings.Fields(alternative)
		if len(words) == 3 && words[1] == "-" {
			if from, exact := Exact(words[0]); exact && prereleases && !strings.ContainsAny(from, "-+") {
				words[0] += "-0"
			}
			words = []string{">=" + words[0], "<=" + words[2]}
		}
		var set []comparator
		for _, word := range words {
			match := simpleRange.FindStringSubmatch(word)
			if match == nil {
				return nil
			}
			set = append(set, desugar(match[1], match[2:5], match[5], prereleases)...)
		}
		sets = append(sets, slices.DeleteFunc(set, func(c comparator) bool { return !prereleases && c == comparator{">=", "0.0.0"} }))
	}
	if slices.ContainsFunc(sets, func(set []comparator) bool { return len(set) == 0 }) {
		return [][]comparator{nil} // "*" takes the place of the others, and so of the pre-releases that they name
	}
	return sets
}

// desugar returns the comparators for an operator and a version whose last parts may be missing or wildcards.
func desugar(operator string, parts []string, prerelease string, prereleases bool) []comparator {
	var numbers [3]int
	given := slices.IndexFunc(append(slices.Clone(parts), ""), func(part string) bool { return strings.Trim(part, "xX*") == "" })
	for i := range given {
		numbers[i], _ = strconv.Atoi(parts[i]) // one that is too large becomes the largest
	}
	format := func(n [3]int) string { return fmt.Sprintf("%d.%d.%d", n[0], n[1], n[2]) }
	after := func(part int) string {
		var n [3]int
		copy(n[:], numbers[:part+1])
		n[part]++
		return format(n)
	}
	if given < 3 {
		prerelease = map[bool]string{true: "-0"}[prereleases]
	}
	from, last := comparator{">=", format(numbers) + prerelease}, given-1
	switch {
	case given == 0 && (operator == "<" || operator == ">"):
		return []comparator{{"<", "0.0.0-0"}}
	case given == 0:
		return nil
	case operator == "^":
		if i := slices.IndexFunc(numbers[:], func(n int) bool { return n > 0 }); i >= 0 {
			last = i
		}
	case strings.HasPrefix(operator, "~"):
		last = min(last, 1)
	case given == 3 || operator == ">=":
		return []comparator{{cmp.Or(operator, "="), from.version}}
	case operator == ">":
		return []comparator{{">=", after(last) + prerelease}}
	case operator == "<":
		return []comparator{{"<", format(numbers) + "-0"}}
	case operator == "<=":
		return []comparator{{"<", after(last) + "-0"}}
	}
	return []comparator{from, {"<", after(last) + "-0"}}
}
