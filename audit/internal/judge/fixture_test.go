package judge_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/internal/diag"
)

func TestFixtures(t *testing.T) {
	names, err := filepath.Glob("testdata/*/*.txtar")
	require.NoError(t, err)
	for _, name := range names {
		code := strings.TrimSuffix(filepath.Base(name), ".txtar")
		t.Run(code, func(t *testing.T) {
			f := audittest.Read(t, name)
			if f["snapshot"] != "" {
				expectOfLedger(t, f)
				return
			}
			o := f.Run(t)
			switch code {
			case "type-error", "own-build", "own-services", "both-sides":
				if _, err := exec.LookPath("tsc"); err != nil {
					t.Skip("no tsc on PATH")
				}
				o.NoTypes = false
			case "home-unreadable":
				o.Dir = filepath.Join(o.Dir, "profiles", "web")
			case "compiler-missing":
				t.Setenv("PATH", "")
				o.NoTypes = false
			}
			f.Expect(t, o.Compat(t).Findings)
		})
	}
}

func TestEveryKindOfUseHasAFixture(t *testing.T) {
	count := 0
	for _, kind := range diag.Kinds() {
		if kind.Topic == diag.Uses {
			assert.FileExists(t, "testdata/findings/"+string(kind.Code)+".txtar")
			count++
		}
	}
	assert.Positive(t, count)
}
