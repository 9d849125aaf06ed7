package project

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// scanned is the uses of one file.
type scanned struct {
	refs []*Ref
	err  error
}

func scanText(name, text string) scanned {
	s, err := summary.Read(name, []byte(text))
	if err != nil {
		return scanned{err: err}
	}
	return scanned{refs: link(&layout{}, []*unit{{Summary: s, file: &File{Name: name, Entry: true, lines: s.Lines}}}).refs}
}

// chains spells the refs that no other goes on from. A call shows how many
// arguments it has, and a "?" marks what is optional.
func chains(refs []*Ref) string {
	var ends []string
	for _, ref := range refs {
		if ref.Op == Module || ref.IsImport() || slices.ContainsFunc(refs, func(other *Ref) bool { return other.follows(ref) }) {
			continue
		}
		text := ref.String()
		if ref.Op == Call || ref.Op == New {
			text = fmt.Sprintf("%s%d)", text[:len(text)-1], len(ref.Args))
		} else if ref.Optional {
			text += "?"
		}
		ends = append(ends, text)
	}
	return strings.Join(ends, " ")
}

func (r *Ref) follows(earlier *Ref) bool {
	return r.Of != nil && (r.Of == earlier || r.Of.follows(earlier))
}

type syntaxCase struct{ body, want string }

// syntaxCases are bodies of a plugin's apply.
func syntaxCases() []syntaxCase {
	return []syntaxCase{
		{"ctx['a'].b!.c(1, [2, 3], { d: 4, e: 5 },)", "ctx.a.b.c(3)"},
		{"ctx.a.b<Map<string, number>, 2>(x as Map<A, B>, (p, q) => 1)", "ctx.a.b(2)"},
		{"ctx.a.b(<T,>(p: T, q): p is T => 1, function* (r, s) {})", "ctx.a.b(2)"},
		{"const a = ctx.a\n;[1].map(f)\na.b\na\n  .c", "ctx.a.b ctx.a.c"},
		{"const { a: { b }, c = 1, ...rest } = ctx; b.d; rest.e", "ctx.c? ctx.a.b.d"},
		{"const a = x ? undefined : ctx.a; a.b", "ctx.a.b"},
		{"const a = (x ?? ctx.a) as unknown as any; a.b", "ctx.a.b"},
		{"try { var a = ctx.a } finally {} a.b", "ctx.a.b"},
		{"const a = ctx.a; { const a = 1; a.b } a.c", "ctx.a.c"},
		{"const a = ctx.a; f(a => a.b, ({ a }) => a.b, ([a]) => a.b); a.c", "ctx.a.c"},
		{"const a = ctx.a; x = { a: 1, b: y.a, a() {} }; interface I { a(): void }; a.c", "ctx.a.c"},
		{"for (const a of ctx.a) if (x) { a.b }", "ctx.a[].b"},
		{"for (const ctx of x) if (y) { ctx.a }\nctx.b", "ctx.b"},
		{"for (const ctx of x) for (;;) if (y) ctx.a; else ctx.a\nctx.b", "ctx.b"},
		{"for (let i = 0; i < ctx.a.n; i++) ctx.b", "ctx.a.n ctx.b"},
		{"do ctx.a; while (ctx.b.c)", "ctx.a ctx.b.c?"},
		{"outer: for (;;) { switch (x) { case ctx.a: break outer; default: ctx.b } }", "ctx.a ctx.b"},
		{"x = `${ctx.a} and ${`${ctx.b}`}`", "ctx.a ctx.b"},
		{"x = y >= ctx.a || y >>> ctx.b.c > 1", "ctx.a ctx.b.c"},
		{"if ('b' in ctx.a) ctx.a.b", "ctx.a.b? ctx.a.b?"},
		{"const k = 'b'; if (k in ctx.a) ctx.a.b", "ctx.a.b? ctx.a.b?"},
		{"const a = ctx.a; x = a.b ?? a.c; y = x ?? a.d", "ctx.a.b? ctx.a.c? ctx.a.d"},
		{"if (ctx.a.b === undefined || ctx.a.c === 1) return", "ctx.a.b? ctx.a.c"},
		{"class A { #a = ctx.a; static { ctx.b } get c() { return this.#a.c } }", "ctx.b ctx.a.c"},
		{"class A { m() { this.a.b } constructor() { this.a = ctx.a } }", "ctx.a.b"},
		{"const get = () => ctx.get('a'); get().b", "ctx.a.b"},
		{"ctx.root.isolate('x').reflect.get('a', false).b", "ctx.a.b"},
		{"ctx.plugin({ inject: ['a'], apply(c) { } }); ctx.plugin(c => c.b)", "a ctx.b"},
		{"ctx.a.get().ctx.b", "ctx.a.get().ctx ctx.b"},
		{"const s: Agent['session'] = x; s.b", "Agent.session.b"},
		{"function f(a: Readonly<Agent> | null, b: Promise<Agent[]>) { a.x; b.then(all => all[0].y) }", "Agent.x Agent.y"},
		{"class B extends Agent { own = 1; m() { this.own; this.x; super.y() } }", "Agent Agent.x Agent.y(0)"},
		{"class C { @Inject('a') @other(ctx.b) m() {} }", "a Inject(1) ctx.b"},
		{"new Agent(1).x; Agent.create()", "Agent().x Agent.create(0)"},
		{"let e: SessionEvent<'a/b'>; x = { type: 'c/d', path: 'e/f' }; 'g/h' != e.type", "'a/b' 'c/d' 'g/h'"},
	}
}

func (c syntaxCase) text() string {
	return "import { Agent, Inject } from '@deepseek-ai/dsh-agent'\nexport async function apply(ctx) {\n" + c.body + "\n}"
}

func TestSyntax(t *testing.T) {
	for _, c := range syntaxCases() {
		res := scanText("a.ts", c.text())
		require.NoError(t, res.err, c.body)
		assert.ElementsMatch(t, strings.Fields(c.want), strings.Fields(chains(res.refs)), c.body)
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, step := range []string{"!", "a => ", "a = ", "a ? b : ", "new ", "for (;;) ", "class extends ", "@"} {
		res := scanText("a.ts", "function f() { "+strings.Repeat(step, 2*summary.MaxNesting)+"ctx }")
		assert.ErrorContains(t, res.err, "a.ts:1: the code nests deeper", step)
	}
}

func TestTypesThatReferToThemselvesEnd(t *testing.T) {
	res := scanText("a.ts", `
		type A = B; type B = A
		interface C extends C, D, D, D { a: C; b: C[]; c(): Promise<C>; d: { e: C } }
		interface D extends C, C, C {}
		export function apply(ctx, a: A, c: C) { a.x; c.x; ctx.s as C }`)
	require.NoError(t, res.err)
	assert.Contains(t, chains(res.refs), "ctx.s.a.a.a")
}

func FuzzScan(f *testing.F) {
	for _, c := range syntaxCases() {
		f.Add(c.text())
	}
	f.Add("import * as a from '@deepseek-ai/a'; export * from './b'; declare module 'cordis' { interface Context { a: A } }\nconst b = <a.B c={require('@deepseek-ai/c')} />")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.ts", "a.tsx", "a.js"} {
			for _, ref := range scanText(name, text).refs {
				if ref.At.Line < 1 || ref.At.Line > 1+strings.Count(text, "\n") {
					t.Errorf("%s is on line %d", ref, ref.At.Line)
				}
			}
		}
	})
}

func FuzzReadCordis(f *testing.F) {
	f.Add("- &a {id: a, name: '@deepseek-ai/a', group: true, inject: [b], config: [*a]}\n- insert: [*a]\n---\n- id: b")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := readCordis("cordis.yml", []byte(text), false); err == nil && len(c.Refs) > len(text) {
			t.Errorf("%d bytes gave %d refs", len(text), len(c.Refs))
		}
	})
}

func TestFloodOfStringsLeavesNearNames(t *testing.T) {
	var code, names strings.Builder
	for n := range 200 {
		fmt.Fprintf(&names, "'name%d', ", n)
	}
	fmt.Fprintf(&code, "var v0 = [%s][0]\n", &names)
	for n := range 2 * maxAllTexts / 200 {
		fmt.Fprintf(&code, "var v%d = v%d\n", n+1, n)
	}
	fmt.Fprintf(&code, "export function apply(ctx) { for (const name of [%s]) ctx.get(name) }", &names)
	res := scanText("a.js", code.String())
	require.NoError(t, res.err)
	assert.Len(t, res.refs, 200)
}
