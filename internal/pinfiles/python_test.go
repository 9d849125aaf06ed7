package pinfiles_test

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/internal/pinfiles"
)

func TestWhatUvAndPoetryWrite(t *testing.T) {
	archive, err := os.ReadFile("testdata/python.txtar")
	require.NoError(t, err)
	for name, text := range gittest.Txtar(string(archive)) {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			p, err := find(t, gittest.Files{path.Base(name): saved}, ".")
			require.NoError(t, err, name)
			require.NotNil(t, p.File, name)
			assert.Equal(t, "0.1.5-rc.1", p.File.Default.Version.Text, name)
			assert.Nil(t, p.File.Default.Modified, name)
			assert.Contains(t, strings.Split(text, "\n")[p.File.Default.At.Line-1], "deepseek-harness-", name)
		}
	}
}

func TestPythonRequirements(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"requirements-dev.txt", "DeepSeek_Harness.SDK[x] (>=0.1, == 0.1.2a3) ; python_version == '3.11' # note", "0.1.2-alpha.3"},
		{"requirements/prod.txt", "deepseek-harness-runtime-bin\\\n===0.2.1", "0.2.1"},
		{"requirements.txt", "# deepseek-harness-sdk==0.1.2rc1\ndeepseek-harness-sdk-extra==1.0", "none"},
		{"requirements.txt", "deepseek-harness-sdk>=0.1.2rc1; python_version == '3.11'\ndeepseek-harness-runtime-bin==0.1.*", "none"},
		{"requirements.txt", "deepseek-harness-sdk==0.1.2rc1\ndeepseek-harness-runtime-bin==0.1.5rc1", "mixed"},
		{"requirements.txt", "deepseek-harness-sdk==0.1.2rc1+mine", "modified"},
		{"requirements.txt", "deepseek-harness-sdk @ git+https://example.com/sdk", "modified"},
		{"pyproject.toml", "[dependency-groups]\ndev = ['deepseek-harness-sdk==0.1.2rc1']", "0.1.2-rc.1"},
		{"pyproject.toml", "[tool.poetry.dependencies]\ndeepseek-harness-sdk = '^0.1.2rc1'", "none"},
		{"pyproject.toml", "[project]\ndescription = 'deepseek-harness-sdk==0.1.2rc1'", "none"},
		{"uv.lock", "[[package]]\nname = \"deepseek-harness-sdk\"\nversion = \"0.1.2rc1\"\nsource = { editable = \"../sdk\" }", "modified"},
	} {
		p, err := find(t, gittest.Files{c.file: c.text}, ".")
		require.NoError(t, err)
		got := "none"
		switch {
		case p.File == nil:
		case p.File.Default.Mixed != nil:
			got = "mixed"
		case p.File.Default.Modified != nil:
			got = "modified"
		default:
			got = p.File.Default.Version.Text
		}
		assert.Equal(t, c.want, got, c.text)
	}
	_, err := find(t, gittest.Files{"pyproject.toml": "[project]\ndependencies = [deepseek-harness-sdk]"}, ".")
	assert.ErrorContains(t, err, "pyproject.toml:2")
}

func TestRequirementsThatNameOtherLists(t *testing.T) {
	p, err := find(t, gittest.Files{
		"requirements.txt": "-r ../outside.txt\r\n--requirement=deps/base.in\r\n",
		"deps/base.in":     "-r ../requirements.txt\n-c pins.txt # for all\n",
		"deps/pins.txt":    "\ndeepseek-harness-sdk==0.1.2rc1\n",
	}, ".")
	require.NoError(t, err)
	require.NotNil(t, p.File)
	assert.Equal(t, "deps/pins.txt:2", p.File.Default.At.String())
	assert.Equal(t, "0.1.2-rc.1", p.File.Default.Version.Text)
}

func TestReleaseOfWheel(t *testing.T) {
	for version, want := range map[string]string{
		"0.1.2rc1": "0.1.2-rc.1", "v0.1.2-RC.01": "0.1.2-rc.1", "0.1.2c10": "0.1.2-rc.10", "0.2beta": "0.2.0-beta.0", "1.10.0": "1.10.0", "0.0.0.dev0": "", "1.0.post1": "",
	} {
		assert.Equal(t, want, pinfiles.ReleaseOfWheel(version), version)
	}
}
