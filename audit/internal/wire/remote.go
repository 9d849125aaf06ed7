package wire

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// An Endpoint is a method with the decorator @Remote or @RemoteScope.
type Endpoint struct {
	// Name is the name on the wire: Namespace, a slash and Method.
	Name, Namespace, Method string
	// Service is the key of the service on the Host's Context, and Implementation the name of the method there.
	Service, Implementation string
	// Args are the fields of a call's "args", in the order in which a client's function takes them.
	Args []Arg
	// Cancellable is set if that function takes an AbortSignal after them, which is not sent.
	Cancellable bool
	// Stream is set if the answer is a stream of results.
	Stream  bool
	Returns Type
	At      textfile.Place
}

// An Arg is one argument of an endpoint.
type Arg struct {
	// Name is the name on the wire. The Host looks some objects up by an id: its "agent" is sent as "agentId".
	Name string
	// Lookup is the kind of such an object, as "agent". A client that is bound to one leaves the argument out.
	Lookup string
	// Optional is set if a call may lack the field: the parameter has a "?", or its type takes undefined.
	Optional bool
	Type     Type
}

// Signature prints the endpoint on one line, without the Promise or the stream that is written around its result.
func (e *Endpoint) Signature() string {
	args := lists.Map(e.Args, func(a Arg) string { return ts.Param{Name: a.Name, Type: a.Type.Text, Optional: a.Optional}.String() })
	result, written := e.Returns.Text, ts.ParseType(e.Returns.Text)
	if kind, _ := types.Peel(written); (kind == types.Promise || e.Stream) && written.Kind == ts.NamedType && len(written.Args) > 0 {
		result = written.Args[0].Text
	}
	return fmt.Sprintf("%s(%s): %s", e.Name, strings.Join(args, ", "), cmp.Or(result, "unknown"))
}

const (
	directMark = "Remote"
	scopedMark = "RemoteScope"
)

// decorators returns the decorators of endpoints that a module with a class imports, by their local names.
func decorators(module *ts.Module) map[string]string {
	if !slices.ContainsFunc(module.Decls, func(d ts.Decl) bool { return d.Kind == ts.Class }) {
		return nil
	}
	marks := map[string]string{}
	for _, mark := range []string{directMark, scopedMark} {
		if local := imported(module, mark); local != "" {
			marks[local] = mark
		}
	}
	return marks
}

// readEndpoints reads the decorated methods of each class of a file.
func (r *reader) readEndpoints(f *ts.File, marks map[string]string) {
	for body := 0; body < len(f.Tokens); body = f.Next(body) {
		for i := body + 1; f.Is(body, "{") && i < f.Match(body); i = f.Next(i) {
			if mark := marks[f.Text(i+1)]; f.Is(i, "@") && mark != "" {
				if err := r.readEndpoint(f, body, i, mark); err != nil {
					r.doubt(fmt.Sprintf("%s: %v", f.Place(i), err))
				}
			}
		}
	}
}

// readEndpoint reads the method after the decorator that starts at token at, in the class whose brace is body.
func (r *reader) readEndpoint(f *ts.File, body, at int, mark string) error {
	class, method := r.decorated(f, at)
	if method == nil {
		return fmt.Errorf("@%s is not on a method of a class", mark)
	}
	e := Endpoint{Implementation: method.Name, Method: method.Name, At: textfile.Place{File: class.File, Line: method.Line}}
	if e.Service, e.Namespace = r.binding(f, body, class); e.Namespace == "" {
		return fmt.Errorf("the Remote namespace of %s is not a constant", class.Name)
	}
	given := r.arguments(f, at+2, class)
	if mark == scopedMark {
		if len(given) == 0 || given[0].Kind != ts.StringValue {
			return fmt.Errorf("the scope of %s is not a constant", method.Name)
		}
		e.Args, given = []Arg{r.scopeArg(given[0].Text)}, given[1:]
	}
	for _, value := range given {
		if e.Method = option(value, "name", e.Method); e.Method == "" {
			return fmt.Errorf("the Remote name of %s is not a constant", method.Name)
		}
		e.Stream = e.Stream || value.Kind == ts.ObjectValue && option(value, "mode", "") == "stream"
	}
	e.Name, e.Returns = e.Namespace+"/"+e.Method, Type{method.Returns, e.At}
	signature := r.Types().Signature(class.Member(method))
	for i, param := range method.Params {
		if slices.ContainsFunc(signature.Param(i).Parts(), (*types.Type).IsAbortSignal) {
			e.Cancellable = true
		} else {
			e.Args = append(e.Args, r.arg(class, param, signature.Param(i), e.At))
		}
	}
	r.api.Endpoints = append(r.api.Endpoints, e)
	return nil
}

// decorated returns the class and the method that the decorator at a token stands before.
func (r *reader) decorated(f *ts.File, at int) (harness.Decl, *ts.Decl) {
	// The parameters are the first brackets that are no decorator's.
	open := at + 2
	for f.Kind(open) != ts.EOF && (!f.Is(open, "(") || f.Is(open-2, "@")) {
		open = f.Next(open)
	}
	class, ok := r.DeclAt(f.Place(open - 1))
	for i := 0; ok && i < len(class.Members); i++ {
		if m := &class.Members[i]; m.Kind == ts.Method && m.Name == f.Text(open-1) {
			return class, m
		}
	}
	return class, nil
}

// arguments returns the values of the call whose bracket is open, with constants in place of their names.
func (r *reader) arguments(f *ts.File, open int, class harness.Decl) []ts.Value {
	if !f.Is(open, "(") {
		return nil
	}
	var values []ts.Value
	for _, span := range f.List(open) {
		class.Decl = &ts.Decl{Value: new(f.ValueOf(span))}
		values = append(values, r.Value(class))
	}
	return values
}

// option returns a string that is given alone or under a key of an object. It returns fallback for an
// object without the key, and "" for what is no constant.
func option(value ts.Value, key, fallback string) string {
	if value.Kind == ts.ObjectValue {
		i := slices.IndexFunc(value.Items, func(item ts.Value) bool { return item.Key == key || item.Key == "" })
		if i < 0 {
			return fallback
		}
		value = value.Items[i]
	}
	if value.Kind != ts.StringValue {
		return ""
	}
	return value.Text
}

// binding returns the service and the namespace of a class. It gives them as (…, service, {namespace})
// to bindTypertRemote, or else to its base class.
func (r *reader) binding(f *ts.File, body int, class harness.Decl) (service, namespace string) {
	for _, callee := range []string{"bindTypertRemote", "super"} {
		for i := body; i < f.Match(body); i++ {
			if !f.Is(i, callee) {
				continue
			}
			if given := r.arguments(f, i+1, class); len(given) > 1 {
				service = option(given[1], "", "")
				if len(given) > 2 {
					return service, option(given[2], "namespace", service)
				}
				return service, service
			}
		}
	}
	return "", ""
}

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
