package usage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source/sourcetest"
)

func checkout(t testing.TB, files sourcetest.Files) string {
	repo := sourcetest.New(t)
	repo.Commit(files)
	return repo.Dir
}

func read(t testing.TB, root string) *usage.Uses {
	dir, err := project.Open(root)
	require.NoError(t, err)
	defer dir.Close()
	uses, err := usage.Read(t.Context(), dir)
	require.NoError(t, err)
	return uses
}

func spell(uses *usage.Uses) (lines []string) {
	for _, ref := range uses.Refs {
		lines = append(lines, fmt.Sprint(ref.Place(), " ", ref))
	}
	return lines
}

func TestEncodingsGiveTheSameUses(t *testing.T) {
	plain := sourcetest.Files{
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
		files := sourcetest.Files{}
		for file, text := range plain {
			files[file] = encode(text)
		}
		uses := read(t, checkout(t, files))
		assert.Equal(t, []string{"cordis.yml:2 @deepseek-ai/b", "mein plugin/größe.ts:2 @deepseek-ai/a", "package.json:2 @deepseek-ai/c"}, spell(uses), name)
		assert.Empty(t, uses.Unread, name)
	}
}

func TestFilesThatCannotBeReadAreNamed(t *testing.T) {
	root := checkout(t, sourcetest.Files{
		"package.json": "{", "cordis.yml": "- [", "open.js": "ctx.get('a", "deleted.js": "", "good.js": "import '@deepseek-ai/a'",
		"big.cordis.yml": strings.Repeat("#", usage.MaxCordisSize+1), "unrelated.js": "'never closed",
	})
	require.NoError(t, os.Remove(filepath.Join(root, "deleted.js")))
	uses := read(t, root)
	assert.Equal(t, []string{"good.js:1 @deepseek-ai/a"}, spell(uses))
	var files []string
	for _, err := range uses.Unread {
		file, _, _ := strings.Cut(err.Error(), ":")
		files = append(files, file)
	}
	assert.ElementsMatch(t, []string{"package.json", "cordis.yml", "open.js", "big.cordis.yml"}, files)
}

func TestALinkOutOfTheProjectIsNotFollowed(t *testing.T) {
	outside := filepath.Join(checkout(t, sourcetest.Files{"a.js": "import '@deepseek-ai/a'"}), "a.js")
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
	uses := read(t, checkout(t, sourcetest.Files{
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
			files := sourcetest.Files{}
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
