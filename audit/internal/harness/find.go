package harness

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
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
func (s *Surface) Known() (names []string) {
	for _, service := range s.Services("").Symbols {
		names = append(names, "ctx."+service.Name)
	}
	for _, symbol := range Join(s.Events(""), s.Records(), s.Slots()).Symbols {
		names = append(names, symbol.Name)
	}
	return names
}
