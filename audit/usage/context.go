package usage

import (
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// contextMember returns the property name of a context.
func (s *scanner) contextMember(ctx *value, name string, i int) *value {
	switch name {
	case "root":
		return ctx
	case "reflect":
		return &value{kind: reflectKind, guess: ctx.guess}
	case "request", "response", "req", "res", "body", "canvas":
		if ctx.guess != nil {
			ctx.guess.refuted = true
		}
	}
	return s.reach(ctx, Service, name, i)
}

// reach lists a ref that starts from a context.
func (s *scanner) reach(ctx *value, op Op, name string, i int) *value {
	ref := s.add(op, name, i)
	if ctx != nil {
		ref.guess = ctx.guess
	}
	return &value{kind: refKind, ref: ref}
}

// knownMethod reads the call at open of the method name, if that is one whose
// arguments name services, events, records or slots.
func (s *scanner) knownMethod(owner *value, name string, at, open int) (*value, bool) {
	switch {
	case owner.is(contextKind) || owner.is(reflectKind):
		return s.contextMethod(owner, name, open)
	case name == "$on" || name == "$once":
		s.listen(nil, open)
		return nil, true
	case name == "then" && owner.is(promiseKind):
		s.arguments(open, firstParameter(owner.inner))
		return nil, true
	case name == "catch" && owner.is(promiseKind):
		owner.inner.test()
		s.arguments(open, noCallback)
		return owner, true
	case owner.is(listKind) && VisitsElements(name):
		s.arguments(open, firstParameter(owner.inner))
		return nil, true
	case owner.is(arrayKind) && (name == "includes" || name == "has") && s.namesType(s.Match(open)-1):
		s.records(owner)
	case (name == "mock" || name == "doMock") && s.Kind(open+1) == tsread.String && s.Is(open+2, ","):
		s.mocked = append(s.mocked, s.Value(open+1))
	case name == "append" || name == "renderSlot":
		s.firstName(name == "append", open)
	case (name == "inject" || name == "register") && (s.Is(at-2, "slots") || owner.is(refKind) && owner.ref.isSlots()):
		s.firstName(false, open)
	}
	return nil, false
}

// VisitsElements reports whether name is a method of lists that passes each
// element to a callback.
func VisitsElements(name string) bool {
	switch name {
	case "map", "flatMap", "filter", "find", "findLast", "findIndex", "findLastIndex", "some", "every", "forEach":
		return true
	}
	return false
}

func (r *Ref) isSlots() bool {
	return r.Name == "slots" && r.Of == nil || r.cast != nil && r.cast.isSlots()
}

func (s *scanner) contextMethod(ctx *value, name string, open int) (*value, bool) {
	child := firstParameter(&value{kind: contextKind})
	switch name {
	case "on", "once":
		s.listen(ctx, open)
	case "get":
		if service := s.peekName(open + 1); service != nil {
			return s.reach(ctx, Lookup, service.text, service.at), true
		}
		s.arguments(open, noCallback)
	case "emit", "parallel", "serial", "bail", "waterfall":
		s.emit(ctx, s.arguments(open, noCallback))
	case "extend", "isolate", "intercept":
		s.arguments(open, noCallback)
		return ctx, true
	case "inject", "plugin", "provide", "effect":
		if name == "effect" || name == "provide" {
			child = noCallback
		}
		args := append(s.arguments(open, child), entry{})
		if ctx.guess != nil {
			ctx.guess.confirmed = true
		}
		switch name {
		case "inject":
			s.inject(args[0].value)
		case "provide":
			s.provide(args[0].value)
		}
	default:
		return nil, false
	}
	return nil, true
}

// peekName returns the string, or the constant that holds one, that is all of
// the argument or property value at i; or nil. It lists no ref.
func (s *scanner) peekName(i int) *value {
	if after := s.Text(i + 1); after != "," && after != ")" && after != "}" && after != "as" {
		return nil
	}
	var v *value
	if s.Kind(i) == tsread.String {
		v, _ = s.primary(i)
	} else if s.Kind(i) == tsread.Name {
		v = s.lookup(i)
	}
	if !v.is(textKind) {
		return nil
	}
	return v
}

func (s *scanner) listen(ctx *value, open int) {
	event := s.peekName(open + 1)
	if event == nil {
		s.arguments(open, noCallback)
		return
	}
	ref := s.reach(ctx, Listen, event.text, event.at).ref
	s.arguments(open, s.callbacksOf(ref))
}

// emit lists the event that is the first argument or, after a "this", the second.
func (s *scanner) emit(ctx *value, args []entry) {
	for _, arg := range args[:min(len(args), 2)] {
		if arg.value.is(textKind) {
			ref := s.reach(ctx, Emit, arg.value.text, arg.value.at).ref
			s.own = append(s.own, owned{kind: ownEmitted, name: ref.Name})
			return
		}
	}
}

// firstName lists the record type, or else the slot, that a call's first
// argument gives: as a string or, for a slot, as the name in an object.
func (s *scanner) firstName(isRecord bool, open int) {
	at := open + 1
	if s.Is(at, "{") && !isRecord {
		for _, property := range s.List(at) {
			if s.Is(property.Start, "name") && s.Is(property.Start+1, ":") {
				at = property.Start + 2
			}
		}
	}
	if name := s.peekName(at); isRecord {
		s.record(name)
	} else if name != nil {
		s.add(Slot, name.text, name.at)
	}
}

// inject lists the services of a plugin's inject: a list, an object with a key
// for each, or an object with the lists "required" and "optional".
func (s *scanner) inject(v *value) {
	if !v.is(arrayKind) && !v.is(objectKind) {
		return
	}
	for _, e := range v.entries {
		if !e.value.is(arrayKind) {
			required := e.value.get("required")
			optional := v.is(objectKind) && s.Is(e.at+2, "false") || required != nil && s.Is(required.at+2, "false")
			s.add(Inject, e.key, e.at).Optional = optional
			continue
		}
		for _, listed := range e.value.entries {
			s.add(Inject, listed.key, listed.at).Optional = e.key == "optional"
		}
	}
}

func (s *scanner) provide(name *value) {
	if name.is(textKind) {
		s.own = append(s.own, owned{kind: ownService, name: strings.Clone(name.text)})
	}
}

func (s *scanner) record(v *value) {
	if v.is(textKind) && isRecordName(v.text) {
		s.add(Record, v.text, v.at)
	}
}

// records lists the strings of an array that a record's type is looked up in.
func (s *scanner) records(array *value) {
	for _, e := range array.entries {
		s.record(&value{kind: textKind, text: e.key, at: e.at})
	}
	array.entries = nil
}
