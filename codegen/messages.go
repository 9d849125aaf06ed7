package codegen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/dshlock/dshlock/codegen/shape"
)

// A family is one kind of message, and the words that its Go names are made of.
type family struct {
	prefix, input string
	// apart goes before the name of a type if another family has taken that name.
	apart string
	// doc is the comment of its constants, and inputDoc starts that of an input's type.
	doc, inputDoc string
	// sent is set if a host writes the input, and not the result.
	sent bool
	// own is set if each input has a type of its own, so that a type switch can tell it from every other.
	own bool
}

var (
	records       = &family{prefix: "Record", input: "Data", inputDoc: "is the data of ", apart: "Record", doc: "The types of record in a Session.", own: true}
	requests      = &family{prefix: "Method", input: "Params", inputDoc: "holds the params of ", apart: "Request", doc: "The requests of the SDK protocol.", sent: true}
	notifications = &family{prefix: "Method", input: "Params", inputDoc: "holds the params of ", apart: "Notification", doc: "The notifications of the SDK protocol."}
	endpoints     = &family{prefix: "Endpoint", input: "Args", inputDoc: "holds the arguments of ", apart: "Remote", doc: "The Remote endpoints.", sent: true}
	hostRequests  = &family{prefix: "Method", input: "Params", inputDoc: "holds the params of ", apart: "Host", doc: "The requests that the Harness sends in the SDK protocol."}
	errorCodes    = &family{prefix: "Code", input: "Details", inputDoc: "holds the details of ", apart: "Error", doc: "The codes with which an endpoint fails.", own: true}
	events        = &family{prefix: "Event", input: "Payload", inputDoc: "is the payload of ", apart: "Forwarded", doc: "The events that the Host forwards.", own: true}
)

// A message is a record, a method or an endpoint with its Go names. A type's name is empty where there is no value.
type message struct {
	shape.Message
	*family
	constant, inputType, resultType, uplinkType string
}

// A root is a shape that a message carries, and the place of its type. See [family] for own and sent.
type root struct {
	shape *shape.Shape
	place
	own, sent bool
}

// messages makes the types of an API, in two rounds. Programs depend on the names of the first, so nothing
// that only the second reaches may take one.
func (g *generator) messages(api *shape.API) (messages []*message) {
	roots := []root{{shape: api.Header, place: place{name: g.reserve(api.Header, "SessionHeader", "Log"), doc: "is the header of a Session"}}}
	add := func(fam *family, list []shape.Message) {
		for _, m := range list {
			made := &message{Message: m, family: fam}
			messages, roots = append(messages, made), append(roots, g.nameMessage(made)...)
		}
	}
	add(records, api.Records)
	add(requests, api.Requests)
	add(notifications, api.Notifications)
	add(endpoints, api.Endpoints)
	g.defineRoots(roots)

	roots = nil
	add(records, api.PluginRecords)
	add(hostRequests, api.HostRequests)
	add(errorCodes, api.Errors)
	add(events, api.Events)
	for _, m := range messages {
		if hasValue(m.Uplink) {
			m.uplinkType = g.reserve(m.Uplink, goName(m.Name)+"Input", m.apart)
			roots = append(roots, root{m.Uplink, m.placeOf(m.uplinkType, "is each item that a client sends to "), false, true})
		}
	}
	g.defineRoots(roots)
	return messages
}

func (m *message) placeOf(name, doc string) place {
	return place{name: name, doc: doc + m.constant, file: m.File}
}

// nameMessage claims the names of a message's constant, input and result.
func (g *generator) nameMessage(m *message) (roots []root) {
	name := goName(m.Name)
	m.constant = g.names.claim(m.prefix+name, m.prefix+m.apart+name)
	if m.family == records {
		g.records[m.Name] = true
	}
	if m.own || hasValue(m.Input) {
		m.inputType = g.reserve(m.Input, name+m.input, m.apart)
		roots = append(roots, root{m.Input, m.placeOf(m.inputType, m.inputDoc), m.own, m.sent})
	}
	if hasValue(m.Result) {
		what := "is the result of "
		if m.Stream {
			what = "is each item of the stream of "
		}
		m.resultType = g.reserve(m.Result, name+"Result", m.apart)
		roots = append(roots, root{m.Result, m.placeOf(m.resultType, what), false, !m.sent})
	}
	return roots
}

// defineRoots makes the types of some roots, which have their names. The names that the Harness declares
// are given out next, and last those made up for types that it writes in place.
func (g *generator) defineRoots(roots []root) {
	g.nameDeclarations(roots)
	for _, r := range roots {
		g.root(r.shape, r.place, r.own)
	}
	g.markSent(roots)
}

func hasValue(s *shape.Shape) bool { return s != nil && !s.Core().IsNever() }

// reserve claims the name of a message's type. Where the Harness has that name for it too, the two are one type.
func (g *generator) reserve(s *shape.Shape, name, apart string) string {
	claimed := g.names.claim(name, apart+name)
	if d := declarationOf(s); goName(s.Name) == claimed && g.declared[d] == "" && s.Core() == s {
		g.declared[d] = claimed
	}
	return claimed
}

// root declares the type of a message. It is an alias where the Harness has another name for the type,
// unless it has to be its own.
func (g *generator) root(s *shape.Shape, at place, own bool) {
	at.path = at.name
	switch core := s.Core(); {
	case g.declared[declarationOf(s)] == at.name && !isRaw(s):
		g.typeOf(s, at)
		t := g.types[at.name]
		t.doc = at.doc + strings.TrimPrefix(t.doc, "is the Harness's "+s.Name)
	case own && core == s || core == s && s.Name == "" && needsName(s):
		at.file = cmp.Or(s.File, at.file)
		g.define(s, at)
	default:
		t := g.add(at)
		at.name, at.doc = at.name+"Value", "is the value of "+at.name
		t.alias, t.underlying = !own, g.valueOf(s, at, false)
		if own { // a pointer type can have no methods
			t.underlying = g.raw(at, "it may be null or absent")
		}
	}
}

func (f file) messages(messages []*message) {
	for _, fam := range []*family{records, requests, notifications, hostRequests, endpoints, errorCodes, events} {
		var constants []jen.Code
		for _, m := range messages {
			if m.family == fam && fam != endpoints { // whose methods have their comments
				constants = append(constants, paragraphs(m.Doc))
			}
			if m.family == fam {
				constants = append(constants, jen.Id(m.constant).Op("=").Lit(m.Name))
			}
		}
		if constants != nil {
			f.Line()
			f.Comment("// " + fam.doc)
			f.Const().Defs(constants...)
		}
	}
}

func (f file) decoders(messages []*message) {
	f.decoder(messages, records, "Record", "recordType", "data", "record type")
	f.decoder(messages, notifications, "Notification", "method", "params", "notification")
	f.decoder(messages, hostRequests, "HostRequest", "method", "params", "request")
	f.decoder(messages, errorCodes, "Details", "code", "details", "code of an error")
	f.decoder(messages, events, "Event", "event", "payload", "forwarded event")
}

// decoder writes the function that decodes the input of any message of a family. Only records and
// notifications have one even where the commit has no such message.
func (f file) decoder(messages []*message, fam *family, noun, key, data, unknown string) {
	if fam != records && fam != notifications && !slices.ContainsFunc(messages, func(m *message) bool { return m.family == fam }) {
		return
	}
	f.comment("ErrUnknown"+noun, fmt.Sprintf("is the error, under errors.Is, for a %s that Commit does not declare, such as a plugin's own.", unknown))
	f.Var().Id("ErrUnknown" + noun).Op("=").Id("errors.New").Call(jen.Lit("unknown " + unknown))

	f.comment("Decode"+noun, fmt.Sprintf("returns a pointer to the %s type of that %s, filled from %s. The value is nil after any error but ErrMismatch.", fam.input, unknown, data))
	f.Func().Id("Decode"+noun).Params(jen.Id(key).String(), jen.Id(data).Index().Byte()).Params(jen.Any(), jen.Error()).Block(
		jen.Var().Id("value").Any(),
		jen.Switch(jen.Id(key)).BlockFunc(func(cases *jen.Group) {
			for _, m := range messages {
				if m.family == fam && m.inputType == "" {
					cases.Case(jen.Id(m.constant)).Block(jen.Return(jen.Nil(), jen.Nil()))
				} else if m.family == fam {
					cases.Case(jen.Id(m.constant)).Block(jen.Id("value").Op("=").New(jen.Id(m.inputType)), m.naming(data))
				}
			}
		}),
		jen.If(jen.Id("value").Op("==").Nil()).Block(
			jen.Return(jen.Nil(), jen.Id("fmt.Errorf").Call(jen.Lit("%w %q"), jen.Id("ErrUnknown"+noun), jen.Id(key))),
		),
		jen.Return(jen.Id("dshDecode").Call(jen.Id(data), jen.Id("value"))),
	)
}

// naming returns the statement that gives keys to an input that is sent as an array, or nil.
func (m *message) naming(data string) jen.Code {
	if !m.Positional {
		return nil
	}
	args := []jen.Code{jen.Id(data)}
	for _, field := range m.Input.Fields {
		args = append(args, jen.Lit(field.Name))
	}
	return jen.Id(data).Op("=").Id("dshNamed").Call(args...)
}

// fixedNames are the names that [file.decoders] and the codec declare.
var fixedNames = strings.Fields(`DecodeRecord ErrUnknownRecord DecodeNotification ErrUnknownNotification DecodeHostRequest ErrUnknownHostRequest
	DecodeDetails ErrUnknownDetails DecodeEvent ErrUnknownEvent ErrMismatch EndpointCaller Endpoints NewEndpoints`)

// isEnvelope reports whether s is a whole Session record of any type, with that type and its data.
func (g *generator) isEnvelope(s *shape.Shape) bool {
	return s.Kind == shape.Union && len(s.Parts) > 1 && !slices.ContainsFunc(s.Parts, func(part *shape.Shape) bool {
		tag := part.Field("type")
		return tag == nil || !g.records[tag.Shape.Value] || part.Field("data") == nil
	})
}

// envelope returns one object for all of those records. Its data stays JSON, for DecodeRecord.
func envelope(s *shape.Shape) *shape.Shape {
	merged := s.Merged()
	merged.Field("type").Shape, merged.Field("data").Shape = &shape.Shape{Kind: shape.String}, &shape.Shape{Kind: shape.Any}
	return merged
}

// endpoints writes the methods of the codec's type Endpoints.
func (f file) endpoints(messages []*message) {
	names := namespace{}
	for _, m := range messages {
		if m.family != endpoints {
			continue
		}
		name, result := names.claim(goName(m.Name)), cmp.Or(m.resultType, rawType)
		params := "ctx context.Context, args " + m.inputType
		results, body := "("+result+", error)", fmt.Sprintf("return dshCall[%s](ctx, e, %s, args)", result, m.constant)
		switch {
		case m.Stream:
			input := "nil"
			if m.uplinkType != "" {
				input, params = "input", params+", input func(yield func("+m.uplinkType+") bool)"
			}
			results = "func(yield func(" + result + ", error) bool)"
			body = fmt.Sprintf("return dshStream[%s, %s](ctx, e, %s, args, %s)", result, cmp.Or(m.uplinkType, "any"), m.constant, input)
		case m.resultType == "":
			results, body = "error", fmt.Sprintf("_, err := e.caller.Call(ctx, %s, args)\nreturn err", m.constant)
		}
		f.comment(name, "calls "+m.Name+".", m.Doc)
		f.Id(fmt.Sprintf("func (e Endpoints) %s(%s) %s {\n%s\n}", name, params, results, body))
	}
}
