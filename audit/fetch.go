package audit

import (
	"context"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/source"
)

// FetchOptions say what [Project.Fetch] brings.
type FetchOptions struct {
	// Refs are channels, versions, tags, branches or commits. With none, and
	// without All, it is the selected pin, or the baseline where there is none.
	Refs []string
	// All adds every release tag.
	All bool
}

// Fetch brings commits of the Harness, without their history, into the cache,
// where the other commands find them.
func (p *Project) Fetch(ctx context.Context, options FetchOptions) (*report.Report, error) {
	names := options.Refs
	if options.All {
		names = append(names[:len(names):len(names)], source.AllReleases)
	} else if len(names) == 0 {
		names = []string{""}
	}
	var remotes []string
	refs := map[string][]string{}
	for _, name := range names {
		pin, wanted, err := p.toFetch(name)
		if err != nil {
			return nil, err
		}
		remote := p.remote(pin)
		if refs[remote] == nil {
			remotes = append(remotes, remote)
		}
		refs[remote] = append(refs[remote], wanted...)
	}
	r := &report.Report{}
	var all []source.Fetched
	for _, remote := range remotes {
		fetched, err := source.Fetch(ctx, p.options.Cache, remote, refs[remote]...)
		if err != nil {
			return nil, err
		}
		var lines []string
		for _, f := range fetched {
			lines = append(lines, strings.Join(append([]string{f.Commit}, f.Tags...), " "))
		}
		r.Section("Fetched from "+source.Redact(remote), lines...)
		all = append(all, fetched...)
	}
	r.Field("fetched", all)
	return r, nil
}

// toFetch returns the refs that a name stands for, and the pin whose repository has them.
func (p *Project) toFetch(name string) (*lock.Pin, []string, error) {
	pin := p.channel(name)
	if name == "" {
		pin = p.pin
	}
	switch {
	case pin != nil && pin.Mixed != nil:
		var tags []string
		for _, c := range pin.Mixed {
			tags = append(tags, source.ReleasePrefix+c.Version)
		}
		return pin, tags, nil
	case pin != nil:
		ref, err := p.pinRef(pin)
		return pin, []string{strings.TrimPrefix(ref, "refs/tags/")}, err
	case name == "":
		name = ledger.Baseline().Commit
	case npm.IsVersion(name):
		name = source.ReleasePrefix + name
	}
	return p.pin, []string{name}, nil
}
