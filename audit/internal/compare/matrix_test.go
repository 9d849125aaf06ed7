package compare_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// releases makes one release for each text of a package's index, and a project to check against them.
func releases(t testing.TB, project gittest.Files, indexes ...string) audittest.Run {
	repo := gittest.New(t)
	for i, index := range indexes {
		version := fmt.Sprint("1.0.0-rc.", i+1)
		repo.Commit(audittest.Harness(gittest.Files{
			"package.json":                    `{"version": "` + version + `"}`,
			"packages/core/util/src/index.ts": index,
		}), "dsh-v"+version)
	}
	return audittest.Run{Options: audit.Options{Dir: audittest.Write(t, project), HarnessRoot: repo.Dir}}
}

func matrix(t testing.TB, o audittest.Run) *report.Report {
	r, err := o.Open(t).Matrix(t.Context(), o.CompatOptions)
	require.NoError(t, err)
	return r
}

// worded returns a report, with those of its rows, as JSON. Texts that say the same may be built differently.
func worded(t testing.TB, r *report.Report) string {
	all := []*report.Report{r}
	for i := 0; r.Matrix != nil && i < len(r.Matrix.Rows); i++ {
		all = append(all, r.Matrix.Rows[i].Report)
	}
	text, err := json.Marshal(all)
	require.NoError(t, err)
	return string(text)
}

const has, lacks, usesTrim = "export const trim = 1", "export {}", "import { trim } from '@deepseek-ai/dsh-util'"

func TestMatrix(t *testing.T) {
	o := releases(t, gittest.Files{"a.js": usesTrim}, has, lacks, has, "export * from 'outside'", lacks)
	o.From = "1.0.0-rc.1"
	r := matrix(t, o)
	var got []report.Status
	for _, row := range r.Matrix.Rows {
		got = append(got, row.Status)
	}
	assert.Equal(t, []report.Status{report.Passed, report.Failed, report.Passed, report.Incomplete, report.Failed}, got)
	assert.Equal(t, "a.js:1: @deepseek-ai/dsh-util no longer exports trim in 1.0.0-rc.2", r.Matrix.Rows[1].Cause.String())
	assert.Equal(t, "1.0.0-rc.4", *r.Matrix.Newest)
	assert.Equal(t, "1.0.0-rc.1 || 1.0.0-rc.3", *r.Matrix.PeerRange)
	assert.Len(t, r.Findings, 1, "a line that breaks on two releases is told once")

	o.Cache = cache.At(t.TempDir())
	assert.JSONEq(t, worded(t, r), worded(t, matrix(t, o)), "cold")
	assert.JSONEq(t, worded(t, r), worded(t, matrix(t, o)), "warm")
}

func TestAMatrixHoldsAProjectToItsOwnRange(t *testing.T) {
	for claim, want := range map[string]report.Status{
		`"peerDependencies": {"@deepseek-ai/dsh-util": "^1.0.0-rc.1"}`:  report.Failed,
		`"engines": {"dsh": ">=1.0.0-rc.1"}`:                            report.Failed,
		`"peerDependencies": {"@deepseek-ai/dsh-util": "<=1.0.0-rc.1"}`: report.Passed,
		`"devDependencies": {"@deepseek-ai/dsh-util": "1.0.0-rc.1"}`:    report.Failed,
		`"engines": {"dsh": "1.0.0-rc.1"}`:                              report.Passed,
		`"private": true`:                                               report.Failed,
	} {
		r := matrix(t, releases(t, gittest.Files{"a.js": usesTrim, "package.json": "{" + claim + "}"}, has, lacks))
		assert.Equal(t, want, r.Status(), claim)
		assert.Equal(t, "1.0.0-rc.1", *r.Matrix.PeerRange)
	}
}

func TestAReleaseThatCannotBeReadIsNotTheNewest(t *testing.T) {
	o := releases(t, gittest.Files{"a.js": ""}, lacks, lacks)
	id := gittest.At(t, o.HarnessRoot, "dsh-v1.0.0-rc.2").Tree.String()
	require.NoError(t, os.Remove(filepath.Join(o.HarnessRoot, ".git", "objects", id[:2], id[2:])))
	r := matrix(t, o)
	assert.Equal(t, report.Incomplete, r.Matrix.Rows[1].Status)
	assert.Equal(t, "1.0.0-rc.1", *r.Matrix.Newest)
}

func TestAMatrixWithNoCompilerBlamesNoRelease(t *testing.T) {
	o := releases(t, gittest.Files{"a.ts": "export {}"}, lacks)
	o.From = "1.0.0-rc.1"
	t.Setenv("PATH", "")
	r := matrix(t, o)
	assert.Equal(t, report.Incomplete, r.Matrix.Rows[0].Status)
	assert.Nil(t, r.Matrix.PeerRange)
	assert.Equal(t, report.Failed, audittest.Statuses(r)["compiler"])
}
