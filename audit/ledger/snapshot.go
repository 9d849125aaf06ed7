package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/lock"
)

// A Standing says whether, and how, a commit has been audited.
type Standing string

// The standings. Only the first three occur in the built-in ledger.
const (
	StandingBaseline   Standing = "baseline"
	StandingSuperseded Standing = "superseded"
	StandingHistorical Standing = "historical"
	StandingReviewed   Standing = "reviewed"
	StandingUnaudited  Standing = "unaudited"
)

// A State says whether a commit has a capability. The zero State is unknown.
type State = contracts.State

// The states.
const (
	Unknown = contracts.Unknown
	Absent  = contracts.Absent
	Present = contracts.Present
)

// A Snapshot is one audited commit and what is known of it.
type Snapshot struct {
	lock.Upstream
	// Tree is the id of the commit's tree. The built-in snapshots lack it.
	Tree string `json:"tree,omitempty"`
	// OverlayDigest is the SHA-256 of the patch that was audited with the commit, if any.
	OverlayDigest string   `json:"overlayDigest,omitempty"`
	Standing      Standing `json:"standing,omitempty"`
	// PrivatePackages are packages known never to be published. The list is
	// not complete; a catalog's is.
	PrivatePackages []string `json:"privatePackages,omitempty"`

	// Facts are by capability id. A missing id is unknown.
	Facts map[string]Fact `json:"facts"`
	// Rules are the behaviours known to hold. Any other is unknown.
	Rules      []Rule       `json:"rules,omitempty"`
	Notes      []Note       `json:"notes,omitempty"`
	Acceptance []Acceptance `json:"acceptance,omitempty"`
}

// A Fact is what is known of one capability, or one probe, at one commit.
type Fact struct {
	State State `json:"state"`
	// Number or Numbers is the value of a present capability that has one.
	Number  *int  `json:"number,omitzero"`
	Numbers []int `json:"numbers,omitempty"`
	// Reason says why the state is unknown.
	Reason string `json:"reason,omitempty"`
	// Evidence lists the files that a probe read. Where it is empty, the
	// capability's own evidence paths apply.
	Evidence []string `json:"evidence,omitempty"`
}

// Equal reports whether f and g have the same state and value.
func (f Fact) Equal(g Fact) bool { return f.State == g.State && f.value() == g.value() }

// String returns the fact's value if it has one, and else its state.
func (f Fact) String() string { return cmp.Or(f.value(), f.State.String()) }

func (f Fact) value() string {
	switch {
	case f.State != Present:
		return ""
	case f.Number != nil:
		return strconv.Itoa(*f.Number)
	case len(f.Numbers) > 0:
		return strings.ReplaceAll(fmt.Sprint(slices.Sorted(slices.Values(f.Numbers))), " ", ", ")
	default:
		return ""
	}
}

// A Rule says that a [Behaviour] holds at a snapshot.
type Rule struct {
	ID contracts.Rule `json:"id"`
	// Evidence lists the files and folders that implement the behaviour, from
	// the repository root. It is empty for a rule that a reviewer stated.
	Evidence []string `json:"evidence,omitempty"`
}

// A Note is advice on one subject at one snapshot.
type Note struct {
	Title string `json:"title"`
	// Capabilities are the ids that the note is about; none means the whole snapshot.
	Capabilities []string `json:"capabilities,omitempty"`
	Cautions     []string `json:"cautions,omitempty"`
	// Inspect lists Harness files and folders to read, from the repository root.
	Inspect []string `json:"inspect,omitempty"`
	// Test lists cases to test.
	Test []string `json:"test,omitempty"`
}

// An Acceptance is a known risk that tests of correctness do not clear. It is
// pending until a reviewer records a budget for it.
type Acceptance struct {
	ID           string   `json:"id"`
	Capabilities []string `json:"capabilities,omitempty"`
	Text         string   `json:"text,omitempty"`
	Budget       string   `json:"budget,omitempty"`
}

// Pending returns the acceptance items that have no agreed budget.
func (s *Snapshot) Pending() []Acceptance {
	return slices.DeleteFunc(slices.Clone(s.Acceptance), func(a Acceptance) bool { return a.Budget != "" })
}

// Contract returns what a project may rely on at s. A nil document stands for
// the packaged one.
func (s *Snapshot) Contract(document *contracts.Document) *contracts.Contract {
	if document == nil {
		document = contracts.PackagedDocument()
	}
	c := &contracts.Contract{
		SchemaVersion: contracts.SchemaVersion,
		Repository:    s.Repository, Commit: s.Commit, OverlayDigest: s.OverlayDigest,
		Version: s.Version, Standing: string(s.Standing),
		Capabilities:               map[string]contracts.Fact{},
		DevSessionProtocolVersions: document.ProtocolVersions(),
		Document:                   document,
	}
	for _, capability := range Capabilities() {
		fact := s.Facts[capability.ID]
		entry := contracts.Fact{State: fact.State}
		if fact.State == Present {
			entry.Number, entry.Numbers = fact.Number, slices.Sorted(slices.Values(fact.Numbers))
			entry.Doc = capability.Doc
		}
		c.Capabilities[capability.ID] = entry
	}
	c.Rules = lists.SortedSet(lists.Map(s.Rules, func(rule Rule) contracts.Rule { return rule.ID }))
	return c
}

// Explain returns, as lines of plain text, what c means, how it is probed, and
// what each of the snapshots says of it. Details are indented by spaces.
func (c Capability) Explain(snapshots []*Snapshot) []string {
	lines := []string{c.ID + ": " + c.Title, "", c.Doc, ""}
	lines = appendList(lines, "", "Probes", lists.Map(c.Probes, Probe.String))
	lines = appendList(lines, "", "Evidence", c.Evidence)
	for _, snapshot := range snapshots {
		lines = append(append(lines, ""), snapshot.explain(c.ID)...)
	}
	return append(lines, "", Provenance)
}

// Explain returns, as lines of plain text, the snapshot's facts, the notes on
// it as a whole, and its acceptance items.
func (s *Snapshot) Explain() []string {
	facts := lists.Map(Capabilities(), func(c Capability) string { return c.ID + ": " + s.Facts[c.ID].describe() })
	lines := appendList([]string{s.heading() + ": " + s.Commit}, "  ", "Capabilities", facts)
	lines = s.appendAdvice(lines, "")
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
	return s.appendAdvice(lines, id)
}

func (f Fact) describe() string {
	if f.Reason != "" {
		return f.String() + " (" + f.Reason + ")"
	}
	return f.String()
}

// appendAdvice appends the notes and the acceptance items of a capability or, for "", of the whole snapshot.
func (s *Snapshot) appendAdvice(lines []string, id string) []string {
	for _, note := range s.Notes {
		if id == "" && len(note.Capabilities) == 0 || slices.Contains(note.Capabilities, id) {
			lines = appendList(lines, "  ", note.Title, note.Cautions)
			lines = appendList(lines, "  ", "Inspect", note.Inspect)
			lines = appendList(lines, "  ", "Test", note.Test)
		}
	}
	for _, item := range s.Acceptance {
		if id == "" || slices.Contains(item.Capabilities, id) {
			lines = appendList(lines, "  ", "Acceptance "+item.ID+" ("+cmp.Or(item.Budget, "pending")+")", []string{item.Text})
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
