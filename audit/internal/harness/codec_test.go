package harness

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzCodec checks that a parsed file comes back from the cache as it was, and that no entry makes decoding panic.
func FuzzCodec(f *testing.F) {
	f.Add(`import a, { type b } from 'c'; export * from 'd'; export { a }; export = a; import('e'); ctx.provide('f')
		export class G<T> extends H { i?(j?: K, ...l): M; readonly n = { o: [1] } }
		declare module 'p' { type Q = R }`)
	f.Add("\n'")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, restored := parseBlob("a.ts", []byte(text)), new(blob)
		require.True(t, decode(asString(encode(parsed, (*codec).blob)), restored, (*codec).blob))
		if parsed.module != nil && len(parsed.module.Decls) == 0 {
			parsed.module.Decls = nil
		}
		require.Equal(t, parsed, restored)
		decode(text, new(blob), (*codec).blob)
		decode(text, new(storedIndex), (*codec).index)
		decode(text, new([]storedBlob), (*codec).segment)
	})
}
