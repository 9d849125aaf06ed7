// Package resolve follows a project's uses through the declarations of one commit,
// and fits the project's values to the types that it finds there.
package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/memo"
)

// A Release follows a project's chains through the declarations of one commit.
type Release struct {
	*harness.Surface
	// Name is the commit's version if it is tagged with it, and else its short id.
	Name string
	// base is the release whose services settle which side a file is on.
	base    *Release
	targets map[*project.Ref]*Target
	steps   memo.Map[step, *Target]
	// sides holds the side that a file means, of a service that both have.
	sides memo.Map[fileService, string]
}

// NewRelease returns a release that remembers where each ref led. It is not safe for concurrent use.
func NewRelease(s *harness.Surface) *Release {
	r := &Release{Surface: s, targets: map[*project.Ref]*Target{}}
	r.Name, r.base = harness.Cached(s, "name", func() string { return NameOf(s.Commit) }), r
	return r
}

// Version returns the version that the commit declares.
func (r *Release) Version() (string, error) {
	return harness.CachedPair(r.Surface, "version", func() (string, error) { return catalog.Version(r.Commit) })
}

// Resolve returns what ref leads to. The nil *Release knows nothing.
func (r *Release) Resolve(ref *project.Ref) *Target {
	if r == nil {
		return nil
	}
	t, done := r.targets[ref]
	if !done {
		// The gateway and the browser's loader offer things that no declaration does.
		switch t = cmp.Or(r.remote(ref), r.browserExport(ref)); {
		case t != nil:
		case ref.Of == nil:
			t = r.steps.Get(r.stepOf(ref, nil), func() *Target { return r.root(ref) })
		case r.Resolve(ref.Of).Found():
			of := r.Resolve(ref.Of)
			t = r.steps.Get(r.stepOf(ref, of), func() *Target { return r.step(ref, of) })
		}
		// A service is still what it is under the name of a type that the commit lacks.
		if t == nil && ref.Op == project.Instance && len(ref.Subjects) == 1 {
			t = r.Resolve(ref.Subjects[0])
		}
		r.targets[ref] = t
	}
	return t
}

// A step is all that decides where a ref leads, so that refs with the same steps share their targets.
type step struct {
	of          *Target
	op          project.Op
	name, extra string
	a, b        int
}

func (r *Release) stepOf(ref *project.Ref, of *Target) step {
	s := step{of, ref.Op, ref.Name, ref.Field, ref.Argument, ref.Index}
	switch {
	case NamesService(ref) || ref.Op == project.Provide:
		s.extra = r.base.sideOf(ref)
	case ref.Op == project.Call:
		if s.a = len(ref.Args); ref.Spread {
			s.b = 1
		}
		for _, arg := range ref.Args {
			if s.extra += " "; len(arg.Texts) == 1 && arg.Doubt == project.Proved {
				s.extra += arg.Texts[0]
			}
		}
	}
	return s
}

func (r *Release) root(ref *project.Ref) *Target {
	switch ref.Op {
	case project.Module, project.Row:
		return &Target{Symbol: harness.Symbol{Status: r.Entry(ref.Name).Status, Name: ref.Name}}
	case project.Dependency:
		_, status := r.Package(ref.Name)
		return &Target{Symbol: harness.Symbol{Status: status, Name: ref.Name}}
	case project.Inject, project.Service, project.Lookup, project.Provide:
		return LookUp(r.Context(r.base.sideOf(ref)), ref.Name)
	case project.Listen, project.Emit:
		return LookUp(r.Events(""), ref.Name)
	case project.Record:
		return LookUp(r.Records(), ref.Name)
	case project.Slot:
		if ref.Field == project.RegisterFactory {
			return LookUp(r.factories(), ref.Name)
		}
		return LookUp(r.Slots(), ref.Name)
	}
	return nil
}

// factories returns the Client's component factories, which have names of their own beside the slots.
func (r *Release) factories() harness.Table {
	for _, symbol := range r.Augmented() {
		if symbol.Name == "SlotFactoryMap" {
			return r.Members(symbol)
		}
	}
	return harness.Table{}
}

// sideOf returns the side on which to look for a service: that of its file,
// unless only the other side has it, or has more of what the file asks of it.
func (r *Release) sideOf(service *project.Ref) string {
	own, other := ledger.Host, ledger.Client
	if service.File.Side == project.Client {
		own, other = other, own
	}
	here, there := LookUp(r.Context(own), service.Name), LookUp(r.Context(other), service.Name)
	isDouble := func(t *Target) bool { return t.Decls[0].Kind == ts.Property && t.Decls[0].Type == "" } // a test double declares no type
	switch {
	case !there.Found(), here.Found() && (here.Decls[0].Decl == there.Decls[0].Decl || isDouble(there)):
		return own
	case !here.Found(), isDouble(here):
		return other
	}
	return r.sides.Get(fileService{service.File, service.Name}, func() string {
		lacking := func(t *Target) (count int) {
			for name := range service.File.Asks[service.Name] {
				if r.MemberOf(r.ValueOf(t), name).Absent() {
					count++
				}
			}
			return count
		}
		if lacking(there) < lacking(here) {
			return other
		}
		return own
	})
}

type fileService struct {
	file *project.File
	name string
}

// Unreadable says why some of the commit's sources are unknown, or is empty.
func (r *Release) Unreadable() report.Text {
	if _, reason := r.Sources(); reason != "" {
		return report.Textf("not all of %s could be read: %s", r.Name, reason)
	}
	return report.Text{}
}

// browserExport returns what a name that a bundle takes from a package's root
// leads to: the browser's loader gives the package's browser half for it.
func (r *Release) browserExport(ref *project.Ref) *Target {
	if !ref.IsImport() || !IsBundle(ref.File) {
		return nil
	}
	specifier := ref.Of.Name
	if p, _ := r.Package(specifier); p == nil || !p.Browser || specifier != p.Name || r.SharedModules().Get(specifier).Present() {
		return nil
	}
	return &Target{Symbol: r.Export(specifier+ClientSubpath, ref.Name)}
}

// IsBundle reports whether the browser runs a file as it is, so that no build can take in what it imports.
func IsBundle(file *project.File) bool { return file.Bundled && !ts.IsTypeScript(file.Name) }

// ClientSubpath is the entry point of a package's browser half.
const ClientSubpath = "/client"

// NameOf returns a commit's version if it is tagged with it, and else its short id.
func NameOf(commit *git.Commit) string {
	tag, _ := catalog.ReleaseTag(commit) // the id will do
	return cmp.Or(strings.TrimPrefix(tag, git.ReleasePrefix), commit.ID[:12])
}

// Follow makes r look for each service on the side on which an earlier release does.
func (r *Release) Follow(earlier *Release) { r.base = earlier }

// maxDeclarations is the most overloads or parts of one declaration that a finding quotes.
const maxDeclarations = 3

// Quote returns some declarations of r as the related places of a finding.
func (r *Release) Quote(role string, decls []harness.Decl) (places []report.Related) {
	for _, d := range decls[:min(len(decls), maxDeclarations)] {
		places = append(places, report.Related{Role: role, Commit: r.Commit.ID, Place: d.Place(), Text: Clip(d.Signature())})
	}
	return places
}

// Clip shortens a text that is too long for one line of a finding.
func Clip(text string) string {
	const most = 300
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

// remoteService is the Client's service that has a member for each namespace of
// Remote endpoints. Each namespace is a service too, named "remote.NAMESPACE".
const remoteService = "remote"

// API returns what the commit offers on the wire. The nil *Release offers nothing.
func (r *Release) API() *wire.API {
	if r == nil {
		return &wire.API{}
	}
	return harness.Cached(r.Surface, "wire", func() *wire.API { return wire.Read(r.Surface) })
}

// NamespaceOf returns the Remote namespace that ref stands for, or "".
func NamespaceOf(ref *project.Ref) string {
	if name, ok := strings.CutPrefix(ref.Name, remoteService+"."); ok && NamesService(ref) {
		return name
	}
	// The service's own members start with "$".
	if ref.Op == project.Member && NamesService(ref.Of) && ref.Of.Name == remoteService && !strings.HasPrefix(ref.Name, "$") && !project.IsObjectMember(ref.Name) {
		return ref.Name
	}
	return ""
}

// EndpointOf returns the wire name of the Remote method that ref stands for, or "".
func EndpointOf(ref *project.Ref) string {
	if ref.Op != project.Member || NamespaceOf(ref.Of) == "" {
		return ""
	}
	return NamespaceOf(ref.Of) + "/" + ref.Name
}

// remote returns what a Remote namespace or method leads to, and nil for any
// other ref. Only a build declares them, so they are made from the endpoints.
func (r *Release) remote(ref *project.Ref) *Target {
	switch {
	case NamespaceOf(ref) != "":
		return LookUp(r.namespaces(strings.TrimSuffix(ref.Name, NamespaceOf(ref))), ref.Name)
	case EndpointOf(ref) != "" && r.Resolve(ref.Of).Found():
		return LookUp(r.Methods(NamespaceOf(ref.Of)), ref.Name)
	}
	return nil
}

func remoteSymbol(name string, decls ...harness.Decl) harness.Symbol {
	return harness.Symbol{Status: harness.Status{State: ledger.Present}, Name: name, Decls: decls}
}

// namespaces returns the Remote namespaces, each with a prefix to its name.
func (r *Release) namespaces(prefix string) harness.Table {
	table := harness.Table{Incomplete: r.API().Incomplete}
	for _, e := range r.API().Endpoints {
		if name := prefix + e.Namespace; !slices.ContainsFunc(table.Symbols, func(s harness.Symbol) bool { return s.Name == name }) {
			table.Symbols = append(table.Symbols, remoteSymbol(name, r.declare(&e, ts.Decl{Kind: ts.Property, Name: name})))
		}
	}
	return harness.Join(table) // which sorts it
}

// Methods returns the methods of a namespace as a Client has them.
func (r *Release) Methods(namespace string) harness.Table {
	table := harness.Table{Incomplete: r.API().Incomplete}
	for _, e := range r.API().Endpoints {
		if e.Namespace != namespace {
			continue
		}
		method := ts.Decl{Kind: ts.Method, Flags: ts.Callable, Name: e.Method}
		for _, arg := range e.Args {
			method.Params = append(method.Params, ts.Param{Name: arg.Name, Type: arg.Type.Text, Optional: arg.Optional})
		}
		if e.Cancellable {
			method.Params = append(method.Params, ts.Param{Name: "signal", Type: "AbortSignal", Optional: true})
		}
		if !e.Stream && e.Returns.Text != "" {
			method.Returns = "Promise<RemoteResult & {value: Awaited<" + e.Returns.Text + ">}>"
		}
		table.Symbols = append(table.Symbols, remoteSymbol(e.Method, r.declare(&e, method)))
	}
	return harness.Join(table) // which sorts it
}

// declare puts a declaration where an endpoint is, so that its types mean what they do there.
func (r *Release) declare(e *wire.Endpoint, made ts.Decl) harness.Decl {
	d, _ := r.DeclAt(e.At)
	made.Line = e.At.Line
	d.Decl, d.File = &made, e.At.File
	return d
}
