package judge_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func TestErrorsSayWhenTheyShow(t *testing.T) {
	f := audittest.Fixture(gittest.Txtar(`
-- from/packages/core/util/src/index.ts --
export interface Options {}
export function trim(): void {}
-- to/packages/core/util/src/index.ts --
export {}
-- from/packages/core/hooks/src/index.ts --
export interface Hook {}
-- project/package.json --
{"peerDependencies": {"@deepseek-ai/dsh-hooks": "*"}}
-- project/src/a.ts --
import type { trim } from '@deepseek-ai/dsh-util'
import { Options } from '@deepseek-ai/dsh-util'
import { Hook } from '@deepseek-ai/dsh-hooks'
import { trim as run } from '@deepseek-ai/dsh-util'
`))
	findings := f.Run(t).Compat(t).Findings
	diag.Sort(findings)
	var got []string
	for _, found := range findings {
		if found.Severity == report.Error {
			got = append(got, found.String()+" "+string(found.Breaks))
		}
	}
	assert.Equal(t, []string{"src/a.ts:1 build", "src/a.ts:2 build", "src/a.ts:3 build", "src/a.ts:4 run", "package.json:1 install"}, got)
}

func TestRowsThatCannotBeJudgedAreIncomplete(t *testing.T) {
	for name, archive := range map[string]string{
		"no package is a bundle": `
-- project/cordis.patch.yml --
- id: tools
`,
		"not written as a schemastery schema": `
-- to/packages/x/todo/src/index.ts --
export const Config = makeSchema()
-- project/cordis.yml --
- {name: '@deepseek-ai/dsh-todo', config: {a: 1}}
`,
		"the kind of the slot": `
-- to/packages/client/slots/src/index.ts --
export interface SlotMap { 'chat.top': { kind: 'grid' } }
-- project/a.js --
export function apply(ctx) { ctx.slots.register({ name: 'chat.top' }, Card) }
`,
	} {
		r := audittest.Fixture(gittest.Txtar(archive)).Run(t).Compat(t)
		if assert.Len(t, r.Skipped(), 1, name) {
			assert.Contains(t, r.Skipped()[0].Reason.String(), name)
		}
	}
}

func TestEachPlaceOnAMinifiedLineIsReported(t *testing.T) {
	const use = "require('@deepseek-ai/dsh-session').gone();"
	f := audittest.Fixture{"project/a.js": use + use + strings.Repeat("a();", 200) + use + use}
	assert.Equal(t, 3, report.Count(f.Run(t).Compat(t).Findings, report.Error))
}

func TestWhatOnlyTheCompilerRejectsBreaksOnlyTheBuild(t *testing.T) {
	f := audittest.Fixture(gittest.Txtar(`
-- from/packages/core/jobs/src/index.ts --
export class Jobs {
  mode: 'fast' | 'careful'
  start(options: { name: string; extra?: number }, tries?: number): void {}
  sweep(): void {}
  stop(): void {}
}
-- to/packages/core/jobs/src/index.ts --
export class Jobs {
  mode: 'fast' | 'slow'
  start(options: { name: string }): void {}
  private sweep(): void {}
}
-- project/a.ts --
import type { Jobs } from '@deepseek-ai/dsh-jobs'
export function use(jobs: Jobs) {
  jobs.sweep()
  jobs.start({ name: 'a' }, 1)
  jobs.start({ name: 'a', extra: 1 })
  log(jobs.mode === 'careful')
  jobs.stop()
}
`))
	var got []report.Stage
	for _, found := range f.Run(t).Compat(t).Findings {
		got = append(got, found.Breaks)
	}
	assert.Equal(t, []report.Stage{report.Build, report.Build, report.Build, report.Build, report.Run}, got)
}
