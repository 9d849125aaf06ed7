package objects

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/edsrzf/mmap-go"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// A pack is a pack file and its index, both mapped into memory.
type pack struct {
	stem      string // the path of both files, less the extension
	data      mmap.MMap
	indexData mmap.MMap
	index     index
}

func openPack(stem string) (*pack, error) {
	p := &pack{stem: stem}
	var err error
	if p.data, err = mapFile(stem + ".pack"); err != nil {
		return nil, err
	}
	if p.indexData, err = mapFile(stem + ".idx"); err != nil {
		return nil, errors.Join(err, p.data.Unmap())
	}
	if p.index, err = parseIndex(p.indexData); err != nil {
		return nil, errors.Join(fmt.Errorf("%s.idx: %w", stem, err), p.close())
	}
	return p, nil
}

func mapFile(path string) (mmap.MMap, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func (p *pack) close() error { return errors.Join(p.data.Unmap(), p.indexData.Unmap()) }

// An entry is a whole object or a delta in a pack.
type entry struct {
	offset uint64
	kind   plumbing.ObjectType
	size   uint64 // of stream, once inflated
	base   uint64 // the offset of what a delta applies to
	stream []byte
}

func (p *pack) entry(offset uint64) (entry, error) {
	if offset >= uint64(len(p.data)) {
		return entry{}, errDamaged
	}
	first, rest := p.data[offset], p.data[offset+1:]
	e := entry{offset: offset, kind: plumbing.ObjectType(first >> 4 & 7), size: uint64(first & 15)}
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
		if ok = len(rest) >= idSize; ok {
			e.base, ok = p.index.offset(plumbing.Hash(rest))
			rest = rest[idSize:]
		}
	}
	if !ok {
		return entry{}, errDamaged
	}
	e.stream = rest
	return e, nil
}

// offsetVarint decodes the distance back to a delta's base, and returns how
// many bytes it took: 0 if it does not end.
func offsetVarint(data []byte) (distance uint64, n int) {
	for i, b := range data[:min(len(data), binary.MaxVarintLen64)] {
		if distance = distance<<7 | uint64(b&0x7f); b < 0x80 {
			return distance, i + 1
		}
		distance++
	}
	return 0, 0
}

// read returns the object at offset, applying its chain of deltas.
func (p *pack) read(offset uint64, bases *baseCache) (Object, error) {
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
			if object.Data, err = inflate(e.stream, e.size); err != nil {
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
		if object.Data, err = e.apply(object.Data); err != nil {
			return Object{}, err
		}
	}
	return object, nil
}

func (e entry) apply(base []byte) ([]byte, error) {
	delta, err := inflate(e.stream, e.size)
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

type place struct {
	pack   *pack
	offset uint64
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
