package typecheck

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
)

// kept lists the options that pass from the project's tsconfig as they are. Each only says how to
// check; anything else, and so whatever a later compiler adds, is left out.
const kept = `allowArbitraryExtensions allowJs allowUmdGlobalAccess allowUnreachableCode allowUnusedLabels
checkJs customConditions erasableSyntaxOnly exactOptionalPropertyTypes experimentalDecorators isolatedModules
jsx jsxFactory jsxFragmentFactory jsxImportSource lib moduleDetection moduleSuffixes
noFallthroughCasesInSwitch noImplicitAny noImplicitOverride noImplicitReturns noImplicitThis
noPropertyAccessFromIndexSignature noUncheckedIndexedAccess noUncheckedSideEffectImports noUnusedLocals
noUnusedParameters resolveJsonModule skipLibCheck strict strictBindCallApply strictBuiltinIteratorReturn
strictFunctionTypes strictNullChecks strictPropertyInitialization useDefineForClassFields
useUnknownInCatchVariables verbatimModuleSyntax`

// options are compiler options, each as one line of JSON.
type options map[string]string

func (o options) set(name string, value any) {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings, booleans and JSON values
	o[name] = string(text)
}

// checking returns all that the configuration says of how to check, with absolute paths.
func checking(c *tsconfig.Config, root string) options {
	o := options{}
	o.set("jsx", "preserve") // the Harness has .tsx files
	for _, name := range append(strings.Fields(kept), "types") {
		if value := c.Options[name]; value != nil {
			o.set(name, value)
		}
	}
	if o["checkJs"] == "true" {
		o.set("allowJs", true)
	}
	// The Harness's own types need the newest library.
	if lib := c.Options["lib"]; lib != nil {
		o.set("lib", append(texts(lib), "esnext"))
	}
	// Every project is resolved as a bundler does, which accepts all that Node does.
	if strings.HasPrefix(strings.ToLower(c.Options["moduleResolution"].Str()+c.Options["module"].Str()), "node") {
		o.set("customConditions", append(texts(c.Options["customConditions"]), "node"))
	}
	if dirs := folders(c, root, "rootDirs"); dirs != nil {
		o.set("rootDirs", dirs)
	}
	o.set("typeRoots", folders(c, root, "typeRoots"))
	o.set("paths", paths(c, root))
	return o
}

func texts(list *jsondoc.Value) []string { return lists.Map(list.Elements(), (*jsondoc.Value).Str) }

// absolute returns a path from the project's root as the compiler writes it.
func absolute(root, name string) string {
	if name = filepath.FromSlash(name); !filepath.IsAbs(name) {
		name = filepath.Join(root, name)
	}
	return filepath.ToSlash(name)
}

func folders(c *tsconfig.Config, root, option string) []string {
	return lists.Map(c.Options[option].Elements(), func(dir *jsondoc.Value) string { return absolute(root, c.Resolve(dir)) })
}

// paths returns the project's own "paths", with one that does the work of "baseUrl".
func paths(c *tsconfig.Config, root string) map[string][]string {
	paths := map[string][]string{}
	base := c.Resolve(c.Options["baseUrl"])
	if base != "" {
		paths["*"] = []string{absolute(root, path.Join(base, "*"))}
	}
	for _, pattern := range c.Options["paths"].Members() {
		var targets []string
		for _, target := range texts(pattern) {
			if strings.Count(target, "*") <= 1 {
				targets = append(targets, absolute(root, c.ResolveIn(cmp.Or(base, path.Dir(pattern.Place.File)), target)))
			}
		}
		if len(targets) > 0 && strings.Count(pattern.Key, "*") <= 1 {
			paths[pattern.Key] = append(targets, paths[pattern.Key]...)
		}
	}
	return paths
}

// globalTypes returns the packages of global types that a program loads: "node", which the Harness's
// sources need, and the project's own or, if it names none, all that it has installed.
func globalTypes(c *tsconfig.Config, typeRoots []string) []string {
	types := texts(c.Options["types"])
	if c.Options["types"] == nil || slices.Contains(types, "*") {
		for _, root := range typeRoots {
			entries, _ := os.ReadDir(root) // most do not exist
			types = append(types, lists.Map(entries, os.DirEntry.Name)...)
		}
	}
	return slices.DeleteFunc(lists.SortedSet(append(types, "node")), func(name string) bool {
		return name == "" || name[0] == '.' || strings.ContainsAny(name, "*\"\r\n\u2028\u2029")
	})
}
