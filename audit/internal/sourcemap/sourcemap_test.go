package sourcemap_test

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/sourcemap"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

func TestAColumnIsCountedInUTF16(t *testing.T) {
	// The segments start at columns 0, 5 and 6. The second goes to line 17 of the second source, and the last has no source.
	const text = `{"version": 3, "sourceRoot": "../src", "sources": ["a.ts", "b.ts"], "sourcesContent": ["  first", null], "mappings": ";AAAA,KCgBA,C"}`
	const code = "\n'😀';x;y\n"
	for name, files := range map[string]map[string][]byte{
		"beside": {"lib/a.js": []byte(code), "lib/a.js.map": []byte(text)},
		"named":  {"lib/a.js": []byte(code + "//# sourceMappingURL=the%20map.json\r\n"), "lib/the map.json": []byte(text)},
		"inline": {"lib/a.js": []byte(code + "//# sourceMappingURL=data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(text)))},
	} {
		m := sourcemap.Of(confined.InMemory("", files), "lib/a.js")
		for column, want := range map[int]string{7: "src/a.ts:1 first", 8: "src/b.ts:17 ", 9: " "} {
			at, line := m.Origin(textfile.Site{Place: textfile.Place{Line: 2}, Column: column})
			assert.Equal(t, want, at.String()+" "+line, "%s, column %d", name, column)
		}
	}
}

func TestASourceIsAURL(t *testing.T) {
	for _, c := range []struct{ root, source, want string }{
		{"", "../src/%E4%BC%9A%20a.ts", "src/会 a.ts"},
		{"../my%20src/", "a.ts", "my src/a.ts"},
		{"/build/src", "a.ts", "/build/src/a.ts"},
		{"file:///build/", "a.ts", "/build/a.ts"},
		{"https://example.com/src", "a.ts", "https://example.com/src/a.ts"},
		{"../src", "webpack://plugin/a.ts", "webpack://plugin/a.ts"},
		{"", "100%.ts", "lib/100%.ts"},
	} {
		text := `{"version": 3, "sourceRoot": "` + c.root + `", "sources": ["` + c.source + `"], "mappings": "AAAA"}`
		m := sourcemap.Of(confined.InMemory("", map[string][]byte{"lib/a.js": []byte("x"), "lib/a.js.map": []byte(text)}), "lib/a.js")
		at, _ := m.Origin(textfile.Place{Line: 1}.Locate())
		assert.Equal(t, c.want, at.File)
	}
}

func TestABadMapSaysNothing(t *testing.T) {
	for _, mappings := range []string{"!", "g", "ACAA", "AADA", "AAAAAA", "gggggggggggggggA"} {
		files := map[string][]byte{"a.js": []byte("x"), "a.js.map": []byte(`{"version": 3, "sources": ["a.ts"], "mappings": "` + mappings + `"}`)}
		at, _ := sourcemap.Of(confined.InMemory("", files), "a.js").Origin(textfile.Place{Line: 1}.Locate())
		assert.Zero(t, at, mappings)
	}
}

func TestTheCompilersOwnMap(t *testing.T) {
	if _, err := exec.LookPath("tsc"); err != nil {
		t.Skip("needs tsc on PATH")
	}
	root := t.TempDir()
	source := "interface A {\n  a: 1\n}\n" + strings.Repeat("\n", 40) + "export function f(a: A) {\n\n  return a.a\n}\n"
	require.NoError(t, os.WriteFile(filepath.Join(root, "a.ts"), []byte(source), 0o666))
	build := exec.CommandContext(t.Context(), "tsc", "a.ts", "--outDir", "lib", "--target", "es2022", "--sourceMap", "--inlineSources")
	build.Dir = root
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	dir, err := confined.Open(root)
	require.NoError(t, err)
	defer dir.Close()
	at, line := sourcemap.Of(dir, "lib/a.js").Origin(textfile.Place{Line: 2}.Locate())
	assert.Equal(t, "a.ts:46 return a.a", at.String()+" "+line)
}
