package contracts

// A Rule names a behaviour that no declaration shows.
type Rule string

// The rules on which the answers of a [Contract] rest. "dshlock explain"
// spells each out, under its capability.
const (
	RuleSingleLayoutStrict             Rule = "single-layout-strict"
	RuleSQLiteStrict                   Rule = "sqlite-strict"
	RulePerRecordVersions              Rule = "per-record-versions"
	RuleBootstrapVersions              Rule = "bootstrap-versions"
	RuleCompatibleVersionsBelowCurrent Rule = "compatible-versions-below-current"
	RuleInvalidRecordRejects           Rule = "invalid-record-rejects"
	RuleInvalidRecordSkipped           Rule = "invalid-record-skipped"
	RuleAbsentLineageUnseeded          Rule = "absent-lineage-unseeded"
	RuleNewerFormatRefused             Rule = "newer-format-refused"
	RuleOlderFormatsMigrate            Rule = "older-formats-migrate"
	RuleIgnorableEventsKept            Rule = "ignorable-events-kept"
	RuleMigrationRefusesUnknownEvents  Rule = "migration-refuses-unknown-events"
	RuleMigrationKeepsIgnorableEvents  Rule = "migration-keeps-ignorable-events"
)

// The capabilities on which the answers rest. They are not exported, so that
// only a generated contract, which has the present ones, can name them.
const (
	domainCompatibleVersions          = "domain-compatible-versions"
	unitCompatibleVersions            = "unit-compatible-versions"
	invalidRecordBackup               = "invalid-record-backup"
	projectionCacheVersion            = "projection-cache-version"
	projectionCacheCompatibleVersions = "projection-cache-compatible-versions"
	sessionFormatVersion              = "session-format-version"
	formatMigrations                  = "format-migrations"
)

// An Answer is yes, no or unknown. The zero Answer is unknown.
type Answer uint8

// The answers.
const (
	AnswerUnknown Answer = iota
	No
	Yes
)

func (a Answer) String() string { return name(a, "no", "yes") }

// answer returns yes or no where rule is known to hold, and else unknown.
func (c *Contract) answer(rule Rule, yes bool) Answer {
	switch {
	case !c.Holds(rule):
		return AnswerUnknown
	case yes:
		return Yes
	default:
		return No
	}
}

// number returns the value of a present capability.
func (c *Contract) number(id string) (n int, ok bool) {
	if fact := c.Capabilities[id]; fact.State == Present && fact.Number != nil {
		return *fact.Number, true
	}
	return 0, false
}
