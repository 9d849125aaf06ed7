package ts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

func TestAnImportOfASourceAlsoFindsItsDeclarations(t *testing.T) {
	for source, declarations := range map[string]string{"a/b.ts": "a/b.d.ts", "b.tsx": "b.d.ts", "b.mts": "b.d.mts", "b.cts": "b.d.cts"} {
		assert.Equal(t, []string{source, declarations}, ts.Candidates(source))
	}
}
