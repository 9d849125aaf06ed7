// Package packed stores plain Go values in the cache, in a binary form that only
// the same build of the program reads.
//
// A warm run is mostly this decoding. So each type is compiled once into a plan,
// unexported fields are included, and the strings of a decoded value are slices
// of the entry, not copies. Pointers are followed, so a value must be a tree.
// A field with the tag `packed:"-"` is left out, and a type that has binary
// marshalling uses it. An empty slice or map comes back as nil.
package packed

import (
	"encoding/binary"
	"reflect"
	"sync"
	"unsafe"

	"github.com/dshlock/dshlock/lock/files/cache"
)

// Encode returns a value's binary form.
func Encode[T any](value *T) string {
	c := writers.Get().(*coder)
	c.out = c.out[:0]
	planOf(reflect.TypeFor[T]()).run(c, unsafe.Pointer(value))
	if len(c.out) > largeValue {
		return asString(c.out)
	}
	defer writers.Put(c)
	return string(c.out)
}

// writers holds buffers for the many small values. A large value keeps its own.
var writers = sync.Pool{New: func() any { return new(coder) }}

const largeValue = 64 << 10

// Decode fills in a zero value, and reports whether the data was whole.
func Decode[T any](data string, value *T) bool {
	c := coder{reading: true, in: data}
	planOf(reflect.TypeFor[T]()).run(&c, unsafe.Pointer(value))
	return !c.failed && c.in == ""
}

// Get fills in a zero value with what was put under a key, and reports whether there was any.
func Get[T any](c *cache.Cache, key cache.Key, value *T) bool {
	data, ok := c.Get(key)
	return ok && Decode(asString(data), value)
}

// Put stores a value under a key, if it can.
func Put[T any](c *cache.Cache, key cache.Key, value *T) {
	if c != nil {
		data := Encode(value)
		c.Put(key, unsafe.Slice(unsafe.StringData(data), len(data)))
	}
}

// asString returns data, which nothing changes afterwards, without copying it.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// A coder writes or reads. One plan serves both directions.
type coder struct {
	reading, failed bool
	in              string
	out             []byte
}

// number writes n, or reads a number in its place.
func (c *coder) number(n uint64) uint64 {
	if !c.reading {
		c.out = binary.AppendUvarint(grown(c.out, binary.MaxVarintLen64), n)
		return n
	}
	n = 0
	for i := 0; i < len(c.in) && i < binary.MaxVarintLen64; i++ {
		if n |= uint64(c.in[i]&0x7f) << (7 * i); c.in[i] < 0x80 {
			c.in = c.in[i+1:]
			return n
		}
	}
	c.failed, c.in = true, ""
	return 0
}

// grown returns out with room for more bytes. It doubles, where append would add only a quarter.
func grown(out []byte, more int) []byte {
	if cap(out)-len(out) >= more {
		return out
	}
	return append(make([]byte, 0, 2*len(out)+more), out...)
}

// length is a number that the rest of the input must have room for.
func (c *coder) length(n int) int {
	count := c.number(uint64(n))
	if c.reading && count > uint64(len(c.in)) {
		c.failed, c.in = true, ""
		return 0
	}
	return int(count)
}

func (c *coder) text(s *string) {
	switch n := c.length(len(*s)); {
	case n == 0:
	case c.reading:
		*s, c.in = c.in[:n], c.in[n:]
	default:
		c.out = append(grown(c.out, n), *s...)
	}
}
