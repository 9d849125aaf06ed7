// Package contracts reads the contract of one audited DeepSeek Harness commit
// and answers what a Go host may rely on there.
//
// "dshlock generate" writes a contract into a project as the constant JSON,
// which [Parse] reads. Every answer has three values: where the audit does not
// say, it is unknown, and unknown is the zero value of every answer type.
package contracts

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// SchemaVersion is the version of the contract's JSON form.
const SchemaVersion = 1

// A State says whether a commit has a capability. The zero State is unknown.
type State uint8

// The states, which JSON spells in lower case.
const (
	Unknown State = iota
	Absent
	Present
)

func (s State) String() string { return name(s, "absent", "present") }

// MarshalText returns the state's name.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a state's name.
func (s *State) UnmarshalText(text []byte) error {
	for state := range Present + 1 {
		if string(text) == state.String() {
			*s = state
			return nil
		}
	}
	return fmt.Errorf("%q is not present, absent or unknown", text)
}

// name returns the name of a value that counts from 1, with 0 for unknown.
func name[T ~uint8](value T, names ...string) string {
	if value == 0 || int(value) > len(names) {
		return "unknown"
	}
	return names[value-1]
}

// A Fact is what is known of one capability at one commit. A present
// capability may have a value: one number, or a list of them.
type Fact struct {
	State   State `json:"state"`
	Number  *int  `json:"number,omitzero"`
	Numbers []int `json:"numbers,omitempty"`
	// Doc says what a present capability is.
	Doc string `json:"doc,omitempty"`
}

// A Contract is what a project may rely on at one audited commit.
type Contract struct {
	SchemaVersion int    `json:"schema_version"`
	Repository    string `json:"repository"`
	Commit        string `json:"commit"`
	// OverlayDigest is the SHA-256 of the patch that was audited with the commit, if any.
	OverlayDigest string `json:"overlay_digest,omitempty"`
	Version       string `json:"version"`
	// Standing is baseline, superseded, historical or reviewed.
	Standing string `json:"standing"`
	// Capabilities holds the facts by capability id. A missing id is unknown.
	Capabilities map[string]Fact `json:"capabilities"`
	// Rules are the behaviours known to hold. Any other is unknown.
	Rules []Rule `json:"rules"`

	// DevSessionProtocolVersions and Document come from the capability document
	// of the agent's cloud protocol. They are not read from the commit.
	DevSessionProtocolVersions []int     `json:"dev_session_protocol_versions"`
	Document                   *Document `json:"capability_document"`
}

// Parse reads a contract, such as the constant JSON of a generated file.
func Parse(text string) (*Contract, error) {
	var c Contract
	err := json.Unmarshal([]byte(text), &c)
	if c.SchemaVersion > SchemaVersion {
		err = fmt.Errorf("schema_version is %d, and this module reads %d; upgrade github.com/dshlock/dshlock", c.SchemaVersion, SchemaVersion)
	} else if err == nil && (c.SchemaVersion != SchemaVersion || c.Commit == "") {
		err = errors.New("schema_version or commit is missing; run dshlock generate")
	}
	if err != nil {
		return nil, fmt.Errorf("read DSH contract: %w", err)
	}
	return &c, nil
}

// MustParse is [Parse] for a generated constant. It panics on an error.
func MustParse(text string) *Contract {
	c, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return c
}

// State returns the state of the capability with that id.
func (c *Contract) State(id string) State { return c.Capabilities[id].State }

// Holds reports whether rule is known to hold. False means unknown.
func (c *Contract) Holds(rule Rule) bool { return slices.Contains(c.Rules, rule) }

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

// An Opening is what happens when a stored Session is opened. The zero Opening
// is unknown.
type Opening uint8

// The openings.
const (
	OpeningUnknown Opening = iota
	// Opens: the log is in the current format.
	Opens
	// Migrates: the log is converted into a new generation, and its files stay.
	Migrates
	// Refused: the log is intact, and this build cannot read it.
	Refused
)

func (o Opening) String() string { return name(o, "opens", "migrates", "refused") }

// SessionFormat returns the format in which the commit writes Session logs.
func (c *Contract) SessionFormat() (format int, known bool) { return c.number(sessionFormatVersion) }

// OpenSession reports what happens to a Session that is stored in the given
// format generations. The highest decides, even if a lower one could be read;
// a build without migrations is not known to choose among several.
func (c *Contract) OpenSession(generations ...int) Opening {
	current, ok := c.SessionFormat()
	if !ok || len(generations) == 0 || slices.Min(generations) < 0 {
		return OpeningUnknown
	}
	migrates := c.State(formatMigrations) == Present
	switch highest := slices.Max(generations); {
	case !migrates && slices.Min(generations) != highest:
		return OpeningUnknown
	case highest == current:
		return Opens
	case highest > current && c.Holds(RuleNewerFormatRefused):
		return Refused
	case highest < current && migrates && c.Holds(RuleOlderFormatsMigrate):
		return Migrates
	default:
		return OpeningUnknown
	}
}

// firstTolerantFormat is the first format from which a migration may carry an unknown event over.
const firstTolerantFormat = 3

// KeepsUnknownEvent reports whether an event of a type that the build does not
// know is kept when a log of that format generation is opened. No means that
// the whole Session is refused; an event is never dropped.
func (c *Contract) KeepsUnknownEvent(generation int, ignorable bool) Answer {
	switch c.OpenSession(generation) {
	case Opens:
		return c.answer(RuleIgnorableEventsKept, ignorable)
	case Migrates:
		if generation >= firstTolerantFormat && (ignorable || c.Holds(RuleMigrationKeepsIgnorableEvents)) {
			return c.answer(RuleMigrationKeepsIgnorableEvents, ignorable)
		}
		return c.answer(RuleMigrationRefusesUnknownEvents, false)
	case Refused:
		return No
	default:
		return AnswerUnknown
	}
}
