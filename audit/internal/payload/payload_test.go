package payload_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/payload"
	"github.com/dshlock/dshlock/codegen/shape"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func open(t testing.TB, commit *git.Commit) *harness.Surface {
	s, err := harness.NewReader(nil).Open(t.Context(), commit)
	require.NoError(t, err)
	return s
}

const declarations = `
import type { Id } from './id.ts'
export function Id(id: string): Id { return id }
declare const MARK: unique symbol
type Brand<B extends string> = string & { readonly [MARK]: B }
interface Base { a: string; b?: number }
interface Derived extends Base { a: 'x'; c: null }
export interface Kinds { one: { kind: 'one' } }
declare module './index.ts' { interface Kinds { two: { kind: 'two'; n: number } } }
interface Tree<T = boolean> { value: T; children: Tree<T>[] }
interface Growing<T> { left: Growing<T[]>; right: Growing<[T]> }
type Loop = Again; type Again = Loop
type Wrap<K> = K extends 'a' ? { k: K; a: 1 } : { k: K }
enum Colour { Red = 'red', Blue = 'blue' }
class Thing { a = 1 }
const MODES = ['on', 'off'] as const
const WIDE = ['on', 'off']
const VERSION = 2
`

// types are TypeScript types, each with its outline.
var types = [][2]string{
	{`Brand<'Id'>`, `: string`},
	{`Derived`, `: object; .a: "x"; .b: number | undefined; .c: null`},
	{`Kinds[keyof Kinds]`, `: object; (kind=one): object; (kind=one).kind: "one"; (kind=two): object; (kind=two).kind: "two"; (kind=two).n: number`},
	{`Tree`, `: object; .children: array; .children[]: object; .children[].children: array; .children[].children[]: object; .children[].value: false | true; .value: false | true`},
	{`Wrap<'a' | 'b'>`, `: object; (k=a): object; (k=a).a: 1; (k=a).k: "a"; (k=b): object; (k=b).k: "b"`},
	{`Base & ({ x: true } | { x?: never })`, `: object; .a: string; .b: number | undefined; .x: true | undefined`},
	{`({ k: 'a' } | { k: 'b' }) & { k: 'b' }`, `: object; .k: "b"`},
	{`Omit<Derived, 'a' | 'b'>`, `: object; .c: null`},
	{`Required<Pick<Derived, 'b'>>`, `: object; .b: number`},
	{`Partial<Record<Colour, 1>>`, `: object; .blue: 1 | undefined; .red: 1 | undefined`},
	{`{ [K in keyof Base]: K }`, `: object; .a: "a"; .b: "b" | undefined`},
	{`Record<string, Base['b']>`, `: object; .*: number | undefined`},
	{`Exclude<Colour | null, 'other' | null>`, `: "blue" | "red"`},
	{`Extract<Wrap<'a' | 'b'>, { k: 'b' }>`, `: object; .k: "b"`},
	{`[string, ...number[]]`, `: array; []: number | string`},
	{`(typeof MODES)[number] | typeof VERSION`, `: "off" | "on" | 2`},
	{`Id`, `: string`},
	{`unknown`, `: any`},
}

// opaqueTypes are types that are not worked out.
var opaqueTypes = []string{`(typeof WIDE)[number]`, `Thing`, `Date`, `Loop`, `() => void`, `Base extends { a: infer A } ? A : never`, `Base & Outside`}

// withRecords returns a Harness whose record "tN" has the Nth type.
func withRecords(types ...string) gittest.Files {
	source := declarations + "declare module '@deepseek-ai/dsh-session' { interface SessionEventMap {\n"
	for i, text := range types {
		source += fmt.Sprintf("t%d: %s\n", i, text)
	}
	return audittest.Harness(gittest.Files{"packages/x/data/src/id.ts": "export type Id = string\n", "packages/x/data/src/index.ts": source + "} }\n"})
}

func line(o shape.Outline) string {
	var places []string
	for _, path := range slices.Sorted(maps.Keys(o)) {
		places = append(places, path+": "+o[path])
	}
	return strings.Join(places, "; ")
}

func TestShapes(t *testing.T) {
	cases := slices.Clone(types)
	for _, text := range opaqueTypes {
		cases = append(cases, [2]string{text, ": opaque"})
	}
	var texts []string
	for _, c := range cases {
		texts = append(texts, c[0])
	}
	outlines := payload.Records(open(t, gittest.Commit(t, withRecords(texts...))))
	for i, c := range cases {
		assert.Equal(t, c[1], line(outlines[fmt.Sprint("t", i)]), c[0])
	}
}

func TestEndlessTypeEnds(t *testing.T) {
	outlines := payload.Records(open(t, gittest.Commit(t, withRecords("Growing<1>", "Base"))))
	assert.Contains(t, slices.Collect(maps.Values(outlines["t0"])), "opaque")
	assert.Equal(t, "string", outlines["t1"][".a"])
}

func TestChanges(t *testing.T) {
	outlines := payload.Records(open(t, gittest.Commit(t, withRecords(
		`{ same: Base; gone: { deep: 1 }; kind: string; foreign: Base }`,
		`{ same: { b?: number; a: Brand<'A'> }; added?: { deep: 1 }; kind: number; foreign: Date }`,
	))))
	assert.Equal(t, []shape.Change{
		{Path: ".added", After: "object | undefined"},
		{Path: ".gone", Before: "object"},
		{Path: ".kind", Before: "string", After: "number"},
	}, outlines["t0"].Changes(outlines["t1"]))
}

func TestUnreadableSourceIsAnError(t *testing.T) {
	_, err := payload.Read(open(t, gittest.Commit(t, withRecords("{ a: (1 }"))))
	assert.ErrorContains(t, err, "packages/x/data/src/index.ts")
}

func TestPublishedRecordsAreWorkedOut(t *testing.T) {
	outlines := payload.Records(open(t, gittest.Commit(t, dshtest.Published(t, false))))
	assert.Greater(t, len(outlines), 40)
	for name, outline := range outlines {
		assert.NotContains(t, line(outline), "opaque", name)
	}
	assert.Equal(t, "true | undefined", outlines["assistant/message"][".interrupted"])
}

func TestHarnessRecordsAreWorkedOut(t *testing.T) {
	outlines := payload.Records(open(t, gittest.At(t, gittest.Harness(t), "dsh-v0.1.1-rc.2")))
	assert.Len(t, outlines, 48)
	for name, outline := range outlines {
		assert.NotContains(t, line(outline), "opaque", name)
	}
	before := payload.Records(open(t, gittest.At(t, gittest.Harness(t), "dsh-v0.1.0-rc.7")))
	assert.Contains(t, before["assistant/message"].Changes(outlines["assistant/message"]), shape.Change{Path: ".interrupted", After: "true | undefined"})
}
