package standing

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/git"
	"github.com/dshlock/dshlock/lock/npm"
)

// FetchOptions say what to fetch.
type FetchOptions struct {
	// Refs are channels, versions, tags, branches or commits. With none, and
	// without All, it is the selected pin, or the baseline where there is none.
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
		if refs[remote] == nil {
			remotes = append(remotes, remote)
		}
		refs[remote] = append(refs[remote], wanted...)
	}
	r := &report.Report{}
	for _, remote := range remotes {
		fetched, err := git.Fetch(ctx, s.Sources.Cache, remote, refs[remote]...)
		// A release that has no tag is fetched by its reviewed commit.
		for gone, ok := errors.AsType[*git.NoRefError](err); ok; gone, ok = errors.AsType[*git.NoRefError](err) {
			version, isRelease := strings.CutPrefix(gone.Ref, git.ReleasePrefix)
			untagged := s.untagged(version)
			if !isRelease {
				break
			} else if len(untagged) != 1 {
				return nil, report.Errorf("%s; if the release has no tag, pass a clone with its history as %s, and run %s: it names the commit", err, report.HarnessRoot, report.Verify)
			}
			refs[remote][slices.Index(refs[remote], gone.Ref)] = untagged[0]
			fetched, err = git.Fetch(ctx, s.Sources.Cache, remote, refs[remote]...)
		}
		if err != nil {
			return nil, err
		}
		for _, f := range fetched {
			r.Fetched = append(r.Fetched, report.Fetched{Repository: git.Redact(remote), Ref: f.Ref, Commit: f.Commit, Tags: f.Tags})
		}
	}
	return r, nil
}

// toFetch returns the refs that a name stands for, and the pin whose repository has them.
func (s *Standing) toFetch(name string) (*lock.Pin, []string, error) {
	pin := s.Channel(name)
	if name == "" {
		pin = s.Pin
	}
	switch {
	case pin != nil && pin.Mixed != nil:
		var tags []string
		for _, c := range pin.Mixed {
			tags = append(tags, git.ReleasePrefix+c.Version)
		}
		return pin, tags, nil
	case pin != nil:
		ref, err := s.PinRef(pin)
		refs := []string{strings.TrimPrefix(ref, "refs/tags/")}
		if runtime := pin.Runtime.Text; runtime != "" && s.VersionOf(pin) != "" && runtime != s.VersionOf(pin) {
			refs = append(refs, git.ReleasePrefix+runtime)
		}
		return pin, refs, err
	case name == "":
		name = ledger.Baseline().Commit
	case npm.IsVersion(name):
		name = git.ReleasePrefix + name
	}
	return s.Pin, []string{name}, nil
}
