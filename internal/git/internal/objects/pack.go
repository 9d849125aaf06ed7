package objects

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"sync"

	"github.com/edsrzf/mmap-go"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// A pack is a pack file and its index. Only the index is mapped into memory:
// the pages of a mapped pack would count towards the process's size.
type pack struct {
	stem      string // the path of both files, less the extension
	file      *os.File
	indexData mmap.MMap
	index     index
}

func openPack(stem string) (*pack, error) {
	indexFile, err := os.Open(stem + ".idx")
	if err != nil {
		return nil, err
	}
	defer indexFile.Close()
	p := &pack{stem: stem}
	if p.file, err = os.Open(stem + ".pack"); err != nil {
		return nil, err
	}
	if p.indexData, err = mmap.Map(indexFile, mmap.RDONLY, 0); err == nil {
		p.index, err = parseIndex(p.indexData)
	}
	if err != nil {
		p.close()
		return nil, fmt.Errorf("%s.idx cannot be read: %w", stem, err)
	}
	return p, nil
}

func (p *pack) close() error { return errors.Join(p.file.Close(), p.indexData.Unmap()) }

// isWhole reports whether a file ends in the SHA-1 of the rest of it.
func isWhole(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	hash := sha1.New()
	_, copyErr := io.CopyN(hash, file, info.Size()-sha1.Size)
	sum, err := io.ReadAll(file)
	return copyErr == nil && err == nil && bytes.Equal(sum, hash.Sum(nil))
}

// An entry is a whole object or a delta in a pack.
type entry struct {
	kind   plumbing.ObjectType
	stream int64  // the offset of its zlib stream
	size   uint64 // of that, once inflated
	base   int64  // the offset of what a delta applies to
}

func (p *pack) entry(offset int64) (entry, error) {
	// No header is longer, and at least a stream and a checksum follow it.
	var header [1 + binary.MaxVarintLen64 + idSize]byte
	if n, _ := p.file.ReadAt(header[:], offset); n <= idSize {
		return entry{}, errDamaged
	}
	first, rest := header[0], header[1:]
	e := entry{kind: plumbing.ObjectType(first >> 4 & 7), size: uint64(first & 15)}
	if first&0x80 != 0 {
		high, n := binary.Uvarint(rest)
		if n <= 0 {
			return entry{}, errDamaged
		}
		e.size, rest = e.size|high<<4, rest[n:]
	}
	ok := e.kind.Valid()
	switch e.kind {
	case plumbing.OFSDeltaObject:
		distance, n := offsetVarint(rest)
		e.base, rest, ok = offset-distance, rest[n:], n > 0
	case plumbing.REFDeltaObject:
		e.base, ok = p.index.offset(plumbing.Hash(rest))
		rest = rest[idSize:]
	}
	if !ok {
		return entry{}, errDamaged
	}
	e.stream = offset + int64(len(header)-len(rest))
	return e, nil
}

// offsetVarint decodes the distance back to a delta's base, and returns how
// many bytes it took: 0 if it does not end.
func offsetVarint(data []byte) (distance int64, n int) {
	for i, b := range data[:min(len(data), binary.MaxVarintLen64)] {
		if distance = distance<<7 | int64(b&0x7f); b < 0x80 {
			return distance, i + 1
		}
		distance++
	}
	return 0, 0
}

// read returns the object at offset, applying its chain of deltas.
func (p *pack) read(offset int64, bases *baseCache) (Object, error) {
	const longestChain = 10_000 // git writes at most 4095
	var chain []entry
	object, cached := bases.get(place{p, offset})
	for !cached {
		e, err := p.entry(offset)
		if err != nil || len(chain) == longestChain {
			return Object{}, errDamaged
		}
		if !e.kind.IsDelta() {
			object.Type = e.kind
			if object.Data, err = inflate(p.file, e.stream, e.size); err != nil {
				return Object{}, err
			}
			break
		}
		chain, offset = append(chain, e), e.base
		object, cached = bases.get(place{p, offset})
	}
	for _, e := range slices.Backward(chain) {
		bases.put(place{p, e.base}, object)
		var err error
		if object.Data, err = p.apply(e, object.Data); err != nil {
			return Object{}, err
		}
	}
	return object, nil
}

func (p *pack) apply(e entry, base []byte) ([]byte, error) {
	delta, err := inflate(p.file, e.stream, e.size)
	if err != nil {
		return nil, err
	}
	// A delta starts with the sizes of its base and of its result.
	_, n := binary.Uvarint(delta)
	if size, _ := binary.Uvarint(delta[max(n, 0):]); size > MaxSize {
		return nil, errTooLarge
	}
	data, err := packfile.PatchDelta(base, delta)
	if err != nil {
		return nil, errDamaged
	}
	return data, nil
}

// A place is where an object starts in a pack.
type place struct {
	pack   *pack
	offset int64
}

// A baseCache keeps the objects that deltas were lately applied to, in two
// generations: when the young one is full, the old one is dropped.
type baseCache struct {
	mu         sync.Mutex
	young, old map[place]Object
	size       int
}

func (c *baseCache) get(at place) (Object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	object, ok := c.young[at]
	if !ok {
		object, ok = c.old[at]
	}
	return object, ok
}

func (c *baseCache) put(at place, object Object) {
	const generationSize = 4 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.young[at]; ok {
		return
	}
	if c.size += len(object.Data); c.young == nil || c.size > generationSize {
		c.old, c.young, c.size = c.young, map[place]Object{}, len(object.Data)
	}
	c.young[at] = object
}

const idSize = len(plumbing.Hash{})

// An index is a version 2 pack index, searched in place. gitformat-pack(5)
// describes its tables.
type index struct {
	fanout, ids, offsets, largeOffsets []byte
}

func parseIndex(data []byte) (index, error) {
	const (
		magic      = "\xfftOc\x00\x00\x00\x02"
		fanoutSize = 256 * 4
	)
	data, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(data) < fanoutSize {
		return index{}, errors.New("not a version 2 pack index; run git repack -a -d in the repository")
	}
	fanout, tables := data[:fanoutSize], data[fanoutSize:]
	count := binary.BigEndian.Uint32(fanout[fanoutSize-4:])
	if uint64(count)*uint64(idSize+8) > uint64(len(tables)) {
		return index{}, errDamaged
	}
	n := int(count)
	offsets := tables[n*(idSize+4):] // past the ids and their CRCs
	return index{fanout: fanout, ids: tables[:n*idSize], offsets: offsets[:n*4], largeOffsets: offsets[n*4:]}, nil
}

func (x index) count() int { return len(x.ids) / idSize }

func (x index) id(i int) []byte { return x.ids[i*idSize:][:idSize] }

// search returns the position of the first id that is not less than id.
func (x index) search(id plumbing.Hash) int {
	upTo := func(first int) int {
		if first < 0 {
			return 0
		}
		return int(min(binary.BigEndian.Uint32(x.fanout[first*4:]), uint32(x.count())))
	}
	low, high := upTo(int(id[0])-1), upTo(int(id[0]))
	return low + sort.Search(max(high-low, 0), func(i int) bool { return bytes.Compare(x.id(low+i), id[:]) >= 0 })
}

// offset returns where the object starts in the pack.
func (x index) offset(id plumbing.Hash) (int64, bool) {
	i := x.search(id)
	if i == x.count() || !bytes.Equal(x.id(i), id[:]) {
		return 0, false
	}
	const large = 1 << 31
	offset := uint64(binary.BigEndian.Uint32(x.offsets[i*4:]))
	if at := (offset - large) * 8; offset >= large && at+8 <= uint64(len(x.largeOffsets)) {
		offset = binary.BigEndian.Uint64(x.largeOffsets[at:])
	}
	return int64(offset), true
}
