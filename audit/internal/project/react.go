package project

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// react is the builtin for React's modules and their functions. The browser half
// of a plugin passes most of its values through them.
type react struct{ *linker }

func isReact(specifier string) bool {
	return specifier == "react" || strings.HasPrefix(specifier, "react/jsx")
}

func (r react) property(_ site, self *value, name string) *value {
	switch {
	case self.receiver != nil:
		return nil
	case name == "default":
		return self
	}
	return self.method(r, name)
}

func (r react) invoke(at site, self *value, out *cell) {
	first := at.argument(0)
	switch self.text {
	case "memo", "forwardRef", "useCallback":
		r.connect(first, out)
	case "useMemo":
		r.eachOf(functionKind, first, func(function *value) { r.result(function, out) })
	case "jsx", "jsxs", "jsxDEV", "createElement":
		// This is what a compiler makes of an element.
		element := at.from(1)
		element.node.Flags |= summary.Markup
		element.node.Args = element.node.Args[:min(1, len(element.node.Args))]
		if self.text == "createElement" && len(at.node.Args) > 2 {
			element.node.Flags |= summary.HasChildren
		}
		r.each(first, nil, func(component *value) {
			if component.kind == refKind || component.kind == functionKind {
				r.call(element, first, component, r.newCell())
			}
		})
	}
}
