package resolve

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/ledger"
)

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
		if !e.Stream && e.Result.Text != "" {
			method.Returns = "Promise<RemoteResult & {value: " + e.Result.Text + "}>"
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
