package standing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// FetchOptions say what to fetch.
type FetchOptions struct {
	// Refs are channels, versions, tags, branches or commits. With no refs and without All, the
	// selected pin is fetched, or the baseline if there is no pin.
	//
	// With no refs, the pins of the folders below are fetched too. So is, for an unaudited pin,
	// every release, one of which its review will compare it with.
	Refs []string
	// All adds every release tag.
	All bool
}

// Fetch brings commits of the Harness, without their history, into the cache,
// where the other commands find them.
func (s *Standing) Fetch(ctx context.Context, options FetchOptions) (*report.Report, error) {
	names := options.Refs
	if options.All {
		names = append(names[:len(names):len(names)], git.AllReleases)
	} else if len(names) == 0 {
		names = []string{""}
	}
	var remotes []string
	refs := map[string][]string{}
	for _, name := range names {
		pin, wanted, err := s.toFetch(name)
		if err != nil {
			return nil, err
		}
		remote := s.Remote(pin)
		remotes, refs[remote] = append(remotes, remote), append(refs[remote], wanted...)
	}
	r := &report.Report{}
	for _, remote := range lists.Unique(remotes) {
		fetched, err := s.fetchFrom(ctx, remote, refs[remote])
		if err != nil {
			return nil, err
		}
		if fetched, err = s.withClaimedTags(ctx, remote, fetched); err != nil {
			return nil, err
		}
		for _, f := range fetched {
			r.Fetched = append(r.Fetched, report.Fetched{Repository: git.Redact(remote), Ref: f.Ref, Commit: f.Commit, Tags: f.Tags, New: f.New})
		}
	}
	if len(options.Refs) > 0 {
		return r, nil
	}
	// The review of an unaudited pin needs an earlier release, and says so itself if this fails.
	if pinned := r.Fetched[0].Commit; !options.All && !slices.ContainsFunc(s.Snapshots, func(audited *ledger.Snapshot) bool { return audited.Commit == pinned }) {
		if all, err := s.Fetch(ctx, FetchOptions{Refs: []string{git.AllReleases}}); err == nil {
			r.Fetched = append(r.Fetched, slices.DeleteFunc(all.Fetched, func(f report.Fetched) bool { return f.Commit == pinned })...)
		}
	}
	return r, s.fetchBelow(ctx, r)
}

// fetchFrom fetches refs of one repository. If the repository lacks a release's tag, it
// fetches the reviewed commit that declares that version instead.
func (s *Standing) fetchFrom(ctx context.Context, remote string, refs []string) ([]git.Fetched, error) {
	fetched, err := git.Fetch(ctx, s.Sources.Cache, remote, refs...)
	gone, ok := errors.AsType[*git.NoRefError](err)
	if !ok || !strings.HasPrefix(gone.Ref, git.ReleasePrefix) {
		return fetched, err
	}
	untagged := s.untagged(strings.TrimPrefix(gone.Ref, git.ReleasePrefix))
	if len(untagged) != 1 {
		return nil, diag.NewError("%s; if that release has no tag, %s", err, fromHistory(remote))
	}
	refs[slices.Index(refs, gone.Ref)] = untagged[0]
	return s.fetchFrom(ctx, remote, refs)
}

// withClaimedTags also fetches each tag on which a review and the repository disagree. A
// verification uses no network, and could not otherwise find the contradiction.
func (s *Standing) withClaimedTags(ctx context.Context, remote string, fetched []git.Fetched) ([]git.Fetched, error) {
	for _, f := range fetched {
		record := lists.Find(s.Reviews.Records, func(r *reviews.Record) bool {
			return r.Commit == f.Commit && r.Tag != "" && !slices.Contains(f.Tags, r.Tag)
		})
		if record == nil {
			continue
		}
		tagged, err := git.Fetch(ctx, s.Sources.Cache, remote, record.Tag)
		if _, noTag := errors.AsType[*git.NoRefError](err); err != nil && !noTag {
			return nil, err
		}
		fetched = append(fetched, tagged...)
	}
	return fetched, nil
}

// fetchBelow fetches the pins of the folders below, which a verification needs too. A pin that
// names no commit of the repository is passed over here, and the verification reports it.
func (s *Standing) fetchBelow(ctx context.Context, r *report.Report) error {
	nested, _ := s.Pins.Nested(ctx)
	var failed error
	for _, n := range nested {
		var inner *report.Report
		below, err := s.Below(n.Project)
		if err == nil && !slices.ContainsFunc(r.Fetched, below.isFetched) {
			inner, err = below.Fetch(ctx, FetchOptions{})
		}
		if _, noRef := errors.AsType[*git.NoRefError](err); err != nil && !noRef && !errors.Is(err, ErrNoOneRelease) {
			failed = cmp.Or(failed, diag.NewError("%s: %s", n.Folder, err))
		} else if inner != nil {
			r.Fetched = append(r.Fetched, inner.Fetched...)
		}
		_ = n.Dir.Close()
	}
	return failed
}

// isFetched reports whether f is all that the selected pin needs.
func (s *Standing) isFetched(f report.Fetched) bool {
	_, refs, _ := s.toFetch("")
	return len(refs) == 1 && (refs[0] == f.Commit || slices.Contains(f.Tags, refs[0]))
}

// toFetch returns the refs to fetch for a name, and the pin whose repository has them.
func (s *Standing) toFetch(name string) (*lock.Pin, []string, error) {
	pin := s.Channel(name)
	if name == "" {
		pin = s.Pin
	}
	switch {
	case pin != nil && pin.Mixed != nil:
		return pin, lists.Map(pin.Mixed, func(c lock.Copy) string { return git.ReleasePrefix + c.Version }), nil
	case pin != nil:
		ref, err := s.PinRef(pin)
		refs := []string{strings.TrimPrefix(ref, "refs/tags/")}
		if runtime := pin.Runtime.Text; runtime != "" && s.VersionOf(pin) != "" && runtime != s.VersionOf(pin) {
			refs = append(refs, git.ReleasePrefix+runtime)
		}
		return pin, refs, err
	case name == "":
		name = ledger.Baseline().Commit
	case name == Latest: // only the list of releases says which that is
		name = git.AllReleases
	case npm.IsVersion(name):
		name = git.ReleasePrefix + name
	}
	return s.Pin, []string{name}, nil
}
