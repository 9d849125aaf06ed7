package compare_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// move changes one package that the project uses, and one that it does not.
func move() audittest.Fixture {
	return audittest.Fixture{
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

func TestWhatTheProjectDoesNotTouchIsCounted(t *testing.T) {
	o := move().Run(t)
	r := o.Compat(t)
	assert.Equal(t, map[string]report.Status{"imports": report.Passed, "uses": report.Passed, "stored-data": report.Passed, "names": report.Passed}, audittest.Statuses(r))
	assert.Empty(t, r.Findings)
	assert.Equal(t, report.Untouched{Added: 1, Removed: 1, Changed: 1}, r.Comparison.Untouched)
	assert.Equal(t, []report.Reading{{
		Package:   "@deepseek-ai/dsh-used",
		Declaring: []string{"packages/core/used/src/trim.ts"},
		Sources:   []string{"packages/core/used/src/index.ts"},
		Tests:     []string{"packages/core/used/tests/trim.spec.ts"},
		Docs:      []string{"packages/core/used/README.md", "docs/subsystems/used.md"},
	}}, r.Comparison.ReadingList)
	assert.Empty(t, r.Comparison.Catalog.Bumped)
	assert.Equal(t, map[string][]string{"@deepseek-ai/dsh-other": {"source"}, "@deepseek-ai/dsh-used": {"source"}}, r.Comparison.Catalog.Fields)

	o.ListChanges = true
	r = o.Compat(t)
	var listed []string
	for _, change := range r.Comparison.Untouched.List {
		listed = append(listed, change.String())
	}
	assert.Equal(t, []string{
		"changed member Other.a of @deepseek-ai/dsh-other",
		"added member Other.c of @deepseek-ai/dsh-other",
		"removed export spare of @deepseek-ai/dsh-used",
	}, listed)
	assert.Equal(t, []report.Setting{{Name: "packageManager", From: "pnpm@11.0.0", To: "pnpm@12.0.0"}}, r.Comparison.Catalog.Toolchain)
}

func TestAReportIsIncompleteWhereACheckDidNotRun(t *testing.T) {
	for id, change := range map[string]func(audittest.Fixture){
		"types":       func(f audittest.Fixture) { f["project/b.ts"] = "export {}" },
		"files":       func(f audittest.Fixture) { f["project/b.js"] = "export function apply(ctx) { `" },
		"stored-data": func(f audittest.Fixture) { f["to/packages/core/other/src/index.ts"] = "export class {{{" },
	} {
		t.Run(id, func(t *testing.T) {
			f := move()
			change(f)
			r := f.Run(t).Compat(t)
			assert.Equal(t, report.Incomplete, r.Status())
			assert.Equal(t, report.Skipped, audittest.Statuses(r)[id])
			assert.Zero(t, report.Count(r.Findings, report.Error))
		})
	}
}

func TestAMissingBlobIsNeverARemoval(t *testing.T) {
	o := move().Run(t)
	entry, err := gittest.At(t, o.HarnessRoot, o.To).Entry("packages/core/used/src/trim.ts")
	require.NoError(t, err)
	id := entry.ID.String()
	require.NoError(t, os.Remove(filepath.Join(o.HarnessRoot, ".git", "objects", id[:2], id[2:])))

	r := o.Compat(t)
	assert.Equal(t, report.Incomplete, r.Status())
	require.Len(t, r.Findings, 1)
	assert.Equal(t, report.Code("use-unknown"), r.Findings[0].Code)
}

func TestTheCacheChangesNoAnswer(t *testing.T) {
	o := audittest.Read(t, "../judge/testdata/findings/member-removed.txtar").Run(t)
	o.ListChanges = true
	without := o.Compat(t)
	o.Cache = cache.At(t.TempDir())
	assert.JSONEq(t, worded(t, without), worded(t, o.Compat(t)), "cold")
	assert.JSONEq(t, worded(t, without), worded(t, o.Compat(t)), "warm")
}

func TestRunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	o := move().Run(t)
	_, err := o.Open(t).Compat(ctx, o.CompatOptions)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestOneCommitIsEnough(t *testing.T) {
	f := move()
	f["project/a.js"] = "import { spare } from '@deepseek-ai/dsh-used' // want error import-unresolved"
	o := f.Run(t)
	for _, o.From = range []string{o.To, ""} {
		r := o.Compat(t)
		f.Expect(t, r.Findings)
		assert.Empty(t, r.Skipped())
		assert.Equal(t, &report.Read{Files: 1, Uses: 2}, r.Read)
		assert.Equal(t, textfile.Site{Place: textfile.Place{File: "a.js", Line: 1}, Column: 10, Span: textfile.Span{Start: 9, End: 14}}, r.Findings[0].Site)
	}
}

func TestWithNothingReadNothingPasses(t *testing.T) {
	r := audittest.Fixture{"project/notes.txt": ""}.Run(t).Compat(t)
	assert.Equal(t, map[string]report.Status{"uses": report.Skipped}, audittest.Statuses(r))
}

func TestAPackageAnywhereInTheWorkspaceExists(t *testing.T) {
	r := audittest.Fixture{
		"to/pnpm-workspace.yaml":        "packages: [vendor/*, packages/*/*, native/system]",
		"to/native/system/src/index.ts": "export const a = 1",
		"project/package.json":          `{"peerDependencies": {"@deepseek-ai/dsh-system": "*"}}`,
		"project/a.js":                  "import { a } from '@deepseek-ai/dsh-system'",
	}.Run(t).Compat(t)
	assert.Equal(t, report.Passed, r.Status(), r.Findings)
}
