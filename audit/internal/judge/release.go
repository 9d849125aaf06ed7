package judge

import (
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
)

// A Release follows a project's chains through the declarations of one commit.
type Release struct {
	*harness.Surface
	// Name is the commit's version if it is tagged with it, and else its short id.
	Name string
	// base is the release whose services settle which side a file is on.
	base     *Release
	targets  map[*project.Ref]*target
	steps    map[step]*target
	contexts map[string]harness.Table
	types    map[string]ts.Type
	// expanded holds the variants of each type, and typeDepth counts the types that are being taken apart.
	expanded  map[typeKey][]variant
	typeDepth int
	// tables and properties hold the members of a list of variants, and what each of them holds.
	tables     map[variantsKey]harness.Table
	properties map[variantsKey][]variant
	// sides holds the side that a file means, of a service that both have.
	sides  map[fileService]string
	offers offers
}

// NewRelease returns a release that remembers where each ref led. It is not safe for concurrent use.
func NewRelease(s *harness.Surface) *Release {
	r := &Release{
		Surface: s, targets: map[*project.Ref]*target{}, steps: map[step]*target{}, sides: map[fileService]string{},
		contexts: map[string]harness.Table{}, types: map[string]ts.Type{},
		expanded: map[typeKey][]variant{}, tables: map[variantsKey]harness.Table{}, properties: map[variantsKey][]variant{},
	}
	r.Name, r.base = NameOf(s.Commit), r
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
			t = remember(r.steps, r.stepOf(ref, nil), func() *target { return r.root(ref) })
		case r.resolve(ref.Of).present():
			of := r.resolve(ref.Of)
			t = remember(r.steps, r.stepOf(ref, of), func() *target { return r.step(ref, of) })
		}
		r.targets[ref] = t
	}
	return t
}

// A step is all that decides where a ref leads, so that refs with the same steps share their targets.
type step struct {
	of          *target
	op          project.Op
	name, extra string
	a, b        int
}

func (r *Release) stepOf(ref *project.Ref, of *target) step {
	s := step{of, ref.Op, ref.Name, ref.Field, ref.Argument, ref.Index}
	switch {
	case namesService(ref) || ref.Op == project.Provide:
		s.extra = r.base.sideOf(ref)
	case ref.Op == project.Call:
		if s.a = len(ref.Args); ref.Spread {
			s.b = 1
		}
		for _, arg := range ref.Args {
			if s.extra += " "; len(arg.Texts) == 1 && !arg.Doubtful {
				s.extra += arg.Texts[0]
			}
		}
	}
	return s
}

// remember returns the value that a map has for a key, having computed it if there is none.
func remember[K comparable, V any](known map[K]V, key K, compute func() V) V {
	value, ok := known[key]
	if !ok {
		value = compute()
		known[key] = value
	}
	return value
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
	return remember(r.contexts, side, func() harness.Table { return r.Context(side) })
}

// sideOf returns the side on which to look for a service: that of its file,
// unless only the other side has it, or has more of what the file asks of it.
func (r *Release) sideOf(service *project.Ref) string {
	own, other := ledger.Host, ledger.Client
	if service.File.Side == project.Client {
		own, other = other, own
	}
	here, there := lookUp(r.context(own), service.Name), lookUp(r.context(other), service.Name)
	if !here.present() || !there.present() || here.Decls[0].Decl == there.Decls[0].Decl {
		if !here.present() && there.present() {
			return other
		}
		return own
	}
	key := fileService{service.File, service.Name}
	if r.sides[key] == "" {
		lacking := func(t *target) (count int) {
			members, _ := r.members(t)
			for name := range service.File.Asks[service.Name] {
				if members.Get(name).Absent() {
					count++
				}
			}
			return count
		}
		if r.sides[key] = own; lacking(there) < lacking(here) {
			r.sides[key] = other
		}
	}
	return r.sides[key]
}

type fileService struct {
	file *project.File
	name string
}

func (r *Release) parse(text string) ts.Type {
	return remember(r.types, text, func() ts.Type { return ts.ParseType(text) })
}

// Unreadable says why some of the commit's sources are unknown, or is empty.
func (r *Release) Unreadable() report.Text {
	if _, reason := r.Sources(); reason != "" {
		return report.Textf("not all of %s could be read: %s", r.Name, reason)
	}
	return report.Text{}
}
