package judge

import (
	"cmp"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/git"
)

// A Release follows a project's chains through the declarations of one commit.
type Release struct {
	*harness.Surface
	// Name is the commit's version if it is tagged with it, and else its short id.
	Name string
	// base is the release whose services settle which side a file is on.
	base     *Release
	targets  map[*project.Ref]*target
	contexts map[string]harness.Table
	types    map[string]ts.Type
	// expanded holds the variants of each type, and typeDepth counts the types that are being taken apart.
	expanded  map[typeKey][]variant
	typeDepth int
	// outlines holds the object types that have a property.
	outlines map[string][]harness.Outline
	offers   offers
}

// NewRelease returns a release that remembers where each ref led. It is not safe for concurrent use.
func NewRelease(s *harness.Surface) *Release {
	r := &Release{Surface: s, targets: map[*project.Ref]*target{}, contexts: map[string]harness.Table{}, types: map[string]ts.Type{}, outlines: map[string][]harness.Outline{}, expanded: map[typeKey][]variant{}}
	tag, _ := catalog.ReleaseTag(s.Commit) // the id will do
	r.Name, r.base = cmp.Or(strings.TrimPrefix(tag, git.ReleasePrefix), s.Commit.ID[:12]), r
	return r
}

// resolve returns what ref leads to. The nil *Release knows nothing.
func (r *Release) resolve(ref *project.Ref) *target {
	if r == nil {
		return nil
	}
	t, done := r.targets[ref]
	if !done {
		switch t = r.offered(ref); {
		case t != nil:
		case ref.Of == nil:
			t = r.root(ref)
		case r.resolve(ref.Of).present():
			t = r.step(ref, r.resolve(ref.Of))
		}
		r.targets[ref] = t
	}
	return t
}

func (r *Release) root(ref *project.Ref) *target {
	switch ref.Op {
	case project.Module, project.Row:
		return &target{Symbol: harness.Symbol{Status: r.Entry(ref.Name).Status, Name: ref.Name}}
	case project.Dependency:
		_, status := r.Package(ref.Name)
		return &target{Symbol: harness.Symbol{Status: status, Name: ref.Name}}
	case project.Inject, project.Service, project.Lookup, project.Provide:
		return lookUp(r.context(r.base.sideOf(ref)), ref.Name)
	case project.Listen, project.Emit:
		return lookUp(r.Events(""), ref.Name)
	case project.Record:
		return lookUp(r.Records(), ref.Name)
	case project.Slot:
		return lookUp(r.Slots(), ref.Name)
	}
	return nil
}

func (r *Release) context(side string) harness.Table {
	table, ok := r.contexts[side]
	if !ok {
		table = r.Context(side)
		r.contexts[side] = table
	}
	return table
}

// sideOf returns the side on which to look for a service: that of its file,
// unless only the other side has it.
func (r *Release) sideOf(service *project.Ref) string {
	own, other := ledger.Host, ledger.Client
	if service.File.Side == project.Client {
		own, other = other, own
	}
	if !r.context(own).Get(service.Name).Present() && r.context(other).Get(service.Name).Present() {
		return other
	}
	return own
}

func (r *Release) parse(text string) ts.Type {
	t, ok := r.types[text]
	if !ok {
		t = ts.ParseType(text)
		r.types[text] = t
	}
	return t
}

// Unreadable says why some of the commit's sources are unknown, or is empty.
func (r *Release) Unreadable() report.Text {
	if _, reason := r.Sources(); reason != "" {
		return report.Textf("not all of %s could be read: %s", r.Name, reason)
	}
	return report.Text{}
}
