// Package wire reads what a commit of the Harness answers over the network: its Remote endpoints, the
// routes of its web API, and the methods of its SDK protocol. Each is found by its declaration, in
// whichever package that lies.
package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// An API is what one commit answers. Its lists are in byte order of name.
type API struct {
	Endpoints []Endpoint
	// Routes is empty where the commit has no web API beside its Remote endpoints.
	Routes []Route
	// Requests and Notifications are the methods of the SDK protocol. A request's type has the members
	// "params" and "result", and a notification's type is its params.
	Requests, Notifications []Method
	// Events are the Host's events that a Client gets. It is nil if they are not known.
	Events []Event
	// Incomplete says why there may be more. A name that the lists lack is then unknown, not absent.
	Incomplete string
}

// A Type is a type as the Harness's source writes it.
type Type struct {
	// Text is empty where the source writes none.
	Text string
	// At is the declaration that writes it; see [harness.Surface.DeclAt].
	At textfile.Place
}

// A Method is a name on the wire, and the type that goes with it.
type Method struct {
	Name string
	Type Type
}

// A Route is a path of the web API.
type Route struct {
	// Name is what follows "/api/" in the path, such as "session.list".
	Name string
	At   textfile.Place
}

// An Event is an event that the Host forwards.
type Event struct {
	Name string
	// Waterfall is set if the Host waits for a Client's answer.
	Waterfall bool
}

// eventList is the constant that lists the forwarded events.
const eventList = "API_REMOTE_FORWARDED_EVENTS"

// The interfaces whose keys are names on the wire.
const (
	routeMap        = "RpcMethodMap"
	RequestMap      = "HarnessSdkRequestMap"
	NotificationMap = "HarnessSdkNotificationMap"
)

const routePrefix = "/api/"

// Read returns the API of a commit. The first call for a commit needs the declarations of its whole
// workspace, and later ones need one entry of the cache.
func Read(s *harness.Surface) *API {
	return harness.Remember(s, "wire", func() (*API, bool) {
		r := reader{Surface: s}
		r.read()
		return &r.api, r.api.Incomplete == ""
	})
}

// Endpoint returns the endpoint with that wire name, such as "commands/execute", or nil.
func (a *API) Endpoint(name string) *Endpoint {
	if i := slices.IndexFunc(a.Endpoints, func(e Endpoint) bool { return e.Name == name }); i >= 0 {
		return &a.Endpoints[i]
	}
	return nil
}

type reader struct {
	*harness.Surface
	api API
}

// doubt keeps the first reason to think the API incomplete.
func (r *reader) doubt(reason string) { r.api.Incomplete = cmp.Or(r.api.Incomplete, reason) }

func (r *reader) read() {
	files, incomplete := r.SourcesWith(directMark, scopedMark, routeMap, RequestMap, NotificationMap, eventList)
	r.doubt(incomplete)
	for i, module := range r.Modules(files) {
		if marks := decorators(module); len(marks) > 0 {
			r.withTokens(files[i], func(f *ts.File) { r.readEndpoints(f, marks) })
		}
		if imported(module, routeMap) != "" {
			r.withTokens(files[i], r.readPaths)
		}
		for _, route := range r.keys(files[i], module, routeMap) {
			r.api.Routes = append(r.api.Routes, Route{route.Name, route.Type.At})
		}
		r.api.Requests = append(r.api.Requests, r.keys(files[i], module, RequestMap)...)
		r.api.Notifications = append(r.api.Notifications, r.keys(files[i], module, NotificationMap)...)
		if list, ok := r.declared(files[i], module, eventList); ok {
			r.api.Events = events(r.Value(list))
		}
	}
	r.api.Endpoints = byName(r.api.Endpoints, func(e Endpoint) string { return e.Name })
	r.api.Routes = byName(r.api.Routes, func(route Route) string { return route.Name })
	r.api.Requests = byName(r.api.Requests, func(m Method) string { return m.Name })
	r.api.Notifications = byName(r.api.Notifications, func(m Method) string { return m.Name })
}

// byName sorts a list, and keeps the first item of each name.
func byName[T any](list []T, name func(T) string) []T {
	slices.SortStableFunc(list, func(a, b T) int { return strings.Compare(name(a), name(b)) })
	return slices.CompactFunc(list, func(a, b T) bool { return name(a) == name(b) })
}

// imported returns the local name under which a module imports name, or "".
func imported(module *ts.Module, name string) string {
	for _, imp := range module.Imports {
		for _, b := range imp.Names {
			if b.Name == name && !imp.Reexport {
				return b.As
			}
		}
	}
	return ""
}

// withTokens reads a file again, for what its declarations leave out.
func (r *reader) withTokens(name string, read func(*ts.File)) {
	text, err := r.Commit.ReadText(name)
	var f *ts.File
	if err == nil {
		f, err = ts.Tokenize(name, text)
	}
	if err != nil {
		r.doubt(err.Error())
		return
	}
	defer f.Release()
	read(f)
}

// declared returns the declaration with that name, if the module has one.
func (r *reader) declared(file string, module *ts.Module, name string) (harness.Decl, bool) {
	i := slices.IndexFunc(module.Decls, func(d ts.Decl) bool { return d.Name == name })
	if i < 0 {
		return harness.Decl{}, false
	}
	return r.DeclAt(textfile.Place{File: file, Line: module.Decls[i].Line})
}

// events reads a list whose items are names, or objects with an event and its mode.
func events(list ts.Value) (found []Event) {
	for _, item := range list.Items {
		name := option(item, "event", "")
		if name == "" || list.Kind != ts.ArrayValue {
			return nil
		}
		found = append(found, Event{name, item.Kind == ts.ObjectValue && option(item, "mode", "") == "waterfall"})
	}
	return byName(found, func(e Event) string { return e.Name })
}

// keys returns the members of the interface with that name, if the module has one.
func (r *reader) keys(file string, module *ts.Module, name string) []Method {
	d, ok := r.declared(file, module, name)
	if !ok {
		return nil
	}
	members := r.Members(r.Resolve(d, name))
	r.doubt(members.Incomplete)
	var methods []Method
	for _, member := range members.Symbols {
		methods = append(methods, Method{member.Name, Type{member.Decls[0].Type, member.Decls[0].Place()}})
	}
	return methods
}

// readPaths adds the routes that a user of the route map spells out, such as those of event streams.
func (r *reader) readPaths(f *ts.File) {
	for i := range f.Tokens {
		if f.Kind(i) != ts.String {
			continue
		}
		if name, ok := strings.CutPrefix(f.Value(i), routePrefix); ok && name != "" {
			r.api.Routes = append(r.api.Routes, Route{name, f.Place(i)})
		}
	}
}
