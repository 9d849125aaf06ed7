package rules

import (
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeServiceRemoved = diag.Uses.Declare("service-removed",
	"The project injects or reads a service that the commit does not have on that side.",
	"A plugin that injects a missing service waits for ever; `ctx.name` throws, and `ctx.get('name')` gives",
	"`undefined`. Another plugin may provide the service, so this is an error only where the other commit of",
	"a comparison has it, or its name is one slip from a real one, and the project does not test for it. A service that the project provides itself is",
	"not checked.")

var codeInjectGrouped = diag.Uses.Declare("inject-grouped",
	"A plugin's `inject` has the form `{required: […], optional: […]}`, which the Harness's cordis does not know.",
	"Each key of the object names a service, so the plugin never starts.")

func missingService(pass *analysis.Pass, u analysis.Use) {
	consequence := map[project.Op]string{project.Service: "reading it throws", project.Inject: "what injects it waits for ever", project.Lookup: "this gives undefined"}[u.Op]
	switch {
	case !u.After.Missing():
	case u.Op == project.Inject && u.Field != "":
		f := analysis.Findingf(codeInjectGrouped, u.At, "cordis takes the key %s of inject for a service, and waits for it for ever", u.Name).
			Fixf("list only what the plugin needs; for a service that it can do without, call ctx.inject or ctx.get")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Fails})
	case u.Lost() || misspelt(pass, u) != "" && u.Doubt().Settles() && !mayMount(pass, resolve.NamespaceOf(u.Ref)):
		pass.Report(missing(pass, u, codeServiceRemoved, "service", consequence))
	case u.Op == project.Service && !project.IsObjectMember(u.Name) && injectsOnlyOthers(pass, u.Name):
		d := missing(pass, u, codeServiceRemoved, "service", consequence)
		d.Unknown = "another plugin may add it to every context"
		pass.Report(d)
	case u.Op == project.Inject && !mayMount(pass, resolve.NamespaceOf(u.Ref)):
		// Other plugins provide services too. So it is enough to say this once, where the plugin waits.
		f := analysis.Findingf(codeServiceRemoved, u.At, "%s has no service '%s', so %s, unless another plugin provides it", pass.To.Name, u.Name, consequence)
		pass.Report(advice.Replace(pass, u, analysis.Diagnostic{Finding: f, Effect: analysis.Advisory},
			report.Textf("install the plugin that provides it, or do without it; %s lists the services", report.ListKind.With(pass.To.Name, "service"))))
	}
}

// injectsOnlyOthers reports whether the project injects services, but not that one. One that injects none leaves it to its callers.
func injectsOnlyOthers(pass *analysis.Pass, service string) bool {
	type injects bool
	return len(pass.Named(project.Inject, service)) == 0 &&
		len(analysis.Grouped(pass, func(ref *project.Ref) injects { return ref.Op == project.Inject })) > 0
}

// mayMount reports whether the project may supply a Remote namespace itself.
func mayMount(pass *analysis.Pass, namespace string) bool {
	return namespace != "" && (pass.Project.Own.Covers(&project.Ref{Op: project.Service, Name: namespace}) || len(pass.Named(project.Member, "$mount")) > 0)
}
