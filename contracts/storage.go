package contracts

import "slices"

// A Layout is a way in which a storage unit is read.
type Layout uint8

// The layouts.
const (
	// PerRecord is the JSON backend with one file per record.
	PerRecord Layout = iota + 1
	// LegacyBootstrap is the import of a whole-unit file into [PerRecord] storage.
	LegacyBootstrap
	// Single is the JSON backend with one file per unit.
	Single
	// SQLite is the SQLite backend.
	SQLite
)

// A Unit is the part of a KvUnitDescriptor that decides which versions it reads.
type Unit struct {
	Version            int
	CompatibleVersions []int
}

// Readable reports whether data stamped with the version stored passes the
// version check of unit in that layout. Its schema may still reject it.
func (c *Contract) Readable(layout Layout, unit Unit, stored int) Answer {
	rule := map[Layout]Rule{
		PerRecord: RulePerRecordVersions, LegacyBootstrap: RuleBootstrapVersions,
		Single: RuleSingleLayoutStrict, SQLite: RuleSQLiteStrict,
	}[layout]
	switch {
	case stored == unit.Version && rule != "":
		return Yes
	case layout == Single || layout == SQLite || !slices.Contains(unit.CompatibleVersions, stored), c.State(unitCompatibleVersions) == Absent:
		return c.answer(rule, false)
	case c.State(unitCompatibleVersions) == Present && unit.valid():
		return c.answer(rule, true)
	default:
		return AnswerUnknown
	}
}

// ValidCompatibleVersions reports whether a storage domain may declare unit's
// list. Where domains have no such list, only an empty one is valid.
func (c *Contract) ValidCompatibleVersions(unit Unit) Answer {
	switch state := c.State(domainCompatibleVersions); {
	case len(unit.CompatibleVersions) == 0:
		return Yes
	case state == Absent:
		return No
	case state == Present:
		return c.answer(RuleCompatibleVersionsBelowCurrent, unit.valid())
	default:
		return AnswerUnknown
	}
}

func (u Unit) valid() bool {
	return !slices.ContainsFunc(u.CompatibleVersions, func(v int) bool { return v < 0 || v >= u.Version })
}

// An InvalidRecord describes a stored value that fails its domain's schema.
type InvalidRecord struct {
	// Global is set for the domain's global value, as opposed to a table's record.
	Global bool
	// BackupAndSkip is set if the domain has invalidRecords: 'backup-and-skip'.
	BackupAndSkip bool
	// BackendBacksUp is set if the unit has backupRecord, as per-record JSON does.
	BackendBacksUp bool
}

// A Recovery is what happens to an invalid record. The zero Recovery is unknown.
type Recovery uint8

// The recoveries.
const (
	RecoveryUnknown Recovery = iota
	// OpenRejected: the whole domain fails to open.
	OpenRejected
	// BackedUpAndSkipped: the record is moved aside and the domain opens.
	BackedUpAndSkipped
)

func (r Recovery) String() string { return name(r, "open rejected", "backed up and skipped") }

// OnInvalidRecord reports what happens when a domain is opened over record.
func (c *Contract) OnInvalidRecord(record InvalidRecord) Recovery {
	state := c.State(invalidRecordBackup)
	skippable := record.BackupAndSkip && record.BackendBacksUp && !record.Global && state != Absent
	switch {
	case !skippable && c.Holds(RuleInvalidRecordRejects):
		return OpenRejected
	case skippable && state == Present && c.Holds(RuleInvalidRecordSkipped):
		return BackedUpAndSkipped
	default:
		return RecoveryUnknown
	}
}

// ProjectionCacheReadable reports whether a session_projcache record stamped
// with the version stored passes the version check. Its rows are usable only
// if their state version and identity match too.
func (c *Contract) ProjectionCacheReadable(stored int) Answer {
	version, ok := c.number(projectionCacheVersion)
	older := c.Capabilities[projectionCacheCompatibleVersions]
	if !ok || stored != version && older.State != Absent && len(older.Numbers) == 0 {
		return AnswerUnknown
	}
	return c.Readable(PerRecord, Unit{Version: version, CompatibleVersions: older.Numbers}, stored)
}

// A Lineage is the part of a projection cache identity that says what a
// Session inherited. A nil field is absent from the stored record.
type Lineage struct {
	IsSeeded            *bool
	InheritedEventCount *int
}

// SameLineage reports whether two identities agree in lineage. If they do not,
// the cached projection is rebuilt from the log.
func (c *Contract) SameLineage(a, b Lineage) Answer {
	seeded, count := same(c, a.IsSeeded, b.IsSeeded), same(c, a.InheritedEventCount, b.InheritedEventCount)
	switch {
	case seeded == No || count == No:
		return No
	case seeded == Yes && count == Yes:
		return Yes
	default:
		return AnswerUnknown
	}
}

func same[T comparable](c *Contract, a, b *T) Answer {
	switch {
	case a == nil || b == nil:
		return c.answer(RuleAbsentLineageUnseeded, orZero(a) == orZero(b))
	case *a == *b:
		return Yes
	default:
		return No
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
