package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/compare"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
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
// where the other commands find them. It also works out what every check asks of each.
func (p *Project) Fetch(ctx context.Context, options FetchOptions) (*report.Report, error) {
	r, err := p.standing.Fetch(ctx, options)
	if err == nil {
		compare.Prepare(ctx, p.standing, r.Fetched)
	}
	return r, err
}

// A Description is a commit's API, or a part of it, as plain data.
type Description = harness.Description

// A Surface is the API of one commit, which is read as it is asked for. It is valid
// until its project is closed, or the context that it was opened with ends.
type Surface struct {
	// Commit is the commit's full id.
	Commit string

	api *harness.Surface
	ctx context.Context
}

// Surface opens the API of any commit.
func (p *Project) Surface(ctx context.Context, ref string) (*Surface, error) {
	commit, _, err := p.inspected(ctx, ref)
	if err != nil {
		return nil, err
	}
	api, err := p.standing.Sources.Surface(ctx, commit)
	if err != nil {
		return nil, err
	}
	return &Surface{commit.ID, api, ctx}, nil
}

// Names returns a "SPECIFIER<tab>NAME" line, in byte order, for each name that the specifiers
// export, or that any entry point does if none is given. It also returns a line for each
// specifier whose names are not all known. A specifier that the commit lacks is an error.
func (surface *Surface) Names(specifiers ...string) (names, unknown []string, err error) {
	return surface.api.Names(specifiers...)
}

// Describe is [Project.Surface] followed by [Surface.Describe].
func (p *Project) Describe(ctx context.Context, ref string, asked ...string) (*Description, error) {
	surface, err := p.Surface(ctx, ref)
	if err != nil {
		return nil, err
	}
	return surface.Describe(asked...)
}

// Describe describes all of the API, or what is asked for. That is an import specifier, or a
// name such as "ctx.commands", "ctx.commands.execute", an event, a record type, a slot, a
// Remote endpoint, an export or "Export.member".
func (surface *Surface) Describe(asked ...string) (d *Description, err error) {
	s, ctx := surface.api, surface.ctx
	var specifiers, names []string
	for _, text := range asked {
		if strings.HasPrefix(text, "@") || s.Entry(text).Present() {
			specifiers = append(specifiers, text)
		} else {
			names = append(names, text)
		}
	}
	d = &Description{Commit: s.Commit.ID}
	if len(specifiers) > 0 || len(asked) == 0 {
		if d, err = s.Describe(specifiers...); err != nil {
			return nil, err
		}
	}
	if len(asked) == 0 {
		addEndpoints(d, wire.Read(s), "")
	}
	for _, name := range names {
		found := addEndpoints(d, wire.Read(s), name)
		// The type of ctx.remote does not list its namespaces, so it has nothing to add to an endpoint.
		if !found || !strings.Contains(name, "remote.") {
			found = s.Find(d, name) || found
		}
		if !found && ctx.Err() == nil {
			return nil, notFound(s, name)
		}
	}
	// Test doubles are shown only where their package, or a name that nothing else has, is asked for.
	if len(d.EntryPoints) == 0 || len(specifiers) == 0 && slices.ContainsFunc(d.EntryPoints, func(e harness.EntryPoint) bool { return !harness.IsTestSupport(e.File) }) {
		d.DropTestSupport()
	}
	return d, ctx.Err()
}

// A Query says what [Surface.Search] looks for: names of one Kind, or with the words of a Text in them or in their doc comments.
type Query = harness.Query

// APIKinds returns the values of a query's Kind.
func APIKinds() []string { return harness.Kinds() }

// Search is [Surface.Describe], cut down to what a query matches. To find nothing is no error.
func (surface *Surface) Search(query Query, asked ...string) (*Description, error) {
	d, err := surface.Describe(asked...)
	if err != nil {
		return nil, err
	}
	return d, surface.api.Select(d, query)
}

// addEndpoints adds the Remote endpoints that a name stands for, or all for "", and reports whether there is any.
func addEndpoints(d *Description, api *wire.API, name string) (found bool) {
	name = strings.TrimPrefix(name, "ctx.")
	for _, e := range api.Endpoints {
		onContext := "remote." + strings.ReplaceAll(e.Name, "/", ".")
		if name == "" || name == e.Name || strings.HasPrefix(onContext+".", name+".") {
			declaration := harness.Declaration{Kind: "endpoint", Signature: e.Signature(), Place: e.At}
			d.Remote.Items, found = append(d.Remote.Items, harness.Item{Name: e.Name, Declarations: []harness.Declaration{declaration}}), true
		}
	}
	if name == "" {
		d.Remote.Incomplete = api.Incomplete
	}
	return found
}

func notFound(s *harness.Surface, name string) error {
	if _, incomplete := s.Sources(); incomplete != "" {
		return fmt.Errorf("it is not known whether commit %.12s has %s: %s", s.Commit.ID, name, incomplete)
	}
	exports, _, _ := s.Names()
	for i, line := range exports {
		_, exports[i], _ = strings.Cut(line, "\t")
	}
	if near := advice.Nearest(name, slices.Concat(s.Known(), exports, membersBeside(s, name))); len(near) > 0 {
		return fmt.Errorf("commit %.12s has nothing named %s; the nearest is %s", s.Commit.ID, name, strings.Join(near, " or "))
	}
	return diag.NewError("commit %.12s has nothing named %s; %s searches the doc comments too", s.Commit.ID, name,
		report.SearchAPI.With(resolve.NameOf(s.Commit), name[strings.LastIndexByte(name, '.')+1:]))
}

// membersBeside returns, for a name such as "ctx.commands.run", the full names of its owner's members.
func membersBeside(s *harness.Surface, name string) (names []string) {
	owner, d := name[:max(0, strings.LastIndexByte(name, '.'))], new(Description)
	s.Find(d, owner)
	items := slices.Concat(d.HostServices.Items, d.ClientServices.Items)
	for _, entry := range d.EntryPoints {
		items = append(items, entry.Exports.Items...)
	}
	for _, item := range items {
		for _, member := range item.Members.Items {
			names = append(names, owner+"."+member.Name)
		}
	}
	return names
}
