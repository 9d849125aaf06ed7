package judge

import (
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codeBecameAsync = report.Declare(report.Kind{
	Code: "became-async", Topic: report.Uses, Waivable: true,
	Summary: "A function returns a promise, and the call is not awaited.",
	Doc: "The code then takes the promise for the result, or goes on before the work is done. `await` works on " +
		"both commits. It is a warning where the result is returned or passed on, to code that may await it.",
})

var codeBecameSync = report.Declare(report.Kind{
	Code: "became-sync", Topic: report.Uses, Waivable: true,
	Summary: "The project calls `then`, `catch` or `finally` on the result of a function that returns no promise.",
	Doc:     "`await` works on both commits.",
})

func becameAsync(t *trial, u use) []report.Finding {
	if u.Op != project.Call || u.Fate == project.Awaited {
		return nil
	}
	old, now := t.from.Fitting(u.Ref), t.to.Fitting(u.Ref)
	// A promise may be dropped on purpose. To take it for its result is wrong on any commit.
	misread := u.Fate == project.Opened && u.certain() && u.Mirror == ""
	if !resolve.NeverAsync(old) && !misread || !resolve.AlwaysAsync(now) {
		return nil
	}
	return one(unawaited(u.Ref, t.to.Name).Quoting(t.wasAndNow(old, now)...))
}

// unawaited returns the finding for a call that gives a promise, or the zero
// finding if it is awaited.
func unawaited(call *project.Ref, release string) report.Finding {
	f := codeBecameAsync.Errorf(call.At, "%s returns a promise in %s, and the call is not awaited", call.Of, release).
		Fixf("await the call, which also works where it is synchronous")
	switch call.Fate {
	case project.Awaited:
		return report.Finding{}
	case project.PassedOn:
		return soften(f, "the result is handed on, to code that may await it")
	}
	return f
}

func becameSync(t *trial, u use) []report.Finding {
	if u.Op != project.Member || !project.IsPromiseMethod(u.Name) || u.Of.Op != project.Call {
		return nil
	}
	old, now := t.from.Fitting(u.Of), t.to.Fitting(u.Of)
	if !resolve.AlwaysAsync(old) && (!u.fails() || u.Optional) || !resolve.NeverAsync(now) {
		return nil
	}
	return one(codeBecameSync.Errorf(u.At, "%s returns no promise in %s, so it has no .%s", u.Of.Of, t.to.Name, u.Name).
		Quoting(t.wasAndNow(old, now)...).Fixf("use await, which works on both"))
}
