package ledger

import (
	"cmp"
	"slices"
)

// Explain returns, as lines of plain text, what c means, how it is probed, and
// what each of the snapshots says of it. Details are indented by spaces.
func (c Capability) Explain(snapshots []*Snapshot) []string {
	lines := []string{c.ID + ": " + c.Title, "", c.Doc, ""}
	var probes []string
	for _, probe := range c.Probes {
		probes = append(probes, probe.String())
	}
	lines = appendList(lines, "", "Probes", probes)
	lines = appendList(lines, "", "Evidence", c.Evidence)
	for _, snapshot := range snapshots {
		lines = append(append(lines, ""), snapshot.explain(c.ID)...)
	}
	return append(lines, "", Provenance)
}

// Explain returns, as lines of plain text, the snapshot's facts, the notes on
// it as a whole, and its acceptance items.
func (s *Snapshot) Explain() []string {
	var facts []string
	for _, capability := range Capabilities() {
		facts = append(facts, capability.ID+": "+s.Facts[capability.ID].describe())
	}
	lines := appendList([]string{s.heading() + ": " + s.Commit}, "  ", "Capabilities", facts)
	lines = appendNotes(lines, s.Notes, func(n Note) bool { return len(n.Capabilities) == 0 })
	lines = appendAcceptance(lines, s.Acceptance, func(Acceptance) bool { return true })
	if s.Standing != StandingReviewed {
		lines = append(lines, "", Provenance)
	}
	return lines
}

func (s *Snapshot) heading() string { return s.Version + " (" + string(s.Standing) + ")" }

func (s *Snapshot) explain(id string) []string {
	var rules []string
	for _, rule := range s.Rules {
		if behaviour, _ := BehaviourByID(rule.ID); behaviour.Capability == id {
			rules = append(rules, string(rule.ID)+": "+behaviour.Text)
		}
	}
	lines := appendList([]string{s.heading() + ": " + s.Facts[id].describe()}, "  ", "Rules", rules)
	lines = appendNotes(lines, s.Notes, func(n Note) bool { return slices.Contains(n.Capabilities, id) })
	return appendAcceptance(lines, s.Acceptance, func(a Acceptance) bool { return slices.Contains(a.Capabilities, id) })
}

func (f Fact) describe() string {
	if f.Reason != "" {
		return f.String() + " (" + f.Reason + ")"
	}
	return f.String()
}

func appendNotes(lines []string, notes []Note, wanted func(Note) bool) []string {
	for _, note := range notes {
		if wanted(note) {
			lines = appendList(lines, "  ", note.Title, note.Cautions)
			lines = appendList(lines, "  ", "Inspect", note.Inspect)
			lines = appendList(lines, "  ", "Test", note.Test)
		}
	}
	return lines
}

func appendAcceptance(lines []string, items []Acceptance, wanted func(Acceptance) bool) []string {
	for _, item := range items {
		if wanted(item) {
			title := "Acceptance " + item.ID + " (" + cmp.Or(item.Budget, "pending") + ")"
			lines = appendList(lines, "  ", title, []string{item.Text})
		}
	}
	return lines
}

func appendList(lines []string, indent, title string, items []string) []string {
	if len(items) > 0 {
		lines = append(lines, indent+title+":")
	}
	for _, item := range items {
		lines = append(lines, indent+"  - "+item)
	}
	return lines
}
