// Package spelled finds where a project writes a name as text, in any language.
//
// It parses nothing. A name counts where the text around it has the [Form] that
// is asked for, and it is not in a comment. Documents, tests, lockfiles and
// logs are not searched.
package spelled

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/audit/internal/waiver"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
)

// A Term is a name to look for.
type Term struct {
	Name string
	Form Form
}

// A Hit is a place that spells a term.
type Hit struct {
	textfile.Site
	// Text is that of the whole file.
	Text     []byte
	comments Comments
}

// Before returns at most so many bytes of the text that ends where the hit starts.
func (h Hit) Before(size int) []byte { return h.Text[max(0, h.Span.Start-size):h.Span.Start] }

// Near reports whether a word is written, outside comments, within so many bytes of the hit.
func (h Hit) Near(word string, distance int) bool {
	end := min(len(h.Text), h.Span.End+distance)
	for at := max(0, h.Span.Start-distance); word != ""; at++ {
		i := bytes.Index(h.Text[at:end], []byte(word))
		if i < 0 {
			break
		}
		if at += i; isWord(h.Text[:at], h.Text[at+len(word):]) && !h.comments.Has(at) {
			return true
		}
	}
	return false
}

// Found is the result of a search.
type Found struct {
	// Hits are in order of place. A term that the sources spell has none in build output.
	Hits map[Term][]Hit
	// Unread has an error for each file that could not be searched.
	Unread []error
	// Waivers are those of the files with hits that the project itself has not read.
	Waivers waiver.Set
}

// Find searches the project for all the terms at once. With none, it reads no file.
func Find(ctx context.Context, p *project.Survey, terms []Term) (*Found, error) {
	found := &Found{Hits: map[Term][]Hit{}}
	if len(terms) == 0 {
		return found, nil
	}
	finder := newFinder(terms)
	files, err := parallel.Map(ctx, slices.DeleteFunc(slices.Clone(p.Names), isSkipped), func(name string) (Found, error) {
		text, err := p.Dir.ReadText(name)
		switch {
		case err == nil && isSource(text):
			file := Found{Hits: finder.find(name, text)}
			if len(file.Hits) > 0 && !slices.ContainsFunc(p.Waivers, func(w waiver.Waiver) bool { return w.At.File == name }) {
				file.Waivers = waiver.InComments(name, text)
			}
			return file, nil
		case err == nil, errors.Is(err, confined.ErrTooLarge), !isRegular(p.Dir, name):
			return Found{}, nil // data, a link, or a file that was deleted
		}
		return Found{Unread: []error{err}}, nil
	})
	for _, file := range files {
		found.Unread, found.Waivers = append(found.Unread, file.Unread...), append(found.Waivers, file.Waivers...)
		for term, hits := range file.Hits {
			found.Hits[term] = append(found.Hits[term], hits...)
		}
	}
	for term, hits := range found.Hits {
		if slices.ContainsFunc(hits, func(h Hit) bool { return !h.isOutput() }) {
			found.Hits[term] = slices.DeleteFunc(hits, Hit.isOutput)
		}
	}
	return found, err
}

func isRegular(dir *confined.Dir, name string) bool {
	info, err := dir.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || info.Mode().IsRegular())
}

// isOutput reports whether a hit is in what looks like a bundle.
func (h Hit) isOutput() bool {
	inFolder := func(out tsconfig.Output) bool { return strings.Contains("/"+h.File, "/"+out.To+"/") }
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".css"}, path.Ext(h.File)) && !strings.Contains("/"+h.File, "/src/") &&
		slices.ContainsFunc(tsconfig.CustomaryOutputs(), inFolder)
}

// The extensions of files that no program runs: documents, records,
// translations, and the commonest binary files, which need not be read to be known.
var notSource = strings.Fields(`.md .mdx .markdown .rst .adoc .txt .pdf .log .jsonl .csv .snap .map .lock .sum .patch .diff .tsbuildinfo .po .strings .arb
	.png .jpg .jpeg .gif .webp .ico .icns .svg .mp3 .mp4 .mov .webm .wav .ogg .ttf .otf .woff .woff2
	.zip .gz .tgz .xz .zst .zstd .jar .apk .wasm .node .so .dll .dylib .exe .bin .onnx`)

// isSkipped reports whether a file's name shows that it holds no uses.
func isSkipped(name string) bool {
	base := path.Base(name)
	return slices.Contains(notSource, strings.ToLower(path.Ext(base))) || project.IsTest(name) ||
		slices.Contains(npm.LockfileNames(), base) || base[0] == '.' && strings.HasSuffix(base, "ignore") ||
		base == "strings.xml" || strings.Contains("/"+name, "/locales/") ||
		strings.HasPrefix(name, "docs/") || strings.HasPrefix(name, ".github/ISSUE_TEMPLATE/") ||
		strings.HasPrefix(name, ".yarn/") || strings.HasPrefix(name, ".pnp.")
}

// IsProgram reports whether a file is searched, and is in a language that shells, scripts or themes are commonly written in.
func IsProgram(name string) bool {
	const languages = ".go .rs .kt .java .swift .dart .cs .c .cc .cpp .m .py .rb .php .lua .sh .ps1 .css .scss .html"
	return slices.Contains(strings.Fields(languages), path.Ext(name)) && !isSkipped(name)
}

// isSource reports whether a file is text, and not the Go that dshlock writes
// anew for each commit.
func isSource(text []byte) bool {
	head := text[:min(len(text), 1024)]
	return bytes.IndexByte(head, 0) < 0 && !bytes.HasPrefix(head, []byte("// Code generated by dshlock"))
}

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
	for _, term := range lists.Unique(terms) {
		for _, text := range term.needles() {
			if len(text) >= gram {
				all, f.stride = append(all, needle{text: []byte(text), term: term}), min(f.stride, len(text)-gram+1)
			}
		}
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
