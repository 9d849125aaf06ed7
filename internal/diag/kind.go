package diag

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
)

// A Topic is a group of kinds in the manual.
type Topic int

// The topics, in the manual's order.
const (
	Uses Topic = iota
	Dependencies
	Boot
	Source
	Pins
	Stored
	Waivers
)

func (t Topic) String() string {
	return [...]string{"The project's uses", "Dependencies", "A real boot", "The Harness source", "Pins and standing", "Stored files and evidence", "Waivers"}[t]
}

// A Kind says what findings with one code mean, and what to do about them.
type Kind struct {
	Code  report.Code
	Topic Topic
	// Summary is one sentence. Doc says more, and may be empty.
	Summary, Doc string
	// Waivable says that a project may accept such a finding. Only what is found
	// in its own code and dependencies can be waived.
	Waivable bool
}

var kinds = map[report.Code]Kind{}

// Declare makes a kind known, and returns its code. The check that finds it
// calls Declare once, to set a package-level variable.
func Declare(kind Kind) report.Code {
	if _, taken := kinds[kind.Code]; taken {
		panic("two kinds of finding have the code " + kind.Code)
	}
	kinds[kind.Code] = kind
	return kind.Code
}

// Declare makes a kind of finding known under the topic, and returns its code. The check that finds it
// calls Declare once, to set a package-level variable. The lines of doc are one paragraph.
func (t Topic) Declare(code report.Code, summary string, doc ...string) report.Code {
	return Declare(Kind{code, t, summary, strings.Join(doc, " "), t == Uses || t == Dependencies})
}

// Kinds returns every kind of finding, by topic and then by code.
func Kinds() []Kind {
	return slices.SortedFunc(maps.Values(kinds), func(a, b Kind) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Code, b.Code))
	})
}

// KindOf returns the kind that has a code.
func KindOf(c report.Code) (Kind, bool) {
	kind, known := kinds[c]
	return kind, known
}

// Text returns the kind's whole explanation, with an empty line between paragraphs.
func (k Kind) Text() string {
	if k.Doc == "" {
		return k.Summary
	}
	return k.Summary + "\n\n" + k.Doc
}
