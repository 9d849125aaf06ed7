package judge

import (
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
)

var codeParametersChanged = report.Declare(report.Kind{
	Code: "parameters-changed", Topic: report.Uses, Waivable: true,
	Summary: "A listener, a callback or an overriding method reads a parameter that the Harness does not pass there.",
	Doc:     "Either it is not passed at all, or it is in another position than it was.",
})

// paramsChanged checks the parameters of a function that the Harness calls.
func (c handover) paramsChanged(o outcome) report.Finding {
	before, now := c.old[o.demand], o.decls[0]
	read := o.arg.Reads
	var f report.Finding
	switch {
	case before.met && shifted(before.decls[0], now, read) != "":
		f = codeParametersChanged.Errorf(o.at, "%s is given %s in another position in %s", c.function(o), shifted(before.decls[0], now, read), c.to.Name)
	case o.met || !before.met && (!c.sure(o) || !o.arg.Fresh || c.Args[0].Instance || o.arg.Needs <= len(now.Params)):
		return f
	default:
		_, most := now.Arity()
		f = codeParametersChanged.Errorf(o.at, "%s reads %s, and is given %d in %s", c.function(o), report.Counted(read, "parameter"), most, c.to.Name)
		if !before.met && (!isCompiled(c.Ref) || o.path != "") || o.arg.Needs <= most {
			f = soften(f, "the function may allow for one that is missing")
		}
	}
	return f.Quoting(c.wasAndNow(before.decls, o.decls)...).Fixf("take the parameters of this signature")
}

// function names the function that o is about.
func (c handover) function(o outcome) string {
	if c.Op == project.Listen {
		return "the listener for " + c.String()
	}
	return c.subject(o)
}
