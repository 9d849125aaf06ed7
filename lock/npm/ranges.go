package npm

import (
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
	constraint, err := npmsemver.NPM.ParseConstraint(spec)
	if err != nil {
		return false, false
	}
	parsed, err := npmsemver.NPM.Parse(version)
	if err != nil {
		return false, false
	}
	return constraint.MatchVersion(parsed), constraint.MatchVersionPrerelease(parsed)
}
