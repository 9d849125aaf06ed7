package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
)

var codeArgumentsChanged = report.Declare(report.Kind{
	Code: "arguments-changed", Topic: report.Uses, Waivable: true,
	Summary: "A call does not fit the function's signature.",
	Doc: "Either the number of arguments is wrong, or a parameter that the call passes has moved. It is a warning " +
		"where the file has calls of both forms or asks for the method's `length`, and for an extra last argument " +
		"in JavaScript. A moved parameter is an error where the arguments' names or values show the old order.",
})

func argumentsChanged(t *trial, u use) []report.Finding {
	if !resolve.IsCall(u.Ref) || u.Markup {
		return nil
	}
	old, all := t.from.Fitting(u.Ref), t.to.Signatures(u.Ref)
	if len(all) == 0 || len(old) == 0 && !u.certain() {
		return nil
	}
	var f report.Finding
	switch fit := t.to.Fitting(u.Ref); {
	case len(fit) == 0:
		f = codeArgumentsChanged.Errorf(u.At, "%s takes %s in %s, and is given %d", u.Of, arities(all), t.to.Name, len(u.Args))
		least, most := all[0].Arity()
		if len(all) == 1 && most >= 0 && len(u.Args) > most && u.Args[most].Given.File == u.At.File {
			f.Site = u.Args[most].Given // where the compiler puts it too
		}
		switch harmless := len(u.Args) > least || resolve.OmitsOnlyUndefined(all[0], len(u.Args)); {
		case !harmless || isCompiled(u.Ref) || len(old) > 0 && shifted(old[0], all[0], len(u.Args)) != "":
		case len(old) == 0:
			return nil
		case len(u.Args) > least:
			f = soften(f, "the extra argument is ignored when the code runs")
		default:
			f = soften(f, "what is left out may be undefined")
		}
	case len(old) == 1 && len(fit) == 1 && shifted(old[0], fit[0], len(u.Args)) != "":
		if f = t.argumentMoved(u, old[0], fit[0]); f.Code == "" {
			return nil
		}
	default:
		return nil
	}
	if u.Of.Counted || t.knows(u, u.String()) || t.callsBothWays(u) {
		f = soften(f, "this file allows for more than one signature")
	}
	return one(f.Quoting(t.wasAndNow(old, all)...).Fixf("%s", argumentsToPass(old, all, len(u.Args))))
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

// argumentMoved returns the finding for a call that has as many arguments as both
// commits take, in another order. There is none if it is seen to be written for the later one.
func (t *trial) argumentMoved(u use, old, now harness.Decl) report.Finding {
	moved := shifted(old, now, len(u.Args))
	f := codeArgumentsChanged.Errorf(u.At, "the parameter %s of %s is in another position in %s", moved, u.Of, t.to.Name)
	evidence := t.to.FitArguments(u.Ref).Faults() - t.from.FitArguments(u.Ref).Faults()
	for i, arg := range u.Args {
		if arg.Name != "" && i < len(old.Params) && arg.Name == old.Params[i].Name {
			evidence++
		}
		if arg.Name != "" && i < len(now.Params) && arg.Name == now.Params[i].Name {
			evidence--
		}
	}
	switch {
	case evidence < 0:
		return report.Finding{}
	case evidence == 0:
		return soften(f, "the call may already be written for "+t.to.Name)
	}
	return f
}

// callsBothWays reports whether a call that does not fit stands in a branch, and
// another call of the same function in its file does fit.
func (t *trial) callsBothWays(u use) bool {
	return u.Conditional && slices.ContainsFunc(t.siblings(u.Ref), func(other *project.Ref) bool {
		return len(other.Args) != len(u.Args) && !other.Spread && len(t.to.Fitting(other)) > 0
	})
}

// shifted returns the name of one of the first n parameters that the new
// signature has elsewhere, with something else in its place; or "".
func shifted(old, now harness.Decl, n int) string {
	for i, p := range old.Params[:min(n, len(old.Params))] {
		at := slices.IndexFunc(now.Params, func(q ts.Param) bool { return q.Name == p.Name && q.Type == p.Type })
		if at >= 0 && at != i && p.Name != "_" {
			return p.Name
		}
		// The parameter may be gone, with the next one in its place.
		if at < 0 && i < len(now.Params) && now.Params[i].Name != p.Name && now.Params[i].Name != "_" && slices.Contains(old.Params, now.Params[i]) {
			return now.Params[i].Name
		}
	}
	return ""
}

// arities says how many arguments a function takes, over all its overloads.
func arities(overloads []harness.Decl) string {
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
