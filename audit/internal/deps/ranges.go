package deps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// CodeRange is known to the rules about a profile, which may exempt a plugin.
var CodeRange = diag.Dependencies.Declare("range-rejects",
	"A peer range or `engines.dsh` rejects the release.",
	"npm admits a pre-release only where the range names one with the same x.y.z, so `^0.1.0-rc.6` rejects",
	"`0.1.1-rc.2`; `*` is the exception. That alone is one warning for the manifest, as DSH installs plugins",
	"without their peers. It is an error where the commit has a boot gate that rejects the range, which",
	"dshlock reads from its source, and where the release is the project's own pin.")

// A claim is a range of DSH releases that a package says it works on: that of a
// peer or, where Name is empty, engines.dsh.
type claim npm.Request

func claimsOf(manifest *npm.Manifest) (claims []claim) {
	for _, request := range manifest.Requests {
		if request.Section == npm.PeerDependencies && npm.IsDSH(request.Name) && request.Origin() != npm.Workspace {
			claims = append(claims, claim(request))
		}
	}
	if engine := manifest.Doc.Get("engines", "dsh"); engine != nil {
		claims = append(claims, claim{Spec: engine.Str(), At: engine.Place, Row: engine, Doc: manifest.Doc})
	}
	return claims
}

func (c claim) isEngine() bool { return c.Name == "" }

func (c claim) String() string {
	spec := cmp.Or(strings.TrimSpace(c.Spec), `""`)
	if c.isEngine() {
		return "engines.dsh " + spec
	}
	return "the peer range " + spec + " of " + c.Name
}

// excludes reports whether the range leaves a version out: that of a peer by
// npm's rule, and engines.dsh, which npm does not read, by the boot gate's.
func (c claim) excludes(version string) bool {
	installs, boots := npm.Admits(c.Spec, version)
	return npm.IsRange(c.Spec) && !installs && (!c.isEngine() || !boots)
}

// stoppedBy reports whether a gate that reads the claim refuses it. A gate takes
// neither an empty range nor a tag.
func (c claim) stoppedBy(gate harness.BootGate, version string) bool {
	installs, boots := npm.Admits(c.Spec, version)
	return strings.TrimSpace(c.Spec) == "" || !boots || !gate.Prereleases && !installs
}

// readBy returns those of a manifest's claims that a gate reads.
func readBy(gate harness.BootGate, claims []claim) []claim {
	if gate.File == "" {
		return nil
	}
	byEngine := gate.Engines && slices.ContainsFunc(claims, claim.isEngine)
	return slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return c.isEngine() != byEngine })
}

// rejectingRanges finds the ranges that leave the release out. Those that its
// boot gate refuses are errors, and so are the rest where it is the project's pin.
func rejectingRanges(tree *npm.Tree, release Release, pinned bool) (findings []diag.Finding) {
	version := release.Version
	for _, manifest := range tree.Manifests {
		claims := claimsOf(manifest)
		// The gate is looked for only where it may matter.
		if !slices.ContainsFunc(claims, func(c claim) bool { return c.stoppedBy(harness.BootGate{}, version) }) {
			continue
		}
		if refused := release.refusal(claims); refused != nil {
			findings = append(findings, refused...)
			continue
		}
		var loaded []claim
		for _, c := range claims {
			f := diag.Errorf(CodeRange, c.At, "%s rejects %s", c, version).Fixf("use %q", widened(c.Spec, version)).Editing(release.widening(c)...)
			switch {
			case !pinned && !c.isEngine() && release.lacks(c.Name): // no range mends that
			case !c.excludes(version), c.OptionalPeer && release.lacks(c.Name):
			case pinned:
				f.Message += ", which is the project's own pin"
				findings = append(findings, f)
			default:
				loaded = append(loaded, c)
			}
		}
		if len(loaded) > 0 {
			findings = append(findings, stillLoaded(loaded, version).Editing(release.widening(loaded...)...))
		}
	}
	return findings
}

// stillLoaded is the one warning for a manifest's ranges that no gate enforces.
func stillLoaded(claims []claim, version string) diag.Finding {
	first := claims[0]
	f := diag.Warningf(CodeRange, first.At, "%s rejects %s", first, version).Fixf("use %q", widened(first.Spec, version))
	if first.isEngine() {
		return f.With("this release does not read engines.dsh, but later ones refuse a plugin by it")
	}
	f.Message += ", so `npm install` fails beside it, and an installer that adds peers brings a second, older copy"
	return likewise(f, claims[1:])
}

// likewise adds to the finding on one claim that others have the same fault.
func likewise(f diag.Finding, claims []claim) diag.Finding {
	others := lists.Map(claims, func(c claim) string {
		return fmt.Sprintf("%s (%s)", cmp.Or(strings.TrimPrefix(c.Name, npm.Scope), "engines.dsh"), c.At)
	})
	if others == nil {
		return f
	}
	return f.With("likewise "+diag.Some(others, 5)).Fixf("%s, and widen the others in the same way", f.Fix)
}

// GateDoubt says why it is not known whether the release loads the project, or is empty.
func GateDoubt(tree *npm.Tree, release Release) report.Text {
	lenient := harness.BootGate{Prereleases: true}
	for _, manifest := range tree.Manifests {
		if slices.ContainsFunc(claimsOf(manifest), func(c claim) bool { return c.stoppedBy(lenient, release.Version) }) && release.bootGate().Doubt != "" {
			return report.Textf("it is not known whether %s has a boot gate, as %s; widen the ranges that reject it", release.Version, release.bootGate().Doubt)
		}
	}
	return report.Text{}
}

// widened returns a range that admits version, and all that spec did.
func widened(spec, version string) string {
	if strings.TrimSpace(spec) == "" || !npm.IsRange(spec) {
		return version
	}
	return spec + " || " + version
}

// Admitting reports whether the peer ranges and engines.dsh of the package that holds a file all admit a release,
// and returns the first of them, if there is any. A package with none is taken to be a part of the others.
func Admitting(tree *npm.Tree, file, version string) (first npm.Request, admits bool) {
	admits = true
	for _, manifest := range append([]*npm.Manifest{tree.Holding(file)}, tree.Manifests...) {
		if manifest == nil {
			continue
		}
		claims := slices.DeleteFunc(claimsOf(manifest), func(c claim) bool { return !npm.IsRange(c.Spec) })
		if len(claims) == 0 {
			continue
		}
		first, admits = npm.Request(claims[0]), !slices.ContainsFunc(claims, func(c claim) bool { return c.excludes(version) })
		if admits || manifest == tree.Holding(file) {
			break
		}
	}
	return first, admits
}

// RangeFor returns the first of the project's ranges for DSH that names a release or admits it.
// One that admits every version says nothing of any.
func RangeFor(tree *npm.Tree, version string) (npm.Request, bool) {
	requests := slices.DeleteFunc(tree.Requests(), func(r npm.Request) bool { return !npm.IsDSH(r.Name) })
	for _, manifest := range tree.Manifests {
		for _, c := range claimsOf(manifest) {
			requests = append(requests, npm.Request(c))
		}
	}
	for _, r := range requests {
		if installs, _ := npm.Admits(r.Spec, version); installs && strings.ContainsAny(r.Spec, "0123456789") {
			return r, true
		}
	}
	return npm.Request{}, false
}

// Refusal returns the one finding by which a release's boot gate refuses an installed package, or nil.
func Refusal(manifest *npm.Manifest, release Release) []diag.Finding {
	claims := claimsOf(manifest)
	for _, request := range manifest.Requests { // publishing would have replaced these
		if version, ok := strings.CutPrefix(request.Spec, "workspace:"); ok && request.Section == npm.PeerDependencies && npm.IsDSH(request.Name) && len(version) > 1 {
			claims = append(claims, claim(request))
		}
	}
	return release.refusal(claims)
}

// refusal returns the finding on those of a manifest's claims that the gate refuses, or nil.
func (r Release) refusal(claims []claim) []diag.Finding {
	gate := r.bootGate()
	refused := slices.DeleteFunc(readBy(gate, claims), func(c claim) bool { return !c.stoppedBy(gate, r.Version) })
	if len(refused) == 0 {
		return nil
	}
	first := refused[0]
	f := diag.Errorf(CodeRange, first.At, "%s rejects %s at DSH's boot gate, so the plugin is not loaded", first, r.Version).
		Fixf("use %q", widened(first.Spec, r.Version)).Editing(r.widening(refused...)...)
	f.Breaks = report.Run
	if f = likewise(f, refused[1:]).With("the gate is in " + gate.File); gate.Engines && !first.isEngine() {
		f = f.Fixf(`%s; or set "engines": {"dsh": %q}, which the gate reads in place of the peers`, f.Fix, widened(first.Spec, r.Version))
	}
	return []diag.Finding{f}
}

// NoteOnlyGate says so in the gate's finding if a report has no other error.
func NoteOnlyGate(r *report.Report) {
	if i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Code == CodeRange && f.Breaks == report.Run }); i >= 0 && report.Count(r.Findings, report.Error) == 1 {
		r.Findings[i].Details = append(r.Findings[i].Details, "nothing else was found to break, so the plugin may well work once the gate admits it")
	}
}

// vendoredPeers finds the peer ranges that reject the commit's own Cordis, or another package that it vendors.
// No boot gate reads them, so they are warnings.
func vendoredPeers(tree *npm.Tree, release Release) (findings []diag.Finding) {
	for _, request := range tree.Requests() {
		version := release.Packages[request.Name].Vendored
		if request.Section == npm.PeerDependencies && version != "" && claim(request).excludes(version) {
			findings = append(findings, diag.Warningf(CodeRange, request.At, "%s rejects %s, which %s has, so `npm install` fails beside it", claim(request), version, release.Version).
				Fixf("use %q; this package has versions of its own", "^"+version))
		}
	}
	return findings
}
