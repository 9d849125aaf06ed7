package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkGrowth times compat on a plugin whose one function has 3,000 lines of some form, and 30,000.
// The second should take no more than ten times as long as the first.
func BenchmarkGrowth(b *testing.B) {
	s, _ := generated(b, size{packages: 4, tags: 2})
	var jobs []job
	for _, form := range []struct{ name, line string }{
		{"broken", "ctx.tools.gone%d()"},
		{"probes", "else if (ctx.tools.gone%d) ctx.tools.run0({})"},
		{"branches", "else if (config.mode === 'm%d') ctx.tools.gone()"},
	} {
		for _, lines := range []int{3_000, 30_000} {
			var code strings.Builder
			code.WriteString("if (!config) return\n")
			for n := range lines {
				fmt.Fprintf(&code, form.line+"\n", n)
			}
			jobs = append(jobs, s.pluginJob(b, fmt.Sprint(form.name, "-", lines), "", code.String()))
		}
	}
	s.benchmark(b, jobs)
}

// BenchmarkBundle times compat on a plugin that has a large library in its own file.
func BenchmarkBundle(b *testing.B) {
	if *library == "" {
		b.Skip("-library names no file")
	}
	text, err := os.ReadFile(*library)
	require.NoError(b, err)
	s, _ := generated(b, size{packages: 4, tags: 2})
	s.benchmark(b, []job{s.pluginJob(b, "bundle", string(text), "ctx.tools.run0({})")})
}

// pluginJob writes a plugin that has some code before its apply and some inside, and returns the job that checks it.
func (s suite) pluginJob(t testing.TB, name, before, inside string) job {
	dir := t.TempDir()
	for file, text := range map[string]string{
		"package.json": `{"name": "plugin", "type": "module", "main": "index.js"}`,
		"index.js":     before + "\nexport const inject = ['tools']\nexport function apply(ctx, config) {\n" + inside + "\n}\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
	}
	return job{name, dir, []string{"compat", "--from", s.from, "--to", s.to, "--no-types"}, isSource}
}
