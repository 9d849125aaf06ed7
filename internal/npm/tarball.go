package npm

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// The limits on a tarball: its size once unpacked, and its entries of any kind.
const (
	MaxTarballSize    = 256 << 20
	MaxTarballEntries = 50_000
)

var errTarballSize = fmt.Errorf("the tarball unpacks to more than the limit of %d MiB", MaxTarballSize>>20)

// ReadTarball returns the files of a package's tarball, by their names
// inside the package. Like npm, it drops the first folder of each name, passes
// over links, and takes the later of two entries with one name.
func ReadTarball(ctx context.Context, r io.Reader) (map[string][]byte, error) {
	unpacked, err := decompress(bufio.NewReader(r))
	if err != nil {
		return nil, fmt.Errorf("not an npm tarball: %w", err)
	}
	stream := &io.LimitedReader{R: unpacked, N: MaxTarballSize + 1}
	files, err := readEntries(ctx, tar.NewReader(stream))
	if err == nil {
		_, err = io.Copy(io.Discard, stream) // the checksum comes last
	}
	switch {
	case stream.N == 0:
		return nil, errTarballSize
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, tar.ErrHeader), errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return nil, fmt.Errorf("the tarball is damaged: %w", err)
	case err != nil:
		return nil, err
	case files[ManifestFile] == nil:
		return nil, errors.New("not an npm tarball: it has no package/" + ManifestFile)
	}
	return files, nil
}

// decompress returns the tar archive in a file. Like npm, it tells the compression by the first bytes, not by the name.
func decompress(file *bufio.Reader) (io.Reader, error) {
	const ustarOffset = 257
	start, _ := file.Peek(ustarOffset + len("ustar")) // a shorter file is gzip's to refuse
	switch {
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		return zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxTarballSize))
	case !bytes.HasPrefix(start, []byte("\x1f\x8b")) && bytes.HasSuffix(start, []byte("ustar")):
		return file, nil
	}
	first, err := gzip.NewReader(file)
	return paddedGzip{first, file}, err
}

// A paddedGzip reads gzip members up to a zero byte, as Node does. bsdtar pads its output with zeros.
type paddedGzip struct {
	member *gzip.Reader
	file   *bufio.Reader
}

func (g paddedGzip) Read(p []byte) (int, error) {
	g.member.Multistream(false)
	n, err := g.member.Read(p)
	if errors.Is(err, io.EOF) {
		if next, _ := g.file.Peek(1); len(next) > 0 && next[0] != 0 {
			err = g.member.Reset(g.file)
		}
	}
	return n, err
}

func readEntries(ctx context.Context, archive *tar.Reader) (map[string][]byte, error) {
	files, room := map[string][]byte{}, int64(MaxTarballSize)
	for count := 1; ; count++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		name := strings.ReplaceAll(header.Name, `\`, "/")
		_, inside, _ := strings.Cut(name, "/")
		switch inside = path.Clean(inside); {
		case count > MaxTarballEntries:
			return nil, fmt.Errorf("the tarball has more than the limit of %d entries", MaxTarballEntries)
		case path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") || !fs.ValidPath(inside):
			return nil, fmt.Errorf("the entry %q is no path inside the package", header.Name)
		case header.Typeflag != tar.TypeReg || inside == ".":
			continue
		case header.Size > room:
			return nil, errTarballSize
		}
		files[inside], room = make([]byte, header.Size), room-header.Size
		if _, err := io.ReadFull(archive, files[inside]); err != nil {
			return nil, fmt.Errorf("%s: %w", header.Name, err)
		}
	}
}
