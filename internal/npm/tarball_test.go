package npm_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
	"testing"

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

func TestABadTarballIsRefusedWithItsCause(t *testing.T) {
	many := make([]tar.Header, npm.MaxTarballEntries)
	for i := range many {
		many[i] = tar.Header{Name: fmt.Sprint("package/", i), Typeflag: tar.TypeDir}
	}
	altered := tarball(t)
	altered[len(altered)-6]++
	for want, data := range map[string][]byte{
		"not an npm tarball":                      []byte("some text that is no archive"),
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
