package npm_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/npm"
)

// tarball packs a manifest and some empty entries. One with a size is cut short after its header.
func tarball(t *testing.T, headers ...tar.Header) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "package/package.json", Size: 2}))
	_, err := archive.Write([]byte("{}"))
	require.NoError(t, err)
	for _, header := range headers {
		require.NoError(t, archive.WriteHeader(&header))
	}
	_ = archive.Close() // it fails for an entry that is cut short
	require.NoError(t, zipped.Close())
	return out.Bytes()
}

func TestATarballsLinksArePassedOver(t *testing.T) {
	files, err := npm.ReadTarball(t.Context(), bytes.NewReader(tarball(t,
		tar.Header{Name: "package/lib/", Typeflag: tar.TypeDir},
		tar.Header{Name: "package/lib/a.js"},
		tar.Header{Name: "other/./b.js"},
		tar.Header{Name: "package/soft.js", Typeflag: tar.TypeSymlink, Linkname: "../outside.js"},
		tar.Header{Name: "package/hard.js", Typeflag: tar.TypeLink, Linkname: "package/lib/a.js"},
	)))
	require.NoError(t, err)
	assert.Equal(t, []string{"b.js", "lib/a.js", "package.json"}, slices.Sorted(maps.Keys(files)))
}

// forms returns one package in each form that npm installs.
func forms(t *testing.T) map[string][]byte {
	var plain bytes.Buffer
	archive := tar.NewWriter(&plain)
	require.NoError(t, archive.AddFS(fstest.MapFS{
		"package/index.js":     {Data: []byte("export {}"), Mode: 0o644},
		"package/package.json": {Data: []byte(`{"name": "p", "version": "1.0.0"}`), Mode: 0o644},
	}))
	require.NoError(t, archive.Flush())
	unended := plain.Len()
	require.NoError(t, archive.Close())
	zip := func(data []byte) []byte {
		var out bytes.Buffer
		zipped := gzip.NewWriter(&out)
		_, err := zipped.Write(data)
		require.NoError(t, errors.Join(err, zipped.Close()))
		return out.Bytes()
	}
	whole := plain.Bytes()
	return map[string][]byte{
		"plain":         whole,
		"padded":        slices.Concat(zip(whole), make([]byte, 1024)),
		"barely-padded": slices.Concat(zip(whole), make([]byte, 1)),
		"two-members":   slices.Concat(zip(whole[:700]), zip(whole[700:]), make([]byte, 100)),
		"no-end-blocks": slices.Concat(zip(whole[:unended]), make([]byte, 100)),
		"zstd":          zstd.EncodeTo(nil, whole),
	}
}

func TestEachFormOfTarballIsRead(t *testing.T) {
	for name, data := range forms(t) {
		files, err := npm.ReadTarball(t.Context(), bytes.NewReader(data))
		require.NoError(t, err, name)
		assert.Equal(t, "export {}", string(files["index.js"]), name)
	}
}

func TestNpmInstallsEachFormOfTarball(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("needs npm")
	}
	dir := t.TempDir()
	all := forms(t)
	delete(all, "zstd") // it takes npm 11 on Node 22.15 or later
	args := []string{"install", "--offline", "--no-audit", "--ignore-scripts", "--prefix", dir, "--cache", t.TempDir()}
	for name, data := range all {
		file := filepath.Join(dir, name+".tgz")
		require.NoError(t, os.WriteFile(file, data, 0o600))
		args = append(args, name+"@file:"+file)
	}
	out, err := exec.CommandContext(t.Context(), "npm", args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	for name := range all {
		assert.FileExists(t, filepath.Join(dir, "node_modules", name, "index.js"))
	}
}

func TestABadTarballIsRefusedWithItsCause(t *testing.T) {
	many := make([]tar.Header, npm.MaxTarballEntries)
	for i := range many {
		many[i] = tar.Header{Name: fmt.Sprint("package/", i), Typeflag: tar.TypeDir}
	}
	altered := tarball(t)
	altered[len(altered)-6]++
	for want, data := range map[string][]byte{
		"not an npm tarball":                      []byte("some text that is no archive"),
		"damaged: gzip: invalid header":           append(tarball(t), "text that npm refuses too"...),
		"damaged: unexpected EOF":                 altered[:len(altered)-8],
		"invalid checksum":                        altered,
		"damaged: package/a.js":                   tarball(t, tar.Header{Name: "package/a.js", Size: 9}),
		"limit of 256 MiB":                        tarball(t, tar.Header{Name: "package/a.js", Size: npm.MaxTarballSize}),
		"limit of 50000 entries":                  tarball(t, many...),
		`"package/../../a.js" is no path inside `: tarball(t, tar.Header{Name: "package/../../a.js"}),
		`"/a.js" is no path inside `:              tarball(t, tar.Header{Name: "/a.js"}),
	} {
		_, err := npm.ReadTarball(t.Context(), bytes.NewReader(data))
		assert.ErrorContains(t, err, want)
	}
}
