package usage

import (
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// chain reads an operand and the properties and calls that follow it.
func (s *scanner) chain(start int) (*value, int) {
	v, i := s.primary(start)
	for i > start && s.err == nil {
		if s.Is(i, "?.") {
			if v.test(); s.Kind(i+1) != tsread.Name {
				i++
			}
		}
		switch open := s.callAt(i); {
		case open >= 0:
			v, i = s.call(v, open, false), s.Next(open)
		case (s.Is(i, ".") || s.Is(i, "?.")) && s.Kind(i+1) == tsread.Name:
			v, i = s.access(v, s.Text(i+1), i+1, i+2)
		case s.Is(i, "["):
			if index, next := s.group(i); index.is(textKind) {
				v, i = s.access(v, index.text, i, next)
			} else {
				v, i = s.element(v, i), next
			}
		case s.Kind(i) == tsread.TemplateHead:
			return s.group(i)
		case (s.Is(i, "!") || s.Is(i, "++") || s.Is(i, "--")) && !s.Tokens[i].Newline:
			i++
		default:
			return v, i
		}
	}
	return v, i
}

// callAt returns the "(" of a call whose arguments, or type arguments, start at i, or -1.
func (s *scanner) callAt(i int) int {
	if s.typed && s.Is(i, "<") {
		if end := s.TypeArgumentsEnd(i); s.Is(end, "(") {
			i = s.typeText(i, end)
		}
	}
	if !s.Is(i, "(") {
		return -1
	}
	return i
}

// access reads what is done with the property name of owner, which is written
// at token at and followed by token next: it is set, called or read.
func (s *scanner) access(owner *value, name string, at, next int) (*value, int) {
	if s.isAssignment(next) {
		v, end := s.initializer("."+name, next+1)
		s.store(owner, name, v, s.isNothing(next+1))
		return v, end
	}
	after := next
	if s.Is(after, "?.") {
		after++
	}
	if s.typed {
		after = s.TypeArgumentsEnd(after)
	}
	if s.Is(after, "(") {
		if v, ok := s.knownMethod(owner, name, at, after); ok {
			return v, s.Next(after)
		}
	}
	return s.member(owner, name, at), next
}

func (s *scanner) store(owner *value, name string, v *value, cleared bool) {
	switch {
	case owner.is(contextKind) && owner.guess != nil:
		// Cordis lets nothing be set that was not provided.
		owner.guess.refuted = true
	case owner.is(shapeKind) && owner.shape.fields != nil && !cleared:
		owner.shape.fields[name] = v
		s.flow.learn(slot{name, variableSlot, owner.shape.at}, v)
	}
}

// member returns the property name of v, read at token i.
func (s *scanner) member(v *value, name string, i int) *value {
	switch {
	case v.is(contextKind):
		return s.contextMember(v, name, i)
	case v.is(shapeKind):
		return s.shapeMember(v.shape, name, i, 0)
	case v.is(objectKind):
		if e := v.get(name); e != nil && !e.value.is(arrayKind) && !e.value.is(objectKind) {
			return placed(e.value, i)
		}
		return nil
	case !v.is(refKind):
		return presume(name)
	case IsPromiseMethod(name):
		v.meet(Awaited)
	case name == "length" && v.ref.Op == Member && s.Is(i-1, ".") && s.isComparison(i+1):
		// Asking how many parameters a method has is a test of its version.
		v.ref.Counted = true
	default:
		v.meet(Opened)
	}
	member := s.extend(v.ref, Member, name, i)
	if name == "ctx" {
		return &value{kind: contextKind}
	}
	if member != nil && v.ref.Op == Module {
		member.ref.TypeOnly, member.ref.Optional = v.ref.TypeOnly, v.ref.Optional
	}
	return member
}

func (s *scanner) isComparison(i int) bool {
	return s.Kind(i) == tsread.Punct && strings.ContainsAny(s.Text(i), "<>=")
}

// placed returns v, as written at token i if it is a string.
func placed(v *value, i int) *value {
	if v.is(textKind) {
		return &value{kind: textKind, text: v.text, at: i}
	}
	return v
}

func (s *scanner) element(v *value, i int) *value { return s.unwrap(v, listKind, Element, Opened, i) }

func (s *scanner) await(v *value, i int) *value {
	if v.is(promiseKind) || v.is(refKind) {
		return s.unwrap(v, promiseKind, Await, Awaited, i)
	}
	return v
}

func (s *scanner) unwrap(v *value, wrapper kind, op Op, fate Fate, i int) *value {
	switch v.meet(fate); {
	case v.is(wrapper):
		return v.inner
	case v.is(refKind):
		return s.extend(v.ref, op, "", i)
	}
	return nil
}

// construct reads what follows "new".
func (s *scanner) construct(i int) (*value, int) {
	if s.Kind(i) != tsread.Name {
		return s.primary(i)
	}
	v, next := s.nested(s.primary, i)
	for ; s.Is(next, ".") && s.Kind(next+1) == tsread.Name; next += 2 {
		v = s.member(v, s.Text(next+1), next+1)
	}
	open := s.callAt(next)
	if open < 0 {
		return nil, next
	}
	if s.Is(i, "Set") && s.Is(open+1, "[") {
		return s.group(open)
	}
	made := s.call(v, open, true)
	if v.is(refKind) && v.ref.IsImport() && isContextType(origin{v.ref.Of.Name, v.ref.Name}) {
		made = &value{kind: contextKind}
	}
	return made, s.Next(open)
}

// call reads the arguments at open, and returns the result of calling callee.
func (s *scanner) call(callee *value, open int, construct bool) *value {
	if !callee.is(refKind) || callee.ref.depth >= maxChain {
		name := s.calleeName(open)
		for index, arg := range s.arguments(open, s.foreignCallback(open)) {
			s.flow.learn(slot{name: name, index: index}, arg.value)
		}
		if callee.is(functionKind) {
			return callee.inner
		}
		return s.flow.read(slot{name: name, index: resultSlot})
	}
	op := Call
	if construct {
		op = New
	}
	result := s.extend(callee.ref, op, "", open)
	args := s.arguments(open, s.callbacksOf(result.ref))
	for _, arg := range args {
		if result.ref.Spread = s.Is(arg.at, "..."); result.ref.Spread {
			break
		}
		result.ref.Args = append(result.ref.Args, s.arg(arg.value))
	}
	return result
}

// A callback describes the parameters of a function that is an argument of a
// call or, if key is not "", a property of that argument.
type callback func(argument int, key string) parameter

// arguments reads the list at open.
func (s *scanner) arguments(open int, given callback) (args []entry) {
	for i, end := open+1, s.Match(open); i < end && s.err == nil; {
		if s.Is(i, ",") {
			i++
			continue
		}
		var v *value
		next, ok := s.function(i, "", given(len(args), ""))
		if !ok && s.Is(i, "{") && (s.Is(s.Next(i), ",") || s.Next(i) == end) {
			v, next = s.object(i, func(key string) parameter { return given(len(args), key) }), s.Next(i)
		} else if !ok {
			v, next = s.expression(i)
			v.meet(Handed)
		}
		if s.Is(i-1, ",") || i == open+1 {
			args = append(args, entry{at: i, value: v})
		}
		i = max(next, i+1)
	}
	return args
}

// foreignCallback describes the callbacks of a call to something unknown. A
// method's, as in app.use(ctx => …), get that library's own kind of context.
func (s *scanner) foreignCallback(open int) callback {
	if s.IsProperty(open - 1) {
		return s.refutedContexts
	}
	return noCallback
}

func noCallback(int, string) parameter { return nil }

func (s *scanner) refutedContexts(_ int, key string) parameter {
	if key != "" {
		return nil
	}
	return func(_, at int) *value {
		v := presume(s.Text(at))
		if v != nil {
			v.guess.refuted = true
		}
		return v
	}
}

// firstParameter describes callbacks that are given v.
func firstParameter(v *value) callback {
	return func(_ int, key string) parameter {
		if key != "" {
			return nil
		}
		return func(index, _ int) *value {
			if index > 0 {
				return nil
			}
			return v
		}
	}
}

// callbacksOf describes the callbacks of a Call, or the listener of a Listen.
func (s *scanner) callbacksOf(of *Ref) callback {
	return func(argument int, key string) parameter {
		return func(index, at int) *value {
			if name := s.Text(at); name == "ctx" || strings.HasSuffix(name, "Ctx") {
				return presume(name)
			}
			v := s.extend(of, Parameter, key, at)
			if v != nil {
				v.ref.Argument, v.ref.Index = argument, index
			}
			return v
		}
	}
}
