package compare_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func TestTheEarlierReleaseIsFoundAndNamed(t *testing.T) {
	o := releases(t, nil, has, has, lacks, lacks, has)
	o.To = "1.0.0-rc.4"
	for manifest, want := range map[string]string{
		`{}`: "1.0.0-rc.3",
		`{"peerDependencies": {"@deepseek-ai/dsh-util": "*"}, "engines": {"dsh": "1.0.0-rc.1"}}`:    "1.0.0-rc.1",
		`{"peerDependencies": {"@deepseek-ai/dsh-util": "1.0.0-rc.1 || 1.0.0-rc.2 || 1.0.0-rc.5"}}`: "1.0.0-rc.2",
		`{"devDependencies": {"@deepseek-ai/dsh-util": "^1.0.0-rc.4"}}`:                             "1.0.0-rc.3",
	} {
		o.Dir = audittest.Write(t, gittest.Files{"a.js": usesTrim, "package.json": manifest})
		r := o.Compat(t)
		assert.Equal(t, gittest.At(t, o.HarnessRoot, "dsh-v"+want).ID, r.From, manifest)
		assert.Contains(t, worded(t, r), "changes are counted from "+want, manifest)
		assert.Equal(t, 1, report.Count(r.Findings, report.Error), "which it is changes no verdict")
	}
	o.To = "1.0.0-rc.1"
	assert.Empty(t, o.Compat(t).From, "nothing is earlier")
}

func TestStoredDataOfAnAssumedReleaseMattersOnlyIfUsed(t *testing.T) {
	const code = "stored-version-changed"
	repo := gittest.New(t)
	for _, n := range []string{"1", "2"} {
		repo.Commit(audittest.Harness(gittest.Files{
			"package.json":                         `{"version": "1.0.0-rc.` + n + `"}`,
			"packages/core/session/src/records.ts": "export interface SessionEventMap {}\nexport const SESSION_FORMAT_VERSION = " + n,
			"packages/core/session/src/index.ts":   "export * from './records.ts'",
		}), "dsh-v1.0.0-rc."+n)
	}
	var o audittest.Run
	o.HarnessRoot, o.Dir = repo.Dir, audittest.Write(t, gittest.Files{"a.js": "export {}"})
	o.To, o.From = "1.0.0-rc.2", "1.0.0-rc.1"
	assert.Contains(t, worded(t, o.Compat(t)), code)
	o.From = ""
	assert.NotContains(t, worded(t, o.Compat(t)), code)
	o.Dir = audittest.Write(t, gittest.Files{"a.js": "import { SESSION_FORMAT_VERSION } from '@deepseek-ai/dsh-session'"})
	assert.Contains(t, worded(t, o.Compat(t)), code)
}

func TestTheCompilerNeedsOnlyOneCommit(t *testing.T) {
	if _, err := exec.LookPath("tsc"); err != nil {
		t.Skip("no tsc on PATH")
	}
	const imports = "import type { Id } from '@deepseek-ai/dsh-util'\n"
	const wrong, loose = imports + "export const id: Id = 42", imports + "export const id: Id = null"
	for name, project := range map[string]audittest.Fixture{
		"only what involves the Harness": {
			"project/a.ts": wrong + " // want error type-error: TS2322\nexport const own: number = ''",
			"project/b.ts": "import { x } from 'not-installed'\nexport const f = (y) => x",
		},
		"only what the project compiles": {
			"project/tsconfig.json": `{"include": ["src/a.ts", "src/*.test.ts"]}`,
			"project/src/a.ts":      "import './b'",
			"project/src/b.ts":      wrong + " // want error type-error",
			"project/src/a.test.ts": wrong,
			"project/demo.ts":       wrong,
		},
		"types that are missing prove nothing": {
			"project/a.ts": wrong + " // want warning type-error: real types of not-installed\nimport './b'",
			"project/b.ts": "export type { X } from 'not-installed'",
		},
		"nor do stubs": {
			"project/tsconfig.json": `{"compilerOptions": {"paths": {"@deepseek-ai/*": ["./stubs.d.ts"]}}}`,
			"project/stubs.d.ts":    "export type Id = number",
			"project/a.ts":          wrong + " // want warning type-error",
		},
		"an element takes a key without React's types": {
			"project/a.tsx": "import { Tip } from '@deepseek-ai/dsh-util'\nexport const tip = <Tip key='a' text='b' />",
		},
		"strict is off in TypeScript 5": {
			"project/tsconfig.json": "{}", "project/package.json": `{"devDependencies": {"typescript": "^5.9.0"}}`, "project/a.ts": loose,
		},
		"and on in 6": {
			"project/tsconfig.json": "{}", "project/package.json": `{"devDependencies": {"typescript": "~6.0"}}`, "project/a.ts": loose + " // want error type-error",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project["to/packages/core/util/src/index.ts"] = "export type Id = string & { brand: 'id' }\nexport declare function Tip(props: { text: string }): any"
			o := project.Run(t)
			o.NoTypes = false
			r := o.Compat(t)
			project.Expect(t, r.Findings)
			assert.Empty(t, r.Skipped())
		})
	}
}
