package project

import (
	"path"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/npm"
)

// browserLoader is the global through which a bundle gives the browser its factory.
const browserLoader = "__ModuleLoader__"

func isHarness(specifier string) bool { return strings.HasPrefix(specifier, npm.Scope) }

// load puts into out what importing a specifier gives.
func (l *linker) load(at site, specifier string, out *cell) {
	specifier, query, _ := strings.Cut(specifier, "?") // such as "?raw", which is the bundler's
	if target := l.imported(at.unit, specifier); target != nil {
		l.connect(target.module, out)
		return
	}
	if isReact(specifier) {
		l.add(out, &value{kind: builtinKind, text: react})
	}
	// In the browser, any package may be one that the Harness shares.
	if !isHarness(specifier) && (at.file.Side != Client || specifier == "" || specifier[0] == '.' || specifier[0] == '/') {
		return
	}
	module := l.start(at, Module, specifier)
	module.TypeOnly = at.node.Flags.Has(summary.TypeOnly) || query != ""
	if module.Optional = at.node.Flags.Has(summary.Trying); isHarness(specifier) && query == "" {
		l.add(out, refValue(module))
	}
}

// wrapsRequire reports whether a call has the form in which bundlers adapt a
// CommonJS module, such as __toESM(require('a'), 1).
func (s site) wrapsRequire() bool {
	if s.node.Kind != summary.Call || len(s.node.Args) == 0 || len(s.node.Args) > 2 {
		return false
	}
	helper, inner := &s.Nodes[s.node.Of], &s.Nodes[s.node.Args[0].Node]
	return helper.Kind != summary.Member && inner.Kind == summary.Call && len(inner.Args) == 1 && s.Nodes[inner.Args[0].Node].Kind == summary.Text &&
		(isHarness(s.Nodes[inner.Args[0].Node].Name) || isReact(s.Nodes[inner.Args[0].Node].Name))
}

// interop takes the result of such a call for the module itself. To follow the
// helper would mix up all the modules that pass through it.
func (l *linker) interop(at site, out *cell) {
	if at.wrapsRequire() {
		l.each(at.argument(0), out, func(module *value) {
			if l.add(out, module); module.kind == refKind {
				module.ref.interop = true
			}
		})
	}
}

// imported returns the file of the project that a relative specifier means, or nil.
func (l *linker) imported(from *unit, specifier string) *unit {
	if !strings.HasPrefix(specifier, ".") {
		return nil
	}
	target := path.Join(path.Dir(from.file.Name), specifier)
	// Where JavaScript names a file that is there, that file runs, and not the declarations beside it.
	if exact := l.units[target]; exact != nil && !ts.IsTypeScript(from.file.Name) {
		return exact
	}
	return l.units[l.layout.resolve(target)]
}

// browserBundle gives the factory of a bundle the browser's require.
func (l *linker) browserBundle(at site) {
	l.eachOf(objectKind, at.argument(0), func(bundle *value) {
		at.file.Bundled = true
		l.callBack(l.field(bundle.object, "factory"), l.newCell(&value{kind: builtinKind, text: "require"}))
	})
}

// guessLoader takes a variable called require for the real one, unless the project gives it a function of its own.
func (l *linker) guessLoader(at site, c *cell) {
	if n := at.node; (n.Name == "require" || n.Name == "__require") && n.Kind <= summary.Global && len(c.values) == 0 {
		l.add(c, &value{kind: builtinKind, text: "require"})
	}
}

// declarations notes what a file's "declare module" blocks and its own tags supply.
func (l *linker) declarations(u *unit) {
	for _, tag := range u.Tags {
		l.supplies(u, owned{kind: ownTag, name: tag})
	}
	for _, block := range u.Module.Decls {
		if block.Kind != ts.AmbientModule || !isHarness(block.Name) && block.Name != "cordis" {
			continue
		}
		if !u.Module.IsModule {
			l.supplies(u, owned{kind: ownModule, name: block.Name})
		}
		if block.Body == nil {
			continue
		}
		for _, decl := range block.Body.Decls {
			l.supplies(u, owned{ownExport, block.Name, decl.Name})
			if decl.Name == "Context" {
				l.mirrorContext(&shape{unit: u, name: decl.Name, members: decl.Members})
			}
			for _, member := range decl.Members {
				if decl.Name == "Events" {
					l.supplies(u, owned{kind: ownEvent, name: member.Name})
				} else if decl.Name != "Context" && u.Module.IsModule {
					l.supplies(u, owned{kind: ownMember, name: member.Name})
				}
			}
		}
	}
}
