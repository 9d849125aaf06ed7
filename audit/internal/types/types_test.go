package types_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// module returns a source file with some declarations, which exports the Nth type as TN.
func module(declarations string, texts []string) string {
	var source strings.Builder
	source.WriteString(declarations)
	for i, text := range texts {
		fmt.Fprintf(&source, "\nexport type T%d = %s", i, text)
	}
	return source.String()
}

// open returns the surface of a commit whose package "a" has that source, beside some other files.
func open(t *testing.T, source string, others gittest.Files) *harness.Surface {
	s, err := harness.NewReader(nil).Open(t.Context(), gittest.Commit(t, gittest.Files{
		"package.json":            `{"workspaces": ["packages/*"]}`,
		"packages/a/package.json": `{"name": "a", "exports": {".": "./index.ts"}}`,
		"packages/a/index.ts":     source,
	}.With(others)))
	require.NoError(t, err)
	return s
}

// exported returns the Nth type of a [module], without the name TN.
func exported(t *testing.T, s *harness.Surface, n int) *types.Type {
	symbol := s.Export("a", fmt.Sprint("T", n))
	require.NotEmpty(t, symbol.Decls, symbol.Reason)
	return symbol.Decls[0].Held()
}

const declarations = `
declare const MARK: unique symbol
type Brand<B extends string> = string & { readonly [MARK]: B }
type Later<T> = Promise<T>
type Json = string | number | null | Json[] | { [key: string]: Json }
type Deep<T> = { readonly [K in keyof T]: Deep<T[K]> }
type Wrap<K> = K extends 'a' ? { k: K; a: 1 } : { k: K }
type Entry<K extends keyof Kinds = keyof Kinds> = { [P in K]: { type: P; data: Kinds[P] } }[K]
type Unpack<T> = T extends (infer U)[] ? Unpack<U> : T
interface Base { a: string; b?: number }
interface Derived extends Base { c: null }
interface Kinds { one: { n: 1 }; two: { s: string } }
interface Box<T = string> { value: T; next?: Box<T> }
interface Growing<T> { left: Growing<T[]>; right: Growing<[T]>; value: T }
interface Methods { take(x: Derived): void }
interface List extends Array<string> { extra: 1 }
declare class Secret { private key: string; name: string }
enum Level { Low = 1, High = 2 }
const MODES = ['on', 'off'] as const
`

var assignments = []struct {
	from, to string
	want     types.Answer
}{
	{`undefined | string`, `string | undefined`, types.Yes},
	{`string | undefined`, `string`, types.No},
	{`'a'`, `'a' | 'b'`, types.Yes},
	{`string`, `'a' | 'b'`, types.No},
	{`boolean`, `true | false`, types.Yes},
	{`unknown`, `string`, types.No},
	{`unknown`, `{} | null | undefined`, types.Unknown},
	{`any`, `Base`, types.Yes},
	{`never`, `1`, types.Yes},
	{`Later<Derived>`, `Promise<Base>`, types.Yes},
	{`Later<Base>`, `Base`, types.No},
	{`Array<'a'>`, `readonly string[]`, types.Yes},
	{`[string, number]`, `string[]`, types.No},
	{`string[]`, `{ length: number }`, types.Unknown},
	{`List`, `string[]`, types.Unknown},
	{`'a'`, `Base`, types.No},
	{`Brand<'A'>`, `string`, types.Yes},
	{`string`, `Brand<'A'>`, types.Unknown},
	{`'a1'`, "`a${number}`", types.Unknown},
	{`number`, `Level`, types.Unknown},
	{`Base`, `Derived`, types.No},
	{`Base & { c: null }`, `Derived`, types.Yes},
	{`Partial<Base>`, `Base`, types.No},
	{`Required<Base>`, `{ b: number }`, types.Yes},
	{`Omit<Derived, 'a'>`, `Pick<Derived, 'a'>`, types.No},
	{`{ a: string; b: undefined }`, `Base`, types.Yes},
	{`{ c: 1 }`, `Omit<{ a: 1; b: 1; [key: string]: 1 }, 'b'>`, types.Unknown},
	{`Record<'a', string>`, `Base`, types.Yes},
	{`Record<string, number>`, `Record<string, string>`, types.No},
	{`{ a: string[] }`, `Json`, types.Unknown},
	{`Deep<Derived>`, `Base`, types.Yes},
	{`Box<'a'>`, `Box`, types.Yes},
	{`Box<number>`, `Box`, types.No},
	{`Growing<'a'>`, `Growing<string>`, types.Unknown},
	{`Wrap<'a' | 'b'>`, `{ a: 1 }`, types.No},
	{`Extract<Wrap<'a' | 'b'>, { k: 'a' }>`, `{ a: 1 }`, types.Yes},
	{`Entry<'one'>`, `Entry`, types.Yes},
	{`{ type: 'one'; data: { s: string } }`, `Entry`, types.No},
	{`{ k: 'a' | 'b' }`, `{ k: 'a' } | { k: 'b' }`, types.Unknown},
	{`'three'`, `keyof Kinds`, types.No},
	{`'on'`, `(typeof MODES)[number]`, types.Yes},
	{`string`, `Unpack<string[][]>`, types.Unknown},
	{`(x: Base) => 'a'`, `(x: Derived, y: 1) => string`, types.Yes},
	{`(x: Derived) => void`, `(x: Base) => void`, types.No},
	{`(x: 1, y: 2) => void`, `(x: 1) => void`, types.No},
	{`() => string`, `() => void`, types.Yes},
	{`<T>(x: T) => T`, `(x: string) => string`, types.Unknown},
	{`Methods`, `{ take(x: Base): void }`, types.Yes},
	{`() => void`, `{ name: string }`, types.Unknown},
	{`Secret`, `{ name: string }`, types.Yes},
	{`Map<string, Derived>`, `ReadonlyMap<string, Base>`, types.Yes},
	{`Date`, `string`, types.No},
	{`Error`, `Base`, types.Unknown},
}

func assignmentTypes() (texts []string) {
	for _, a := range assignments {
		texts = append(texts, a.from, a.to)
	}
	return texts
}

// The questions are asked all at once, since the projects of a run share one universe.
func TestAssignable(t *testing.T) {
	s := open(t, module(declarations, assignmentTypes()), nil)
	var group sync.WaitGroup
	for i, a := range assignments {
		from, to := exported(t, s, 2*i), exported(t, s, 2*i+1)
		group.Go(func() { assert.Equal(t, a.want, types.Assignable(from, to), "%s to %s", a.from, a.to) })
	}
	group.Wait()
}

func TestAssignableBetweenCommits(t *testing.T) {
	old := open(t, module(`interface Agent { id: string }; interface Options { a: 1 }`, []string{`Agent | undefined`, `Options`, `Options`, `Agent[]`}), nil)
	now := open(t, module(`interface Agent { id: string; more: 1 }; interface Settings { a: 1; b?: 2 }`, []string{`null | undefined | Agent`, `Settings`, `Required<Settings>`, `Agent`}), nil)
	for i, want := range []types.Answer{types.Yes, types.Yes, types.No, types.No} {
		assert.Equal(t, want, types.Assignable(exported(t, old, i), exported(t, now, i)), i)
	}
}

func TestInstancesAreInterned(t *testing.T) {
	s := open(t, module(declarations, []string{`Box<'a' | 1>`, `(Box<"a" | 1>)`, `Box<'b'>`}), nil)
	assert.Same(t, exported(t, s, 0), exported(t, s, 1))
	assert.Same(t, exported(t, s, 0), exported(t, s, 0).Members().Get("next").Type())
	assert.NotSame(t, exported(t, s, 0), exported(t, s, 2))
}

func TestReturnsPromise(t *testing.T) {
	for source, want := range map[string]types.Answer{
		`function f(): Later<1>`:            types.Yes,
		`async function f() {}`:             types.Yes,
		`const f: () => (Promise<1>)`:       types.Yes,
		`function f(): Promise<1> | void`:   types.Unknown,
		`function f(): Outside`:             types.Unknown,
		`function f<T>(x: T): T`:            types.Unknown,
		`function f() {}`:                   types.Unknown,
		`function f(): { then(): void }`:    types.Unknown,
		`function f(): Promise<1>[]`:        types.No,
		`function f(): { kind: 'Promise' }`: types.No,
	} {
		s := open(t, declarations+"export "+source, nil)
		assert.Equal(t, want, s.Export("a", "f").Decls[0].ReturnsPromise(), source)
	}
}

func TestTypesWithoutEndAreOpaque(t *testing.T) {
	s := open(t, module(`type A = B; type B = A
		type Grow<T> = Grow<[T]> | Grow<T[]>
		type Guess<T> = T extends Outside ? Guess<[T]> : Guess<T[]>`, []string{`A`, `Grow<1>`, `Guess<1>`}), nil)
	for i := range 3 {
		assert.True(t, exported(t, s, i).Has(types.Opaque), i)
	}
}

func TestProductOfLargeUnionsIsOpaque(t *testing.T) {
	var as, bs string
	for n := range 30 {
		as, bs = as+fmt.Sprintf("| { a: %d }", n), bs+fmt.Sprintf("| { b: %d }", n)
	}
	s := open(t, module("type A = "+as+"; type B = "+bs, []string{`A & B`, `A & ({ c: 1 } | { c: 2 })`}), nil)
	assert.Equal(t, types.Opaque, exported(t, s, 0).Kind)
	assert.Len(t, exported(t, s, 1).Parts(), 60)
}
