package audit

import (
	"context"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/source"
)

// inspected returns the commit that scan and api are about. With no ref, it is
// the selected pin's or, in a folder with no pin, the named repository's HEAD.
func (p *Project) inspected(ctx context.Context, ref string) (*source.Commit, *lock.Pin, error) {
	if root, _ := p.namedRoot(p.pin); ref == "" && p.pin == nil && root != "" {
		ref = "HEAD"
	} else if ref == "" {
		if err := p.needPin(ctx, ", or name a REF"); err != nil {
			return nil, nil, err
		}
	}
	return p.ref(ctx, ref)
}

// Scan returns the catalog of any commit.
func (p *Project) Scan(ctx context.Context, ref string) (*catalog.Catalog, error) {
	commit, pin, err := p.inspected(ctx, ref)
	if err != nil {
		return nil, err
	}
	tag, err := catalog.ReleaseTag(commit)
	if err != nil {
		return nil, err
	}
	return catalog.Scan(ctx, commit, originFor(pin, tag))
}

// Surface returns the API of any commit, which is read as it is asked for. It
// is valid until the project is closed.
func (p *Project) Surface(ctx context.Context, ref string) (*surface.Surface, error) {
	commit, _, err := p.inspected(ctx, ref)
	if err != nil {
		return nil, err
	}
	return p.openSurface(ctx, commit)
}

func (p *Project) openSurface(ctx context.Context, commit *source.Commit) (*surface.Surface, error) {
	s, err := surface.NewReader(p.options.Cache).Open(ctx, commit)
	if err == nil {
		p.closers = append(p.closers, saver{s})
	}
	return s, err
}

// A saver puts what was read of a surface in the cache when the project is closed.
type saver struct{ *surface.Surface }

func (s saver) Close() error {
	s.Save()
	return nil
}
