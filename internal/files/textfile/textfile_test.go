package textfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

func TestLinesAtEveryOffset(t *testing.T) {
	text := strings.Repeat("a\n\n"+strings.Repeat("b", 252)+"\n", 4)
	lines := textfile.StartsOf([]byte(text))
	for offset := range len(text) + 1 {
		require.Equal(t, strings.Count(text[:offset], "\n")+1, lines.At(offset), offset)
	}
}
