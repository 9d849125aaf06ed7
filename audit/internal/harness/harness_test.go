package harness_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

const newest = "dsh-v0.1.1-rc.2"

func TestHarnessNamesAreTheCompilers(t *testing.T) {
	for _, tag := range []string{"dsh-v0.1.0-rc.8", newest} {
		golden, err := os.ReadFile(gittest.Shared(t, "golden/"+tag+".exports.tsv"))
		require.NoError(t, err)
		lines, _, err := openCommit(t, nil, gittest.At(t, gittest.Harness(t), tag)).Names()
		require.NoError(t, err)
		// The compiler was not given the packages under native/.
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "@deepseek-ai/node-addon-") })
		assert.Equal(t, string(golden), strings.Join(lines, "\n")+"\n")
	}
}

func TestHarnessTables(t *testing.T) {
	commit, store := gittest.At(t, gittest.Harness(t), newest), cache.At(t.TempDir())
	assert.Equal(t, everything(t, store, commit), everything(t, store, commit))
	s := openCommit(t, store, commit)
	assert.Equal(t, []string{"sessions: SessionStore"}, s.Services(ledger.Host).Get("sessions").Signatures())
	assert.Equal(t, []string{"sessions: import('./contract/sessions.ts').ISessions"}, s.Services(ledger.Client).Get("sessions").Signatures())
	assert.True(t, s.Services(ledger.Host).Get("slots").Absent())
	assert.True(t, s.Events("").Get("credentials/updated").Absent())
	assert.True(t, s.Records().Get("assistant/chunk").Present())
	assert.True(t, s.SharedModules().Get("react").Present())
	assert.Equal(t, "3", s.Facts()["projection-cache-version"].String())
}

func TestTablesOfThePublishedDeclarations(t *testing.T) {
	commit, store := gittest.Commit(t, dshtest.Published(t, false)), cache.At(t.TempDir())
	assert.Equal(t, everything(t, store, commit), everything(t, store, commit))
	s := openCommit(t, store, commit)
	assert.Equal(t, []string{"sessions: SessionStore"}, s.Services(ledger.Host).Get("sessions").Signatures())
	assert.Equal(t, []string{"sessions: import('./contract/sessions.ts').ISessions"}, s.Services(ledger.Client).Get("sessions").Signatures())
	assert.True(t, s.Events("").Get("credentials/updated").Present())
	assert.True(t, s.Records().Get("assistant/chunk").Present())
	assert.True(t, s.Records().Get("assistant/unheard-of").Absent())
}

func BenchmarkHarness(b *testing.B) {
	for name, ask := range map[string]func(*harness.Surface){
		"names":    func(s *harness.Surface) { _, _, _ = s.Names() },
		"services": func(s *harness.Surface) { s.Services(ledger.Host) },
		"facts":    func(s *harness.Surface) { s.Facts() },
	} {
		for state, store := range map[string]*cache.Cache{"cold": nil, "warm": cache.At(b.TempDir())} {
			b.Run(name+"/"+state, func(b *testing.B) {
				run := func() {
					s := openCommit(b, store, gittest.At(b, gittest.Harness(b), newest))
					ask(s)
					s.Save()
				}
				run()
				for b.Loop() {
					run()
				}
			})
		}
	}
}

// BenchmarkGrowth describes workspaces of two sizes; the time for each package should be the same.
func BenchmarkGrowth(b *testing.B) {
	for _, size := range []int{250, 2500} {
		files := fixture(b, "workspace")
		for i := range size {
			files[fmt.Sprintf("packages/g%d/p%d/package.json", i%50, i)] = fmt.Sprintf(`{"name": "p%d", "exports": "./lib/index.js"}`, i)
			files[fmt.Sprintf("packages/g%d/p%d/src/index.ts", i%50, i)] = fmt.Sprintf(`import { Service } from '@h/cordis'
				export class S extends Service { run(): void {} }
				declare module '@h/cordis' { interface Context { s%[1]d: S }; interface Events { e%[1]d(): void } }
				declare module '@h/session' { interface SessionEventMap { r%[1]d: {} } }`, i)
		}
		commit := gittest.Commit(b, files)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				_, err := openCommit(b, nil, commit).Describe()
				require.NoError(b, err)
			}
		})
	}
}
