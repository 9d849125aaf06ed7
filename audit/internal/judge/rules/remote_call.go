package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
)

var codeRemoteCallRejected = diag.Uses.Declare("remote-call-rejected",
	"A call of a Remote endpoint does not fit it, or names one that the commit does not have.",
	"`ctx.remote` throws if it is given too few or too many arguments. The gateway, whether called as",
	"`typertGateway.invoke` or through `connection.rpc.call`, refuses `args` that lack a field or have one",
	"too many, so no one call suits two commits. Namespaces that the Harness does not have are left to the",
	"plugins that mount them.")

func remoteArguments(pass *analysis.Pass, u analysis.Use) {
	name, n := resolve.EndpointOf(u.Of), len(u.Args)
	if name == "" || pass.To.API().Endpoint(name) == nil {
		return
	}
	old, now := pass.From.API().Endpoint(name), pass.To.API().Endpoint(name)
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: old != nil && takes(old, u.Ref, false), Part: strconv.Itoa(n)}
	switch {
	case !takes(now, u.Ref, false):
		if !d.Held && takes(now, u.Ref, true) {
			d.Unknown = "on a context that is bound to one " + now.Args[lookupOf(now)].Lookup + ", that argument is left out"
		}
		d.Alternative = otherCall(pass, u.Ref)
		d.Finding = diag.Findingf(codeRemoteCallRejected, u.At, "%s takes %s in %s, and is given %d, so the call throws", u.Of, arities(pass.To.Signatures(u.Ref)), pass.To.Name, n).
			Fixf("pass the arguments of this signature")
	case old != nil && old.Cancellable && n == len(old.Args)+1 && n <= len(now.Args) && u.Args[n-1].Form == "":
		// The last argument was the signal, which is never a literal, and is now a new argument of the endpoint.
		d.Unknown = "the call may already be written for " + pass.To.Name
		d.Finding = diag.Findingf(codeRemoteCallRejected, u.At, "argument %d of %s is %s in %s, so the call throws if it still passes a signal there", n, u.Of, now.Args[n-1].Name, pass.To.Name).
			Fixf("pass %s before the signal", now.Args[n-1].Name)
	default:
		return
	}
	d.Finding = d.Quoting(endpointWasAndNow(pass, old, now)...)
	pass.Report(d)
}

// lookupOf returns the index of the argument that a bound context supplies, or -1.
func lookupOf(e *wire.Endpoint) int {
	return slices.IndexFunc(e.Args, func(arg wire.Arg) bool { return arg.Lookup != "" })
}

// takes reports whether a Client's function takes as many arguments as a call has.
func takes(e *wire.Endpoint, call *project.Ref, bound bool) bool {
	given, least, most := len(call.Args), 0, len(e.Args)
	for i, arg := range e.Args {
		if !arg.Optional {
			least = i + 1
		}
	}
	if bound && lookupOf(e) >= 0 {
		given++
	}
	if e.Cancellable {
		most++
	}
	return given <= most && (given >= least || call.Spread)
}

// gatewayCall returns the endpoint and the "args" of a call that gives them as data. The name is
// empty for any other call, and args is nil where the call does not show them.
func gatewayCall(call *project.Ref) (name string, args *project.Key) {
	if call.Op != project.Call || len(call.Args) == 0 || call.Of.Op != project.Member || !slices.Contains([]string{"invoke", "stream", "call"}, call.Of.Name) {
		return "", nil
	}
	switch first := call.Args[0]; call.Of.String() {
	case "ctx.typertGateway.invoke", "ctx.typertGateway.stream":
		if namespace, method := onlyText(resolve.KeyOf(first, "namespace")), onlyText(resolve.KeyOf(first, "method")); namespace != "" && method != "" {
			return namespace + "/" + method, resolve.KeyOf(first, "args")
		}
	case "ctx.connection.rpc.call":
		if len(call.Args) > 2 && slices.Equal(first.Texts, []string{"/api"}) {
			return onlyText(&project.Key{Value: call.Args[1]}), resolve.KeyOf(call.Args[2], "args")
		}
	}
	return "", nil
}

func gatewayRejects(pass *analysis.Pass, u analysis.Use) {
	name, args := gatewayCall(u.Ref)
	namespace, _, isEndpoint := strings.Cut(name, "/")
	if !isEndpoint {
		return
	}
	old, now, methods := pass.From.API().Endpoint(name), pass.To.API().Endpoint(name), pass.To.Methods(namespace)
	// The name of one of the Harness's endpoints shows what is called, however the gateway was reached.
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: old != nil || now != nil, Part: name}
	switch {
	case now == nil && methods.Incomplete != "":
		pass.Undecided(methods.Incomplete)
		return
	case now == nil && (old != nil || len(methods.Symbols) > 0):
		d.Finding = diag.Findingf(codeRemoteCallRejected, u.At, "%s has no endpoint %s, so the gateway refuses this call", pass.To.Name, name).
			Fixf("do without it; the methods of %s are %s", namespace, publicNames(methods))
	case now != nil && args != nil && args.Value.IsObject && args.Value.Doubt == project.Proved && fieldFaults(now, args.Value) != nil:
		d.Finding = diag.Findingf(codeRemoteCallRejected, u.At, "the args for %s %s in %s, so the gateway refuses this call", name, strings.Join(fieldFaults(now, args.Value), " and "), pass.To.Name).
			Fixf("send exactly the fields of this signature")
		d.Alternative = lists.Find(pass.Named(project.Call, ""), func(other *project.Ref) bool {
			otherName, otherArgs := gatewayCall(other)
			return other.File == u.File && otherName == name && otherArgs != nil && fieldFaults(now, otherArgs.Value) == nil
		})
	default:
		return
	}
	d.Finding = d.Quoting(endpointWasAndNow(pass, old, now)...)
	pass.Report(d)
}

// fieldFaults says which fields an object lacks, and which it should not have.
func fieldFaults(e *wire.Endpoint, args project.Arg) (faults []string) {
	var missing, extra []string
	for _, arg := range e.Args {
		if args.Closed && !arg.Optional && resolve.KeyOf(args, arg.Name) == nil {
			missing = append(missing, arg.Name)
		}
	}
	for _, key := range args.Keys {
		// A key that comes by a spread or an assignment may be there only where it is wanted.
		if !key.Spread && !slices.ContainsFunc(e.Args, func(arg wire.Arg) bool { return arg.Name == key.Name }) {
			extra = append(extra, key.Name)
		}
	}
	if len(missing) > 0 {
		faults = append(faults, "lack "+strings.Join(missing, ", "))
	}
	if len(extra) > 0 {
		faults = append(faults, "must not have "+strings.Join(extra, ", "))
	}
	return faults
}

// endpointWasAndNow quotes an endpoint at the two commits. Either may be nil.
func endpointWasAndNow(pass *analysis.Pass, old, now *wire.Endpoint) (places []report.Related) {
	if old != nil && (now == nil || old.Signature() != now.Signature()) {
		places = append(places, report.Related{Role: "was", Commit: pass.From.Commit.ID, Place: old.At, Text: resolve.Clip(old.Signature())})
	}
	if now != nil {
		places = append(places, report.Related{Role: "now", Commit: pass.To.Commit.ID, Place: now.At, Text: resolve.Clip(now.Signature())})
	}
	return places
}
