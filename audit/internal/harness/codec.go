package harness

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// A codec writes or reads the cache's entries; one method describes each type for both directions.
// A warm run is mostly this decoding, so the strings that it reads are slices of the entry, not copies.
type codec struct {
	reading, failed bool
	in              string
	at              int // in in
	out             []byte
}

// asString returns data, which nothing changes afterwards, without copying it.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func encode[T any](value *T, describe func(*codec, *T)) []byte {
	c := codec{out: make([]byte, 0, 1024)}
	describe(&c, value)
	return c.out
}

func decode[T any](data string, value *T, describe func(*codec, *T)) bool {
	c := codec{reading: true, in: data}
	describe(&c, value)
	return !c.failed && c.at == len(c.in)
}

func number[T ~int | ~uint8 | ~uint16](c *codec, n *T) {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, uint64(*n))
		return
	}
	*n = 0
	for shift := 0; c.at < len(c.in) && shift < 28; shift += 7 {
		b := c.in[c.at]
		c.at++
		if *n |= T(b&0x7f) << shift; b < 0x80 {
			return
		}
	}
	c.failed = true
}

// length is a number that the rest of the input must have room for.
func (c *codec) length(n int) int {
	if number(c, &n); c.reading && n > len(c.in)-c.at {
		c.failed = true
		return 0
	}
	return n
}

func (c *codec) text(s *string) {
	if n := c.length(len(*s)); !c.reading {
		c.out = append(c.out, *s...)
	} else if n > 0 {
		*s = c.in[c.at : c.at+n]
		c.at += n
	}
}

func (c *codec) hash(bytes []byte) {
	if c.reading {
		c.at += copy(bytes, c.in[c.at:])
	} else {
		c.out = append(c.out, bytes...)
	}
}

func (c *codec) flag(b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	if number(c, &n); c.reading {
		*b = n == 1
	}
}

func list[T any](c *codec, items *[]T, describe func(*codec, *T)) {
	if n := c.length(len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := 0; i < len(*items) && !c.failed; i++ {
		describe(c, &(*items)[i])
	}
}

func optional[T any](c *codec, pointer **T, describe func(*codec, *T)) {
	set := *pointer != nil
	if c.flag(&set); !set {
		return
	}
	if c.reading {
		*pointer = new(T)
	}
	describe(c, *pointer)
}

type storedIndex struct {
	packages []*Package
	entries  []indexedEntry
	segments []cache.Key
	files    []indexedFile
	sources  []sourceFile
}

func (c *codec) index(x *storedIndex) {
	list(c, &x.packages, func(c *codec, p **Package) { optional(c, p, (*codec).pkg) })
	list(c, &x.entries, func(c *codec, e *indexedEntry) { c.text(&e.specifier); c.text(&e.file) })
	list(c, &x.segments, func(c *codec, key *cache.Key) { c.hash(key[:]) })
	list(c, &x.files, func(c *codec, f *indexedFile) {
		c.text(&f.path)
		c.hash(f.id[:])
		number(c, &f.segment)
		c.failed = c.failed || f.segment >= len(x.segments)
	})
	list(c, &x.sources, func(c *codec, f *sourceFile) { c.text(&f.path); c.flag(&f.host); c.flag(&f.client); c.flag(&f.notable) })
	c.failed = c.failed || slices.Contains(x.packages, nil)
}

func (c *codec) pkg(p *Package) {
	c.text(&p.Name)
	c.text(&p.Version)
	c.text(&p.Dir)
	c.text(&p.twin)
	c.flag(&p.Private)
	list(c, &p.Peers, (*codec).text)
	list(c, &p.Patches, (*codec).text)
	list(c, &p.files, (*codec).text)
	c.flag(&p.Browser)
	c.flag(&p.Immediate)
	c.hash(p.Tree[:])
	list(c, &p.routes, func(c *codec, r *route) { c.text(&r.subpath); list(c, &r.targets, (*codec).text); c.flag(&r.implied) })
}

type storedBlob struct {
	key  blobKey
	data string
}

func (c *codec) segment(blobs *[]storedBlob) {
	list(c, blobs, func(c *codec, b *storedBlob) { c.hash(b.key.id[:]); c.text(&b.key.ext); c.text(&b.data) })
}

func (c *codec) blob(b *blob) {
	optional(c, &b.module, (*codec).module)
	list(c, &b.dynamic, (*codec).text)
	list(c, &b.tags, (*codec).text)
	list(c, &b.spelled, (*codec).text)
	list(c, &b.provided, (*codec).decl)
	list(c, &b.fills, (*codec).decl)
	list(c, &b.deprecated, (*codec).decl)
	c.text(&b.fault)
	number(c, &b.faultLine)
}

func (c *codec) module(m *ts.Module) {
	list(c, &m.Imports, func(c *codec, imp *ts.Import) {
		c.text(&imp.From)
		number(c, &imp.Line)
		number(c, &imp.Token)
		list(c, &imp.Names, (*codec).binding)
		c.flag(&imp.Reexport)
		c.flag(&imp.TypeOnly)
	})
	list(c, &m.Exports, (*codec).binding)
	list(c, &m.Decls, (*codec).decl)
	c.flag(&m.IsModule)
	c.flag(&m.ExportsAll)
	c.flag(&m.Assigned)
}

func (c *codec) binding(b *ts.Binding) {
	c.text(&b.Name)
	c.text(&b.As)
	number(c, &b.Line)
	number(c, &b.Token)
	c.flag(&b.TypeOnly)
}

func (c *codec) decl(d *ts.Decl) {
	number(c, &d.Kind)
	number(c, &d.Flags)
	c.text(&d.Name)
	number(c, &d.Line)
	c.text(&d.TypeParams)
	c.text(&d.Type)
	list(c, &d.Params, func(c *codec, p *ts.Param) {
		c.text(&p.Name)
		c.text(&p.Type)
		c.flag(&p.Optional)
		c.flag(&p.Rest)
	})
	c.text(&d.Returns)
	list(c, &d.Bases, (*codec).text)
	list(c, &d.Implements, (*codec).text)
	optional(c, &d.Value, (*codec).value)
	list(c, &d.Members, (*codec).decl)
	optional(c, &d.Body, (*codec).module)
}

func (c *codec) value(v *ts.Value) {
	number(c, &v.Kind)
	c.text(&v.Key)
	c.text(&v.Text)
	list(c, &v.Items, (*codec).value)
}
