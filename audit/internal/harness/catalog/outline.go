package catalog

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// An Outline is what checking a project needs of a catalog.
type Outline struct {
	// Digest is that of the whole stored catalog.
	Digest        string
	Upstream      Upstream
	Summary       Summary
	Tool          Tool
	Packages      []Listing
	ProductSkills []Skill
}

// A Listing is a [Package] without its manifest.
type Listing struct {
	Name, Version, Path string
	Private             bool
	Family              Family
	// Peer says that a package of the workspace names it in peerDependencies.
	Peer bool
}

// ScanOutline returns the outline of what [Scan] returns, from the cache if it
// is there.
func ScanOutline(ctx context.Context, store *cache.Cache, commit *git.Commit, origin Origin) (*Outline, error) {
	key := cache.NewKey("catalog outline", commit.ID, git.Redact(origin.Repository), origin.Tag)
	return cache.Memo(store, key, func() (*Outline, error) {
		c, err := Scan(ctx, commit, origin)
		if err != nil {
			return nil, err
		}
		return c.outline(c.Stored()), nil
	})
}

// ParseOutline returns the outline of what [Parse] returns. Its Digest is that
// of text.
func ParseOutline(file string, text []byte) (*Outline, error) {
	c, err := Parse(file, text)
	if err != nil {
		return nil, err
	}
	return c.outline(text), nil
}

func (c *Catalog) outline(stored []byte) *Outline {
	// Unmarshal adds to a map, so this gathers the peers of every package.
	var all struct {
		Peers map[string]string `json:"peerDependencies"`
	}
	for _, p := range c.Packages {
		_ = json.Unmarshal(p.Manifest, &all) // a manifest of another shape has no peers
	}
	var listings []Listing
	for _, p := range c.Packages {
		_, isPeer := all.Peers[p.Name]
		listings = append(listings, Listing{p.Name, p.Version, p.Path, p.Private, p.Family, isPeer})
	}
	return &Outline{jsondoc.Digest(stored), c.Upstream, c.Summary, c.Capabilities.Tool, listings, ProductSkills(c.Skills)}
}
