package usage

import (
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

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
