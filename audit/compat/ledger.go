package compat

import (
	"slices"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/npm"
)

const (
	codeCapabilityAbsent  report.Code = "capability-absent"
	codeCapabilityUnknown report.Code = "capability-unknown"
)

// AgainstLedger checks a project's uses against what the ledger knows of a
// snapshot, and needs no source. A use of a capability that the snapshot lacks
// is an error, and of one that is unknown there a warning.
func AgainstLedger(uses *usage.Uses, snapshot *ledger.Snapshot) []report.Finding {
	var found findings
	for _, capability := range ledger.Capabilities() {
		state := snapshot.Facts[capability.ID].State
		for _, probe := range capability.Probes {
			for _, ref := range uses.Refs {
				if probe.Kind == ledger.ProbeAsync && state == ledger.Present && callsProbed(probe, ref) {
					found.add(ref, unawaited(ref, snapshot.Version))
				}
				if line := needs(probe, ref); line != 0 && state != ledger.Present && !uses.Own.Covers(ref) {
					found.add(ref, lacking(capability, state, snapshot, probe, ref, line))
				}
			}
		}
	}
	return found.list()
}

func lacking(c ledger.Capability, state ledger.State, at *ledger.Snapshot, p ledger.Probe, ref *usage.Ref, line int) report.Finding {
	place := ref.Place()
	place.Line = line
	if state == ledger.Unknown {
		return codeCapabilityUnknown.Warningf(place, "this line relies on %q, and it is unknown whether %s has that", c.Title, at.Version).
			With("needs: "+p.String()).
			Fixf("run `dshlock fetch` so that the source can answer; see `dshlock explain %s`", c.ID)
	}
	return codeCapabilityAbsent.Errorf(place, "this line relies on %q, which %s lacks", c.Title, at.Version).
		With("needs: "+p.String()).
		Fixf("use what %s offers instead; `dshlock explain %s` says which snapshots have it", at.Version, c.ID)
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
func Relying(uses *usage.Uses, ids ...string) []Reliance {
	var lines []Reliance
	seen := map[Reliance]bool{}
	for _, id := range ids {
		capability, _ := ledger.CapabilityByID(id)
		for _, ref := range uses.Refs {
			for _, probe := range capability.Probes {
				line := needs(probe, ref)
				if line == 0 && dependsOn(probe, ref) {
					line = ref.Line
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

// needs returns the line at which ref fails where the probe does, or 0.
func needs(p ledger.Probe, ref *usage.Ref) int {
	loads := ref.Op == usage.Module || ref.Op == usage.Row
	var match bool
	switch p.Kind {
	case ledger.ProbePackage:
		match = loads && npm.PackageOf(ref.Name) == p.Specifier
	case ledger.ProbeSubpath:
		match = loads && ref.Name == p.Specifier
	case ledger.ProbeExport, ledger.ProbeConstant:
		match = importsProbed(p, ref) || p.Tag != "" && ref.Op == usage.Record && ref.Name == p.Tag
	case ledger.ProbeRecord:
		match = ref.Op == usage.Record && ref.Name == p.Member
	case ledger.ProbeService:
		match = namesService(ref) && ref.Name == p.Service
	case ledger.ProbeAsync:
		match = ref.Op == usage.Member && usage.IsPromiseMethod(ref.Name) && callsProbed(p, ref.Of)
	case ledger.ProbeMember, ledger.ProbeArgument:
		if line := writtenAt(p, ref); line != 0 {
			return line
		}
		match = readsProbed(p, ref)
	}
	if !match {
		return 0
	}
	return ref.Line
}

// dependsOn reports whether ref works either way, with a result that follows the probe.
func dependsOn(p ledger.Probe, ref *usage.Ref) bool {
	switch p.Kind {
	case ledger.ProbeAsync, ledger.ProbeReturns:
		return callsProbed(p, ref)
	case ledger.ProbeArgument:
		return importsProbed(p, ref)
	case ledger.ProbePackage:
		return ref.Op == usage.Dependency && ref.Name == p.Specifier
	}
	return false
}

func importsProbed(p ledger.Probe, ref *usage.Ref) bool {
	return ref.IsImport() && ref.Name == p.Name && npm.PackageOf(ref.Of.Name) == npm.PackageOf(p.Specifier)
}

func callsProbed(p ledger.Probe, ref *usage.Ref) bool {
	return ref.Op == usage.Call && readsProbed(p, ref.Of)
}

// readsProbed reports whether ref reads the probe's member, of its type or its service.
func readsProbed(p ledger.Probe, ref *usage.Ref) bool {
	if ref.Op != usage.Member || ref.Name != p.Member {
		return false
	}
	switch owner := ref.Of; owner.Op {
	case usage.Service, usage.Lookup:
		return owner.Name == p.Service && (owner.File.Side == usage.Client) == (p.Side == ledger.Client)
	case usage.Instance, usage.New:
		return importsProbed(p, owner.Of)
	default:
		return p.Kind == ledger.ProbeArgument && importsProbed(p, owner)
	}
}

// writtenAt returns the line at which ref sets the probe's member in an object
// that has the probe's type or goes to a function of its package, or 0.
func writtenAt(p ledger.Probe, ref *usage.Ref) int {
	switch {
	case p.Kind != ledger.ProbeMember || p.Service != "":
		return 0
	case ref.Op == usage.Literal && ref.Of.Op == usage.Instance && importsProbed(p, ref.Of.Of):
	case ref.Op == usage.Call && ref.Of.IsImport() && npm.PackageOf(ref.Of.Of.Name) == npm.PackageOf(p.Specifier):
	default:
		return 0
	}
	for _, arg := range ref.Args {
		if i := slices.IndexFunc(arg.Keys, func(k usage.Key) bool { return k.Name == p.Member }); i >= 0 {
			return arg.Keys[i].Line
		}
	}
	return 0
}
