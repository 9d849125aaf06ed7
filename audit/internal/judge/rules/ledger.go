package rules

import (
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeCapabilityAbsent = diag.Uses.Declare("capability-absent",
	"A line relies on a capability that the ledger records as absent at the pinned snapshot.",
	"The code is probably written for another snapshot. The capability's own explanation says which ones have",
	"it. This check needs no source, and covers only the ledger's capabilities.")

var codeCapabilityUnknown = diag.Uses.Declare("capability-unknown",
	"A line relies on a capability of which the ledger does not know whether the pinned snapshot has it.",
	"Fetch the Harness source, which then answers in place of the ledger.")

// Ledger returns the rule that checks uses against what the ledger knows of a snapshot. It needs no source.
func Ledger(snapshot *ledger.Snapshot) analysis.Rule {
	capabilities := ledger.Capabilities()
	return analysis.Rule{
		Name: "ledger", Ops: slices.Concat(services, []project.Op{project.Module, project.Row, project.Record, project.Member, project.Call, project.Literal}),
		Run: func(pass *analysis.Pass, u analysis.Use) {
			for _, capability := range capabilities {
				state := snapshot.Facts[capability.ID].State
				for _, probe := range capability.Probes {
					if probe.Kind == ledger.ProbeAsync && state == ledger.Present && callsProbed(probe, u.Ref) && u.Fate != project.Awaited {
						pass.Report(unawaited(u.Ref, snapshot.Version))
					}
					if site := needs(probe, u.Ref); site.Line != 0 && state != ledger.Present {
						pass.Report(lacking(capability, state, snapshot, probe, site))
					}
				}
			}
		},
	}
}

func lacking(c ledger.Capability, state ledger.State, at *ledger.Snapshot, p ledger.Probe, place textfile.Site) analysis.Diagnostic {
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: true, Part: c.ID}
	d.Finding = diag.Findingf(codeCapabilityAbsent, place, "this line relies on %q, which %s lacks", c.Title, at.Version).
		Fixf("use what %s offers instead; %s says which snapshots have it", at.Version, report.Explain.With(c.ID))
	if state == ledger.Unknown {
		d.Effect = analysis.Advisory
		d.Finding = diag.Findingf(codeCapabilityUnknown, place, "this line relies on %q, and it is unknown whether %s has that", c.Title, at.Version).
			Fixf("run %s so that the source can answer; see %s", report.Fetch, report.Explain.With(c.ID))
	}
	d.Finding = d.With("needs: " + p.String())
	return d
}

// A Reliance is a line of the project that relies on a capability.
type Reliance struct {
	Capability string `json:"capability"`
	File       string `json:"file"`
	Line       int    `json:"line"`
	// Use spells what the line does, such as "ctx.sessionPersistence.load".
	Use string `json:"use"`
}

// Relying returns the lines that use one of the capabilities with those ids,
// in the order of the ids and then of the files. Besides the lines that fail
// without a capability, it has those whose result depends on it, such as a
// call whose return type the capability changes.
func Relying(uses *project.Project, ids ...string) []Reliance {
	var lines []Reliance
	seen := map[Reliance]bool{}
	for _, id := range ids {
		capability, _ := ledger.CapabilityByID(id)
		for _, ref := range uses.Refs {
			for _, probe := range capability.Probes {
				line := needs(probe, ref).Line
				if line == 0 && dependsOn(probe, ref) {
					line = ref.At.Line
				}
				if r := (Reliance{Capability: id, File: ref.File.Name, Line: line}); line != 0 && !seen[r] && !uses.Own.Covers(ref) {
					seen[r] = true
					r.Use = ref.String()
					lines = append(lines, r)
				}
			}
		}
	}
	return lines
}

// needs returns where ref fails if the probe does, or the zero site.
func needs(p ledger.Probe, ref *project.Ref) (at textfile.Site) {
	loads := ref.Op == project.Module || ref.Op == project.Row
	var match bool
	switch p.Kind {
	case ledger.ProbePackage:
		match = loads && npm.PackageOf(ref.Name) == p.Specifier
	case ledger.ProbeSubpath:
		match = loads && ref.Name == p.Specifier
	case ledger.ProbeExport, ledger.ProbeConstant:
		match = importsProbed(p, ref) || p.Tag != "" && ref.Op == project.Record && ref.Name == p.Tag
	case ledger.ProbeRecord:
		match = ref.Op == project.Record && ref.Name == p.Member
	case ledger.ProbeService:
		match = resolve.NamesService(ref) && ref.Name == p.Service
	case ledger.ProbeAsync:
		match = ref.Op == project.Member && project.IsPromiseMethod(ref.Name) && callsProbed(p, ref.Of)
	case ledger.ProbeMember, ledger.ProbeArgument:
		if at := writtenAt(p, ref); at.Line != 0 {
			return at
		}
		match = readsProbed(p, ref)
	}
	if !match {
		return at
	}
	return ref.At
}

// dependsOn reports whether ref works either way, with a result that follows the probe.
func dependsOn(p ledger.Probe, ref *project.Ref) bool {
	switch p.Kind {
	case ledger.ProbeAsync, ledger.ProbeReturns:
		return callsProbed(p, ref)
	case ledger.ProbeArgument:
		return importsProbed(p, ref)
	case ledger.ProbePackage:
		return ref.Op == project.Dependency && ref.Name == p.Specifier
	}
	return false
}

func importsProbed(p ledger.Probe, ref *project.Ref) bool {
	return ref.IsImport() && ref.Name == p.Name && npm.PackageOf(ref.Of.Name) == npm.PackageOf(p.Specifier)
}

func callsProbed(p ledger.Probe, ref *project.Ref) bool {
	return ref.Op == project.Call && readsProbed(p, ref.Of)
}

// readsProbed reports whether ref reads the probe's member, of its type or its service.
func readsProbed(p ledger.Probe, ref *project.Ref) bool {
	if ref.Op != project.Member || ref.Name != p.Member {
		return false
	}
	switch owner := ref.Of; owner.Op {
	case project.Service, project.Lookup:
		return owner.Name == p.Service && (owner.File.Side == project.Client) == (p.Side == ledger.Client)
	case project.Instance, project.New:
		return importsProbed(p, owner.Of)
	default:
		return p.Kind == ledger.ProbeArgument && importsProbed(p, owner)
	}
}

// writtenAt returns where ref sets the probe's member in an object
// that has the probe's type or goes to a function of its package, or the zero site.
func writtenAt(p ledger.Probe, ref *project.Ref) (at textfile.Site) {
	ofType := ref.Op == project.Literal && ref.Of.Op == project.Instance && importsProbed(p, ref.Of.Of)
	ofPackage := ref.Op == project.Call && ref.Of.IsImport() && npm.PackageOf(ref.Of.Of.Name) == npm.PackageOf(p.Specifier)
	if p.Kind != ledger.ProbeMember || p.Service != "" || !ofType && !ofPackage {
		return at
	}
	for _, arg := range ref.Args {
		if i := slices.IndexFunc(arg.Keys, func(k project.Key) bool { return k.Name == p.Member }); i >= 0 {
			return arg.Keys[i].At
		}
	}
	return at
}

// Reviewed returns the rule for the services and events that, by a commit's review, went away. The record
// does what a second commit would: it shows that a name was the Harness's. The rule needs no source.
func Reviewed(release string, removed reviews.Removed) analysis.Rule {
	return analysis.Rule{
		Name: "reviewed", Ops: slices.Concat(services, events),
		Run: func(pass *analysis.Pass, u analysis.Use) {
			code, noun, had := codeServiceRemoved, "service", removed.Services
			if slices.Contains(events, u.Op) {
				code, noun, had = codeEventRemoved, "event", removed.Events
			}
			if had[u.Name] == "" || pass.To != nil && !u.After.Missing() {
				return
			}
			d := replaced(pass, u, diag.Findingf(code, u.At, "the %s '%s' is gone in %s", noun, u.Name, release).
				With(fmt.Sprintf("by the review, commit %.12s had it", had[u.Name])).
				Fixf("do without it; with the source, which %s brings, the nearest name is given", report.Fetch))
			if d.Held = true; pass.To == nil {
				d.Alternative = lists.Find(pass.Project.Refs, func(other *project.Ref) bool {
					return other.File == u.File && other.Op == u.Op && had[other.Name] == "" && advice.Likely(u.Name, []string{other.Name}) != nil
				})
			}
			pass.Report(d)
		},
	}
}
