package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/report"
)

var codeRemoteCallRejected = report.Declare(report.Kind{
	Code: "remote-call-rejected", Topic: report.Uses, Waivable: true,
	Summary: "A call of a Remote endpoint does not fit it, or names one that the commit does not have.",
	Doc: "`ctx.remote` throws if it is given too few or too many arguments. The gateway, whether called as " +
		"`typertGateway.invoke` or through `connection.rpc.call`, refuses `args` that lack a field or have one " +
		"too many, so no one call suits two commits. Namespaces that the Harness does not have are left to the " +
		"plugins that mount them.",
})

// remoteArguments checks how many arguments a method of ctx.remote is given.
func remoteArguments(t *trial, u use) []report.Finding {
	if u.Op != project.Call || resolve.EndpointOf(u.Of) == "" {
		return nil
	}
	name := resolve.EndpointOf(u.Of)
	old, now := t.from.API().Endpoint(name), t.to.API().Endpoint(name)
	switch {
	case now == nil:
		return nil
	case takes(now, u.Ref, false):
		return t.signalDisplaced(u, old, now)
	}
	worked := old != nil && takes(old, u.Ref, false)
	f := codeRemoteCallRejected.Errorf(u.At, "%s takes %s in %s, and is given %d, so the call throws", u.Of, arities(t.to.Signatures(u.Ref)), t.to.Name, len(u.Args))
	switch {
	case !worked && !u.certain():
		return silence()
	case !worked && takes(now, u.Ref, true):
		if old != nil && takes(old, u.Ref, true) {
			return silence()
		}
		f = soften(f, "on a context that is bound to one "+now.Args[lookupOf(now)].Lookup+", that argument is left out")
	case t.knows(u, u.String()) || t.callsBothWays(u):
		f = soften(f, "this file allows for more than one signature")
	}
	return one(f.Quoting(t.endpointWasAndNow(old, now)...).Fixf("pass the arguments of this signature"))
}

// signalDisplaced finds a call whose last argument was the signal, and is now a new argument of the
// endpoint. A call that is already mended has as many, so only the value can tell the two apart.
func (t *trial) signalDisplaced(u use, old, now *wire.Endpoint) []report.Finding {
	n := len(u.Args)
	switch {
	case old == nil || !old.Cancellable || n != len(old.Args)+1 || n > len(now.Args):
		return nil
	case u.Args[n-1].Form != "": // no signal is written as a literal
		return silence()
	}
	return one(codeRemoteCallRejected.Warningf(u.At, "argument %d of %s is %s in %s, so the call throws if it still passes a signal there", n, u.Of, now.Args[n-1].Name, t.to.Name).
		Quoting(t.endpointWasAndNow(old, now)...).Fixf("pass %s before the signal", now.Args[n-1].Name))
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

// gatewayRejects checks a call that names its endpoint and its fields.
func gatewayRejects(t *trial, u use) []report.Finding {
	name, args := gatewayCall(u.Ref)
	namespace, _, isEndpoint := strings.Cut(name, "/")
	if !isEndpoint {
		return nil
	}
	old, now := t.from.API().Endpoint(name), t.to.API().Endpoint(name)
	if now == nil {
		left := t.to.Methods(namespace)
		if left.Incomplete != "" {
			t.unknown = append(t.unknown, u.Place().String())
		}
		if left.Incomplete != "" || old == nil && (len(left.Symbols) == 0 || !u.certain()) {
			return nil
		}
		return one(codeRemoteCallRejected.Errorf(u.At, "%s has no endpoint %s, so the gateway refuses this call", t.to.Name, name).
			Quoting(t.endpointWasAndNow(old, nil)...).Fixf("do without it; the methods of %s are %s", namespace, report.Some(publicNames(left), 12)))
	}
	if args == nil || !args.Value.IsObject || args.Value.Doubtful {
		return nil
	}
	faults := fieldFaults(now, args.Value)
	if len(faults) == 0 {
		return nil
	}
	f := codeRemoteCallRejected.Errorf(u.At, "the args for %s %s in %s, so the gateway refuses this call", name, strings.Join(faults, " and "), t.to.Name).
		Quoting(t.endpointWasAndNow(old, now)...).Fixf("send exactly the fields of this signature")
	if slices.ContainsFunc(t.named(project.Call, name), func(other *project.Ref) bool {
		_, otherArgs := gatewayCall(other)
		return other.File == u.File && otherArgs != nil && (u.Conditional || other.Conditional) && len(fieldFaults(now, otherArgs.Value)) == 0
	}) {
		f = soften(f, "this file sends the right fields too")
	}
	return one(f)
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
func (t *trial) endpointWasAndNow(old, now *wire.Endpoint) (places []report.Related) {
	if old != nil && (now == nil || old.Signature() != now.Signature()) {
		places = append(places, report.Related{Role: "was", Commit: t.from.Commit.ID, Place: old.At, Text: resolve.Clip(old.Signature())})
	}
	if now != nil {
		places = append(places, report.Related{Role: "now", Commit: t.to.Commit.ID, Place: now.At, Text: resolve.Clip(now.Signature())})
	}
	return places
}
