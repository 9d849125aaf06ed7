package ts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

func read(t testing.TB, text string) *ts.Module {
	t.Helper()
	m, err := tokenize(t, "a.ts", text).Module()
	require.NoError(t, err, text)
	return m
}

// outline prints declarations one after another, with their members in braces.
func outline(decls []ts.Decl) string {
	var parts []string
	for _, d := range decls {
		text := d.Signature()
		if d.Body != nil {
			d.Members = d.Body.Decls
		}
		if len(d.Members) > 0 && d.Kind != ts.Alias {
			text += " {" + outline(d.Members) + "}"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " | ")
}

const importsText = `import 'a'
import b, { c, type d, e as f, type as, type as as, 'g h' as i, } from "b" with { type: 'json' }
import type * as j from 'c'
import type from 'd'
import k = require('e')
import('f'); import.meta.url
export * from 'g'
export type * as l from 'h'
export { m as default,
  type n } from 'i'
export { b as o }`

func TestImportsAndExports(t *testing.T) {
	m := read(t, importsText)
	var got []string
	for _, imp := range m.Imports {
		var names []string
		for _, b := range imp.Names {
			names = append(names, fmt.Sprintf("{%s %s %d %t}", b.Name, b.As, b.Line, b.TypeOnly))
		}
		got = append(got, fmt.Sprint(imp.From, imp.Line, imp.Reexport, names))
	}
	assert.Equal(t, []string{
		"a1 false []",
		"b2 false [{default b 2 false} {c c 2 false} {d d 2 true} {e f 2 false} {as as 2 true} {type as 2 false} {g h i 2 false}]",
		"c3 false [{* j 3 true}]",
		"d4 false [{default type 4 false}]",
		"e5 false [{* k 5 false}]",
		"g7 true [{* * 7 false}]",
		"h8 true [{* l 8 true}]",
		"i10 true [{m default 9 false} {n n 10 true}]",
	}, got)
	assert.Equal(t, []ts.Binding{{Name: "b", As: "o", Line: 11, Token: 87}}, m.Exports)
	assert.True(t, m.IsModule)
	assert.False(t, read(t, "const a = import('b')").IsModule)
	assert.True(t, read(t, "export = a").Assigned)
	assert.Equal(t, "default", read(t, "export default a").Exports[0].As)
}

var declarations = map[string]string{
	"export const a = 0x10, b: B<C, D> = f<E, F>(), { c, d: [e], ...g } = h": "const a = 16 | const b: B<C, D> | const c | const e | const g",
	"const a = ['b', -1.0, { c: true, 'd e': null }] as const satisfies F":   "const a = ['b', -1, {c: true, 'd e': null}]",
	"let a = new B<C>(), d = e.f as G, h = i ? j : k as L":                   "let a: B<C> | let d: G | let h",
	"const a = async <T>(b: T, c = 1): Promise<T> => b":                      "const a: <T>(b: T, c?) => Promise<T>",
	"const a = function (b) {}(), c = function* (d) {}":                      "const a | const c: (d)",
	"const a = (b) => b < 1 ? c : d\ninterface E {}\nconst f = g > (h)":      "const a: (b) | interface E | const f",
	"const a = class<in B, in C> extends D<B, C> implements E {}":            "const a",
	"const a = (): B<C, D>['e'] => f":                                        "const a: () => B<C, D>['e']",
	"if(a){b}else{c}const d=1;do{}while(e)export let f":                      "const d = 1 | let f",
	"type\nA = 1; declare\nlet b; module.exports = c":                        "let b",

	"function f(a: 1): 1\nfunction f(this: T, a?: 2): 2\nfunction f(a: any) { return a }": "function f(a: 1): 1 | function f(a?: 2): 2",
	"export default async function (a = 1, { b }: C, ...d: E[]) {}":                       "async function default(a, _: C, ...d: E[])",
	"function f(a): asserts a is { b: 1 } {}\nfunction g(): () => void {}":                "function f(a): asserts a is { b: 1 } | function g(): () => void",

	"@a.b() export abstract class A<T> extends B<T, { c: 1 }> implements C, D {}": "abstract class A<T> extends B<T, { c: 1 }>",
	"class A { constructor(private a: B, readonly c?: D, @e() f = 1) {} }":        "class A {private a: B | readonly c?: D | constructor(a: B, c?: D, f?)}",
	"class A { get a(): B {} set a(b) {} get c(): D {} #e = 1; static {} }":       "class A {a: B | readonly c: D}",
	"class A { get() {} static = 1\n async\n static async *b() {} readonly?: C }": "class A {get() | static | async | static b() | readonly?: C}",
	"class A { a = () => {}\n [b]() {}\n c!: D\n 'e f'?(): void }":                "class A {a: () | [b]() | c: D | 'e f'?(): void}",
	"interface A extends B, C.D { (a): 1; new (b): 2, [c: string]: 3\n d<T>() }":  "interface A extends B, C.D {(a): 1 | constructor(b): 2 | [c: string]: 3 | d<T>()}",

	"declare const enum A { B, C = 'c' }":                             "enum A {B | C = 'c'}",
	"namespace A.B { export import C = D.E }":                         "namespace A {namespace B {import C = D.E}}",
	"declare module 'a/b' { interface C { d: E } } declare global {}": "module 'a/b' {interface C {d: E}} | global",
	"type A<T> = T extends (infer B)[]\n ? B\n : never\nlet c":        "type A<T> = T extends (infer B)[] ? B : never | let c",
}

func TestDeclarations(t *testing.T) {
	for text, want := range declarations {
		assert.Equal(t, want, outline(read(t, text).Decls), text)
	}
}

func TestSignatureIgnoresLayout(t *testing.T) {
	const want = "function f<T extends 'a' | 'b'>(c: { d?: T[]; e(f: 1, _: G): void; readonly [h: string]: `i${T}` }, j?: [k?: 1]): import('l').M<T>"
	for _, text := range []string{
		want,
		"function f<T extends|\"a\"|`b`,>(c:{d?:T[],e(f:1,{x,y}:G,):void,readonly[h:string]:`i${ T }`,},j:[k?:1]=[],):import(\"l\").M<T>{}",
		"function f<\r\n  T extends\r\n    | 'a' // one\r\n    | 'b'\r\n>(\r\n  c: {\r\n    /** d */\r\n    d?: T[]\r\n    e(f: 1, _: G): void\r\n    readonly [h: string]: `i${T}`\r\n  },\r\n  j?: [k?: 1],\r\n): import('l').M<T>",
	} {
		assert.Equal(t, want, outline(read(t, text).Decls))
	}
}

func TestCalls(t *testing.T) {
	for text, want := range map[string]string{
		"function f(a, b?, c = 1)":                "1 3",
		"function f(a, ...b): Promise<A> | void":  "1 -1",
		"async function f(a: void) {}":            "0 1",
		"async function* f() {}":                  "0 0",
		"declare const f: (a: A) => (Promise<B>)": "1 1",
		"declare const f: () => Promise<B>[]":     "0 0",
	} {
		d := read(t, text).Decls[0]
		least, most := d.Arity()
		assert.Equal(t, want, fmt.Sprint(least, most), text)
	}
	d := read(t, "class A<in T extends U, const V = W<X, Y>> {}").Decls[0]
	assert.Equal(t, []bool{true, true, false, false}, []bool{d.HasTypeParam("T"), d.HasTypeParam("V"), d.HasTypeParam("U"), d.HasTypeParam("Y")})
}

func TestParseType(t *testing.T) {
	var shape func(ts.Type) string
	shape = func(t ts.Type) string {
		out := strings.Fields("other named query literal object function indexed union intersection number array tuple keyof mapped conditional template")[t.Kind] + ":" + t.From + t.Name + outline(t.Members)
		for mark, set := range map[string]bool{"?": t.Optional, "!": t.Required, "...": t.Rest} {
			if set {
				out += mark
			}
		}
		for _, arg := range t.Args {
			out += "(" + shape(arg) + ")"
		}
		return out
	}
	for text, want := range map[string]string{
		"Pick<A.B, 'c' | 'd'>":               "named:Pick(named:A.B)(union:(literal:c)(literal:d))",
		"import('./a').B & { c }":            "intersection:(named:./aB)(object:c)",
		"(typeof a)['b']":                    "indexed:(query:a)(literal:b)",
		"(a: B) => C | D":                    "function:(a: B): C | D",
		"A[]":                                "array:(named:A)",
		"readonly (A | -1)[][]":              "array:(array:(union:(named:A)(number:-1)))",
		"readonly [A, B?, c?: C, ...d: D[]]": "tuple:(named:A)(named:B?)(named:C?)(array:...(named:D))",
		"[]":                                 "tuple:",
		"keyof A['b'] | `a${B}`":             "union:(keyof:(indexed:(named:A)(literal:b)))(template:)",
		"A extends B<infer C> ? C extends 1 ? F : G : D | E": "conditional:(named:A)(named:B(other:))(conditional:(named:C)(number:1)(named:F)(named:G))(union:(named:D)(named:E))",
		"{ [K in A]?: B }[A]":                                "indexed:(mapped:K?(named:A)(named:B))(named:A)",
		"{ -readonly [K in keyof A as C]-?: B; }":            "mapped:K!(keyof:(named:A))(named:B)(named:C)",
		"A<": "other:",
		"(":  "other:",
	} {
		assert.Equal(t, want, shape(ts.ParseType(text)), text)
	}
}

func TestParseTypeParams(t *testing.T) {
	var got []string
	for _, p := range ts.ParseTypeParams("<const A extends B<C> = D, in out E = () => F, out>") {
		got = append(got, p.Name+";"+p.Constraint.Text+";"+p.Default.Text)
	}
	assert.Equal(t, []string{"A;B<C>;D", "E;;() => F", "out;;"}, got)
}

func TestValueOf(t *testing.T) {
	f := tokenize(t, "a.ts", "f<T>({ a, b: c.d, ...e, [g]: 1, async h() {}, i: 1 + 2 }, [1_000])")
	value := f.ValueOf(ts.Span{End: len(f.Tokens)})
	assert.Equal(t, "f({a: a, b: c.d, ...e, …, h: …, i: …}, [1000])", value.String())
	assert.False(t, value.IsLiteral())
	assert.True(t, value.Items[1].IsLiteral())
}

func TestDeclsAt(t *testing.T) {
	f := tokenize(t, "a.ts", "function f() {\ninterface A { b(): C }\n}")
	assert.Equal(t, "interface A {b(): C}", outline(f.DeclsAt(5)))
	assert.Equal(t, 2, f.DeclsAt(5)[0].Members[0].Line)
	assert.Nil(t, f.DeclsAt(1))
}

func TestMalformedDeclarations(t *testing.T) {
	for text, want := range map[string]string{
		"import { a } 'b'":       `a.ts:1: expected "from", found "'b'"`,
		"\nexport { a b c d e }": `a.ts:2: expected a list of names, found "b"`,
		"export * from a":        `a.ts:1: expected the name of a module, found "a"`,
		"export 1":               `a.ts:1: expected a declaration, found "1"`,
		"class A { => }":         `a.ts:1: expected a member, found "=>"`,
		"function f(a b) {}":     `a.ts:1: expected a parameter, found "b"`,
		"let a: = 1":             `a.ts:1: expected a type, found "="`,
	} {
		_, err := tokenize(t, "a.ts", text).Module()
		assert.EqualError(t, err, want)
	}
}
