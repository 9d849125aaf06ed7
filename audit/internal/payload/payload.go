// Package payload works out the shapes of what a commit of the Harness persists and sends.
//
// A type that is not data, that needs inference, or that comes from outside the workspace is opaque,
// with the reason.
package payload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/codegen/shape"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// Read returns the API of a commit. It fails if a part of the commit cannot be read, since a list could then lack something.
func Read(s *harness.Surface) (*shape.API, error) {
	c, sent := newConverter(s), wire.Read(s)
	c.documents = true
	doubt := cmp.Or(sent.Incomplete, s.Records().Incomplete)
	// keys returns a message for each key of some interfaces, of which a commit may have none.
	keys := func(names ...string) (messages []shape.Message) {
		for _, name := range names {
			table := s.MembersOf(c.exported(name, types.Never))
			doubt, messages = cmp.Or(doubt, table.Incomplete), append(messages, c.messages(table)...)
		}
		slices.SortStableFunc(messages, func(a, b shape.Message) int { return cmp.Compare(a.Name, b.Name) })
		return messages
	}
	api := &shape.API{
		Header:  c.shapeOf(c.exported("SessionHeader", &types.Type{Reason: "no package declares SessionHeader"})),
		Records: c.messages(s.Records()), PluginRecords: keys("PluginRecordMap"), Errors: keys("RemoteErrorDetailsMap"),
		Requests: keys(wire.RequestMap), Notifications: keys(wire.NotificationMap),
		HostRequests: keys("HarnessSdkHostRequestMap", "HarnessSdkClientRequestMap"),
	}
	if doubt != "" {
		return nil, fmt.Errorf("the types of %.12s cannot be listed in full: %s", s.Commit.ID, doubt)
	}
	api.Endpoints, api.Events = lists.Map(sent.Endpoints, c.endpoint), lists.Map(sent.Events, c.event)
	c.finish()
	splitRequests(api.Requests)
	splitRequests(api.HostRequests)
	return api, nil
}

// splitRequests takes apart each input, which has the keys "params" and "result".
func splitRequests(requests []shape.Message) {
	missing := &shape.Field{Shape: opaque("its type is not declared")}
	for i, m := range requests {
		requests[i].Input, requests[i].Result = cmp.Or(m.Input.Field("params"), missing).Shape, cmp.Or(m.Input.Field("result"), missing).Shape
	}
}

func (c *converter) endpoint(e wire.Endpoint) shape.Message {
	m := shape.Message{Name: e.Name, File: e.At.File, Input: &shape.Shape{Kind: shape.Object}, Stream: e.Stream}
	m.Doc = c.Doc(harness.Decl{Decl: &ts.Decl{Name: e.Implementation, Line: e.At.Line}, File: e.At.File})
	for _, arg := range e.Args {
		m.Input.Fields = append(m.Input.Fields, &shape.Field{Name: arg.Name, Optional: arg.Optional, Shape: c.shapeOf(c.written(arg.Type))})
	}
	// A stream is an AsyncIterable<Out> or the like, or a RemoteStream<Out, In>.
	result := c.written(e.Returns).Awaited()
	if e.Stream && len(result.Args) > 0 {
		if result.Name == "RemoteStream" && len(result.Args) > 1 {
			m.Uplink = c.shapeOf(result.Args[1])
		}
		result = result.Args[0]
	}
	m.Result = c.shapeOf(result)
	return m
}

// event returns a forwarded event as the gateway sends it: a list of its arguments or, if it waits for
// an answer, its first argument without the Agent and the signal.
func (c *converter) event(e wire.Event) shape.Message {
	m := shape.Message{Name: e.Name, Input: opaque("the event is not declared")}
	decls := c.Events("").Get(e.Name).Decls
	if len(decls) == 0 || !decls[0].Has(ts.Callable) {
		return m
	}
	signature := decls[0].Overload()
	m.File, m.Doc, m.Input, m.Positional = decls[0].File, c.Doc(decls[0]), &shape.Shape{Kind: shape.Object}, !e.Waterfall
	if m.Positional {
		for i, param := range decls[0].Params {
			m.Input.Fields = append(m.Input.Fields, &shape.Field{Name: param.Name, Optional: param.Optional, Shape: c.shapeOf(signature.Param(i))})
		}
		return m
	}
	m.Result = c.shapeOf(signature.Result().Awaited())
	if request := signature.Param(0).Members(); request == nil {
		m.Input = opaque("the request is no plain object")
	} else {
		m.Input.Fields = c.fields(slices.DeleteFunc(slices.Clone(request.List()), func(key *types.Member) bool { return key.Name == "agent" || key.Name == "signal" }))
	}
	return m
}

// Records returns the outline of the data of each type of Session record. The result is cached.
func Records(s *harness.Surface) map[string]shape.Outline {
	return harness.Remember(s, "record outlines", func() (map[string]shape.Outline, bool) {
		c, outlines := newConverter(s), map[string]shape.Outline{}
		records := c.messages(s.Records())
		c.finish()
		for _, record := range records {
			outlines[record.Name] = record.Input.Outline()
		}
		return outlines, s.Records().Incomplete == ""
	})
}

// Of returns the shape of a type that the source writes, such as an endpoint's argument.
func Of(s *harness.Surface, t wire.Type) *shape.Shape {
	c := newConverter(s)
	defer c.finish()
	return c.shapeOf(c.written(t))
}

// messages returns a message for each key of a table, with what that key holds as its input.
func (c *converter) messages(table harness.Table) (messages []shape.Message) {
	for _, key := range table.Symbols {
		d := key.Decls[0]
		messages = append(messages, shape.Message{Name: key.Name, File: d.File, Doc: c.doc(d), Input: c.shapeOf(d.Held())})
	}
	return messages
}

func (c *converter) written(t wire.Type) *types.Type {
	d, ok := c.DeclAt(t.At)
	if !ok {
		return &types.Type{Reason: "its type is not declared"}
	}
	return c.Types().Eval(d, t.Text)
}

// exported returns the type with that name that the records' own module knows, or else the first that
// any file exports, or else the fallback.
func (c *converter) exported(name string, fallback *types.Type) *types.Type {
	for _, record := range c.Records().Symbols {
		if symbol := c.Resolve(record.Decls[0], name); len(symbol.Decls) > 0 {
			return c.TypeOf(symbol)
		}
	}
	files, _ := c.SourcesWith(name)
	for i, module := range c.Modules(files) {
		if at := slices.IndexFunc(module.Decls, func(d ts.Decl) bool { return d.Name == name && d.Has(ts.Exported) }); at >= 0 {
			return c.written(wire.Type{Text: name, At: textfile.Place{File: files[i], Line: module.Decls[at].Line}})
		}
	}
	return fallback
}

// maxShapes bounds one conversion, since a generic type can name ever larger instances of itself.
const maxShapes = 50_000

// A converter turns types into the shapes that their values have as JSON.
type converter struct {
	*harness.Surface
	shapes map[*types.Type]*shape.Shape
	// pending fills in the fields, which wait so that a shape can hold itself.
	pending []func()
	// documents is set if shapes get their doc comments, which takes reading their files again.
	documents bool
}

func newConverter(s *harness.Surface) *converter {
	return &converter{Surface: s, shapes: map[*types.Type]*shape.Shape{types.Bool: {Kind: shape.Bool}}}
}

// finish fills in every field that is left.
func (c *converter) finish() {
	for i := 0; i < len(c.pending); i++ {
		c.pending[i]()
	}
}

func opaque(format string, args ...any) *shape.Shape {
	return &shape.Shape{Reason: fmt.Sprintf(format, args...)}
}

// shapeOf returns the shape of a type. An instance of a generic type has no name of its own.
func (c *converter) shapeOf(t *types.Type) *shape.Shape {
	if c.shapes[t] != nil {
		return c.shapes[t]
	}
	if len(c.shapes) > maxShapes {
		return opaque("it is past the limit of %d types", maxShapes)
	}
	s := c.convert(t)
	if t.Name != "" && len(t.Args) == 0 && s.Kind != shape.Opaque && s.Kind != shape.Bytes {
		named := *s
		named.Doc = c.typeDoc(t)
		if named.Name, named.File, s = t.Name, t.File, &named; c.PackageOf(t.File) != nil {
			named.Package = c.PackageOf(t.File).Name
		}
	}
	c.shapes[t] = s
	return s
}

var scalars = map[types.Kind]shape.Kind{
	types.Any: shape.Any, types.Top: shape.Any, types.Undefined: shape.Undefined, types.Null: shape.Null,
	types.Boolean: shape.Bool, types.Number: shape.Number, types.String: shape.String,
}

func (c *converter) convert(t *types.Type) *shape.Shape {
	switch m := t.Members(); {
	case scalars[t.Kind] != shape.Opaque:
		return &shape.Shape{Kind: scalars[t.Kind], Literal: t.Literal, Value: t.Value}
	case t.IsBytes():
		return &shape.Shape{Kind: shape.Bytes}
	case t.Flags&types.Inexact != 0:
		return opaque("it needs a type checker")
	case t.Kind == types.Union:
		union := shape.Unite(lists.Map(t.Operands, c.shapeOf)...)
		if t.Flags&types.Open != 0 && (union.Kind != shape.Union || !union.Open) {
			return union.Opened()
		}
		return union
	case t.Kind == types.Array:
		return &shape.Shape{Kind: shape.Array, Fields: c.fields(t.Places), Rest: c.field("", false, t.Elem)}
	case m == nil && t.Name != "" && t.File == "":
		return opaque("%s is not declared in the Harness", t.Name)
	case m == nil:
		return opaque("%s", cmp.Or(t.Reason, "it may be any object"))
	case m.Class || t.IsFunction():
		return opaque("%s is a class or a function, not data", cmp.Or(t.Name, "it"))
	case m.Incomplete != "":
		return opaque("%s", m.Incomplete)
	default:
		object := &shape.Shape{Kind: shape.Object, Open: m.Open, Fields: c.fields(m.List())}
		if m.Index != nil {
			object.Rest = c.field("", false, m.Index.Type)
		}
		return object
	}
}

// fields returns the members that JSON has, which leaves out methods and symbols.
func (c *converter) fields(members []*types.Member) (fields []*shape.Field) {
	for _, m := range members {
		if !m.Has(ts.Computed) && (m.Decls == nil || m.Decls[0].Syntax().Kind == ts.Property) {
			field := c.field(m.Name, m.Optional, m.Type)
			field.Doc, fields = c.doc(m.Decls...), append(fields, field)
		}
	}
	return fields
}

func (c *converter) field(name string, optional bool, held func() *types.Type) *shape.Field {
	f := &shape.Field{Name: name, Optional: optional}
	c.pending = append(c.pending, func() { f.Shape = c.shapeOf(held()) })
	return f
}

// doc returns the first doc comment of some declarations.
func (c *converter) doc(decls ...types.Decl) (text string) {
	for i := 0; c.documents && text == "" && i < len(decls); i++ {
		text = c.Doc(harness.Decl{Decl: decls[i].Syntax(), File: decls[i].Place().File})
	}
	return text
}

// typeDoc returns the doc comment of a type with a name.
func (c *converter) typeDoc(t *types.Type) string {
	if !c.documents || t.File == "" {
		return ""
	}
	decls := c.Modules([]string{t.File})[0].Decls
	if i := slices.IndexFunc(decls, func(d ts.Decl) bool { return d.Name == t.Name && d.DeclaresType() }); i >= 0 {
		return c.Doc(harness.Decl{Decl: &decls[i], File: t.File})
	}
	return ""
}
