package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

// A Catalog lists a commit's packages, skills and toolchain, as a lock binds them.
type Catalog = catalog.Catalog

// Scan returns the catalog of any commit.
func (p *Project) Scan(ctx context.Context, ref string) (*Catalog, error) {
	commit, pin, err := p.inspected(ctx, ref)
	if err != nil {
		return nil, err
	}
	tag, err := catalog.ReleaseTag(commit)
	if err != nil {
		return nil, err
	}
	return catalog.Scan(ctx, commit, standing.Origin(pin, tag))
}

// inspected returns the commit that a ref names. With no ref, it is the
// selected pin's or, in a folder with no pin, the named repository's HEAD or else the latest release.
func (p *Project) inspected(ctx context.Context, ref string) (*git.Commit, *lock.Pin, error) {
	s := p.standing
	if root, _ := s.NamedRoot(s.Pin); ref == "" && s.Pin == nil && root != "" {
		ref = "HEAD"
	} else if ref == "" && s.Pin == nil {
		ref = standing.Latest
	}
	return s.Ref(ctx, ref)
}

// FetchOptions say what [Project.Fetch] brings.
type FetchOptions = standing.FetchOptions

// Fetch brings commits of the Harness, without their history, into the cache,
// where the other commands find them.
func (p *Project) Fetch(ctx context.Context, options FetchOptions) (*report.Report, error) {
	return p.standing.Fetch(ctx, options)
}
