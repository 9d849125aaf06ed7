package gather

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFirstProgramOnPathIsTheInstalledRelease(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the launchers are laid out as on Unix")
	}
	root := t.TempDir()
	for name, text := range map[string]string{
		"home/profiles/node_modules/@deepseek-ai/dsh/package.json": `{"version": "0.1.0"}`,
		"npm/lib/node_modules/@deepseek-ai/dsh/package.json":       `{"version": "0.2.0"}`,
		"npm/lib/node_modules/@deepseek-ai/dsh/lib/bin.js":         "",
		"npm/bin/node": "",
		"venv/bin/dsh": "",
		"venv/lib/python3.12/site-packages/" + wheel + "0.3.0rc1.dist-info/METADATA": "",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o777))
	}
	require.NoError(t, os.Symlink("../lib/node_modules/@deepseek-ai/dsh/lib/bin.js", filepath.Join(root, "npm/bin/dsh")))
	for path, want := range map[string]string{"@/npm/bin:@/venv/bin": "0.2.0", "@/venv/bin:@/npm/bin": "0.3.0-rc.1", "@/home": "0.1.0"} {
		t.Setenv("PATH", strings.ReplaceAll(path, "@", root))
		assert.Equal(t, want, installedRelease(filepath.Join(root, "home/profiles/p")), path)
	}
}
