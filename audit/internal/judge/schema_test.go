package judge_test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// sampleOf returns a value with what a schema requires, and no more.
func sampleOf(s harness.Schema) any {
	switch s.Kind {
	case harness.ObjectSchema:
		object := map[string]any{}
		for _, property := range s.Parts {
			if property.Required {
				object[property.Key] = sampleOf(property)
			}
		}
		return object
	case harness.UnionSchema, harness.IntersectSchema:
		return sampleOf(s.Parts[0])
	case harness.ConstSchema:
		return s.Const.Text
	}
	return map[harness.SchemaKind]any{harness.StringSchema: "text", harness.NumberSchema: 1000, harness.BooleanSchema: true, harness.ArraySchema: []any{}}[s.Kind]
}

// TestSchemasAgreeWithThePublishedOnes sets each key of each plugin's config to
// values of every type, and asks both dshlock and the plugin's own schema.
func TestSchemasAgreeWithThePublishedOnes(t *testing.T) {
	home, source := dshtest.NewHome(t), dshtest.Repository(t)
	surface, err := harness.NewReader(nil).Open(t.Context(), gittest.At(t, source, dshtest.Tag))
	require.NoError(t, err)
	var rows []string
	add := func(name string, config any) {
		row, err := json.Marshal(map[string]any{"name": name, "config": config})
		require.NoError(t, err)
		rows = append(rows, string(row))
	}
	packages, _ := surface.Packages()
	for _, p := range packages {
		schema, _ := surface.ConfigOf(p.Name)
		add(p.Name, nil)
		add(p.Name, "text")
		base, _ := sampleOf(schema).(map[string]any)
		for i := 0; schema.Kind == harness.ObjectSchema && i < len(schema.Parts); i++ {
			part := schema.Parts[i]
			for _, value := range []any{nil, sampleOf(part), "text", -1, true, []any{1}, []any{map[string]any{}}, map[string]any{"a": 1}} {
				config := maps.Clone(base)
				config[part.Key] = value
				add(p.Name, config)
			}
		}
	}
	// The row i is on line i+2.
	dir := audittest.Write(t, gittest.Files{"cordis.yml": "[\n" + strings.Join(rows, ",\n") + "\n]"})
	run := audittest.Run{
		Options:       audit.Options{Dir: dir, Unpinned: true, HarnessRoot: source},
		CompatOptions: audit.CompatOptions{To: dshtest.Tag, NoTypes: true},
	}
	rejected := map[int]bool{}
	for _, f := range run.Compat(t).Findings {
		rejected[f.Line-2] = rejected[f.Line-2] || f.Severity == report.Error && f.Code == "config-rejected"
	}
	script, err := filepath.Abs("testdata/validate.mjs")
	require.NoError(t, err)
	_, answers, _ := strings.Cut(home.Node(script, dshtest.Root(t), filepath.Join(dir, "cordis.yml")).Output, "answers: ")
	answers, _, _ = strings.Cut(answers, "\n")
	require.Len(t, strings.Fields(answers), len(rows))
	count, found := map[string]int{}, 0
	for i, answer := range strings.Fields(answers) {
		count[answer]++
		assert.False(t, answer == "yes" && rejected[i], "a false error: %s", rows[i])
		if answer == "no" && rejected[i] {
			found++
		} else if answer == "no" {
			t.Log("missed:", rows[i])
		}
	}
	t.Logf("the published schemas take %d configs and reject %d, of which dshlock rejects %d", count["yes"], count["no"], found)
	assert.Greater(t, found, count["no"]*9/10)
}
