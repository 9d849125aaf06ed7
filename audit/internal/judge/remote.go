package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
)

// remoteService is the Client's service that has a member for each namespace of
// Remote endpoints. Each namespace is a service too, named "remote.NAMESPACE".
const remoteService = "remote"

func (r *Release) api() *wire.API {
	if r == nil {
		return &wire.API{}
	}
	if r.offers.api == nil {
		r.offers.api = wire.Read(r.Surface)
	}
	return r.offers.api
}

// namespaceOf returns the Remote namespace that ref stands for, or "".
func namespaceOf(ref *project.Ref) string {
	if name, ok := strings.CutPrefix(ref.Name, remoteService+"."); ok && namesService(ref) {
		return name
	}
	// The service's own members start with "$".
	if ref.Op == project.Member && namesService(ref.Of) && ref.Of.Name == remoteService && !strings.HasPrefix(ref.Name, "$") && !project.IsObjectMember(ref.Name) {
		return ref.Name
	}
	return ""
}

// endpointOf returns the wire name of the Remote method that ref stands for, or "".
func endpointOf(ref *project.Ref) string {
	if ref.Op != project.Member || namespaceOf(ref.Of) == "" {
		return ""
	}
	return namespaceOf(ref.Of) + "/" + ref.Name
}

// remote returns what a Remote namespace or method leads to, and nil for any
// other ref. Only a build declares them, so they are made from the endpoints.
func (r *Release) remote(ref *project.Ref) *target {
	switch {
	case namespaceOf(ref) != "":
		return lookUp(r.namespaces(strings.TrimSuffix(ref.Name, namespaceOf(ref))), ref.Name)
	case endpointOf(ref) != "" && r.resolve(ref.Of).present():
		return lookUp(r.methods(namespaceOf(ref.Of)), ref.Name)
	}
	return nil
}

func remoteSymbol(name string, decls ...harness.Decl) harness.Symbol {
	return harness.Symbol{Status: harness.Status{State: ledger.Present}, Name: name, Decls: decls}
}

func bySymbolName(a, b harness.Symbol) int { return strings.Compare(a.Name, b.Name) }

// namespaces returns the Remote namespaces, each with a prefix to its name.
func (r *Release) namespaces(prefix string) harness.Table {
	table := harness.Table{Incomplete: r.api().Incomplete}
	for _, e := range r.api().Endpoints {
		if name := prefix + e.Namespace; !slices.ContainsFunc(table.Symbols, func(s harness.Symbol) bool { return s.Name == name }) {
			table.Symbols = append(table.Symbols, remoteSymbol(name, r.declare(&e, ts.Decl{Kind: ts.Property, Name: name})))
		}
	}
	slices.SortFunc(table.Symbols, bySymbolName)
	return table
}

// methods returns the methods of a namespace as a Client has them.
func (r *Release) methods(namespace string) harness.Table {
	table := harness.Table{Incomplete: r.api().Incomplete}
	for _, e := range r.api().Endpoints {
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
		if !e.Stream && e.Result.Text != "" {
			method.Returns = "Promise<RemoteResult & {value: " + e.Result.Text + "}>"
		}
		table.Symbols = append(table.Symbols, remoteSymbol(e.Method, r.declare(&e, method)))
	}
	slices.SortFunc(table.Symbols, bySymbolName)
	return table
}

// declare puts a declaration where an endpoint is, so that its types mean what they do there.
func (r *Release) declare(e *wire.Endpoint, made ts.Decl) harness.Decl {
	d, _ := r.DeclAt(e.At)
	made.Line = e.At.Line
	d.Decl, d.File = &made, e.At.File
	return d
}

// silence is what a rule returns to keep the later rules from speaking.
func silence() []report.Finding { return []report.Finding{{}} }

// otherRemote keeps quiet about a namespace that is not known to have been the
// Harness's, as plugins mount their own. Only a plugin that waits for one, and
// mounts none, is warned by the rule for services.
func otherRemote(t *trial, u use) []report.Finding {
	namespace := namespaceOf(u.Ref)
	if namespace == "" || !u.after.absent() || u.lost() {
		return nil
	}
	if u.Op != project.Inject || t.project.Own.Covers(&project.Ref{Op: project.Service, Name: namespace}) ||
		len(t.named(project.Member, "$mount")) > 0 {
		return silence()
	}
	return nil
}
