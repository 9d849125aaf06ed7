package compare_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// TestWarmIsColdAfterAnyEdit writes, deletes and links files at random. Git ignores those under
// local, so only the record of reads can tell that they changed.
func TestWarmIsColdAfterAnyEdit(t *testing.T) {
	const mapped, imports = `{"compilerOptions": {"paths": {"@deepseek-ai/dsh-brand/*": ["../brand/*"]}}}`, "import '@deepseek-ai/dsh-brand/src/index.ts'\n"
	configs := []string{mapped, mapped, "{}", "{"}
	files := []struct {
		name  string
		texts []string
	}{
		{"tsconfig.json", []string{`{"extends": "./local/base.json"}`, `{"extends": "./local/base.json"}`, `{"extends": "./local/base"}`, "{}"}},
		{"local/base.json", configs},
		{"local/base.json", configs},
		{"local/other.json", configs},
		{"a.js", []string{imports, "\ufeff" + imports, imports + "import { b } from '@deepseek-ai/dsh-brand'"}},
	}
	o := audittest.Fixture{
		"to/packages/util/brand/package.json": `{"name": "@deepseek-ai/dsh-brand", "version": "1.0.0", "exports": {".": "./lib/index.js", "./src/*": "./src/*"}, "files": ["lib"]}`,
		"to/packages/util/brand/src/index.ts": "export const a = 1",
		"project/package.json":                `{"devDependencies": {"@deepseek-ai/dsh-brand": "1.0.0"}}`,
		"project/.gitignore":                  "local",
		"project/local/other.json":            mapped,
		"project/tsconfig.json":               files[0].texts[0],
		"project/a.js":                        imports,
	}.Run(t)
	warm, random, answers := o, rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	warm.Cache = cache.At(t.TempDir())
	var steps []string
	for range 60 {
		file := files[random.IntN(len(files))]
		name, text, how := filepath.Join(o.Dir, file.name), file.texts[random.IntN(len(file.texts))], random.IntN(8)
		require.NoError(t, os.RemoveAll(name))
		if how > 1 {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
		} else if how == 1 {
			_ = os.Symlink("other.json", name) // where links cannot be made, the file stays deleted
		}
		steps = append(steps, fmt.Sprint(file.name, how, text))
		want := worded(t, o.Compat(t))
		require.JSONEq(t, want, worded(t, warm.Compat(t)), "after %q", steps)
		answers[want] = true
	}
	assert.Greater(t, len(answers), 3, "the edits must matter")
}
