package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/npm"
)

func isHarness(specifier string) bool { return strings.HasPrefix(specifier, npm.Scope) }

// load puts into out what importing a specifier gives.
func (l *linker) load(at site, specifier string, out *cell) {
	specifier, query, _ := strings.Cut(specifier, "?") // such as "?raw", which is the bundler's
	if target := l.imported(at.unit, specifier); target != nil {
		l.connect(target.module, out)
		return
	}
	if isReact(specifier) {
		l.add(out, &value{kind: builtinKind, builtin: react{l}})
	}
	// In the browser, any package may be one that the Harness shares.
	if !isHarness(specifier) && (at.file.Side != Client || specifier == "" || specifier[0] == '.' || specifier[0] == '/') {
		return
	}
	module := l.start(at, Module, specifier)
	module.TypeOnly = at.node.Flags.Has(summary.TypeOnly) || query != ""
	// The types may come from a stand-in of the project's, which declares more than the Harness does.
	module.doubt.raise(Widened, module.TypeOnly && slices.ContainsFunc(l.layout.aliases.targets(at.file.Name, specifier), l.layout.has))
	if module.Optional = at.node.Flags.Has(summary.Trying); isHarness(specifier) && query == "" {
		l.add(out, refValue(module))
	}
}

// imported returns the file of the project that a specifier means, or nil.
func (l *linker) imported(from *unit, specifier string) *unit {
	for _, target := range l.layout.pathsOf(from.file, specifier) {
		// Where JavaScript names a file that is there, that file runs, and not the declarations beside it.
		if exact := l.units[target]; exact != nil && !ts.IsTypeScript(from.file.Name) {
			return exact
		}
		if resolved := l.units[l.layout.resolve(target)]; resolved != nil {
			return resolved
		}
	}
	return nil
}
