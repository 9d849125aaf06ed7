package typecheck_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

func TestAnInstalledPackageReachesMoreOfTheHarness(t *testing.T) {
	result, err := compare(t, cache.At(t.TempDir()), gittest.Files{
		"node_modules/other/package.json": `{"name": "other", "types": "index.d.ts"}`,
		"node_modules/other/index.d.ts":   "import '@h/session'\nexport type { Context } from '@h/cordis'\n",
		"a.ts":                            "import type { Context } from 'other'\nexport const a = (ctx: Context) => ctx.sessions.open('a')\n",
	})
	require.NoError(t, err)
	assert.Equal(t, "a.ts:2 TS2554", places(result))
}

func TestEditsGiveTheSameErrorsWithAndWithoutTheCache(t *testing.T) {
	if _, err := exec.LookPath("tsc"); err != nil {
		t.Skip("no tsc on PATH")
	}
	const adds = "import '@h/cordis'\ndeclare module '@h/cordis' { interface Context { own: "
	dir, store := newProject(t, gittest.Files{
		"a.ts":     "import { id } from './id'\n" + hostText + "export const b = (ctx: Context): string[] => [id, ctx.own]\n",
		"id.ts":    "export const id = 'a'\n",
		"added.ts": adds + "string } }\n",
	}), cache.At(t.TempDir())
	surface, _ := surfaces(t)
	for _, step := range []struct{ file, text, want string }{
		{"id.ts", "export const id = 'a'\n", ""},
		{"id.ts", "export const id = 1\n", "a.ts:5 TS2322"},
		{"id.ts", "export const id = 1\n", "a.ts:5 TS2322"},
		{"id.ts", "export const id = 'b'\n", ""},
		{"added.ts", adds + "typeof import('@h/session') } }\n", "a.ts:5 TS2322"},
		{"added.ts", adds + "typeof import('@h/session') } }\n", "a.ts:5 TS2322"},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir.Path, step.file), []byte(step.text), 0o666))
		check := func(store *cache.Cache) *typecheck.Result {
			checker, err := typecheck.New(t.Context(), load(t, dir), store, "")
			require.NoError(t, err)
			result, err := checker.Check(t.Context(), surface)
			require.NoError(t, err)
			return result
		}
		cached := check(store)
		assert.Equal(t, step.want, places(cached))
		assert.Equal(t, check(nil), cached)
	}
}
