package judge

import (
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codeServiceRemoved = report.Declare(report.Kind{
	Code: "service-removed", Topic: report.Uses, Waivable: true,
	Summary: "The project injects or reads a service that the commit does not have on that side.",
	Doc: "A plugin that injects a missing service waits for ever; `ctx.name` throws, and `ctx.get('name')` gives " +
		"`undefined`. Another plugin may provide the service, so this is an error only where the other commit of " +
		"a comparison has it and the project does not test for it. A service that the project provides itself is " +
		"not checked.",
})

var codeInjectGrouped = report.Declare(report.Kind{
	Code: "inject-grouped", Topic: report.Uses, Waivable: true,
	Summary: "A plugin's `inject` has the form `{required: […], optional: […]}`, which the Harness's cordis does not know.",
	Doc:     "Each key of the object names a service, so the plugin never starts.",
})

func serviceRemoved(t *trial, u use) []report.Finding {
	if !resolve.NamesService(u.Ref) || !u.after.Missing() {
		return nil
	}
	if u.Op == project.Inject && u.Field != "" {
		return one(codeInjectGrouped.Errorf(u.At, "cordis takes the key %s of inject for a service, and waits for it for ever", u.Name).
			Fixf("list only what the plugin needs; for a service that it can do without, call ctx.inject or ctx.get"))
	}
	effect := "reading it throws"
	switch u.Op {
	case project.Inject:
		effect = "what injects it waits for ever"
	case project.Lookup:
		effect = "this gives undefined"
	}
	if u.lost() {
		return t.missing(u, codeServiceRemoved, "service", effect)
	}
	// Other plugins provide services too. So it is enough to say this once, where the plugin waits.
	if u.Op != project.Inject || u.Optional || u.File.Test {
		return nil
	}
	f := codeServiceRemoved.Warningf(u.At, "%s has no service '%s', so %s, unless another plugin provides it", t.to.Name, u.Name, effect)
	return one(t.replace(u, f, "install the plugin that provides it, or do without it; %s lists the services", report.ShowAPI.With(t.to.Name)))
}
