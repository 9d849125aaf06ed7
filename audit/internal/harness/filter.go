package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
)

// Kinds returns the kinds of name that a [Query] can ask for.
func Kinds() []string { return []string{"service", "event", "record", "slot", "endpoint", "export"} }

// A Query selects a part of a [Description].
type Query struct {
	// Text has words that must all be in a name or its doc comment, in any letter case.
	Text string
	// Kind is one of [Kinds], or "" for all.
	Kind string
}

// Select cuts d down to an index of what a query asks for. A member is listed only if it matches the text itself.
func (s *Surface) Select(d *Description, q Query) error {
	if q.Kind != "" && !slices.Contains(Kinds(), q.Kind) {
		return fmt.Errorf("unknown kind %q; the kinds are: %s", q.Kind, strings.Join(Kinds(), ", "))
	}
	words := strings.Fields(strings.ToLower(q.Text))
	matches := func(item Item) bool {
		text := item.Name
		for _, declaration := range item.Declarations {
			text += " " + declaration.Doc
		}
		text = strings.ToLower(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	for side, services := range map[string]List{ledger.Host: d.HostServices, ledger.Client: d.ClientServices} {
		for i, service := range services.Items {
			services.Items[i].Members = s.serviceMembers(s.Context(side).Get(service.Name))
		}
	}
	d.keep(func(kind string, item *Item) bool {
		for _, members := range []*List{&item.Members, &item.Statics} {
			*members = List{Items: slices.DeleteFunc(members.Items, func(member Item) bool { return len(words) == 0 || !matches(member) })}
		}
		return (q.Kind == "" || q.Kind == kind) && (matches(*item) || len(item.Members.Items)+len(item.Statics.Items) > 0)
	})
	d.Packages = slices.DeleteFunc(slices.Clone(d.Packages), func(p *Package) bool { return q.Kind != "" || !matches(Item{Name: p.Name}) })
	d.EntryPoints = slices.DeleteFunc(d.EntryPoints, func(entry EntryPoint) bool { return len(entry.Exports.Items) == 0 })
	d.Versions, d.isIndex = nil, true
	return nil
}

// IsTestSupport reports whether a path of the Harness is in a package that exists for its own tests.
func IsTestSupport(name string) bool { return strings.Contains(name, "/test-support/") }

// DropTestSupport removes what only the Harness's test doubles declare, which no running Harness has.
func (d *Description) DropTestSupport() {
	d.Packages = slices.DeleteFunc(slices.Clone(d.Packages), func(p *Package) bool { return IsTestSupport(p.Dir) })
	d.EntryPoints = slices.DeleteFunc(d.EntryPoints, func(entry EntryPoint) bool { return IsTestSupport(entry.File) })
	d.keep(func(_ string, item *Item) bool {
		had := len(item.Declarations)
		item.Declarations = slices.DeleteFunc(item.Declarations, func(declaration Declaration) bool { return IsTestSupport(declaration.File) })
		return had == 0 || len(item.Declarations) > 0
	})
}

// keep leaves the items of which wanted, which may change them, says true. The kind is one of [Kinds], or "".
func (d *Description) keep(wanted func(kind string, item *Item) bool) {
	kinds := map[*List]string{
		&d.HostServices: "service", &d.ClientServices: "service", &d.Events: "event", &d.Records: "record",
		&d.Slots: "slot", &d.Remote: "endpoint", &d.Augmented: "", &d.SharedModules: "",
	}
	for i := range d.EntryPoints {
		kinds[&d.EntryPoints[i].Exports] = "export"
	}
	for list, kind := range kinds {
		var kept []Item
		for _, item := range list.Items {
			if wanted(kind, &item) {
				kept = append(kept, item)
			}
		}
		list.Items = kept
	}
}
