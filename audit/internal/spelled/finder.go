package spelled

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// gram is how many bytes a finder looks up at once. A shorter name is never found.
const gram = 4

// maxStride bounds the size of a finder's table.
const maxStride = 8

// A finder looks for any number of needles in one pass. It samples the text at
// every stride'th byte, and knows each needle by its first stride grams, so one
// sample falls on exactly one of them wherever the needle lies.
type finder struct {
	stride int
	// maybe turns most samples away before the map is asked.
	maybe   [1 << 16]bool
	needles map[uint32][]needle
}

type needle struct {
	text []byte
	// offset is where in text the gram starts.
	offset int
	term   Term
}

func hash(sample uint32) uint16 { return uint16(sample * 0x9e3779b1 >> 16) }

func newFinder(terms []Term) *finder {
	f := &finder{stride: maxStride, needles: map[uint32][]needle{}}
	var all []needle
	seen := map[Term]bool{}
	for _, term := range terms {
		for _, text := range term.needles() {
			if len(text) >= gram && !seen[term] {
				all, f.stride = append(all, needle{text: []byte(text), term: term}), min(f.stride, len(text)-gram+1)
			}
		}
		seen[term] = true
	}
	for _, n := range all {
		for n.offset = range f.stride {
			sample := binary.LittleEndian.Uint32(n.text[n.offset:])
			f.maybe[hash(sample)], f.needles[sample] = true, append(f.needles[sample], n)
		}
	}
	return f
}

// find returns the hits in one file: of each term, the first on each line.
func (f *finder) find(name string, text []byte) map[Term][]Hit {
	var hits map[Term][]Hit
	var comments Comments
	var lines textfile.LineStarts
	for i := 0; i+gram <= len(text); i += f.stride {
		sample := binary.LittleEndian.Uint32(text[i:])
		if !f.maybe[hash(sample)] {
			continue
		}
		for _, n := range f.needles[sample] {
			span := textfile.Span{Start: i - n.offset, End: i - n.offset + len(n.text)}
			if span.Start < 0 || !bytes.HasPrefix(text[span.Start:], n.text) || !n.term.fits(name, text, span) {
				continue
			}
			if hits == nil {
				hits, comments, lines = map[Term][]Hit{}, CommentsOf(name, text), textfile.StartsOf(text)
			}
			if !comments.Has(span.Start) {
				hits[n.term] = append(hits[n.term], Hit{lines.Site(name, span), text, comments})
			}
		}
	}
	for term, list := range hits {
		hits[term] = slices.CompactFunc(list, func(a, b Hit) bool { return a.Line == b.Line })
	}
	return hits
}
