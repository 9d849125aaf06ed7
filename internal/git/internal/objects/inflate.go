package objects

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/flate"
)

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
