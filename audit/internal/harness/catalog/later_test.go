package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

const laterLayout = `
-- package.json --
{"version": "0.2.0"}
-- pnpm-workspace.yaml --
packages: [packages/*/*, native/system, vendor/im/*, benchmarks]
-- native/system/package.json --
{"name": "system", "version": "1.0.0"}
-- vendor/im/lark/package.json --
{"name": "lark", "version": "1.0.0"}
-- benchmarks/package.json --
{"name": "benchmarks", "private": true}
-- packages/preset/agent-preset/skills/authoring/SKILL.md --
Write plugins.
-- packages/preset/agent-preset/skills/authoring/templates/SKILL.md --
A template.
`

func TestTheLaterLayoutLeavesTheStoredCatalogAlone(t *testing.T) {
	c := scan(t, gittest.Txtar(laterLayout))
	assert.Empty(t, c.Packages)
	assert.Zero(t, c.Summary.ProductSkillCount)
	shipped := catalog.ProductSkills(c.Skills)
	require.Len(t, shipped, 1)
	assert.Equal(t, "authoring", shipped[0].Name)
	assert.Equal(t, catalog.Fixture, shipped[0].Role)
}

func TestCompareReadsTheCommitsOwnWorkspace(t *testing.T) {
	from := gittest.Commit(t, gittest.Files{"package.json": `{"version": "0.1.0"}`})
	changes, err := catalog.Compare(t.Context(), nil, from, gittest.Commit(t, gittest.Txtar(laterLayout)))
	require.NoError(t, err)
	assert.Equal(t, []string{"lark", "system"}, changes.Packages.Added)
}
