package compat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
)

const (
	codeArgumentsChanged report.Code = "arguments-changed"
	codeBecameAsync      report.Code = "became-async"
	codeBecameSync       report.Code = "became-sync"
)

func isCall(ref *usage.Ref) bool { return ref.Op == usage.Call || ref.Op == usage.New }

func argumentsChanged(m *move, u use) []report.Finding {
	if !isCall(u.Ref) {
		return nil
	}
	old, all := m.from.fitting(u.Ref), m.to.signatures(u.Ref)
	if len(old) == 0 || len(all) == 0 {
		return nil
	}
	var f report.Finding
	switch fit := m.to.fitting(u.Ref); {
	case len(fit) == 0:
		f = codeArgumentsChanged.Errorf(u.Place(), "%s takes %s in %s, and is given %d", u.Of, arities(all), m.to.name, len(u.Args))
		if least, _ := all[0].Arity(); len(u.Args) > least && shifted(old[0], all[0], len(u.Args)) == "" && (!tsread.IsTypeScript(u.File.Name) || u.Mirror != "") {
			f = soften(f, "the extra argument is ignored when the code runs")
		}
	case len(old) == 1 && len(fit) == 1 && shifted(old[0], fit[0], len(u.Args)) != "":
		f = codeArgumentsChanged.Errorf(u.Place(), "the parameter %s of %s is in another position in %s", shifted(old[0], fit[0], len(u.Args)), u.Of, m.to.name)
	default:
		return nil
	}
	if u.Of.Counted || m.knows(u, u.String()) {
		f = soften(f, "this file allows for more than one signature")
	}
	return one(f.With(wasAndNow(old, all)...).Fixf("pass the arguments of the new signature"))
}

// shifted returns the name of one of the first n parameters that the new
// signature has elsewhere, with something else in its place; or "".
func shifted(old, now surface.Decl, n int) string {
	for i, p := range old.Params[:min(n, len(old.Params))] {
		at := slices.IndexFunc(now.Params, func(q tsread.Param) bool { return q.Name == p.Name && q.Type == p.Type })
		if at >= 0 && at != i && p.Name != "_" {
			return p.Name
		}
	}
	return ""
}

// arities says how many arguments a function takes, over all its overloads.
func arities(overloads []surface.Decl) string {
	text := ""
	for i, d := range overloads {
		if i > 0 {
			text += ", or "
		}
		switch least, most := d.Arity(); {
		case most < 0:
			text += "at least " + report.Counted(least, "argument")
		case least < most:
			text += fmt.Sprintf("%d to %d arguments", least, most)
		default:
			text += report.Counted(least, "argument")
		}
	}
	return text
}

func alwaysAsync(overloads []surface.Decl) bool {
	return len(overloads) > 0 && !slices.ContainsFunc(overloads, func(d surface.Decl) bool { return !d.ReturnsPromise() })
}

// neverAsync reports whether no overload says that it may give a promise. A
// function whose return type is inferred may.
func neverAsync(overloads []surface.Decl) bool {
	return len(overloads) > 0 && !slices.ContainsFunc(overloads, func(d surface.Decl) bool {
		return d.ReturnsPromise() || d.Returns == "" || strings.Contains(d.Returns, "Promis") || strings.Contains(d.Returns, "Await")
	})
}

func becameAsync(m *move, u use) []report.Finding {
	if u.Op != usage.Call || u.Fate == usage.Awaited {
		return nil
	}
	old, now := m.from.fitting(u.Ref), m.to.fitting(u.Ref)
	if !neverAsync(old) || !alwaysAsync(now) {
		return nil
	}
	return one(unawaited(u.Ref, m.to.name).With(wasAndNow(old, now)...))
}

// unawaited returns the finding for a call that gives a promise, or the zero
// finding if it is awaited.
func unawaited(call *usage.Ref, release string) report.Finding {
	f := codeBecameAsync.Errorf(call.Place(), "%s returns a promise in %s, and the call is not awaited", call.Of, release).
		Fixf("await the call, which also works where it is synchronous")
	switch call.Fate {
	case usage.Awaited:
		return report.Finding{}
	case usage.Handed:
		return soften(f, "the result is handed on, to code that may await it")
	}
	return f
}

func becameSync(m *move, u use) []report.Finding {
	if u.Op != usage.Member || !usage.IsPromiseMethod(u.Name) || u.Of.Op != usage.Call {
		return nil
	}
	old, now := m.from.fitting(u.Of), m.to.fitting(u.Of)
	if !alwaysAsync(old) || !neverAsync(now) {
		return nil
	}
	return one(codeBecameSync.Errorf(u.Place(), "%s no longer returns a promise in %s, so it has no .%s", u.Of.Of, m.to.name, u.Name).
		With(wasAndNow(old, now)...).Fixf("use await, which works on both"))
}
