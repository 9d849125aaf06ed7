package wire

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// The interfaces in which packages say how an object is named on the wire. Commits differ in their letter case.
const (
	lookupMap = "TypertLookupMap"  // key: TypertLookup<Object, Id>
	scopeMap  = "TypertContextMap" // key: TypertContext<Id>
)

// arg returns a parameter of a method of class, which holds a type, as it is sent.
func (r *reader) arg(class harness.Decl, param ts.Param, held *types.Type, at textfile.Place) Arg {
	t := ts.ParseType(param.Type)
	if entry, args := r.entry(lookupMap, param.Name); len(args) == 2 && t.Kind == ts.NamedType {
		given, wanted := r.ResolveType(class, t).Decls, r.ResolveType(entry, args[0]).Decls
		if len(given) > 0 && len(wanted) > 0 && given[0].Decl == wanted[0].Decl {
			return Arg{Name: param.Name + "Id", Lookup: param.Name, Type: Type{args[1].Text, entry.Place()}}
		}
	}
	return Arg{Name: param.Name, Optional: param.Optional || held.Has(types.Undefined), Type: Type{param.Type, at}}
}

// scopeArg returns the argument that chooses the Context in which a scoped endpoint runs.
func (r *reader) scopeArg(scope string) Arg {
	arg := Arg{Name: scope + "Id", Lookup: scope}
	if entry, args := r.entry(scopeMap, scope); len(args) == 1 {
		arg.Type = Type{args[0].Text, entry.Place()}
	}
	return arg
}

// entry returns one member of such an interface, and the arguments of its type.
func (r *reader) entry(table, key string) (harness.Decl, []ts.Type) {
	for _, symbol := range r.Augmented() {
		if !strings.EqualFold(symbol.Name, table) {
			continue
		}
		if decls := r.Members(symbol).Get(key).Decls; len(decls) > 0 {
			return decls[0], ts.ParseType(decls[0].Type).Args
		}
	}
	return harness.Decl{}, nil
}
