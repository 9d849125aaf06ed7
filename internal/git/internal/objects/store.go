// Package objects reads a git object database: loose objects, packs and
// alternates.
//
// It takes object ids and the delta format from go-git, but finds and inflates
// objects itself. go-git's storage decodes a whole index before its first
// look-up and serves one goroutine; here an index is searched in place and
// shared, so opening costs the same for any size of repository.
package objects

import (
	"bufio"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/flate"
)

// MaxSize is the size of the largest object that is read.
const MaxSize = 64 << 20

// ErrNotFound is returned for an object that the database lacks.
var ErrNotFound = errors.New("object not found")

var (
	errTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxSize>>20)
	errDamaged  = errors.New("its data is damaged; run git fsck in the repository, or fetch it again")
)

// An Object is a commit, tree, blob or tag. Data must not be changed.
type Object struct {
	Type plumbing.ObjectType
	Data []byte
}

// A Store is an object database. It is safe for concurrent use.
type Store struct {
	dirs  []string
	bases baseCache

	mu     sync.RWMutex // held for reading while a pack's memory is in use
	packs  []*pack
	closed bool
}

// Open opens the database in dir, a repository's "objects" folder.
func Open(dir string) (*Store, error) {
	s := &Store{}
	if err := s.addDir(dir); err != nil {
		return nil, err
	}
	if err := s.scan(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// addDir adds dir and the databases that it borrows from. Like git, it passes
// over an alternate that is gone: its objects are then missing.
func (s *Store) addDir(dir string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || slices.Contains(s.dirs, dir) {
		return err
	}
	s.dirs = append(s.dirs, dir)
	alternates, _ := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	for line := range strings.Lines(string(alternates)) {
		line = strings.TrimRight(line, "\r\n")
		if line == "" || line[0] == '#' {
			continue
		}
		if unquoted, err := strconv.Unquote(line); err == nil && line[0] == '"' {
			line = unquoted
		}
		if !filepath.IsAbs(line) {
			line = filepath.Join(dir, line)
		}
		if err := s.addDir(line); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// scan opens the packs that are not open yet.
func (s *Store) scan() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return fs.ErrClosed
	}
	for _, dir := range s.dirs {
		entries, err := os.ReadDir(filepath.Join(dir, "pack"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			stem, ok := strings.CutSuffix(filepath.Join(dir, "pack", entry.Name()), ".idx")
			if !ok || slices.ContainsFunc(s.packs, func(p *pack) bool { return p.stem == stem }) {
				continue
			}
			switch p, err := openPack(stem); {
			case err == nil:
				s.packs = append(s.packs, p)
			case !errors.Is(err, fs.ErrNotExist): // else git is replacing it
				return err
			}
		}
	}
	return nil
}

// Close releases the packs. Objects already read stay valid.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, p := range s.packs {
		err = errors.Join(err, p.close())
	}
	s.packs, s.closed = nil, true
	return err
}

// Read returns an object, having checked that its content has that id.
func (s *Store) Read(id plumbing.Hash) (Object, error) {
	object, err := s.find(id)
	if errors.Is(err, ErrNotFound) {
		// A fetch or a repack may have made a pack since the last scan.
		if err = s.scan(); err == nil {
			object, err = s.find(id)
		}
	}
	if err == nil && object.id() != id {
		return Object{}, errDamaged
	}
	return object, err
}

func (s *Store) find(id plumbing.Hash) (Object, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, p := range s.packs {
		if offset, ok := p.index.offset(id); ok {
			return p.read(offset, &s.bases)
		}
	}
	name := id.String()
	for _, dir := range s.dirs {
		file, err := os.Open(filepath.Join(dir, name[:2], name[2:]))
		if err == nil {
			defer file.Close()
			return parseLoose(file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Object{}, err
		}
	}
	return Object{}, ErrNotFound
}

// PacksAreWhole reports whether every pack and index matches its checksum.
func (s *Store) PacksAreWhole() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return !slices.ContainsFunc(s.packs, func(p *pack) bool { return !isWhole(p.stem+".pack") || !isWhole(p.stem+".idx") })
}

func (o Object) id() (id plumbing.Hash) {
	hash := sha1.New()
	header := append(append(make([]byte, 0, 32), o.Type.String()...), ' ')
	hash.Write(append(strconv.AppendInt(header, int64(len(o.Data)), 10), 0))
	hash.Write(o.Data)
	hash.Sum(id[:0])
	return id
}

// An inflater reads one zlib stream after another. It leaves their checksums
// unread, as every object is checked against its id.
type inflater struct {
	input *bufio.Reader
	flate io.ReadCloser
}

var inflaters = sync.Pool{New: func() any {
	input := bufio.NewReader(nil)
	return &inflater{input, flate.NewReader(input)}
}}

// inflate returns the first size bytes of the zlib stream at offset, or those
// that it has and an error.
func inflate(file io.ReaderAt, offset int64, size uint64) ([]byte, error) {
	const zlibHeader = 2
	if size > MaxSize {
		return nil, errTooLarge
	}
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	z.input.Reset(io.NewSectionReader(file, offset+zlibHeader, math.MaxInt64))
	if err := z.flate.(flate.Resetter).Reset(z.input, nil); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if n, err := io.ReadFull(z.flate, data); err != nil {
		return data[:n], errDamaged
	}
	return data, nil
}

// parseLoose reads a loose object: "TYPE SIZE\x00DATA", compressed.
func parseLoose(file io.ReaderAt) (Object, error) {
	const longestHeader = 32
	start, _ := inflate(file, 0, longestHeader) // a small object ends sooner
	header, _, ended := strings.Cut(string(start), "\x00")
	name, digits, _ := strings.Cut(header, " ")
	kind, kindErr := plumbing.ParseObjectType(name)
	size, sizeErr := strconv.ParseUint(digits, 10, 63)
	if !ended || kindErr != nil || sizeErr != nil {
		return Object{}, errDamaged
	}
	data, err := inflate(file, 0, uint64(len(header))+1+size)
	if err != nil {
		return Object{}, err
	}
	return Object{Type: kind, Data: data[len(header)+1:]}, nil
}
