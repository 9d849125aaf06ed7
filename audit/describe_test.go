package audit_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit"
	"github.com/dshlock/dshlock/audit/internal/audittest"
)

func TestTheAPIIsAReference(t *testing.T) {
	run := audittest.Fixture{
		"to/packages/core/kettle/src/index.ts": `
class Core {
  /** Heats the water. It takes a while. */
  boil(litres: number): void
  boil(litres: number, degrees: number): void
  boil() {}
}
/** Makes tea. */
export class Kettle {
  declare boil: Core['boil']
  /** Removes the limescale. */
  clean(): void {}
  protected hum(): void {}
}
declare module '@deepseek-ai/cordis' {
  interface Context { kettle: Kettle }
  interface Events {
    /** The kettle is done. Pour now. */
    'water/boiled'(): void
  }
}`,
		"to/packages/test-support/double/src/index.ts": "export class Kettle { fake(): void {} }\nexport const onlyInTests = 1\n",
	}.Run(t)
	surface, err := run.Open(t).Surface(t.Context(), run.To)
	require.NoError(t, err)
	text := func(d *audit.Description, err error) string {
		require.NoError(t, err)
		return strings.Join(d.Lines(), "\n")
	}

	service := text(surface.Describe("ctx.kettle"))
	assert.Regexp(t, `Core\['boil'\].*\n +\= boil\(litres: number\): void.*\n +\| Heats the water. It takes a while.\n +\= boil\(litres: number, degrees`, service)
	assert.NotContains(t, service, "hum")

	assert.NotContains(t, text(surface.Describe()), "test-support")
	assert.NotContains(t, text(surface.Describe("Kettle")), "test-support")
	assert.Contains(t, text(surface.Describe("onlyInTests")), "onlyInTests = 1", "what is asked for by name is shown")

	found := text(surface.Search(audit.Query{Text: "LIMESCALE removes", Kind: "service"}))
	assert.Regexp(t, `kettle: Kettle.*\n +clean\(\)`, found)
	assert.NotRegexp(t, "boil|class Kettle", found)

	events := text(surface.Search(audit.Query{Kind: "event"}))
	assert.Regexp(t, `'water/boiled'.*\n +\| The kettle is done`, events)
	assert.NotRegexp(t, "Pour|Kettle", events)

	assert.Contains(t, text(surface.Search(audit.Query{Text: "coffee"})), "Nothing matches")
	_, err = surface.Search(audit.Query{Kind: "events"})
	require.ErrorContains(t, err, "the kinds are: service, event")
}

func TestADefaultExportOfADeclarationFileHasNoOtherName(t *testing.T) {
	run := audittest.Fixture{
		"to/packages/core/pot/src/index.ts": "export * from './pot'\n",
		"to/packages/core/pot/src/pot.d.ts": "export default class Pot {}\ndeclare const lid: number\n",
	}.Run(t)
	surface, err := run.Open(t).Surface(t.Context(), run.To)
	require.NoError(t, err)
	names, _, err := surface.Names("@deepseek-ai/dsh-pot")
	require.NoError(t, err)
	assert.Equal(t, []string{"@deepseek-ai/dsh-pot\tlid"}, names)
}
