package report_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/packed"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

func TestATextKeepsItsActions(t *testing.T) {
	inner := fmt.Errorf("no source: %w", diag.NewError("%s", report.Textf("run %s", report.Fetch).Excused()))
	text := report.Textf("%[3]s; %[1]s or %[2]s, not %[1]s; %[4]s", report.Review.With("1.0.0"), report.Textf("%s", report.Promote), inner, "100%\x00")
	var stored report.Text
	require.True(t, packed.Decode(packed.Encode(&text), &stored))

	spell := func(a report.Action) string { return fmt.Sprintf("<%.8s %s>", a.Verb, a.Folder) }
	for _, text := range []report.Text{text, stored} {
		assert.True(t, text.IsExcused())
		assert.Equal(t, "no source: run <a fetch  web>; <a review web> or <a promot web>, not <a review web>; 100%\x00", text.In("web").Spell(spell))
		assert.NotContains(t, text.Spell(spell), "web")
	}
}
