package harness_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

func fixture(t testing.TB, name string) gittest.Files {
	text, err := os.ReadFile(filepath.Join("testdata", name+".txtar"))
	require.NoError(t, err)
	return gittest.Txtar(string(text))
}

func openCommit(t testing.TB, store *cache.Cache, commit *git.Commit) *harness.Surface {
	t.Helper()
	s, err := harness.NewReader(store).Open(t.Context(), commit)
	require.NoError(t, err)
	return s
}

func open(t testing.TB, files gittest.Files) *harness.Surface {
	t.Helper()
	return openCommit(t, nil, gittest.Commit(t, files))
}

// onePackage returns a workspace whose only package, "a", has those files and the entry point index.ts.
func onePackage(files gittest.Files) gittest.Files {
	return files.With(gittest.Files{"package.json": `{"name": "a", "exports": "./index.ts"}`})
}

// names lists a table, with a final "?" if it is incomplete.
func names(table harness.Table) string {
	var out []string
	for _, symbol := range table.Symbols {
		out = append(out, symbol.Name)
	}
	if table.Incomplete != "" {
		out = append(out, "?")
	}
	return strings.Join(out, " ")
}

func TestEntry(t *testing.T) {
	s := open(t, fixture(t, "workspace"))
	for specifier, want := range map[string]string{
		"@h/session":               "present packages/core/session/src/index.ts",
		"@h/session/client":        "present packages/core/session/src/client/index.ts",
		"@h/session/src/ids.ts":    "present packages/core/session/src/ids.ts",
		"@h/session/src/none.ts":   "absent ",
		"@h/session/src/secret.ts": "absent ",
		"@h/session/typert":        "present ",
		"@h/session/package.json":  "present ",
		"@h/session/other":         "absent ",
		"@h/goal":                  "present packages/core/goal/code/index.ts",
		"@h/goal/spec":             "present packages/core/goal/code/spec.ts",
		"@h/goal/none":             "absent ",
		"@h/goal/made/a":           "unknown ",
		"@h/web":                   "present packages/client/web/src/index.ts",
		"@h/web/dist/shared.js":    "present packages/client/web/src/shared.ts",
		"@h/web/dist/chunk.js":     "unknown ",
		"@h/gone":                  "absent ",
	} {
		entry := s.Entry(specifier)
		assert.Equal(t, want, fmt.Sprint(entry.State, " ", entry.File), specifier)
	}
}

func TestWorkspaceDefinitions(t *testing.T) {
	packages := gittest.Files{
		"libs/a/package.json": `{"name": "a"}`, "libs/deep/b/package.json": "\ufeff{\"name\": \"b\"}",
		"libs/node_modules/c/package.json": `{"name": "c"}`, "d/package.json": `{"name": "d"}`,
	}
	for want, root := range map[string]gittest.Files{
		"a":     {"pnpm-workspace.yaml": "packages:\r\n  - ./libs/*/\r\n"},
		"a b":   {"pnpm-workspace.yaml": "packages: ['libs/**', missing/*]"},
		"a d":   {"package.json": `{"workspaces": ["libs/a", "*"]}`},
		"a b d": {},
	} {
		var got []string
		found, incomplete := open(t, packages.With(root)).Packages()
		for _, p := range found {
			got = append(got, p.Name)
		}
		assert.Equal(t, want, strings.Join(got, " "))
		assert.Empty(t, incomplete)
	}
	for want, files := range map[string]gittest.Files{
		"pnpm-workspace.yaml":          {"pnpm-workspace.yaml": "packages: {"},
		"its workspace has no package": {"README.md": ""},
	} {
		_, err := harness.NewReader(nil).Open(t.Context(), gittest.Commit(t, files))
		assert.ErrorContains(t, err, want)
	}
}

func TestExports(t *testing.T) {
	s := open(t, fixture(t, "workspace"))
	exports := s.Exports("@h/session")
	assert.Equal(t, "Cursor SESSION_FORMAT_VERSION Session SessionEventMap SessionStore default ids mintId z", names(exports))
	for _, symbol := range exports.Symbols {
		assert.Equal(t, symbol, s.Export("@h/session", symbol.Name))
	}
	mint := exports.Get("mintId")
	assert.Equal(t, []string{"function mint(prefix?): string"}, mint.Signatures())
	assert.Equal(t, "packages/core/session/src/ids.ts:1", mint.Decls[0].Place().String())
	assert.Equal(t, "default mint", names(s.Statics(exports.Get("ids"))))
	assert.Equal(t, "zod is outside the workspace", exports.Get("z").Reason)
	assert.True(t, exports.Get("Cursor").TypeOnly)
	assert.False(t, exports.Get("SESSION_FORMAT_VERSION").TypeOnly)
	assert.True(t, s.Export("@h/session", "Header").Absent())
	assert.True(t, s.Export("@h/cordis", "Intercept").Present(), "only an augmentation declares it")
	assert.Equal(t, "?", names(s.Exports("@h/session/typert")))
	assert.Equal(t, ledger.Unknown, s.Export("@h/session/typert", "a").State)
}

func TestUnknownIsNotAbsent(t *testing.T) {
	chain := gittest.Files{"index.ts": "export const a = 1; export * from './0.ts'"}
	for i := range harness.MaxHops + 1 {
		chain[fmt.Sprint(i, ".ts")] = fmt.Sprintf("export * from './%d.ts'", i+1)
	}
	for want, files := range map[string]gittest.Files{
		"react is outside the workspace":     {"index.ts": "export const a = 1; export * from 'react'"},
		"which has no source code":           {"index.ts": "export const a = 1; export * from './made.js'"},
		"b.ts:2: the string is never closed": {"index.ts": "export const a = 1; export * from './b.ts'", "b.ts": "\n'"},
		"b.ts is not a regular file":         {"index.ts": "export const a = 1; export * from './b.ts'", "b.ts@": "/etc/passwd"},
		"b.js is not an ES module":           {"index.ts": "export const a = 1; export * from './b.js'", "b.js": "exports.b = 1"},
		`uses "export ="`:                    {"index.ts": "export const a = 1; export = b"},
		"re-exports away":                    chain,
	} {
		s := open(t, onePackage(files))
		assert.True(t, s.Export("a", "a").Present(), want)
		assert.Equal(t, ledger.Unknown, s.Export("a", "b").State, want)
		assert.Contains(t, s.Export("a", "b").Reason, want)
		assert.Equal(t, "a ?", names(s.Exports("a")), want)
	}

	s := open(t, fixture(t, "workspace").With(gittest.Files{
		"packages/core/bad/package.json": "{", "packages/core/twin/package.json": `{"name": "@h/web"}`,
	}))
	_, status := s.Package("@h/other")
	assert.Contains(t, status.Reason, "packages/core/bad/package.json")
	assert.Contains(t, s.Entry("@h/web").Reason, "both packages/client/web and packages/core/twin")
	assert.Equal(t, "sessions ?", names(s.Services(ledger.Host)))
}

func TestCircles(t *testing.T) {
	files := gittest.Files{"index.ts": `export * from './0.ts'; export { x } from './index.ts'
		export interface A extends B { a: 1 }
		export interface B extends A { b: 1 }
		export const c = [d, d], d = [c, c]`}
	for i := range 40 {
		for j := range 40 {
			files[fmt.Sprint(i, ".ts")] += fmt.Sprintf("export * from './%d.ts'\n", j)
		}
	}
	s := open(t, onePackage(files))
	assert.Equal(t, "A B c d x", names(s.Exports("a")))
	assert.True(t, s.Export("a", "y").Absent())
	assert.Empty(t, s.Export("a", "x").Decls)
	assert.Equal(t, "a b ?", names(s.Members(s.Export("a", "A"))))
	value := s.Value(s.Export("a", "c").Decls[0])
	assert.False(t, value.IsLiteral())
}

func TestMembers(t *testing.T) {
	s := open(t, onePackage(gittest.Files{"lib.d.ts": "interface Hidden { h: 1 }\nexport declare const x: 1", "index.ts": `
		import type { Far } from 'far'
		import type { Hidden } from './lib.js'
		interface Base { a: 1; b: { c: 1 } }
		type Keys = 'a'
		namespace N { export interface I { i: 1 }; const hidden = 1; export const shown = 1 }
		import Short = N.I
		export type Omitted = Omit<Base, Keys> & Record<'r', 1>
		export type Either = Base | Short | undefined
		export type Inner = Base['b']
		export type Loose = Partial<Base>
		export type Generic<Base> = Base & { g: 1 }
		export type Mapped = { [K in Keys]: 1 }
		export type Namespace = typeof N
		export interface Declared extends Hidden {}
		export interface Outside extends Far { o: 1 }
		export interface Picked extends Pick<Outside, 'o'> {}
		export interface Indexed { [key: string]: 1; k: 1 }
		export class Failure extends Error { code = 1 }
		export enum Level { Low }
		export const object = { p: 1 }, inferred = f()
		export const cast = function () {} as Far
		export interface First extends Base, Other {}
		interface Other { a: 2 }
		export class Both { static Config = 1 }
		export namespace Both { export interface Config {} }`}))
	for name, want := range map[string]string{
		"Omitted": "b r", "Either": "a b i", "Inner": "c", "Loose": "a b", "Generic": "g ?", "Mapped": "a", "Namespace": "I shown",
		"Declared": "h", "Outside": "o ?", "Picked": "o", "Indexed": "k ?", "Failure": "cause code message name stack",
		"object": "p", "inferred": "?", "cast": " ?", "none": "?",
	} {
		assert.Equal(t, want, names(s.Members(s.Export("a", name))), name)
	}
	assert.Equal(t, []string{"a: 1"}, s.Members(s.Export("a", "First")).Get("a").Signatures())
	assert.Len(t, s.Statics(s.Export("a", "Both")).Get("Config").Decls, 2)
	assert.Equal(t, "Low", names(s.Statics(s.Export("a", "Level"))))
	assert.True(t, s.Members(s.Export("a", "Loose")).Get("a").Decls[0].Has(ts.Optional))
}

func TestFollowingTypes(t *testing.T) {
	s := open(t, fixture(t, "workspace"))
	store := s.Members(s.Services(ledger.Host).Get("sessions"))
	assert.Equal(t, "cache ctx first get name", names(store))
	assert.Equal(t, "vendor/cordis/src/index.ts", store.Get("name").Decls[0].File)
	assert.Equal(t, "create", names(s.Statics(s.Export("@h/session", "default"))))

	get := store.Get("get").Decls[0]
	session := s.MembersOf(get.Overload().Result())
	assert.Equal(t, "goal header id", names(session))
	assert.Equal(t, "id title", names(s.Members(session.Get("header"))))
	assert.Equal(t, "Session is a type parameter", s.Resolve(store.Get("first").Decls[0], "Session").Reason)
	assert.Equal(t, "select", names(s.Members(s.Services(ledger.Client).Get("sessions"))))
	assert.Equal(t, "extend on root sessions", names(s.Members(s.Context(ledger.Host).Get("root"))))
}

func TestTables(t *testing.T) {
	files := fixture(t, "workspace")
	s := open(t, files)
	assert.Equal(t, "sessions", names(s.Services(ledger.Host)))
	assert.Equal(t, "connection sessions", names(s.Services(ledger.Client)))
	assert.Equal(t, "connection extend on root sessions", names(s.Context(ledger.Client)))
	assert.Len(t, s.Services("").Get("sessions").Decls, 2)
	assert.Equal(t, "internal/start session/created", names(s.Events(ledger.Host)))
	assert.Equal(t, "internal/start", names(s.Events(ledger.Client)))
	assert.Equal(t, "goal/change turn/start", names(s.Records()))
	assert.Equal(t, "goal.panel sidebar", names(s.Slots()))
	assert.Equal(t, "@h/cordis react", names(s.SharedModules()))
	assert.Equal(t, "Context Events Intercept Session SessionEventMap SlotMap Window", names(harness.Table{Symbols: s.Augmented()}))
	versions, _ := s.Versions()
	var got []string
	for _, v := range versions {
		got = append(got, fmt.Sprint(v.Name, ": ", v.State, v.Number, v.Accepts, v.Place))
	}
	assert.Equal(t, []string{
		"session format: present 2 [] packages/core/session/src/types.ts:1",
		"goals: present 3 [1 2] packages/core/goal/code/index.ts:9",
	}, got)

	s = open(t, files.Without("vendor", "packages/client"))
	assert.Equal(t, "sessions", names(s.Services(ledger.Host)))
	assert.Equal(t, "sessions ?", names(s.Context(ledger.Host)))
	assert.Equal(t, "session/created", names(s.Events("")))
	assert.Equal(t, "?", names(s.SharedModules()))
}

func TestDescribe(t *testing.T) {
	s := open(t, fixture(t, "workspace"))
	lines, unknown, err := s.Names("@h/web", "@h/session/typert", "@h/goal/spec")
	require.NoError(t, err)
	assert.Equal(t, []string{"@h/goal/spec\tVERSION", "@h/web\tPLATFORM_MODULES"}, lines)
	assert.Equal(t, []string{"@h/session/typert: @h/session/typert has no source code in the repository"}, unknown)
	_, _, err = s.Names("@h/web", "@h/cordis/none")
	assert.ErrorContains(t, err, "the package has: @h/cordis")
	_, err = s.Describe("@h/none")
	assert.ErrorContains(t, err, "no package for @h/none")

	d, err := s.Describe()
	require.NoError(t, err)
	assert.Subset(t, d.Lines(), []string{
		"  @h/session 1.0.0  // packages/core/session",
		"  function mint(prefix?): string (as mintId)  // packages/core/session/src/ids.ts:1",
		"    get(id: string): Session | undefined  // packages/core/session/src/index.ts:15",
		"  z  // declaration unknown: zod is outside the workspace",
		"  goals: 3, also reads [1 2]  // packages/core/goal/code/index.ts:9",
	})
	assert.NotContains(t, strings.Join(d.Lines(), "\n"), "cache")
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, err := harness.NewReader(nil).Open(ctx, gittest.Commit(t, fixture(t, "workspace")))
	require.NoError(t, err)
	cancel()
	assert.Equal(t, "?", names(s.Services(ledger.Host)))
	_, _, err = s.Names()
	assert.ErrorIs(t, err, context.Canceled)
}
