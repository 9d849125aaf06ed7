package npm

import (
	"slices"
	"strings"

	npmsemver "deps.dev/util/semver"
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
	_, err := npmsemver.NPM.ParseConstraint(spec)
	return err == nil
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
	if npm = matches(spec, version, (*npmsemver.Constraint).MatchVersion); npm || !IsRange(spec) {
		return npm, npm
	}
	return false, slices.ContainsFunc(strings.Split(spec, "||"), func(alternative string) bool {
		return !slices.ContainsFunc(comparators(alternative), func(comparator string) bool { return !within(comparator, version) })
	})
}

func matches(spec, version string, match func(*npmsemver.Constraint, *npmsemver.Version) bool) bool {
	constraint, rangeErr := npmsemver.NPM.ParseConstraint(spec)
	parsed, versionErr := npmsemver.NPM.Parse(version)
	return rangeErr == nil && versionErr == nil && match(constraint, parsed)
}

const operators = "<>=~^"

// comparators splits a range without "||" into the conditions that must all hold.
func comparators(spec string) []string {
	words := strings.Fields(spec)
	if slices.Contains(words, "-") {
		return []string{spec}
	}
	var all []string
	for _, word := range words {
		if last := len(all) - 1; last >= 0 && strings.Trim(all[last], operators) == "" {
			all[last] += word
		} else {
			all = append(all, word)
		}
	}
	return all
}

// within is node-semver's includePrerelease for one comparator. A bound that is
// partial, exclusive below, or part of a hyphen range puts a pre-release on the
// side of its release, which the library's MatchVersionPrerelease does not.
func within(comparator, version string) bool {
	bound := strings.TrimLeft(comparator, operators+"v")
	namesPrerelease := strings.Contains(strings.ReplaceAll(bound, " - ", ""), "-")
	if !namesPrerelease && (!IsVersion(bound) || comparator == ">"+bound) {
		version, _, _ = strings.Cut(version, "-")
	}
	return matches(comparator, version, (*npmsemver.Constraint).MatchVersionPrerelease)
}
