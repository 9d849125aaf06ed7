package harness

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/packed"
)

// FuzzBlob checks that a parsed file comes back from the cache as it was, and that no entry makes decoding panic.
func FuzzBlob(f *testing.F) {
	f.Add(`import a, { type b } from 'c'; export * from 'd'; export { a }; export = a; import('e'); ctx.provide('f')
		export class G<T> extends H { i?(j?: K, ...l): M; readonly n = { o: [1] } }
		declare module 'p' { type Q = R }`)
	f.Add("\n'")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := parseBlob("a.ts", []byte(text))
		restored := new(blob)
		require.True(t, packed.Decode(packed.Encode(parsed), restored))
		if parsed.module != nil && len(parsed.module.Decls) == 0 {
			parsed.module.Decls = nil
		}
		require.Equal(t, parsed, restored)
		packed.Decode(text, new(blob))
		packed.Decode(text, new(index))
	})
}
