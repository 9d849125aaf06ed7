package project

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// browserLoader is the global through which a bundle gives the browser its factory.
const browserLoader = "__ModuleLoader__"

// bundler is the model of CommonJS, of what bundlers make of modules, and of
// what a test runner does to them. As a builtin, it is require.
type bundler struct {
	*linker
	plugins *cordis
}

func (b bundler) require() *value { return &value{kind: builtinKind, builtin: b, text: "require"} }

func (b bundler) observe(at site, out *cell) {
	switch receiver, method := at.method(); {
	case at.node.Kind == summary.Global:
		b.add(out, b.global(at))
	case at.wrapsRequire():
		// The result is taken for the module itself. To follow the helper would mix up all the modules that pass through it.
		b.each(at.argument(0), out, func(module *value) {
			if b.add(out, module); module.kind == refKind {
				module.ref.interop = true
			}
		})
	case receiver == browserLoader && method == "load":
		b.eachOf(objectKind, at.argument(0), func(bundle *value) {
			at.file.Bundled = true
			factory := b.field(bundle.object, "factory")
			b.callBack(factory, b.newCell(b.require()))
			b.eachOf(functionKind, factory, func(f *value) { b.plugins.loadModule(f.at.cell(f.at.node.With)) })
		})
	case (method == "mock" || method == "doMock") && len(at.node.Args) > 1:
		b.mocked[mock{at.file, at.Nodes[at.node.Args[0].Node].Name}] = true
	case at.node.Kind == summary.Object && strings.Contains(at.file.Name, ".config."):
		// A test runner's aliases have the form {specifier: file} or {find: specifier}.
		for _, part := range at.node.Args {
			if part.Name == "find" {
				part.Name = at.Nodes[part.Node].Name
			}
			if specifier := strings.Trim(part.Name, "^$"); isHarness(specifier) {
				b.own[owned{kind: ownAlias, name: specifier}] = true
			}
		}
	}
}

// global returns the value of one of CommonJS's names, or nil.
func (b bundler) global(at site) *value {
	switch at.node.Name {
	case "exports":
		return at.exports
	case "module":
		return &value{kind: objectKind, object: &object{at: site{unit: at.unit}, fields: map[string]*cell{"exports": at.module}}}
	case "require":
		return b.require()
	}
	return nil
}

// guess takes a variable called require for the real one, unless the project gives it a function of its own.
func (b bundler) guess(at site, c *cell) {
	if n := at.node; (n.Name == "require" || n.Name == "__require") && n.Kind <= summary.Global && len(c.values) == 0 {
		b.add(c, b.require())
	}
}

func (b bundler) property(_ site, self *value, name string) *value {
	if name != "resolve" {
		return nil
	}
	return self.method(b, name)
}

func (b bundler) invoke(at site, self *value, out *cell) {
	if self.text == "resolve" {
		out = b.newCell()
	}
	b.eachOf(textKind, at.argument(0), func(specifier *value) { b.load(at.part(at.node.Args[0]), specifier.text, out) })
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
