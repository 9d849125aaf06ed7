package objects

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
)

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
