package compat_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/cache"
	"github.com/dshlock/dshlock/lock/source/sourcetest"
)

// releases makes one release for each text of a package's index.
func releases(t testing.TB, indexes ...string) (all []compat.Release) {
	repo := sourcetest.New(t)
	for i, index := range indexes {
		version := "1.0.0-rc." + string(rune('1'+i))
		repo.Commit(harness(t, sourcetest.Files{
			"package.json":                    `{"version": "` + version + `"}`,
			"packages/core/util/src/index.ts": index,
		}), "dsh-v"+version)
		all = append(all, compat.Release{Version: version, Commit: repo.At("dsh-v" + version)})
	}
	return all
}

func TestMatrix(t *testing.T) {
	const has, lacks = "export const trim = 1", "export {}"
	all := releases(t, has, lacks, has, has, "export * from 'outside'", lacks)
	o := compat.Options{From: all[0].Commit, Project: newProject(t, sourcetest.Files{"a.js": "import { trim } from '@deepseek-ai/dsh-util'"})}
	verdicts, err := compat.Matrix(t.Context(), o, all, func(r *report.Report) {
		if r.Version == "1.0.0-rc.4" {
			r.Skipf("extra", "the caller's own check did not run")
		}
	})
	require.NoError(t, err)

	var got []report.Status
	for _, row := range verdicts.Rows {
		got = append(got, row.Status)
	}
	assert.Equal(t, []report.Status{report.Passed, report.Failed, report.Passed, report.Incomplete, report.Incomplete, report.Failed}, got)
	assert.Equal(t, "a.js:1: @deepseek-ai/dsh-util no longer exports trim in 1.0.0-rc.2", verdicts.Rows[1].Cause)
	assert.Contains(t, verdicts.Rows[3].Cause, "the caller's own check")
	assert.Equal(t, "1.0.0-rc.5", verdicts.Newest)
	assert.Equal(t, "1.0.0-rc.1 || 1.0.0-rc.3", verdicts.PeerRange)

	o.Cache = cache.At(t.TempDir())
	cold, err := compat.Matrix(t.Context(), o, all, nil)
	require.NoError(t, err)
	warm, err := compat.Matrix(t.Context(), o, all, nil)
	require.NoError(t, err)
	assert.Equal(t, cold, warm)
	assert.Equal(t, verdicts.Rows[5], warm.Rows[5])
}

func TestAReleaseThatCannotBeReadIsNotTheNewest(t *testing.T) {
	all := releases(t, "export {}", "export {}")
	id := all[1].Commit.Tree.String()
	require.NoError(t, os.Remove(filepath.Join(all[1].Commit.Repo.Path, ".git", "objects", id[:2], id[2:])))
	verdicts, err := compat.Matrix(t.Context(), compat.Options{From: all[0].Commit, Project: newProject(t, nil)}, all, nil)
	require.NoError(t, err)
	assert.Equal(t, report.Incomplete, verdicts.Rows[1].Status)
	assert.Equal(t, "1.0.0-rc.1", verdicts.Newest)
}

func TestAMatrixWithNoCompilerBlamesNoRelease(t *testing.T) {
	all := releases(t, "export {}")
	o := compat.Options{From: all[0].Commit, Project: newProject(t, sourcetest.Files{"a.ts": "export {}"})}
	t.Setenv("PATH", "")
	verdicts, err := compat.Matrix(t.Context(), o, all, nil)
	require.NoError(t, err)
	assert.Equal(t, report.Incomplete, verdicts.Rows[0].Status)
	assert.Empty(t, verdicts.PeerRange)
	assert.Equal(t, 1, report.Count(verdicts.Findings, report.Error))
}
