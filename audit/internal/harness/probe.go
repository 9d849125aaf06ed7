package harness

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/npm"
)

// Facts probes every capability of the ledger, and returns the facts by capability id.
func (s *Surface) Facts() map[string]ledger.Fact {
	return Remember(s, "facts", func() (map[string]ledger.Fact, bool) {
		capabilities, facts := ledger.Capabilities(), map[string]ledger.Fact{}
		for i, fact := range inParallel(capabilities, func(c ledger.Capability) ledger.Fact { return c.Evaluate(s.Probe) }) {
			facts[capabilities[i].ID] = fact
		}
		return facts, s.doubt == "" && !s.lacking.Load()
	})
}

// Probe looks for one declaration. A probe is about the package that it names: it follows that
// package's re-exports and base types anywhere, but not what other packages add by augmentation.
func (s *Surface) Probe(probe ledger.Probe) ledger.Fact {
	pkg, status := s.Package(probe.Specifier)
	switch {
	case pkg == nil && (probe.Kind == ledger.ProbePackage || probe.Kind == ledger.ProbeService):
		return fact(status)
	case pkg == nil:
		name, _ := npm.SplitSpecifier(probe.Specifier)
		return fact(unknownf("%s", cmp.Or(status.Reason, "the workspace has no package "+name)))
	}
	switch probe.Kind {
	case ledger.ProbePackage:
		return fact(present, pkg.ManifestPath())
	case ledger.ProbeSubpath:
		return fact(s.Entry(probe.Specifier).Status, pkg.ManifestPath())
	case ledger.ProbeDependency:
		manifest, err := s.Manifest(pkg)
		if err != nil {
			s.lack(err)
			return fact(unknownf("%v", err))
		}
		return fact(presentIf(manifest.Asks(npm.Dependencies, probe.Name)), pkg.ManifestPath())
	case ledger.ProbeService:
		service := s.services(s.programOf(pkg), probe.Side).Get(probe.Service)
		return fact(service.Status, evidence(service, pkg.ManifestPath()))
	}
	symbol := s.ownExport(probe.Specifier, probe.Name)
	file := evidence(symbol, cmp.Or(s.Entry(probe.Specifier).File, pkg.ManifestPath()))
	switch {
	case probe.Kind == ledger.ProbeExport:
		return fact(symbol.Status, file)
	case len(symbol.Decls) == 0:
		// The thing asked for may live on under another name.
		return fact(unknownf("%s", cmp.Or(symbol.Reason, probe.Specifier+" does not export "+probe.Name)), file)
	case probe.Kind == ledger.ProbeConstant || probe.Kind == ledger.ProbeArgument:
		return s.probeValue(probe, symbol)
	}
	return s.probeMember(probe, pkg, symbol)
}

func (s *Surface) probeValue(probe ledger.Probe, symbol Symbol) ledger.Fact {
	d := symbol.Decls[max(0, slices.IndexFunc(symbol.Decls, func(d Decl) bool { return d.Value != nil }))]
	value, status := s.Value(d), present
	if probe.Kind == ledger.ProbeArgument {
		value, status = argument(value, probe.Member)
	}
	numbers, ok := integers(value)
	if status.Present() && !ok {
		status = unknownf("its value is not made of literal whole numbers")
	}
	if status.Reason != "" {
		status.Reason = d.Place().String() + ": " + probe.Name + ": " + status.Reason
	}
	result := fact(status, d.File)
	switch {
	case !status.Present():
	case value.Kind == ts.NumberValue:
		result.Number = &numbers[0]
	case len(numbers) == 0:
		result.State = ledger.Absent
	default:
		result.Numbers = numbers
	}
	return result
}

func (s *Surface) probeMember(probe ledger.Probe, pkg *Package, owner Symbol) ledger.Fact {
	// The members keep the types of the package's own program, so that no probe reads the whole workspace.
	member := s.MemberOf(s.typeIn(s.programOf(pkg), "", owner), probe.Member)
	file := evidence(member, owner.Decls[0].File)
	if member.Present() && member.Decls[0].Has(ts.Private|ts.Protected) {
		member.Status = absent
	}
	if !member.Present() || probe.Kind == ledger.ProbeMember || probe.Kind == ledger.ProbeRecord {
		return fact(member.Status, file)
	}
	holds := func(d Decl) bool { return d.ReturnsPromise() == types.Yes }
	switch probe.Kind {
	case ledger.ProbeAsync:
	case ledger.ProbeReturns:
		holds = func(d Decl) bool { return slices.Contains(strings.FieldsFunc(d.Returns, isNotOfName), probe.Type) }
	default:
		return fact(unknownf("%q is not a kind of probe", probe.Kind))
	}
	for _, d := range member.Decls {
		switch {
		case d.Returns == "" && !holds(d):
			return fact(unknownf("%s: the return type of %s is not written", d.Place(), d.Name), file)
		case holds(d) != holds(member.Decls[0]):
			return fact(unknownf("%s: the overloads of %s differ", d.Place(), d.Name), file)
		}
	}
	return fact(presentIf(holds(member.Decls[0])), file)
}

func isNotOfName(r rune) bool { return strings.ContainsRune(" <>[](){}|&,;:.?=", r) }

func presentIf(holds bool) Status {
	if holds {
		return present
	}
	return absent
}

func fact(status Status, files ...string) ledger.Fact {
	result := ledger.Fact{State: status.State, Evidence: files}
	if status.State == ledger.Unknown {
		result.Reason = status.Reason
	}
	return result
}

// evidence returns the file that declares a symbol, or else the other one.
func evidence(symbol Symbol, other string) string {
	if len(symbol.Decls) > 0 {
		return symbol.Decls[0].File
	}
	return other
}
