package summary_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

func TestASummaryDoesNotChangeWhenAnotherFileIsRead(t *testing.T) {
	text := []byte(`import type { A } from 'a'
		interface B { a: A }
		export class C { constructor(private b: B) {} run = (x = 'y') => this.b.a.call({ type: 'a/b', ...x }) }`)
	s, err := summary.Read("a.ts", text)
	require.NoError(t, err)
	before, err := json.Marshal(s)
	require.NoError(t, err)
	_, err = summary.Read("b.js", []byte("other(1, {with: [more, operands]})"))
	require.NoError(t, err)
	after, err := json.Marshal(s)
	require.NoError(t, err)
	assert.JSONEq(t, string(before), string(after))
	assert.Equal(t, []string{"a/b"}, s.Tags)
}

func TestANameMeansTheNearestDeclarationEvenBelowItsUse(t *testing.T) {
	s, err := summary.Read("a.js", []byte("let a; function f() { { a.inner } var a } a.outer; b.global"))
	require.NoError(t, err)
	owners := map[string]summary.ID{}
	for _, n := range s.Nodes {
		if n.Kind == summary.Member {
			owners[n.Name] = n.Of
		}
	}
	assert.NotEqual(t, owners["inner"], owners["outer"])
	assert.Equal(t, summary.Variable, s.Nodes[owners["inner"]].Kind)
	assert.Equal(t, summary.Global, s.Nodes[owners["global"]].Kind)
}
