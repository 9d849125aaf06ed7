package project_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

func checkout(t testing.TB, files gittest.Files) string {
	repo := gittest.New(t)
	repo.Commit(files)
	return repo.Dir
}

func read(t testing.TB, root string) *project.Project {
	dir, err := confined.Open(root)
	require.NoError(t, err)
	defer dir.Close()
	survey, err := project.Open(t.Context(), dir, project.Options{})
	require.NoError(t, err)
	return survey.Project()
}

func spell(uses *project.Project) (lines []string) {
	for _, ref := range uses.Refs {
		lines = append(lines, fmt.Sprint(ref.Place(), " ", ref))
	}
	return lines
}

func TestEncodingsGiveTheSameUses(t *testing.T) {
	plain := gittest.Files{
		"mein plugin/größe.ts": "// größe\nimport '@deepseek-ai/a'\n",
		"cordis.yml":           "# größe\n- name: '@deepseek-ai/b'\n",
		"package.json":         "{\n\"dependencies\": {\"@deepseek-ai/c\": \"1\"}}",
	}
	for name, encode := range map[string]func(string) string{
		"plain": strings.Clone,
		"CRLF":  strings.NewReplacer("\n", "\r\n").Replace,
		"BOM":   func(text string) string { return "\ufeff" + text },
		"UTF-16": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return text
		},
	} {
		files := gittest.Files{}
		for file, text := range plain {
			files[file] = encode(text)
		}
		uses := read(t, checkout(t, files))
		assert.Equal(t, []string{"cordis.yml:2 @deepseek-ai/b", "mein plugin/größe.ts:2 @deepseek-ai/a", "package.json:2 @deepseek-ai/c"}, spell(uses), name)
		assert.Empty(t, uses.Unread, name)
	}
}

func TestFilesThatCannotBeReadAreNamed(t *testing.T) {
	root := checkout(t, gittest.Files{
		"package.json": "{", "cordis.yml": "- [", "open.js": "ctx.get('a", "deleted.js": "", "good.js": "import '@deepseek-ai/a'",
		"big.cordis.yml": strings.Repeat("#", project.MaxCordisSize+1), "unrelated.js": "'never closed",
	})
	require.NoError(t, os.Remove(filepath.Join(root, "deleted.js")))
	uses := read(t, root)
	assert.Equal(t, []string{"good.js:1 @deepseek-ai/a"}, spell(uses))
	var files []string
	for _, err := range uses.Unread {
		file, _, _ := strings.Cut(err, ":")
		files = append(files, file)
	}
	assert.ElementsMatch(t, []string{"package.json", "cordis.yml", "open.js", "big.cordis.yml"}, files)
}

func TestALinkOutOfTheProjectIsNotFollowed(t *testing.T) {
	outside := filepath.Join(checkout(t, gittest.Files{"a.js": "import '@deepseek-ai/a'"}), "a.js")
	root := t.TempDir()
	if err := os.Symlink(outside, filepath.Join(root, "link.js")); err != nil {
		t.Skip(err)
	}
	uses := read(t, root)
	assert.Empty(t, uses.Refs)
	assert.Len(t, uses.Unread, 1)
}

func TestAliasesAndReexportsThatLoopEnd(t *testing.T) {
	bomb := "- &a0 {name: '@deepseek-ai/a'}\n"
	for i := range 40 {
		bomb += fmt.Sprintf("- &a%d {insert: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	uses := read(t, checkout(t, gittest.Files{
		"cordis.yml": bomb, "a.ts": "export * from './b'", "b.ts": "export * from './a'",
		"c.ts": "import { NAME } from './a'\nexport const inject = [NAME]",
	}))
	assert.Equal(t, []string{"cordis.yml:1 @deepseek-ai/a"}, spell(uses))
}

// BenchmarkRead reads projects in which one file in five uses the Harness.
func BenchmarkRead(b *testing.B) {
	other := strings.Repeat("export function add(a: number, b: number): number {\n  return [a, b].reduce((sum, n) => sum + n, 0)\n}\n", 60)
	plugin := "import type { Context } from '@deepseek-ai/cordis'\n" + other +
		strings.Repeat("export function use(ctx: Context) {\n  ctx.agents.get('a')?.session.append('user/message', { text: 'b' })\n}\n", 10)
	for _, size := range []int{500, 5000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			files := gittest.Files{}
			for i := range size {
				files[fmt.Sprintf("src/%d/%d.ts", i/50, i)] = []string{plugin, other, other, other, other}[i%5]
			}
			root := checkout(b, files)
			for b.Loop() {
				read(b, root)
			}
		})
	}
}

func TestCodeIsReadWhereverItIs(t *testing.T) {
	const use = "import '@deepseek-ai/a'"
	root := checkout(t, gittest.Files{
		"A.vue":       "<template>it's</template>\n<!-- <script>import '@deepseek-ai/b'</script> -->\n<script setup lang=\"ts\">\n" + use + "; let a: string\n</script>",
		"B.svelte":    "<script>" + use + "</script>",
		"bin/run":     "#!/usr/bin/env node\n" + use,
		"bin/other":   "#!/bin/sh\n" + use,
		"src/util.js": "", "lib/util.js": "", "lib/plugin.js": "export const inject = ['b']",
		"nested/a.js": use,
	})
	gittest.Git(t, root, "rm", "-r", "--cached", "nested")
	gittest.Git(t, root, "init", "nested")
	require.NoError(t, os.Mkdir(filepath.Join(root, "empty"), 0o777))
	gittest.Git(t, root, "update-index", "--add", "--cacheinfo", "160000,"+gittest.Git(t, root, "rev-parse", "HEAD")+",empty")
	p := read(t, root)
	assert.Equal(t, []string{"A.vue:4 @deepseek-ai/a", "B.svelte:1 @deepseek-ai/a", "bin/run:2 @deepseek-ai/a", "lib/plugin.js:1 b", "nested/a.js:1 @deepseek-ai/a"}, spell(p))
	assert.False(t, p.Refs[3].File.Built)
	require.Len(t, p.Unread, 1)
	assert.Equal(t, "empty: the submodule is not checked out", p.Unread[0])
}

func TestAUseBehindReexportsIsFound(t *testing.T) {
	p := read(t, checkout(t, gittest.Files{
		"a.js": "export { make as build } from '@deepseek-ai/a'", "b.js": "export * from './a.js'", "c.js": "import { build } from './b.js'\nbuild(1)",
	}))
	assert.Contains(t, spell(p), "c.js:2 make()")
}

// The time for each byte, and for each member, stays the same as the code grows.
func BenchmarkOneLargeFile(b *testing.B) {
	for _, size := range []int{5000, 20_000} {
		var class, bundle strings.Builder
		for i := range size {
			fmt.Fprintf(&class, "p%d = this.ctx.sessions; m%[1]d() { return this.m%d(this.p%[1]d.get('a')) }\n", i, i+1)
			fmt.Fprintf(&bundle, "function f%d(e,t){return e.on('a/b',n=>n.type==='a/b'&&t.get(n.data,{k:n.k})),f%d(e,e.sessions)}", i, i+1)
		}
		for name, text := range map[string]string{
			"class":  "export class A { static inject = []; constructor(ctx) { this.ctx = ctx }\n" + class.String() + "}",
			"bundle": bundle.String() + "const i=[];export{f0 as apply,i as inject}",
		} {
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				root := checkout(b, gittest.Files{"index.js": text})
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					read(b, root)
				}
			})
		}
	}
}

func TestALibraryIsReadOnlyIfItIsImported(t *testing.T) {
	library := "export const use=c=>c.sessions.flush();" + strings.Repeat("f(1);", 10_000)
	uses := read(t, checkout(t, gittest.Files{
		"used.js": library, "unused.js": library, "index.js": "import { use } from './used.js'\nexport const apply = ctx => use(ctx)",
	}))
	assert.Len(t, uses.Files, 2)
	assert.Contains(t, spell(uses), "used.js:1 ctx.sessions.flush()")
}

func TestASurveyIsTheSameFromTheCacheUntilAFileChanges(t *testing.T) {
	large := "export const apply = ctx => ctx.sessions.get(1)\n" + strings.Repeat("// padding\n", 4000)
	root, store := checkout(t, gittest.Files{"large.js": large, "small.js": "import '@deepseek-ai/a'", "bad.js": "export ("}), cache.At(t.TempDir())
	open := func() *project.Survey {
		dir, err := confined.Open(root)
		require.NoError(t, err)
		t.Cleanup(func() { _ = dir.Close() })
		s, err := project.Open(t.Context(), dir, project.Options{Cache: store})
		require.NoError(t, err)
		return s
	}
	cold, warm := open(), open()
	project.Keep(cold, 1, "answer")
	_, kept := project.Recall[int](warm, "answer")
	assert.True(t, kept)
	assert.Equal(t, []any{2, 4, cold.Unread}, []any{len(warm.Files), warm.Uses, warm.Unread})
	assert.Equal(t, spell(cold.Project()), spell(warm.Project()))

	// The same size and the same time stamp.
	name := filepath.Join(root, "large.js")
	before, err := os.Stat(name)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(name, []byte(strings.Replace(large, "get", "put", 1)), 0o600))
	require.NoError(t, os.Chtimes(name, before.ModTime(), before.ModTime()))
	edited := open()
	_, kept = project.Recall[int](edited, "answer")
	assert.False(t, kept)
	assert.Contains(t, spell(edited.Project()), "large.js:1 ctx.sessions.put()")
}
