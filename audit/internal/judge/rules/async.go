package rules

import (
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/diag"
)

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
	f := analysis.Findingf(codeBecameAsync, call.At, "%s returns a promise in %s, and the call is not awaited", call.Of, release)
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
		f := analysis.Findingf(codeBecameSync, u.At, "%s returns no promise in %s, so it has no .%s", u.Of.Of, pass.To.Name, u.Name)
		pass.Report(analysis.Diagnostic{Finding: f.Quoting(pass.WasAndNow(old, now)...).Fixf("use await, which works on both"), Effect: analysis.Fails, Held: held})
	}
}
