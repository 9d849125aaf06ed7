package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/lists"
)

// Find adds to d all that a name stands for, and reports whether there is any.
// The name is that of a service, with or without "ctx.", of an event, a record
// type, a slot or an export. After a service or an export, a dot leads to one member.
func (s *Surface) Find(d *Description, name string) (found bool) {
	add := func(to *List, items []Item) {
		to.Items, found = append(to.Items, items...), found || len(items) > 0
	}
	rest, onContext := strings.CutPrefix(name, "ctx.")
	owner, member, _ := strings.Cut(rest, ".")
	add(&d.HostServices, s.describeOne(s.Context(ledger.Host).Get(owner), member, true))
	add(&d.ClientServices, s.describeOne(s.Context(ledger.Client).Get(owner), member, true))
	if onContext {
		return found
	}
	add(&d.Events, s.describeOne(s.Events("").Get(name), "", false))
	add(&d.Records, s.describeOne(s.Records().Get(name), "", false))
	add(&d.Slots, s.describeOne(s.Slots().Get(name), "", false))
	specifiers, _ := s.choose(nil) // only a specifier that is given can be wrong
	for i, exports := range inParallel(specifiers, s.Exports) {
		if items := s.describeOne(exports.Get(owner), member, false); len(items) > 0 {
			d.EntryPoints, found = append(d.EntryPoints, EntryPoint{specifiers[i], s.Entry(specifiers[i]).File, List{Items: items}}), true
		}
	}
	return found
}

// describeOne describes a symbol with its members, or with only the one named.
// The members of a service are those of its value.
func (s *Surface) describeOne(symbol Symbol, member string, isService bool) []Item {
	if !symbol.Present() {
		return nil
	}
	items := s.list(Table{Symbols: []Symbol{symbol}}, true).Items
	if len(items) == 0 {
		return nil
	}
	item := &items[0]
	if isService {
		item.Members = s.serviceMembers(symbol)
	}
	if member == "" {
		return items
	}
	for _, list := range []*List{&item.Members, &item.Statics} {
		list.Items = slices.DeleteFunc(list.Items, func(other Item) bool { return other.Name != member })
	}
	if len(item.Members.Items)+len(item.Statics.Items) == 0 && item.Members.Incomplete == "" {
		return nil
	}
	return items
}

// serviceMembers lists the members of a service that a plugin can use.
func (s *Surface) serviceMembers(service Symbol) List {
	return s.list(s.Members(service).filter(func(member Symbol) bool {
		return len(member.Decls) == 0 || !member.Decls[0].Has(ts.Protected) && !strings.HasPrefix(member.Name, "[symbols.")
	}), false)
}

// Known returns the names that [Surface.Find] takes, other than those of members and exports.
func (s *Surface) Known() []string {
	services := lists.Map(s.Services("").Symbols, func(service Symbol) string { return "ctx." + service.Name })
	return append(services, lists.Map(Join(s.Events(""), s.Records(), s.Slots()).Symbols, func(symbol Symbol) string { return symbol.Name })...)
}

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
