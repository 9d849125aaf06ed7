package harness

import "github.com/dshlock/dshlock/audit/internal/ts"

// TypeParam returns the type parameter that a name means where d writes it,
// with the declaration that has it: d, or something of which d is a member.
func (d Decl) TypeParam(name string) (ts.TypeParam, Decl, bool) {
	for at := &d; at != nil && at.Decl != nil; at = at.owner {
		if !at.HasTypeParam(name) {
			continue
		}
		for _, p := range ts.ParseTypeParams(at.TypeParams) {
			if p.Name == name {
				return p, *at, true
			}
		}
	}
	return ts.TypeParam{}, Decl{}, false
}

// Join returns the table with the symbols of all the tables.
func Join(tables ...Table) Table {
	if len(tables) == 1 {
		return tables[0]
	}
	var b builder
	for _, t := range tables {
		b.merge(t)
	}
	return b.table()
}
