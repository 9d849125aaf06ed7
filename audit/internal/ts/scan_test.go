package ts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

func tokenize(t testing.TB, name, text string) *ts.File {
	t.Helper()
	f, err := ts.Tokenize(name, []byte(text))
	require.NoError(t, err, text)
	return f
}

// texts returns the tokens of one kind, or of every kind for EOF, with a space between them.
func texts(f *ts.File, kind ts.Kind) string {
	var out []string
	for i := range f.Tokens {
		if kind == ts.EOF || f.Kind(i) == kind {
			out = append(out, f.Text(i))
		}
	}
	return strings.Join(out, " ")
}

func TestTokens(t *testing.T) {
	for text, want := range map[string]string{
		"#!/usr/bin/env node\na/*/ ' */b// '\nc": "a b c",
		"a?.b?.[0]??c?.5:d":                      "a ?. b ?. [ 0 ] ?? c ? .5 : d",
		"a>>=b<<=c!==d&&=e**f=>...g":             "a > > = b <<= c !== d &&= e ** f => ... g",
		"1..a 1.5e-3 0xe+1 1_0n 0.5.b":           "1. . a 1.5e-3 0xe + 1 1_0n 0.5 . b",
		"größe\u00a0変数 \\u0061b this.#x":         "größe 変数 \\u0061b this . #x",
		"`a${b}c${`${{}}`}d` `\\${`":             "`a${ b }c${ `${ { } }` }d` `\\${`",
		"'a\\\r\nb' \"'\"":                       "'a\\\r\nb' \"'\"",
		"// a\u2028b // c\rd":                    "b d",
	} {
		assert.Equal(t, want, texts(tokenize(t, "a.ts", text), ts.EOF))
	}
}

func TestRegexpOrDivision(t *testing.T) {
	for text, want := range map[string]string{
		"a / b / c":                          "",
		"a[0] / f(b) / 2 / 'c' / `d` / 1":    "",
		"a++ / b / c":                        "",
		"a! / b! / c":                        "",
		"a.return / b.if(c) / d":             "",
		"a = {} / b / c":                     "",
		"a = function f() {} / b / c":        "",
		"let of = 1; of / 2 / of":            "",
		"a = /[/]\\/'/gi":                    "/[/]\\/'/gi",
		"if (a) /'/.test(b)":                 "/'/",
		"for await (a of b) /'/.test(a)":     "/'/",
		"for (const a of /'/.exec(b));":      "/'/",
		"function f() {} /'/.test(a)":        "/'/",
		"a\n!/'/.test(b)":                    "/'/",
		"a => /=/, `${/}/}`, typeof /a/":     "/=/ /}/ /a/",
		"switch (a) { case 1: {} /'/.exec }": "/'/",
	} {
		assert.Equal(t, want, texts(tokenize(t, "a.ts", text), ts.Regexp), text)
	}
}

func TestJSX(t *testing.T) {
	f := tokenize(t, "a.tsx", `x = <A.B<T> data-a="it's" b={/'/} {...c} /* d */ e=<i/>>don't // {f}<></></A.B> / 2`)
	assert.Equal(t, "x A B T c i f", texts(f, ts.Name))
	assert.Equal(t, "data-a b e", texts(f, ts.JSXAttribute))
	assert.Equal(t, `"it's" don't // `, texts(f, ts.JSXText))
	assert.Equal(t, "</A.B>", f.Text(f.Match(2)))

	for text, elements := range map[string]int{
		"f = <T,>(a: T) => a":                      0,
		"f = <T extends U>(a: T) => a":             0,
		"f = <const T>(a: T) => a":                 0,
		"type F = <T>(a: T) => T; x = <T>b</T>":    1,
		"interface I { <T>(a: T): T; b?<U>(): U }": 0,
		"a?.<T>(); b<T>(); c < d; e << f":          0,
		"x = <b>(note): it's</b>":                  1,
		"x = <a extends>b</a>":                     1,
		"if (a) <b/>; else return <><c/></>":       3,
	} {
		assert.Len(t, strings.Fields(texts(tokenize(t, "a.tsx", text), ts.JSXStart)), elements, text)
	}
	assert.Empty(t, texts(tokenize(t, "a.ts", "x = <T>y"), ts.JSXStart))
	assert.Equal(t, "<", texts(tokenize(t, "a.js", "x = <T>'</T>"), ts.JSXStart))
}

func TestTokenizeErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a\n'b\n'":                           "a.tsx:2: the string is never closed",
		"\n`a${b}":                           "a.tsx:2: the template is never closed",
		"/* a":                               "a.tsx:1: the comment is never closed",
		"a = /b\n/":                          "a.tsx:1: the regular expression is never closed",
		"{\n(\n}":                            `a.tsx:3: "}" does not close "(" of line 2`,
		"\n)":                                `a.tsx:2: ")" closes nothing`,
		"\n[\n":                              `a.tsx:2: "[" is never closed`,
		"x =\n<a>b":                          "a.tsx:2: the JSX element is never closed",
		"a\x00":                              `a.tsx:1: unexpected character '\x00'`,
		strings.Repeat("[", ts.MaxDepth+1):   "a.tsx:1: nesting is deeper than the limit of 1000",
		strings.Repeat("<a>", ts.MaxDepth+1): "a.tsx:1: nesting is deeper than the limit of 1000",
		strings.Repeat("`${", ts.MaxDepth+1): "a.tsx:1: nesting is deeper than the limit of 1000",
		strings.Repeat(";", ts.MaxTokens+1):  "a.tsx:1: the file has more than the limit of 8000000 tokens",
	} {
		_, err := ts.Tokenize("a.tsx", []byte(text))
		assert.EqualError(t, err, want)
	}
	_, err := ts.Tokenize("a.ts", make([]byte, ts.MaxSize+1))
	assert.EqualError(t, err, "a.ts: the file is larger than the limit of 64 MiB")
}

func TestValueAndLine(t *testing.T) {
	f := tokenize(t, "a.ts", "/*\r\n*/ '\\x41\\u{42}\\ud83d\\ude00\\n\\'\\\r\n'\r\n\\u0061")
	assert.Equal(t, "AB😀\n'", f.Value(0))
	assert.Equal(t, "a", f.Value(1))
	assert.Equal(t, []int{2, 4}, []int{f.Line(0), f.Line(1)})
	assert.Equal(t, ts.EOF, f.Kind(-1))
	assert.Equal(t, "\a\\'\n😀", tokenize(t, "a.ts", ts.Quote("\a\\'\n😀")).Value(0))
}

func TestList(t *testing.T) {
	for _, c := range []struct {
		name, text string
		items      int
	}{
		{"a.ts", "()", 0},
		{"a.ts", "(a, b,)", 2},
		{"a.ts", "(new Map<A, B>(), c as D<E, F>, <G, H>(i): J<K, L> => i)", 3},
		{"a.ts", "(a < b, c > d)", 2},
		{"a.js", "(a < b, c > (d))", 2},
		{"a.tsx", "(<a>b, c</a>, `${d}, e`)", 2},
	} {
		assert.Len(t, tokenize(t, c.name, c.text).List(0), c.items, c.text)
	}
}
