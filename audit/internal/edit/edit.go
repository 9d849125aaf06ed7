// Package edit turns places in a project's text into edits of its files as they
// are stored, and makes those edits. Every other byte of a file stays as it is.
package edit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/lists"
)

// Files reads each of a project's files once. It is not safe for concurrent use.
type Files struct {
	dir  *confined.Dir
	read map[string]*File
}

// In returns the files of a project.
func In(dir *confined.Dir) *Files { return &Files{dir, map[string]*File{}} }

// A File is a file that can be edited.
type File struct {
	Name string
	// Text is its content, as [textfile.Decode] returns it.
	Text []byte

	lines textfile.LineStarts
	form  storedForm
}

// Open returns a file, or nil if it cannot be edited: it is unreadable, it is
// a link to another file, or its text would not be stored as the same bytes.
// The nil *Files has no file.
func (fs *Files) Open(name string) *File {
	if fs == nil {
		return nil
	}
	f, done := fs.read[name]
	if !done {
		f = fs.open(name)
		fs.read[name] = f
	}
	return f
}

func (fs *Files) open(name string) *File {
	if info, err := fs.dir.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, err := fs.dir.ReadRaw(name)
	if err != nil {
		return nil
	}
	text, err := textfile.Decode(data)
	form := formOf(data)
	if err != nil || !bytes.Equal(form.encode(text), data[len(form.mark):]) {
		return nil
	}
	return &File{Name: name, Text: text, lines: textfile.StartsOf(text), form: form}
}

// Replace returns the edit that puts text in place of a span of f.Text.
func (f *File) Replace(span textfile.Span, text string) report.Edit {
	old := f.Text[span.Start:span.End]
	start := len(f.form.mark) + len(f.form.encode(f.Text[:span.Start]))
	return report.Edit{
		File: f.Name, Start: start, End: start + len(f.form.encode(old)), Text: text,
		Old: string(old), At: f.lines.Site(f.Name, span),
	}
}

// InsertBefore returns the edit that puts text before what starts at offset: on
// a line of its own, with the same indent, if that starts its line.
func (f *File) InsertBefore(offset int, text string) report.Edit {
	indent := f.Text[bytes.LastIndexByte(f.Text[:offset], '\n')+1 : offset]
	end := offset + bytes.IndexByte(f.Text[offset:], '\n')
	if end < offset {
		end = offset - len(indent) - 1
	}
	switch {
	case len(bytes.TrimSpace(indent)) > 0:
		text += " "
	case end > 0 && f.Text[end-1] == '\r':
		text += "\r\n" + string(indent)
	default:
		text += "\n" + string(indent)
	}
	return f.Replace(textfile.Span{Start: offset, End: offset}, text)
}

// A storedForm is a byte order mark, and the encoding that it selects. For UTF-8 that is nil.
type storedForm struct {
	mark     string
	encoding encoding.Encoding
}

func formOf(data []byte) storedForm {
	for _, form := range []storedForm{
		{"\xef\xbb\xbf", nil},
		{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	} {
		if bytes.HasPrefix(data, []byte(form.mark)) {
			return form
		}
	}
	return storedForm{}
}

func (form storedForm) encode(text []byte) []byte {
	if form.encoding == nil {
		return text
	}
	data, _ := form.encoding.NewEncoder().Bytes(text) // UTF-16 has every character
	return data
}

// Apply makes all the edits, or none. It fails if a file no longer has the text that an edit replaces.
func Apply(ctx context.Context, dir *confined.Dir, edits []report.Edit) ([]txn.Change, error) {
	return txn.Update(ctx, dir, func() (txn.Files, error) {
		files := txn.Files{}
		for _, ofFile := range lists.GroupBy(edits, func(e report.Edit) string { return e.File }) {
			data, err := dir.ReadRaw(ofFile[0].File)
			if err == nil {
				files[ofFile[0].File], err = edited(data, ofFile)
			}
			if err != nil {
				return nil, fmt.Errorf("%w; nothing was written", err)
			}
		}
		return files, nil
	})
}

func edited(data []byte, edits []report.Edit) ([]byte, error) {
	slices.SortStableFunc(edits, func(a, b report.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	form, out, done := formOf(data), []byte{}, 0
	for _, e := range edits {
		if e.Start < done {
			return nil, e.At.Errorf("two edits change the same text")
		}
		if e.End > len(data) || !bytes.Equal(data[e.Start:e.End], form.encode([]byte(e.Old))) {
			return nil, e.At.Errorf("the file changed while it was being checked")
		}
		out, done = append(append(out, data[done:e.Start]...), form.encode([]byte(e.Text))...), e.End
	}
	return append(out, data[done:]...), nil
}
