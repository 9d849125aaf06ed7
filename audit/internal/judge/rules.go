package judge

import "github.com/dshlock/dshlock/audit/report"

// A rule finds one kind of break. It returns nil for a use that does not have it.
type rule func(*trial, use) []report.Finding

func one(f report.Finding) []report.Finding { return []report.Finding{f} }

// importRules apply to what loads or names a package. Of each list, only the
// first rule that has something to say of a use is heard.
func importRules() []rule {
	return []rule{
		packageRemoved, subpathRemoved, exportRemoved, importUnresolved, subpathUnpublished, moduleUnshared,
		useUnknown, newlyDeprecated, declarationChanged,
	}
}

// useRules apply to every other use.
func useRules() []rule {
	return []rule{
		otherRemote, serviceRemoved, eventRemoved, recordRemoved, slotRemoved, slotOptionRequired, slotTaken, rowRemoved, becameSync, memberRemoved,
		remoteArguments, gatewayRejects, argumentsChanged, becameAsync, propertiesChanged, valueRemoved, typeChanged,
		useUnknown, newlyDeprecated, declarationChanged,
	}
}
