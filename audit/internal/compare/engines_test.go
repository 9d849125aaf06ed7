package compare_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/audit/internal/audittest"
)

func TestAShellAdmitsNoNodeThatTheHarnessDoesNot(t *testing.T) {
	for _, c := range []struct{ section, node, admits string }{
		{"dependencies", ">=20", "20.0.0"},
		{"dependencies", ">=22.19", "23.0.0"},
		{"dependencies", "22.x", "22.0.0"},
		{"dependencies", "*", "0.0.0"},
		{"dependencies", "^22.20.0 || >=24", ""},
		{"dependencies", "24.1.0", ""},
		{"devDependencies", ">=20", ""},
	} {
		r := audittest.Fixture{
			"to/package.json":                `{"name": "@deepseek-ai/dsh-root", "version": "1.0.0", "engines": {"node": "^22.19.0 || >=24.0.0"}}`,
			"to/packages/a/cli/package.json": `{"name": "@deepseek-ai/dsh", "version": "1.0.0"}`,
			"project/package.json":           fmt.Sprintf(`{"engines": {"node": %q}, %q: {"@deepseek-ai/dsh": "1.0.0"}}`, c.node, c.section),
		}.Run(t).Compat(t)
		if c.admits == "" {
			assert.Empty(t, r.Findings, c)
		} else if assert.Len(t, r.Findings, 1, c) {
			assert.Contains(t, r.Findings[0].Message, "admits Node "+c.admits)
		}
	}
}
