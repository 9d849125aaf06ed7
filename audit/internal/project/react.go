package project

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// react names the built-in that stands for React's modules. The browser half of
// a plugin passes most of its values through them.
const react = "react"

func isReact(specifier string) bool {
	return specifier == react || strings.HasPrefix(specifier, react+"/jsx")
}

// reactCall puts into out the result of calling a function of React's.
func (l *linker) reactCall(at site, name string, out *cell) {
	first := at.argument(0)
	switch name {
	case "memo", "forwardRef", "useCallback":
		l.connect(first, out)
	case "useMemo":
		l.eachOf(functionKind, first, func(function *value) { l.result(function, out) })
	case "jsx", "jsxs", "jsxDEV", "createElement":
		// This is what a compiler makes of an element.
		element := at.from(1)
		element.node.Flags |= summary.Markup
		element.node.Args = element.node.Args[:min(1, len(element.node.Args))]
		if name == "createElement" && len(at.node.Args) > 2 {
			element.node.Flags |= summary.HasChildren
		}
		l.each(first, nil, func(component *value) {
			if component.kind == refKind || component.kind == functionKind {
				l.call(element, first, component, l.newCell())
			}
		})
	}
}
