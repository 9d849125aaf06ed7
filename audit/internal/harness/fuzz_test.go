package harness_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/dshlock/dshlock/internal/git/gittest"
)

// TestTangles checks, on modules that refer to one another at random, that every question ends and that
// a name is looked up with the same result as it is listed.
func TestTangles(t *testing.T) {
	name, file := rapid.SampledFrom([]string{"A", "B", "C"}), rapid.SampledFrom([]string{"index", "x", "y"})
	statement := rapid.Custom(func(t *rapid.T) string {
		a, b, from := name.Draw(t, "a"), name.Draw(t, "b"), "'./"+file.Draw(t, "file")+".ts'"
		return rapid.SampledFrom([]string{
			"export * from " + from, "export * as " + a + " from " + from, "export { " + a + " as " + b + " } from " + from,
			"import { " + a + " as " + b + " } from " + from, "export { " + a + " }", "export import " + a + " = " + b + "." + a,
			"export class " + a + " extends " + b + " { m: " + b + " }", "export type " + a + " = Pick<" + b + ", " + a + "> | " + b + "['m']",
			"export const " + a + ": typeof " + b + " = [..." + b + "]", "export namespace " + a + " { export import " + b + " = " + a + " }",
			"declare module " + from + " { interface " + a + " extends " + b + " {} }",
		}).Draw(t, "statement")
	})
	const size = 300
	files := gittest.Files{}
	for i := range size {
		dir := "p" + string(rune('a'+i/26)) + string(rune('a'+i%26))
		files[dir+"/package.json"] = `{"name": "` + dir + `", "exports": "./index.ts"}`
		for j, name := range []string{"index", "x", "y"} {
			for _, line := range rapid.SliceOfN(statement, 2, 6).Example(3*i + j) {
				files[dir+"/"+name+".ts"] += line + "\n"
			}
		}
	}
	s := open(t, files)
	d, err := s.Describe()
	require.NoError(t, err)
	require.Len(t, d.EntryPoints, size)
	for _, entry := range d.EntryPoints {
		for _, name := range []string{"A", "B", "C"} {
			symbol := s.Export(entry.Specifier, name)
			require.Equal(t, s.Exports(entry.Specifier).Get(name).State, symbol.State, "%s in %s", name, entry.Specifier)
			s.Members(symbol)
		}
	}
}
