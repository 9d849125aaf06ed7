// Package rules holds the rules about a project's code. Each kind of finding is declared beside its rule.
package rules

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/judge/rows"
	"github.com/dshlock/dshlock/audit/internal/project"
)

// Code returns the rules that need the commit's source. Of two that speak of one use, the earlier is heard.
func Code() []analysis.Rule {
	var (
		loads  = []project.Op{project.Module, project.Row}
		member = []project.Op{project.Member}
		call   = []project.Op{project.Call}
		calls  = []project.Op{project.Call, project.New}
		slot   = []project.Op{project.Slot}
		hands  = []project.Op{project.Call, project.New, project.Literal, project.Listen}
		values = []project.Op{project.Call, project.New, project.Member, project.Parameter}
		named  = slices.Concat(loads, services, events, []project.Op{project.Member, project.Record, project.Slot})
	)
	return []analysis.Rule{
		{Name: "module", Doc: "finds a package or an entry point that the commit lacks", Ops: slices.Concat(loads, []project.Op{project.Dependency}), Run: missingModule},
		{Name: "export", Doc: "finds an imported name that its module lacks", Ops: member, Run: missingExport},
		{Name: "unpublished", Doc: "finds an import of a file that npm does not have", Ops: loads, Run: subpathUnpublished},
		{Name: "unshared", Doc: "finds a module that the browser does not give to a bundle", Ops: []project.Op{project.Module}, Run: moduleUnshared},
		{Name: "service", Doc: "finds a service that the commit lacks", Ops: services, Run: missingService},
		{Name: "event", Doc: "finds an event that the commit lacks", Ops: events, Run: missingEvent},
		{Name: "record", Doc: "finds a type of Session record that the commit lacks", Ops: []project.Op{project.Record}, Run: missingRecord},
		{Name: "slot", Doc: "finds a slot that the commit lacks", Ops: slot, Run: missingSlot},
		{Name: "slotoption", Doc: "finds a registration that does not suit its slot's kind", Ops: slot, Run: slotOptionRequired},
		{Name: "slottaken", Doc: "finds a registration in a place that the Harness fills", Ops: slot, Run: slotTaken},
		{Name: "sync", Doc: "finds a plain result that is taken for a promise", Ops: member, Run: becameSync},
		{Name: "member", Doc: "finds a member that is absent or private", Ops: member, Run: missingMember},
		{Name: "remote", Doc: "counts the arguments of a method of ctx.remote", Ops: call, Run: remoteArguments},
		{Name: "gateway", Doc: "checks a call that gives its endpoint and fields as data", Ops: call, Run: gatewayRejects},
		{Name: "arguments", Doc: "checks the number and the order of a call's arguments", Ops: calls, Run: argumentsChanged},
		{Name: "async", Doc: "finds a promise that is taken for its result", Ops: call, Run: becameAsync},
		{Name: "values", Doc: "checks the objects, strings and callbacks that go to the Harness", Ops: hands, Run: checkValues},
		{Name: "config", Doc: "checks the config that ctx.plugin is given", Ops: []project.Op{project.Configure}, Run: rows.ConfigInCode},
		{Name: "compare", Doc: "finds a comparison with a string that the value never is", Ops: []project.Op{project.Compare}, Run: valueRemoved},
		{Name: "form", Doc: "finds a value that has another form than it had", Ops: values, Run: typeChanged},
		{Name: "unknown", Doc: "says where the source gives no answer", Ops: named, Run: useUnknown},
		{Name: "deprecated", Doc: "finds what is newly marked deprecated", Ops: named, Run: newlyDeprecated},
		{Name: "changed", Doc: "finds any other change that can affect a use", Ops: slices.Concat(named, calls, []project.Op{project.Literal}), Run: declarationChanged},
	}
}

var (
	services = []project.Op{project.Inject, project.Service, project.Lookup}
	events   = []project.Op{project.Listen, project.Emit}
)
