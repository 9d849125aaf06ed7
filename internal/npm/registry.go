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
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/programs"
)

// A Client asks the registry through the npm program, so that the user's own
// registries, scopes, proxies and logins apply.
type Client struct {
	// Dir is the folder whose .npmrc counts.
	Dir string
	// Registry overrides the configured registry, if set.
	Registry string
}

// Versions returns the published versions of a package that match a range.
// There are none where the registry says so; any other failure is an error.
func (c Client) Versions(ctx context.Context, name, spec string) ([]string, error) {
	if !IsName(name) || !IsRange(spec) {
		return nil, fmt.Errorf("%q is not a package name and a range", name+"@"+spec)
	}
	// npm answers from its cache when the registry is down, so give it an empty one.
	cache, err := os.MkdirTemp("", "dshlock-npm-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(cache)
	args := []string{"view", "--json", "--cache=" + cache, "--no-update-notifier", "--no-workspaces", "--fetch-retry-mintimeout=200", "--fetch-retry-maxtimeout=1000"}
	if c.Registry != "" {
		args = append(args, "--registry="+c.Registry)
	}
	cmd, err := Command(ctx, c.Dir, append(args, "--", name+"@"+spec, "version")...)
	if err != nil {
		return nil, err
	}
	var said bytes.Buffer
	cmd.Stderr = &said
	out, runErr := cmd.Output()
	answer, _ := jsondoc.ParseLenient("npm", out) // npm may print nothing, and then answer is nil
	switch failure := answer.Get("error"); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case failure.Get("code").Str() == "E404":
		return nil, nil
	case runErr != nil:
		cause := cmp.Or(failure.Get("summary").Str(), strings.TrimSpace(said.String()), runErr.Error())
		return nil, fmt.Errorf("npm view %s@%s: %s", name, spec, strings.TrimSpace(failure.Get("code").Str()+" "+cause))
	case answer.Is(jsondoc.String):
		return []string{answer.Text}, nil
	}
	return lists.Map(answer.Elements(), (*jsondoc.Value).Str), nil
}

// Command prepares the user's npm to run in dir.
func Command(ctx context.Context, dir string, args ...string) (*exec.Cmd, error) {
	search := programs.Outside(dir)
	program, err := search.Find("npm")
	if err != nil {
		return nil, fmt.Errorf("asking the registry needs npm: %w", err)
	}
	if !strings.EqualFold(filepath.Ext(program), ".cmd") {
		return search.Command(ctx, dir, program, args...), nil
	}
	// On Windows, a batch file would read ^, > and | in a range as its own syntax.
	script := filepath.Join(filepath.Dir(program), "node_modules", "npm", "bin", "npm-cli.js")
	return search.Command(ctx, dir, "node", append([]string{script}, args...)...), nil
}

// IsName reports whether npm reads a text as a package's name, and not as a path or an address.
func IsName(text string) bool { return packageName.MatchString(text) }

var packageName = regexp.MustCompile(`^(@[\w-][\w.-]*/)?[\w-][\w.-]*$`)

// Unalias returns the package and the range that a row asks the registry for.
func Unalias(name, spec string) (string, string) {
	name, spec, _ = released(name, spec)
	return name, spec
}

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
