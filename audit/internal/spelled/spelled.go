// Package spelled finds where a project writes a name as text, in any language.
//
// It parses nothing. A name counts where the text around it has the [Form] that
// is asked for, and it is not in a comment. Documents, tests, lockfiles and
// logs are not searched.
package spelled

import (
	"bytes"
	"context"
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
