package dshtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

// insidePlugin calls a script once the services that it may need are there, and then ends the process.
const insidePlugin = `
import { readFileSync, writeFileSync } from 'node:fs'
import script from %q
export const inject = ['loader', 'sessionPersistence', 'agentLoop']
export function apply(ctx, { input, output }) {
  script(ctx, name => ctx.loader.import('@deepseek-ai/' + name), JSON.parse(readFileSync(input, 'utf8')))
    .then(value => writeFileSync(output, JSON.stringify(value)), console.error)
    .finally(() => process.exit())
}`

// Inside runs a JavaScript module inside the release, which is the only way to reach the packages of a
// wheel. Its default export is async, and gets a Context, a function that imports one of the
// Harness's packages, and input. What it returns is decoded into output.
func (h *Home) Inside(script string, input, output any) {
	h.t.Helper()
	script, err := filepath.Abs(script)
	require.NoError(h.t, err)
	text, err := json.Marshal(input)
	require.NoError(h.t, err)
	answer := h.write("output.json", "")
	result := h.Boot(fmt.Sprintf("- {id: headless-runner, disabled: true}\n- insert: [{id: inside, name: %q, config: {input: %q, output: %q}}]",
		h.write("inside.mjs", fmt.Sprintf(insidePlugin, script)), h.write("input.json", string(text)), answer))
	text, err = os.ReadFile(answer)
	require.NoError(h.t, err)
	require.NoError(h.t, json.Unmarshal(text, output), result.Output)
}
