package compat_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/lock/cache"
)

// move changes one package that the project uses, and one that it does not.
func move() fixture {
	return fixture{
		"from/packages/core/used/src/index.ts":     "export * from './trim.ts'\nexport const spare = 1",
		"from/packages/core/used/src/trim.ts":      "export function trim(text: string): string { return text }",
		"from/packages/core/other/src/index.ts":    "export class Other { a(): void {} }",
		"to/packages/core/used/src/index.ts":       "export * from './trim.ts'",
		"to/packages/core/used/src/trim.ts":        "export function trim(text: string): string { return text.trim() }",
		"to/packages/core/used/tests/trim.spec.ts": "",
		"to/packages/core/used/README.md":          "",
		"to/packages/core/used/README.zh.md":       "",
		"to/docs/subsystems/used.md":               "",
		"to/packages/core/other/src/index.ts":      "export class Other { a(b: string): void {} c = 1 }",
		"to/packages/core/other/package.json":      `{"name": "@deepseek-ai/dsh-other", "version": "1.1.0", "exports": {".": "./lib/index.js"}}`,
		"to/package.json":                          `{"name": "@deepseek-ai/dsh-root", "version": "1.1.0", "packageManager": "pnpm@12.0.0"}`,
		"project/a.js":                             "import { trim } from '@deepseek-ai/dsh-used'",
	}
}

func statuses(r *report.Report) map[string]report.Status {
	all := map[string]report.Status{}
	for _, check := range r.Checks {
		all[check.ID] = check.Status
	}
	return all
}

func TestWhatTheProjectDoesNotTouchIsCounted(t *testing.T) {
	o := move().options(t)
	r := run(t, o)
	assert.Equal(t, map[string]report.Status{"imports": report.Passed, "uses": report.Passed, "stored-data": report.Passed}, statuses(r))
	assert.Empty(t, r.Findings)
	assert.Equal(t, compat.Untouched{Added: 1, Removed: 1, Changed: 1}, r.Fields["untouched"])
	assert.Equal(t, []compat.Reading{{
		Package:   "@deepseek-ai/dsh-used",
		Declaring: []string{"packages/core/used/src/trim.ts"},
		Sources:   []string{"packages/core/used/src/index.ts"},
		Tests:     []string{"packages/core/used/tests/trim.spec.ts"},
		Docs:      []string{"packages/core/used/README.md", "docs/subsystems/used.md"},
	}}, r.Fields["readingList"])
	assert.Equal(t, []string{"@deepseek-ai/dsh-other"}, r.Fields["catalog"].(*catalog.Changes).Bumped)

	o.ListChanges = true
	r = run(t, o)
	assert.Equal(t, []string{
		"1 removed, 1 changed, 1 added",
		"changed member Other.a of @deepseek-ai/dsh-other",
		"added member Other.c of @deepseek-ai/dsh-other",
		"removed export spare of @deepseek-ai/dsh-used",
	}, r.Sections[0].Lines)
	assert.Equal(t, []string{
		"changed in version only: 1 package: @deepseek-ai/dsh-other",
		"toolchain packageManager: pnpm@11.0.0 → pnpm@12.0.0",
	}, r.Sections[1].Lines)
}

func TestAReportIsIncompleteWhereACheckDidNotRun(t *testing.T) {
	for id, change := range map[string]func(fixture){
		"types": func(f fixture) { f["project/b.ts"] = "export {}" },
		"files": func(f fixture) { f["project/b.js"] = "export function apply(ctx) { `" },
		"uses":  func(f fixture) { f["to/packages/core/other/src/index.ts"] = "export class {{{" },
	} {
		t.Run(id, func(t *testing.T) {
			f := move()
			change(f)
			r := run(t, f.options(t))
			assert.Equal(t, report.Incomplete, r.Status())
			assert.Equal(t, report.Skipped, statuses(r)[id])
			assert.Zero(t, report.Count(r.Findings, report.Error))
		})
	}
}

func TestImportsAreCheckedWithNothingToCompare(t *testing.T) {
	f := move()
	f["project/a.js"] = "import { spare } from '@deepseek-ai/dsh-used' // want error import-unresolved"
	o := f.options(t)
	o.From = o.To
	f.expect(t, run(t, o).Findings)

	o.From = nil
	r := run(t, o)
	f.expect(t, r.Findings)
	assert.Equal(t, map[string]report.Status{"imports": report.Failed, "uses": report.Skipped}, statuses(r))

	at, err := surface.NewReader(nil).Open(t.Context(), o.To)
	require.NoError(t, err)
	r = &report.Report{}
	compat.Imports(r, f.uses(t), at)
	f.expect(t, r.Findings)
}

func TestAMissingBlobIsNeverARemoval(t *testing.T) {
	o := move().options(t)
	entry, err := o.To.Entry("packages/core/used/src/trim.ts")
	require.NoError(t, err)
	id := entry.ID.String()
	require.NoError(t, os.Remove(filepath.Join(o.To.Repo.Path, ".git", "objects", id[:2], id[2:])))

	r := run(t, o)
	assert.Equal(t, report.Incomplete, r.Status())
	require.Len(t, r.Findings, 1)
	assert.Equal(t, report.Code("use-unknown"), r.Findings[0].Code)
}

func TestTheCacheChangesNoAnswer(t *testing.T) {
	o := readFixture(t, "testdata/findings/member-removed.txtar").options(t)
	o.ListChanges = true
	without := run(t, o)
	o.Cache = cache.At(t.TempDir())
	assert.Equal(t, without, run(t, o), "cold")
	assert.Equal(t, without, run(t, o), "warm")
}

func TestRunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := compat.Run(ctx, move().options(t))
	assert.ErrorIs(t, err, context.Canceled)
}
