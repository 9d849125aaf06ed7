package ledger

import (
	"fmt"
	"slices"
	"strings"
)

// A Change is one capability on the two sides of a move.
type Change struct {
	Capability string `json:"capability"`
	Title      string `json:"title"`
	From       Fact   `json:"from"`
	To         Fact   `json:"to"`
}

// String returns the change as one line.
func (c Change) String() string {
	return fmt.Sprintf("%s (%s): %s -> %s", c.Title, c.Capability, c.From, c.To)
}

// A Comparison is what the ledger knows of a move from one snapshot to another.
type Comparison struct {
	Gained []Change `json:"gained"`
	Lost   []Change `json:"lost"`
	// Changed capabilities are present on both sides, with different values.
	Changed []Change `json:"changed"`
	// Unknown capabilities are unknown on one side or on both.
	Unknown []Change `json:"unknown"`
	// Consequences say what the move does to stored data.
	Consequences []string `json:"consequences"`
	// Cautions are the target's, on the capabilities above and on the whole snapshot.
	Cautions []string `json:"cautions"`
	// Inspect and Test come from the target's notes on the capabilities above,
	// then from the old snapshot's on the lost ones, with its version on each line.
	Inspect []string `json:"inspect"`
	Test    []string `json:"test"`
	// Pending are the target's acceptance items that have no agreed budget.
	Pending []Acceptance `json:"pending"`
}

// Compare returns what a move from one snapshot to another changes.
func Compare(from, to *Snapshot) Comparison {
	c := Comparison{Pending: to.Pending()}
	// What is unknown of a commit does not change by staying on it.
	if from.Commit == to.Commit && from.OverlayDigest == to.OverlayDigest {
		return c
	}
	for _, capability := range Capabilities() {
		c.add(capability, from.Facts[capability.ID], to.Facts[capability.ID])
	}
	c.advise(from, to)
	return c
}

func (c *Comparison) add(capability Capability, from, to Fact) {
	var list *[]Change
	var consequence string
	switch on := capability.Consequences; {
	case from.State == Unknown || to.State == Unknown:
		list, consequence = &c.Unknown, on.Unknown
	case from.Equal(to):
		return
	case from.State == Absent:
		list, consequence = &c.Gained, on.Gained
	case to.State == Absent:
		list, consequence = &c.Lost, on.Lost
	case from.Number == nil || to.Number == nil:
		list, consequence = &c.Changed, on.Changed
	case *from.Number < *to.Number:
		list, consequence = &c.Changed, on.Raised
	default:
		list, consequence = &c.Changed, on.Lowered
	}
	*list = append(*list, Change{Capability: capability.ID, Title: capability.Title, From: from, To: to})
	if consequence != "" {
		values := strings.NewReplacer("{from}", from.String(), "{to}", to.String())
		c.Consequences = appendNew(c.Consequences, "", values.Replace(consequence))
	}
}

func (c *Comparison) advise(from, to *Snapshot) {
	moved := slices.Concat(c.Gained, c.Lost, c.Changed, c.Unknown)
	for _, note := range to.Notes {
		if len(note.Capabilities) == 0 || slices.ContainsFunc(moved, note.covers) {
			c.Cautions = appendNew(c.Cautions, "", note.Cautions...)
			c.Inspect = appendNew(c.Inspect, "", note.Inspect...)
			c.Test = appendNew(c.Test, "", note.Test...)
		}
	}
	for _, note := range from.Notes {
		if slices.ContainsFunc(c.Lost, note.covers) {
			origin := " (as of " + from.Version + ")"
			c.Inspect = appendNew(c.Inspect, origin, note.Inspect...)
			c.Test = appendNew(c.Test, origin, note.Test...)
		}
	}
}

func (n Note) covers(change Change) bool { return slices.Contains(n.Capabilities, change.Capability) }

// appendNew appends each line that list lacks, with suffix.
func appendNew(list []string, suffix string, lines ...string) []string {
	for _, line := range lines {
		if !slices.Contains(list, line) && !slices.Contains(list, line+suffix) {
			list = append(list, line+suffix)
		}
	}
	return list
}
