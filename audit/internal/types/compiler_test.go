package types_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// typescript returns the folder of the package whose tsc is on PATH.
func typescript(t *testing.T) string {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("no node on PATH")
	}
	tsc, err := exec.LookPath("tsc")
	if err != nil {
		t.Skip("no tsc on PATH")
	}
	tsc, err = filepath.EvalSymlinks(tsc)
	require.NoError(t, err)
	folder := filepath.Dir(filepath.Dir(tsc))
	if _, err := os.Stat(filepath.Join(folder, "dist/api/sync/api.js")); err != nil {
		t.Skip("the tsc on PATH does not have TypeScript 7's API")
	}
	return folder
}

// A corpus is some types, and the pairs of them to compare.
type corpus struct {
	declarations string
	texts        []string
	pairs        [][2]int
	// packages are the files that the types import, and modules the folder in which the compiler finds them.
	packages gittest.Files
	modules  string
}

// pairAll adds some types, and all the pairs of them.
func (c *corpus) pairAll(texts []string) {
	for i := range texts {
		for j := range texts {
			c.pairs = append(c.pairs, [2]int{len(c.texts) + i, len(c.texts) + j})
		}
	}
	c.texts = append(c.texts, texts...)
}

// check fails for each pair that the compiler accepts and Assignable rejects.
func (c *corpus) check(t *testing.T, compiler string) {
	source := module(c.declarations, c.texts)
	pairs, err := json.Marshal(c.pairs)
	require.NoError(t, err)
	folder := audittest.Write(t, gittest.Files{
		"index.ts": source, "pairs.json": string(pairs),
		"tsconfig.json": `{"files": ["index.ts"], "compilerOptions": {"strict": true, "target": "es2024", "module": "esnext", "moduleResolution": "bundler", "types": []}}`,
	})
	if c.modules != "" {
		require.NoError(t, os.Symlink(c.modules, filepath.Join(folder, "node_modules")))
	}
	out, err := exec.CommandContext(t.Context(), "node", "testdata/assignable.mjs", compiler, folder).CombinedOutput()
	require.NoError(t, err, string(out))
	require.Len(t, strings.TrimSpace(string(out)), len(c.pairs))

	s := open(t, source, c.packages)
	var accepted, rejected [types.Yes + 1]int
	for i, pair := range c.pairs {
		answer := types.Assignable(exported(t, s, pair[0]), exported(t, s, pair[1]))
		if out[i] == 'n' {
			rejected[answer]++
			continue
		}
		if accepted[answer]++; answer == types.No {
			t.Errorf("the compiler assigns %s to %s", c.texts[pair[0]], c.texts[pair[1]])
		}
	}
	t.Logf("%d types; no, unknown and yes where the compiler accepts: %v; where it rejects: %v", len(c.texts), accepted, rejected)
	// It must not pass by saying unknown or yes throughout. A few wrong yeses come from readonly and "this".
	assert.Greater(t, accepted[types.Yes], accepted[types.Unknown])
	assert.Greater(t, rejected[types.No], rejected[types.Unknown])
	assert.Less(t, rejected[types.Yes], rejected[types.No]/50)
}

func TestAgainstTheCompiler(t *testing.T) {
	c := corpus{declarations: declarations}
	c.pairAll(slices.Compact(slices.Sorted(slices.Values(assignmentTypes()))))
	c.check(t, typescript(t))
}

// The pairs are those most likely to be related: the types of one package, and the members with one name.
func TestAgainstTheCompilerOnThePublishedHarness(t *testing.T) {
	const mostInGroup = 12
	compiler := typescript(t)
	c := corpus{packages: dshtest.Published(t, false), modules: filepath.Join(dshtest.Root(t), "node_modules")}
	s, groups := open(t, "", c.packages), map[string][]string{}
	packages, _ := s.Packages()
	for _, p := range packages {
		// Both read every entry point, so that both see the same augmentations.
		for _, specifier := range p.Specifiers() {
			if ts.IsTypeScript(s.Entry(specifier).File) {
				c.declarations += fmt.Sprintf("import %q\n", specifier)
			}
		}
		for _, symbol := range s.Exports(p.Name).Symbols {
			if len(symbol.Decls) == 0 || !symbol.Decls[0].DeclaresType() || symbol.Decls[0].TypeParams != "" {
				continue
			}
			text := fmt.Sprintf("import(%q).%s", p.Name, symbol.Name)
			groups[p.Name] = append(groups[p.Name], text)
			// The Host and the Client disagree about Context, which no one program holds.
			if members := s.TypeOf(symbol).Members(); members != nil && symbol.Name != "Context" {
				for _, m := range members.List() {
					if m.Name != "" && !m.Has(ts.Computed|ts.Private|ts.Protected) {
						groups[m.Name] = append(groups[m.Name], fmt.Sprintf("%s[%q]", text, m.Name))
					}
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		for group := range slices.Chunk(groups[name], mostInGroup) {
			c.pairAll(group)
		}
	}
	require.Greater(t, len(c.pairs), 10_000)
	c.check(t, compiler)
}
