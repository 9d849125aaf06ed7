//go:build unix

package proctree_test

import (
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/proctree"
)

func TestKillEndsAChildThatOutlivedItsParent(t *testing.T) {
	output, held, err := os.Pipe()
	require.NoError(t, err)
	defer output.Close()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "sleep 3600 &")
	cmd.Stdout = held
	require.NoError(t, proctree.Start(cmd))
	require.NoError(t, held.Close())
	require.NoError(t, cmd.Wait())

	require.NoError(t, proctree.Kill(cmd))
	_, err = io.ReadAll(output) // It returns once the child, which holds the pipe, is gone.
	require.NoError(t, err)
}
