package judge

import (
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codeParametersChanged = report.Declare(report.Kind{
	Code: "parameters-changed", Topic: report.Uses, Waivable: true,
	Summary: "A listener, a callback or an overriding method reads a parameter that the Harness does not pass there.",
	Doc:     "Either it is not passed at all, or it is in another position than it was.",
})

// paramsChanged checks the parameters of a function that the Harness calls.
func (c handover) paramsChanged(o resolve.Outcome) report.Finding {
	before, now := c.old[o.Demand], o.Decls[0]
	read := o.Arg.Reads
	var f report.Finding
	switch {
	case before.Met && shifted(before.Decls[0], now, read) != "":
		f = codeParametersChanged.Errorf(o.At, "%s is given %s in another position in %s", c.function(o), shifted(before.Decls[0], now, read), c.to.Name)
	case o.Met || !before.Met && (!c.sure(o) || !o.Arg.Fresh || c.Args[0].Instance || o.Arg.Needs <= len(now.Params)):
		return f
	default:
		_, most := now.Arity()
		f = codeParametersChanged.Errorf(o.At, "%s reads %s, and is given %d in %s", c.function(o), report.Counted(read, "parameter"), most, c.to.Name)
		if !before.Met && (!isCompiled(c.Ref) || o.Path != "") || o.Arg.Needs <= most {
			f = soften(f, "the function may allow for one that is missing")
		}
	}
	return f.Quoting(c.wasAndNow(before.Decls, o.Decls)...).Fixf("take the parameters of this signature")
}

// function names the function that o is about.
func (c handover) function(o resolve.Outcome) string {
	if c.Op == project.Listen {
		return "the listener for " + c.String()
	}
	return c.subject(o)
}
