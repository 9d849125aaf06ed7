package codegen

import (
	"cmp"
	"fmt"
)

// endpoints writes the methods of the codec's type Endpoints.
func (f file) endpoints(messages []*message) {
	names := namespace{}
	for _, m := range endpoints.among(messages) {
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
		f.linef("func (e Endpoints) %s(%s) %s {\n%s\n}", name, params, results, body)
	}
}
