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
		{Name: "module", Ops: slices.Concat(loads, []project.Op{project.Dependency}), Run: missingModule},
		{Name: "export", Ops: member, Run: missingExport},
		{Name: "unpublished", Ops: loads, Run: subpathUnpublished},
		{Name: "unshared", Ops: []project.Op{project.Module}, Run: moduleUnshared},
		{Name: "service", Ops: services, Run: missingService},
		{Name: "event", Ops: events, Run: missingEvent},
		{Name: "record", Ops: []project.Op{project.Record}, Run: missingRecord},
		{Name: "slot", Ops: slot, Run: missingSlot},
		{Name: "slotoption", Ops: slot, Run: slotOptionRequired},
		{Name: "slottaken", Ops: slot, Run: slotTaken},
		{Name: "sync", Ops: member, Run: becameSync},
		{Name: "member", Ops: member, Run: missingMember},
		{Name: "remote", Ops: call, Run: remoteArguments},
		{Name: "gateway", Ops: call, Run: gatewayRejects},
		{Name: "arguments", Ops: calls, Run: argumentsChanged},
		{Name: "async", Ops: call, Run: becameAsync},
		{Name: "values", Ops: hands, Run: checkValues},
		{Name: "config", Ops: []project.Op{project.Configure}, Run: rows.ConfigInCode},
		{Name: "compare", Ops: []project.Op{project.Compare}, Run: valueRemoved},
		{Name: "form", Ops: values, Run: typeChanged},
		{Name: "unknown", Ops: named, Run: useUnknown},
		{Name: "deprecated", Ops: named, Run: newlyDeprecated},
		{Name: "changed", Ops: slices.Concat(named, calls, []project.Op{project.Literal}), Run: declarationChanged},
	}
}

var (
	services = []project.Op{project.Inject, project.Service, project.Lookup}
	events   = []project.Op{project.Listen, project.Emit}
)
