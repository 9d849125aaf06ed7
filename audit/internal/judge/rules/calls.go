package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
)

// CodeArgumentsChanged is known to the fold of the compiler's errors.
var CodeArgumentsChanged = diag.Uses.Declare("arguments-changed",
	"A call does not fit the function's signature.",
	"Either the number of arguments is wrong, or a parameter that the call passes has moved. It is a warning",
	"where the file has calls of both forms or asks for the method's `length`, and for an extra last argument",
	"in JavaScript. A moved parameter is an error where the arguments' names or values show the old order.")

func argumentsChanged(pass *analysis.Pass, u analysis.Use) {
	old, all, fitting := pass.From.Fitting(u.Ref), pass.To.Signatures(u.Ref), pass.To.Fitting(u.Ref)
	if len(all) == 0 || u.Markup || resolve.EndpointOf(u.Of) != "" {
		return
	}
	n := len(u.Args)
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: len(old) > 0, Part: strconv.Itoa(n)}
	switch {
	case len(fitting) == 0:
		d.Finding = diag.Findingf(CodeArgumentsChanged, u.At, "%s takes %s in %s, and is given %d", u.Of, arities(all), pass.To.Name, n)
		least, most := all[0].Arity()
		if len(all) == 1 && most >= 0 && n > most && u.Args[most].Given.File == u.At.File {
			d.Site = u.Args[most].Given // where the compiler puts it too
		}
		if (n > least || resolve.OmitsOnlyUndefined(all[0], n)) && (len(old) == 0 || shifted(old[0], all[0], n) == "") {
			d.Effect = analysis.Harmless
		} else if !d.Held && u.Of.Op == project.Emit { // only some listener may miss what an event lacks
			d.Effect = analysis.Mistyped
		}
	case len(old) == 1 && len(fitting) == 1 && shifted(old[0], fitting[0], n) != "":
		evidence := evidenceOfOldOrder(pass, u.Ref, old[0], fitting[0])
		if evidence < 0 {
			return
		} else if evidence == 0 {
			d.Unknown = "the call may already be written for " + pass.To.Name
		}
		d.Finding = diag.Findingf(CodeArgumentsChanged, u.At, "the parameter %s of %s is in another position in %s", shifted(old[0], fitting[0], n), u.Of, pass.To.Name)
	default:
		return
	}
	d.Finding, d.Alternative = d.Quoting(pass.WasAndNow(old, all)...).Fixf("%s", argumentsToPass(old, all, n)), otherCall(pass, u.Ref)
	pass.Report(d)
}

// argumentsToPass says what a call with n arguments must add or drop, where
// the two signatures differ in no other way.
func argumentsToPass(old, now []harness.Decl, n int) string {
	const otherwise = "pass the arguments of this signature"
	if len(old) != 1 || len(now) != 1 {
		return otherwise
	}
	named := func(name string) func(ts.Param) bool { return func(p ts.Param) bool { return p.Name == name } }
	passed := old[0].Params[:min(n, len(old[0].Params))]
	var add, drop []string
	for i, p := range now[0].Params {
		switch {
		case slices.ContainsFunc(passed, named(p.Name)):
		case !p.Optional && !p.Rest || slices.ContainsFunc(now[0].Params[i:], func(later ts.Param) bool { return slices.ContainsFunc(passed, named(later.Name)) }):
			add = append(add, fmt.Sprintf("%s as argument %d", p.Name, i+1))
		}
	}
	for i, p := range passed {
		if !slices.ContainsFunc(now[0].Params, named(p.Name)) {
			drop = append(drop, fmt.Sprintf("argument %d (%s)", i+1, p.Name))
		}
	}
	switch {
	case len(add) > 0 && len(drop) == 0:
		return otherwise + ": add " + strings.Join(add, " and ")
	case len(drop) > 0 && len(add) == 0:
		return otherwise + ": drop " + strings.Join(drop, " and ")
	}
	return otherwise
}

// evidenceOfOldOrder weighs the names and the values of a call's arguments. The result is
// positive if they suit the old signature better, and negative if they suit the new one.
func evidenceOfOldOrder(pass *analysis.Pass, call *project.Ref, old, now harness.Decl) int {
	evidence := pass.To.FitArguments(call).Faults() - pass.From.FitArguments(call).Faults()
	for i, arg := range call.Args {
		if arg.Name != "" && i < len(old.Params) && arg.Name == old.Params[i].Name {
			evidence++
		}
		if arg.Name != "" && i < len(now.Params) && arg.Name == now.Params[i].Name {
			evidence--
		}
	}
	return evidence
}

// otherCall returns what shows that a call's file knows the commit's signature too, or nil:
// a call of the same function with another number of arguments that fits, or a test of its length.
func otherCall(pass *analysis.Pass, call *project.Ref) *project.Ref {
	if call.Of.Counted {
		return call.Of
	}
	type fitting struct {
		file     *project.File
		function string
	}
	calls := analysis.Grouped(pass, func(ref *project.Ref) (key fitting) {
		if resolve.IsCall(ref) && !ref.Spread && len(pass.To.Fitting(ref)) > 0 {
			key = fitting{ref.File, ref.Of.String()}
		}
		return key
	})
	return lists.Find(calls[fitting{call.File, call.Of.String()}], func(other *project.Ref) bool { return len(other.Args) != len(call.Args) })
}

// shifted returns the name of one of the first n parameters that the new
// signature has elsewhere, with something else in its place; or "".
func shifted(old, now harness.Decl, n int) string {
	for i, p := range old.Params[:min(n, len(old.Params))] {
		at := slices.IndexFunc(now.Params, func(q ts.Param) bool { return q.Name == p.Name })
		kept := at == i || at >= 0 && resolve.SameParameter(old, i, now, at)
		if kept && at != i && p.Name != "_" {
			return p.Name
		}
		// The parameter may be gone, with the next one in its place.
		if !kept && i < len(now.Params) && now.Params[i].Name != p.Name && now.Params[i].Name != "_" {
			if was := slices.IndexFunc(old.Params, func(q ts.Param) bool { return q.Name == now.Params[i].Name }); was >= 0 && resolve.SameParameter(old, was, now, i) {
				return now.Params[i].Name
			}
		}
	}
	return ""
}

// arities says how many arguments a function takes, over all its overloads.
func arities(overloads []harness.Decl) string {
	return strings.Join(lists.Map(overloads, func(d harness.Decl) string {
		switch least, most := d.Arity(); {
		case most < 0:
			return "at least " + diag.Counted(least, "argument")
		case least < most:
			return fmt.Sprintf("%d to %d arguments", least, most)
		default:
			return diag.Counted(least, "argument")
		}
	}), ", or ")
}

var codeBecameAsync = diag.Uses.Declare("became-async",
	"A function returns a promise, and the call is not awaited.",
	"The code then takes the promise for the result, or goes on before the work is done. `await` works on",
	"both commits. It is a warning where the result is returned or passed on, to code that may await it.")

var codeBecameSync = diag.Uses.Declare("became-sync",
	"The project calls `then`, `catch` or `finally` on the result of a function that returns no promise.",
	"`await` works on both commits.")

func becameAsync(pass *analysis.Pass, u analysis.Use) {
	old, now := pass.From.Fitting(u.Ref), pass.To.Fitting(u.Ref)
	// A promise may be dropped on purpose. To take it for its result is wrong on any commit.
	if held := resolve.WasSync(old, now); u.Fate != project.Awaited && (held || u.Fate == project.Opened) && resolve.AlwaysAsync(now) {
		d := unawaited(u.Ref, pass.To.Name)
		d.Finding, d.Held = d.Quoting(pass.WasAndNow(old, now)...), held
		pass.Report(d)
	}
}

// unawaited returns the diagnostic for a call whose promise is not awaited.
func unawaited(call *project.Ref, release string) analysis.Diagnostic {
	f := diag.Findingf(codeBecameAsync, call.At, "%s returns a promise in %s, and the call is not awaited", call.Of, release)
	d := analysis.Diagnostic{Finding: f.Fixf("await the call, which also works where it is synchronous"), Effect: analysis.Fails, Held: true}
	if call.Fate == project.PassedOn {
		d.Unknown = "the result is handed on, to code that may await it"
	}
	return d
}

func becameSync(pass *analysis.Pass, u analysis.Use) {
	if !project.IsPromiseMethod(u.Name) || u.Of.Op != project.Call {
		return
	}
	old, now := pass.From.Fitting(u.Of), pass.To.Fitting(u.Of)
	if held := resolve.AlwaysAsync(old); (held || u.After.Missing()) && resolve.NeverAsync(now) {
		f := diag.Findingf(codeBecameSync, u.At, "%s returns no promise in %s, so it has no .%s", u.Of.Of, pass.To.Name, u.Name)
		pass.Report(analysis.Diagnostic{Finding: f.Quoting(pass.WasAndNow(old, now)...).Fixf("use await, which works on both"), Effect: analysis.Fails, Held: held})
	}
}
