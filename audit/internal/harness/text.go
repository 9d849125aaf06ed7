package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Lines returns the description as plain text. The lines hold the commit's own text: whoever prints
// them escapes control characters.
func (d *Description) Lines() []string {
	out := lines{brief: d.isIndex}
	out.addf("commit %s", d.Commit)
	out.unknown("", d.Incomplete)
	if len(d.Packages) > 0 {
		out.title("Packages")
	}
	for _, p := range d.Packages {
		out.addf("  %s  // %s", strings.TrimSpace(p.Name+" "+p.Version), p.Dir)
	}
	for _, entry := range d.EntryPoints {
		out.title(strings.TrimSuffix(entry.Specifier+"  // "+entry.File, "  // "))
		out.list("  ", entry.Exports)
	}
	out.section("Host services", d.HostServices)
	out.section("Client services", d.ClientServices)
	out.section("Events", d.Events)
	out.section("Persisted record types", d.Records)
	out.section("Slots", d.Slots)
	out.section("Remote endpoints", d.Remote)
	out.section("Other augmented interfaces", d.Augmented)
	out.section("Shared browser modules", d.SharedModules)
	if len(d.Versions) > 0 {
		out.title("Versions of stored data")
	}
	for _, v := range d.Versions {
		switch {
		case !v.Present():
			out.addf("  %s: unknown: %s", v.Name, v.Reason)
		case len(v.Accepts) > 0:
			out.addf("  %s: %d, also reads %v  // %s", v.Name, v.Number, v.Accepts, v.Place)
		default:
			out.addf("  %s: %d  // %s", v.Name, v.Number, v.Place)
		}
	}
	if len(out.text) == 1 {
		out.title("Nothing matches.")
	}
	return out.text
}

type lines struct {
	text []string
	// brief cuts each doc comment after its first sentence.
	brief bool
}

func (out *lines) addf(format string, args ...any) {
	out.text = append(out.text, fmt.Sprintf(format, args...))
}

func (out *lines) title(title string) { out.text = append(out.text, "", title) }

// declaration adds a declaration, its doc comment, and the overloads behind it.
func (out *lines) declaration(indent, lead string, d Declaration) {
	if d.exportedAs != "" {
		d.Signature += " (as " + d.exportedAs + ")"
	}
	out.addf("%s%s%s  // %s", indent, lead, d.Signature, d.Place)
	if out.brief {
		d.Doc = strings.Join(strings.Fields(d.Doc[:len(d.Doc)-len(afterSummary.FindString(d.Doc))]), " ")
	}
	for line := range strings.Lines(d.Doc) {
		out.addf("%s", strings.TrimRight(indent+"  | "+line, " \n"))
	}
	for _, behind := range d.Aliased {
		out.declaration(indent+"  ", "= ", behind)
	}
}

// afterSummary matches all that follows the first sentence of a doc comment.
var afterSummary = regexp.MustCompile(`(?s)(\.\s+[^a-z\s]|\n\n|\n@).*`)

func (out *lines) unknown(indent, reason string) {
	if reason != "" {
		out.addf("%s? more is unknown: %s", indent, reason)
	}
}

func (out *lines) section(title string, l List) {
	if len(l.Items) > 0 || l.Incomplete != "" {
		out.title(title)
		out.list("  ", l)
	}
}

func (out *lines) list(indent string, l List) {
	for _, item := range l.Items {
		if item.Unknown != "" {
			out.addf("%s%s  // declaration unknown: %s", indent, item.Name, item.Unknown)
		}
		// An interface goes last, next to its members.
		last := func(d Declaration) int { return strings.Count(d.Kind, "interface") }
		for _, d := range slices.SortedStableFunc(slices.Values(item.Declarations), func(a, b Declaration) int { return last(a) - last(b) }) {
			out.declaration(indent, "", d)
		}
		out.list(indent+"  ", item.Statics)
		out.list(indent+"  ", item.Members)
	}
	out.unknown(indent, l.Incomplete)
}
