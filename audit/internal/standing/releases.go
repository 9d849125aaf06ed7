package standing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// A Release is a commit with the version under which it was published.
type Release struct {
	Version string
	Commit  *git.Commit
}

// Latest names the newest release tag at hand, unless the project has a channel of that name.
const Latest = "latest"

// Unalias returns the version that a name stands for if it is [Latest], and else the name.
func (s *Standing) Unalias(ctx context.Context, name string) (string, error) {
	if name != Latest || s.Channel(name) != nil {
		return name, nil
	}
	releases, err := s.Releases(ctx)
	if err != nil {
		return "", err
	}
	return releases[len(releases)-1].Version, nil
}

// Freshness says how current [Latest] is.
func (s *Standing) Freshness() report.Text {
	if root, _ := s.NamedRoot(s.Pin); root != "" {
		return report.Textf("it is the newest release tag in %s", root)
	}
	again := s.On(s.Pin, report.FetchAll.With())
	if at := git.ReleasesFetchedAt(s.Sources.Cache, s.Remote(s.Pin)); !at.IsZero() {
		return report.Textf("the cache last looked for releases on %s; %s looks again", at.Format("2006-01-02 at 15:04 UTC"), again)
	}
	return report.Textf("the cache has never looked for a newer release; %s does", again)
}

// Releases returns the release tags at hand, oldest first.
func (s *Standing) Releases(ctx context.Context) ([]Release, error) {
	repos, err := s.Repositories(ctx, s.Pin, false)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, repo := range repos {
		tags, err := repo.Tags()
		if err != nil {
			return nil, err
		}
		for _, tag := range tags {
			if version, ok := strings.CutPrefix(tag, git.ReleasePrefix); ok && npm.IsVersion(version) {
				versions = append(versions, version)
			}
		}
	}
	if len(versions) == 0 {
		missing := s.Lacks(s.Pin, "any release")
		missing.Fetch = s.On(s.Pin, report.FetchAll.With())
		return nil, missing
	}
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(npm.CompareVersions(a, b), cmp.Compare(a, b)) })
	var releases []Release
	for _, version := range slices.Compact(versions) {
		commit, err := s.LookUp(ctx, s.Pin, ReleaseRef(version))
		if err != nil {
			return nil, err
		}
		releases = append(releases, Release{Version: version, Commit: commit})
	}
	return releases, nil
}

// ReleaseCommit returns the commit that a version from the registry means, and whether it was
// found by a tag. If no tag is known, it is the one reviewed commit that declares the version.
// It is "" if there is none.
func (s *Standing) ReleaseCommit(ctx context.Context, pin *lock.Pin, version string) (id string, tagged bool, err error) {
	if release := s.Release(version); release != nil {
		return release.Commit, true, nil
	}
	commit, err := s.LookUp(ctx, pin, ReleaseRef(version))
	if err == nil {
		return commit.ID, true, nil
	} else if _, missing := NotFetched(err); !missing {
		return "", false, err
	}
	if untagged := s.untagged(version); len(untagged) == 1 {
		return untagged[0], false, nil
	}
	return "", false, nil
}

// untagged returns the reviewed commits of the official repository that declare a version and
// had no tag when they were reviewed.
func (s *Standing) untagged(version string) []string {
	declaring := lists.Filter(s.Snapshots, func(a *ledger.Snapshot) bool { return a.Version == version && a.Tag == "" && isOfficial(a) })
	return lists.Unique(lists.Map(declaring, func(a *ledger.Snapshot) string { return a.Commit }))
}

// withNoTag finds the commit of a release whose tag is missing. It takes the reviewed commit
// that declares the version, or else looks in the history. If neither gives one, it returns
// the error lacking.
func (s *Standing) withNoTag(ctx context.Context, pin *lock.Pin, version string, lacking error) (*git.Commit, error) {
	if reviewed := s.untagged(version); len(reviewed) == 1 {
		return s.LookUp(ctx, pin, reviewed[0])
	}
	if id := s.commitDeclaring(ctx, pin, version); id != "" {
		return s.LookUp(ctx, pin, id)
	}
	// Asking for every release works whether or not this one has a tag, and then shows which it is.
	if missing, ok := NotFetched(lacking); ok && missing.Root == "" {
		missing.Fetch = s.On(pin, report.FetchAll.With())
		newest, _ := s.Unalias(ctx, Latest)
		if npm.IsVersion(newest) && npm.CompareVersions(version, newest) < 0 && !git.ReleasesFetchedAt(s.Sources.Cache, s.Remote(pin)).IsZero() {
			missing.untagged = s.Remote(pin)
		}
	}
	return nil, lacking
}

func isOfficial(snapshot *ledger.Snapshot) bool {
	return git.Canonical(snapshot.Repository) == git.Canonical(ledger.Repository)
}

var codeUnknown = diag.Pins.Declare("commit-unknown",
	"The project is on a release that is not audited, and whose commit is not known yet.",
	"A release from the registry stands for its tag, `dsh-vVERSION`. Fetching brings the tag, and its commit",
	"can then be checked and reviewed. After the review, the version resolves offline. A release with no tag is",
	"covered by the review of a commit that declares its version.")

var codeDerived = diag.Pins.Declare("commit-derived",
	"The commit was derived from the version of an unpatched release from the registry.",
	"dshlock takes it that the registry's packages were built from the tag `dsh-vVERSION`. It does not",
	"compare their content.")

// derive finds the commit of a pin that names a release from the registry.
func (s *Standing) derive(ctx context.Context, v *Verdict) (err error) {
	version, tagged := v.Pin.Version.Text, false
	switch v.Commit, tagged, err = s.ReleaseCommit(ctx, v.Pin, version); {
	case err != nil:
	case v.Commit == "":
		v.refuse(diag.Errorf(codeUnknown, v.Pin.At, "DSH %s is not audited, and its commit is not known yet", version).Fixf("%s", s.stepsToAuditRelease(ctx, v.Pin, version)))
	case tagged:
		v.add(diag.Notef(codeDerived, v.Pin.At, "the commit is derived from the tag %s, which the registry's %s stands for", git.ReleasePrefix+version, version))
	default:
		v.add(diag.Notef(codeDerived, v.Pin.At, "no tag of %s is known, so the commit is the reviewed one that declares that version", version))
	}
	return err
}

// stepsToAuditRelease is [Standing.stepsToAudit] for a release that may have no tag.
func (s *Standing) stepsToAuditRelease(ctx context.Context, pin *lock.Pin, version string) report.Text {
	if _, err := s.LookUp(ctx, pin, ReleaseRef(version)); err == nil {
		return s.stepsToAudit(ctx, pin, version)
	}
	if several := s.untagged(version); len(several) > 1 {
		return report.Textf("%d reviewed commits declare it; keep one of those reviews, or pin its commit: %s", len(several), report.Init.With(several[0]))
	}
	if commit := s.commitDeclaring(ctx, pin, version); commit != "" {
		return report.Textf("no tag of it is here, but commit %.12s declares it, so %s", commit, s.stepsToAudit(ctx, pin, commit))
	}
	return s.stepsToAudit(ctx, pin, version)
}

// commitDeclaring returns the commit that set the Harness's version to the given one, or "" if no
// local repository has that history.
func (s *Standing) commitDeclaring(ctx context.Context, pin *lock.Pin, version string) string {
	repos, _ := s.Repositories(ctx, pin, false) // the look-up of the tag has reported any fault
	for _, repo := range repos {
		id := repo.FirstWith(ctx, npm.ManifestFile, `"version": "`+version+`"`)
		if commit, err := repo.Commit(id); id != "" && err == nil {
			if declared, _ := catalog.Version(commit); declared == version {
				return id
			}
		}
	}
	return ""
}

// Unaudited returns the findings that refuse packages at an unaudited release. It returns none
// if the release is audited.
func (s *Standing) Unaudited(ctx context.Context, pin *lock.Pin, version string, at textfile.Place) ([]diag.Finding, error) {
	commit, _, err := s.ReleaseCommit(ctx, pin, version)
	if err != nil || s.Snapshot(commit, "") != nil {
		return nil, err
	}
	return []diag.Finding{
		diag.Errorf(codeUnaudited, at, "the project runs packages of %s, which is not audited", version).
			Fixf("move them to the pinned release and install again; or %s", s.stepsToAuditRelease(ctx, pin, version)),
	}, nil
}

// Nearest chooses the commit with which a review compares a tree, and says why. It takes the
// first of these whose source is here: the newest audited commit that is not later than
// version, the newest earlier release, the last commit of the version before, and the
// baseline. It returns nil if there is none.
func (s *Standing) Nearest(ctx context.Context, to *Tree, version string) (*git.Commit, string) {
	var audited []Release
	for _, snapshot := range s.Snapshots {
		if snapshot.OverlayDigest != "" || snapshot.Standing == ledger.StandingHistorical {
			continue
		}
		if commit, err := s.LookUp(ctx, to.Pin, snapshot.Commit); err == nil {
			audited = append(audited, Release{Version: snapshot.Version, Commit: commit})
		}
	}
	if to.OverlayDigest != "" && slices.ContainsFunc(audited, func(r Release) bool { return r.Commit.ID == to.Base.ID }) {
		return to.Base, "the audited commit that you changed"
	}
	// Other commits of a tagged release's version come after it.
	tag, _ := catalog.ReleaseTag(to.Base)
	before := func(releases []Release) *git.Commit {
		releases = lists.Filter(releases, func(r Release) bool {
			order := npm.CompareVersions(r.Version, version)
			return r.Commit.ID != to.Base.ID && (order < 0 || order == 0 && tag == "")
		})
		if len(releases) == 0 {
			return nil
		}
		return slices.MaxFunc(releases, func(a, b Release) int { return npm.CompareVersions(a.Version, b.Version) }).Commit
	}
	if commit := before(audited); commit != nil {
		return commit, "the nearest audited commit"
	}
	releases, _ := s.Releases(ctx) // it fails where there are none
	if commit := before(releases); commit != nil {
		return commit, "the nearest earlier release"
	}
	if first := s.commitDeclaring(ctx, to.Pin, version); first != "" {
		if commit, err := s.LookUp(ctx, to.Pin, first+"^"); err == nil {
			return commit, "the last commit before its version"
		}
	}
	if i := slices.IndexFunc(audited, func(r Release) bool { return r.Commit.ID == ledger.Baseline().Commit }); i >= 0 && audited[i].Commit.ID != to.Base.ID {
		return audited[i].Commit, "the baseline, as nothing earlier is at hand"
	}
	return nil, ""
}
