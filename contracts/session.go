package contracts

import "slices"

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
