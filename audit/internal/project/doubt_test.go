package project_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// usesOf returns the refs of a project that have a name.
func usesOf(t *testing.T, files gittest.Files, name string) []*project.Ref {
	return slices.DeleteFunc(read(t, audittest.Write(t, files)).Refs, func(r *project.Ref) bool { return r.Name != name })
}

// doubtOf returns the least doubt among the uses of the name "it".
func doubtOf(t *testing.T, files gittest.Files) project.Doubt {
	var doubts []project.Doubt
	for _, ref := range usesOf(t, files, "it") {
		doubts = append(doubts, ref.Doubt())
	}
	require.NotEmpty(t, doubts, files)
	return slices.Min(doubts)
}

func TestAnApplyIsProvedWhereSomethingLoadsIt(t *testing.T) {
	const (
		named    = "export function apply(ctx) { ctx.jobs.it }"
		minified = "function a(e){e.jobs.it}export{a as apply}"
		manifest = `{"name": "p", "main": "index.js"}`
	)
	for name, c := range map[string]struct {
		files gittest.Files
		want  project.Doubt
	}{
		"main":                {gittest.Files{"index.js": minified}, project.Proved},
		"exports":             {gittest.Files{"package.json": `{"exports": {"./x": {"import": "./x.mjs"}}}`, "x.mjs": minified}, project.Proved},
		"source of the build": {gittest.Files{"package.json": `{"main": "dist/host.mjs"}`, "src/host/index.ts": minified}, project.Proved},
		"unknown build":       {gittest.Files{"package.json": `{"main": "lib/index.js"}`, "code/host.js": named}, project.Proved},
		"relative row":        {gittest.Files{"cordis.yml": "- name: ./more/x.js", "more/x.js": minified}, project.Proved},
		"row of a subpath":    {gittest.Files{"cordis.yml": "- name: p/x.js", "x.js": minified}, project.Proved},
		"re-export":           {gittest.Files{"index.js": "export * from './x.js'", "x.js": minified}, project.Proved},
		"default object":      {gittest.Files{"index.js": "export default { apply(e) { e.jobs.it } }"}, project.Proved},
		"CommonJS":            {gittest.Files{"index.js": "module.exports = { apply(e) { e.jobs.it } }"}, project.Proved},
		"browser bundle":      {gittest.Files{"x.js": "__ModuleLoader__.load({ factory() { var o = {}; o.apply = e => e.jobs.it; return o } })"}, project.Proved},
		"ctx.plugin":          {gittest.Files{"index.js": "import * as x from './x.js'\nexport const apply = e => e.plugin(x)", "x.js": minified}, project.Proved},
		"file left aside":     {gittest.Files{"x.js": named}, project.Named},
		"own object": {gittest.Files{
			"index.js": "export const inject = ['jobs']", "x.js": "export default { name: 'x', apply(ctx) { ctx.jobs.it } }",
		}, project.Named},
		"helper":                   {gittest.Files{"x.js": "export const f = ctx => ctx.jobs.it"}, project.Named},
		"helper, service injected": {gittest.Files{"index.js": "export const inject = ['jobs']", "x.js": "export const f = ctx => ctx.jobs.it"}, project.Ambiguous},
		"test":                     {gittest.Files{"x.test.js": named + "\nexport const inject = []"}, project.InTest},
	} {
		assert.Equal(t, c.want, doubtOf(t, gittest.Files{"package.json": manifest, "index.js": ""}.With(c.files)), name)
	}
}

func TestCastsAndWrappersRaiseDoubts(t *testing.T) {
	for body, want := range map[string]project.Doubt{
		"job.it":                            project.Proved,
		"(job as Job & { it?: string }).it": project.Widened,
		"const { it } = job as Job & Record<string, unknown>":             project.Widened,
		"interface More extends Job { it: 1 }; (job as More).it":          project.Widened,
		"(job as Job & { other?: string }).it":                            project.Proved,
		"const loose = job as any; loose.it":                              project.Widened,
		"(job as Unread).it":                                              project.Widened,
		"// @ts-expect-error\njob.it":                                     project.Widened,
		"// @ts-expect-error\nlog()\njob.it":                              project.Proved,
		"(ctx as any).jobs.it":                                            project.Proved,
		"job.state === 'it'":                                              project.Proved,
		"const { state } = job; state === 'it'":                           project.Proved,
		"const is = (state: string) => state === 'it'; is(job.state)":     project.Widened,
		"const own: Own = { state: job.state }; own.state === 'it'":       project.Widened,
		"(x ? job : other).it":                                            project.Ambiguous,
		"new Proxy(ctx, { get: (t, k) => own[k] ?? t[k] }).jobs.it":       project.Wrapped,
		"new Proxy(ctx, { get: (t, k) => k === 'jobs' ? a : b }).jobs.it": project.Wrapped,
		"new Proxy(ctx, { get: (t, k) => k === 'llm' ? a : b }).jobs.it":  project.Ambiguous,
	} {
		text := "import type { Job } from '@deepseek-ai/jobs'\nexport function apply(ctx, job: Job) {\n" + body + "\n}"
		assert.Equal(t, want, doubtOf(t, gittest.Files{"index.ts": text}), body)
	}
}

func TestAnImportThatATestRunnerReplacesIsInDoubt(t *testing.T) {
	const use = "import { it } from '@deepseek-ai/a'"
	for _, alias := range []string{"{ '@deepseek-ai/a': './stub.js' }", "[{ find: '@deepseek-ai/a', replacement: './stub.js' }]"} {
		config := gittest.Files{"vitest.config.js": "export default { resolve: { alias: " + alias + " } }"}
		assert.Equal(t, project.InTest, doubtOf(t, config.With(gittest.Files{"a.test.js": use})))
		assert.Equal(t, project.Proved, doubtOf(t, config.With(gittest.Files{"a.js": use})))
	}
	assert.Equal(t, project.Proved, doubtOf(t, gittest.Files{"a.test.js": use}))
}

func TestOnlyAPluginsInjectListsServices(t *testing.T) {
	for text, want := range map[string]bool{
		"export const inject = ['it']":                          true,
		"exports.inject = { it: true }":                         true,
		"class A { static inject = ['it'] }":                    true,
		"function plugin(c) {}\nplugin.inject = ['it']":         true,
		"use({ inject: ['it'], apply() {} })":                   true,
		"function f() { const inject = { it: 1 } }":             false,
		"function f() { const inject = ['it']; log(inject) }":   false,
		"class A { constructor() { this.inject = { it: 1 } } }": false,
	} {
		assert.Equal(t, want, len(usesOf(t, gittest.Files{"a.js": text}, "it")) > 0, text)
	}
}

func TestAnObjectIsClosedUnlessItMayGetMoreKeys(t *testing.T) {
	for body, want := range map[string]string{
		"Tip(o)":                      "a",
		"log(o); Tip(o)":              "a",
		"React.createElement(Tip, o)": "a",
		"const h = React.createElement; h(Tip, o, x)": "a children",
		"React.createElement(Tip, o, ...all)":         "a children",
		"Tip(Object.defineProperty(o, 'b', {}))":      "a …",
		"Tip({ a: 1, __proto__: base })":              "a …",
		"Tip(new Proxy(o, handler))":                  "a …",
		"decorate(o); Tip(o)":                         "a …",
	} {
		text := "import React from 'react'\nimport { decorate } from 'other'\nimport { Tip } from '@deepseek-ai/ui'\nconst o = { a: 1 }\n" + body
		calls := usesOf(t, gittest.Files{"a.js": text}, "")
		require.Len(t, calls, 1, body)
		var keys []string
		for _, key := range calls[0].Args[0].Keys {
			keys = append(keys, key.Name)
		}
		if !calls[0].Args[0].Closed {
			keys = append(keys, "…")
		}
		assert.Equal(t, want, strings.Join(keys, " "), body)
	}
}

func TestASlotThatIsAskedForIsOptional(t *testing.T) {
	files := gittest.Files{"a.js": "export function apply(ctx) { ctx.slots.inject('asked', f); ctx.slots.inject('other', f); log(ctx.slots.spec('asked')) }"}
	assert.True(t, usesOf(t, files, "asked")[0].Optional)
	assert.False(t, usesOf(t, files, "other")[0].Optional)
}

func TestASubclassAddsItsMembersToItsBaseAlone(t *testing.T) {
	own := read(t, audittest.Write(t, gittest.Files{"a.js": "import { Jobs } from '@deepseek-ai/jobs'\nexport default class extends Jobs { more() {} }"})).Own
	assert.True(t, own.SubclassAdds("Jobs", "more"))
	assert.False(t, own.SubclassAdds("Jobs", "other"))
	assert.False(t, own.SubclassAdds("Tools", "more"))
}

func TestAMemberThatTheProjectSetsIsItsOwn(t *testing.T) {
	for _, set := range []string{"ctx.jobs.it = f", "const k = 'it'; ctx.jobs[k] = f", "Object.assign(ctx.jobs, { it: f })", "Object.defineProperty(ctx.jobs, 'it', d)"} {
		p := read(t, audittest.Write(t, gittest.Files{"a.js": "export function apply(ctx) { " + set + "\nctx.jobs.other()\nctx.jobs.it() }"}))
		assert.True(t, p.Own.AddsMember("it"), set)
		for _, ref := range p.Refs {
			if ref.Op == project.Call {
				assert.Equal(t, ref.Of.Name == "it", ref.Doubt() == project.Wrapped, "%s after %s", ref, set)
			}
		}
	}
}
