package evidence_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock"
)

func open(t *testing.T, files gittest.Files) *confined.Dir {
	repo := gittest.New(t)
	repo.Commit(files)
	dir, err := confined.Open(repo.Dir)
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	return dir
}

func files(t *testing.T, dir *confined.Dir) *evidence.Files {
	files, err := evidence.ReadFiles(t.Context(), dir)
	require.NoError(t, err)
	return files
}

func TestProjectDigest(t *testing.T) {
	dir := open(t, gittest.Files{
		"b": "text", "说明": "text", "inside@": "b", "outside@": "../secret", "dangling@": "nothing",
		lock.FileName: "", "baselines/edge/registry.json": "", "baselines/edge/verification.json": "", "baselines/edge/catalog.json": "text",
	})
	text, link := jsondoc.Digest([]byte("text")), jsondoc.Digest([]byte("../secret"))
	want := text + "  b\n" + text + "  baselines/edge/catalog.json\n" + text + "  inside\n" + link + "  outside\n" + text + "  说明\n"
	assert.Equal(t, jsondoc.Digest([]byte(want)), files(t, dir).Digest)
}

func TestAfterCoversOnlyItsOwnWrites(t *testing.T) {
	dir := open(t, gittest.Files{".gitignore": "*.log\n", "old": "", "mine": ""})
	attested := files(t, dir)
	writes := txn.Files{"old": nil, "new": []byte("x"), "ignored.log": []byte("x"), lock.FileName: []byte("x")}
	after, err := attested.After(t.Context(), writes)
	require.NoError(t, err)
	_, err = txn.Update(t.Context(), dir, func() (txn.Files, error) { return writes, nil })
	require.NoError(t, err)
	assert.Equal(t, after.Digest, files(t, dir).Digest)

	require.NoError(t, dir.Root.WriteFile("mine", []byte("edited"), 0o666))
	assert.Equal(t, []string{"mine"}, after.Changed(files(t, dir)))
}

func TestReportsOfAPublicProject(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(gittest.Shared(t, "locks"), name))
		require.NoError(t, err)
		return string(text)
	}
	file, err := lock.Parse([]byte(read("channels-rc1.json")))
	require.NoError(t, err)
	dir := open(t, gittest.Files{
		"baselines/stable/registry.json":     read("channels-rc1.stable-registry.json"),
		"baselines/stable/verification.json": read("channels-rc1.stable-verification.json"),
	})
	reports, findings, err := evidence.ReadReports(dir, file.Default)
	require.NoError(t, err)
	assert.Empty(t, findings)
	findings = reports.Gate(files(t, dir))
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Message, "files have changed")
}
