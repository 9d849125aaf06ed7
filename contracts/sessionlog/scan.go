package sessionlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// A position is a place in the file from which reading can start.
type position struct {
	offset int64 // where a line of a plain log starts, or a frame of a compressed one
	lines  int64 // how many lines come before it
	seq    int64 // how many records come before it
}

// A scanner turns a file into lines, and lines into records.
type scanner struct {
	file   *os.File
	format int
	frames *frameReader // nil for a plain log
	text   *bufio.Reader
	long   []byte // a line that does not fit the buffer of text
}

func newScanner(file *os.File, format int) (s *scanner, err error) {
	s = &scanner{file: file, format: format, text: bufio.NewReaderSize(nil, 64<<10)}
	if strings.HasSuffix(file.Name(), ".zstd") {
		// With a concurrency of 1 the decoder starts no goroutine, and need not be closed.
		s.frames = &frameReader{}
		s.frames.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxWindow))
	}
	return s, err
}

// begin returns the size of the file now. What is appended later is left for the next scan.
func (s *scanner) begin() (size int64, err error) {
	info, err := s.file.Stat()
	if err != nil {
		return 0, err
	}
	if s.frames != nil {
		s.frames.file = bufferedFile{file: io.NewSectionReader(s.file, 0, info.Size()), buffer: s.frames.file.buffer[:0]}
	}
	return info.Size(), nil
}

// enter points s.text at the text that starts at offset: a frame, or the rest of a
// plain log. It returns where that ends. Only a whole frame is sealed, which means
// that its write is known to have finished.
func (s *scanner) enter(offset, size int64) (end int64, sealed bool, err error) {
	if s.frames == nil {
		s.text.Reset(io.NewSectionReader(s.file, offset, size-offset))
		return size, false, nil
	}
	text, frame, err := s.frames.read(offset)
	s.text.Reset(text)
	return frame.end, frame.whole, err
}

// line returns the next line with its newline, which is valid until the next call.
// At the end of the text it returns io.EOF, and what follows the last newline.
func (s *scanner) line() ([]byte, error) {
	line, err := s.text.ReadSlice('\n')
	if err == nil || !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	s.long = append(s.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = s.text.ReadSlice('\n')
		if len(s.long)+len(line) > MaxLine {
			return nil, fmt.Errorf("%w: a line may have %d MiB", ErrTooLarge, MaxLine>>20)
		}
		s.long = append(s.long, line...)
	}
	return s.long, err
}

// firstLine returns the header's line. The Harness never publishes a file without it.
func (s *scanner) firstLine() (line []byte, err error) {
	size, err := s.begin()
	sealed := false
	if err == nil {
		_, sealed, err = s.enter(0, size)
	}
	if err == nil {
		line, err = s.line()
	}
	if errors.Is(err, io.EOF) || err == nil && s.frames != nil && !sealed {
		err = errors.New("the file ends before its header does")
	}
	return line, s.failure(position{}, err)
}

// scan yields the records from a position on. It moves the position past each line
// of a plain log, and each sealed frame, once all of their records are yielded.
func (s *scanner) scan(from *position, yield func(Record) bool) (torn bool, err error) {
	size, err := s.begin()
	if err != nil {
		return false, err
	}
	for from.offset < size {
		at := *from
		end, sealed, err := s.enter(at.offset, size)
		if err != nil {
			return false, s.failure(at, err)
		}
		for {
			line, err := s.line()
			if errors.Is(err, io.EOF) {
				if sealed && len(line) > 0 {
					return false, s.failure(at, errors.New("a zstd frame ends in the middle of a line"))
				}
				break
			} else if err != nil {
				return false, s.failure(at, err)
			}
			if at.lines > 0 && len(bytes.TrimSpace(line)) > 0 { // The first line is the header.
				row, err := decodeRow(line, s.format)
				if err == nil && row.Seq != at.seq {
					err = fmt.Errorf("want seq %d, found %d", at.seq, row.Seq)
				}
				if err != nil {
					return s.judgeDamage(at, sealed, row, err)
				}
				if !row.each(func(record Record) bool { at.seq++; return yield(record) }) {
					return false, nil
				}
			}
			at.lines++
			if s.frames == nil {
				at.offset += int64(len(line))
				*from = at
			}
		}
		if !sealed {
			return from.offset < size, nil
		}
		at.offset = end
		*from = at
	}
	return false, nil
}

// judgeDamage tells whether a bad line is part of a torn write, by the Harness's
// rule. A crash can garble a write that was under way, but the end of a turn is
// flushed to disk. So the line is corrupt if its frame is sealed, or if a turn ends
// at or after it.
func (s *scanner) judgeDamage(at position, sealed bool, row row, damage error) (torn bool, err error) {
	for !sealed && row.Type != "turn/end" {
		line, err := s.line()
		if errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil {
			return false, s.failure(at, err)
		}
		row, _ = decodeRow(line, s.format)
	}
	return false, s.failure(at, damage)
}

// failure adds the place to an error. Whatever is not a limit, or a failure to read the file, is corruption.
func (s *scanner) failure(at position, err error) error {
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || err == nil {
		return err
	}
	if errors.Is(err, ErrTooLarge) {
		return fmt.Errorf("%s: line %d (byte %d): %w", s.file.Name(), at.lines+1, at.offset, err)
	}
	return &CorruptError{Path: s.file.Name(), Line: at.lines + 1, Offset: at.offset, Err: err}
}
