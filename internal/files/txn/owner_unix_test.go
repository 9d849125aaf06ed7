//go:build unix

package txn_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/txn"
)

func TestAFileKeepsItsOwner(t *testing.T) {
	name := filepath.Join(t.TempDir(), "a")
	require.NoError(t, os.WriteFile(name, []byte("old"), 0o644))
	if os.Chown(name, 1234, 5678) != nil {
		t.Skip("only root can give a file away")
	}
	dir, err := confined.Open(filepath.Dir(name))
	require.NoError(t, err)
	defer dir.Close()
	_, err = txn.Update(t.Context(), dir, func() (txn.Files, error) { return txn.Files{"a": []byte("new")}, nil })
	require.NoError(t, err)
	info, err := os.Stat(name)
	require.NoError(t, err)
	stat := info.Sys().(*syscall.Stat_t)
	assert.Equal(t, []uint32{1234, 5678}, []uint32{stat.Uid, stat.Gid})
}
