// Package catalog describes a commit of the Harness in the form that a lock
// binds by digest: its packages, its skills, its toolchain, and the packages
// that a Tool needs.
//
// [Catalog.Stored] gives, byte for byte, the catalog.json that the Node scripts
// of benz-ai-x/dsh-plugin-dev write. Unlike them, [Scan] needs no checkout,
// keeps skill files whose names are not ASCII, and accepts a commit that lacks
// a release tag, a docs folder, a toolchain or a root of the Tool.
package catalog

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/files/cache"
)

const schemaVersion = 1

// A Catalog is the content of a catalog.json.
type Catalog struct {
	SchemaVersion int          `json:"schemaVersion"`
	Upstream      Upstream     `json:"upstream"`
	Toolchain     Toolchain    `json:"toolchain"`
	Summary       Summary      `json:"summary"`
	Capabilities  Capabilities `json:"capabilities"`
	// Packages are in order of name, and Skills of path.
	Packages []Package `json:"packages"`
	Skills   []Skill   `json:"skills"`
}

// An Origin is what a catalog says that its commit alone does not.
type Origin struct {
	// Repository is the URL that the commit is published at.
	Repository string `json:"repository"`
	// Tag is its release tag, or "" if it has none; see [ReleaseTag].
	Tag string `json:"tag,omitzero"`
}

// Upstream identifies the commit.
type Upstream struct {
	Origin
	Commit string `json:"commit"`
	// Version, Node and PackageManager come from the root package.json.
	Version        string `json:"version"`
	Node           string `json:"node,omitzero"`
	PackageManager string `json:"packageManager,omitzero"`
	// DocsDigest is the [FileListDigest] of the regular files under docs/.
	DocsDigest string `json:"docsDigest"`
}

// A Toolchain is what the Harness is built and tested with.
type Toolchain struct {
	PackageManager string `json:"packageManager,omitzero"`
	// Dependencies holds the ranges of @types/node, typescript and vitest.
	Dependencies map[string]string `json:"dependencies"`
}

// A Summary counts and digests the packages and skills.
type Summary struct {
	PackageCount             int    `json:"packageCount"`
	ReleasePackageCount      int    `json:"releasePackageCount"`
	PrivatePackageCount      int    `json:"privatePackageCount"`
	ExperimentalPackageCount int    `json:"experimentalPackageCount"`
	SkillCount               int    `json:"skillCount"`
	ProductSkillCount        int    `json:"productSkillCount"`
	PackageGraphDigest       string `json:"packageGraphDigest"`
	SkillsDigest             string `json:"skillsDigest"`
}

// Stored returns the catalog as it is stored. Its [jsondoc.Digest] is the
// catalog's digest.
func (c *Catalog) Stored() []byte { return jsondoc.Stored(c) }

// Parse reads text, the decoded content of a stored catalog. Every error is a
// [*textfile.Error].
func Parse(file string, text []byte) (*Catalog, error) {
	var c Catalog
	err := json.Unmarshal(text, &c)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		at := textfile.Place{File: file, Line: textfile.StartsOf(text).At(int(wrong.ByteOffset))}
		return nil, at.Errorf("not a catalog: the value at %q has the wrong type", wrong.JSONPointer)
	}
	switch start := (textfile.Place{File: file, Line: 1}); {
	case err != nil:
		return nil, jsondoc.Explain(file, text, 0, err)
	case c.SchemaVersion != schemaVersion:
		return nil, start.Errorf("not a catalog of schemaVersion %d", schemaVersion)
	case c.Upstream.Commit == "":
		return nil, start.Errorf("the catalog has no upstream.commit")
	}
	return &c, nil
}

// A Family says how a package is released.
type Family string

// The families, which go by folder.
const (
	DSH          Family = "dsh"          // apps/ and most of packages/
	Experimental Family = "experimental" // packages/experimental/
	Vendor       Family = "vendor"
	Native       Family = "native"
	Workspace    Family = "workspace" // the rest
)

// A Package is one package of the workspace.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Path is its folder.
	Path    string `json:"path"`
	Private bool   `json:"private"`
	Family  Family `json:"releaseFamily"`
	// Manifest holds the fields of its package.json that matter to a dependent.
	Manifest       jsontext.Value `json:"manifest,omitzero"`
	ManifestDigest string         `json:"manifestDigest"`
}

// An Outline is what checking a project needs of a catalog.
type Outline struct {
	// Upstream has the digest of the whole stored catalog.
	lock.Upstream
	Tool Tool
	// Packages lack their manifests, and Peers holds what any of them has in peerDependencies.
	Packages      []Package
	Peers         map[string]string
	ProductSkills []Skill
}

// OriginOf returns the repository and the tag that the catalog of a commit records.
func OriginOf(u lock.Upstream) Origin { return Origin{u.Repository, u.Tag} }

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

// ParseOutline returns the outline of what [Parse] returns. Its CatalogDigest is that
// of text.
func ParseOutline(file string, text []byte) (*Outline, error) {
	c, err := Parse(file, text)
	if err != nil {
		return nil, err
	}
	return c.outline(text), nil
}

func (c *Catalog) outline(stored []byte) *Outline {
	u, counts := c.Upstream, c.Summary
	o := &Outline{Tool: c.Capabilities.Tool, ProductSkills: ProductSkills(c.Skills), Upstream: lock.Upstream{
		Repository: u.Repository, Commit: u.Commit, Version: u.Version, Tag: u.Tag, Node: u.Node, PackageManager: u.PackageManager,
		DocsDigest: u.DocsDigest, CatalogDigest: jsondoc.Digest(stored),
		PackageCount: counts.PackageCount, SkillCount: counts.SkillCount, ProductSkillCount: counts.ProductSkillCount,
	}}
	// Unmarshal adds to a map, so this gathers the peers of every package.
	var all struct {
		Peers map[string]string `json:"peerDependencies"`
	}
	for _, p := range c.Packages {
		_ = json.Unmarshal(p.Manifest, &all) // a manifest of another shape has no peers
		p.Manifest, p.ManifestDigest = nil, ""
		o.Packages = append(o.Packages, p)
	}
	o.Peers = all.Peers
	return o
}
