package sessionlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A compressed log is a series of zstd frames (RFC 8878), one for each write.
const (
	frameMagic      = "\x28\xb5\x2f\xfd"
	checksumFlag    = 1 << 2 // in the byte after the magic number
	checksumSize    = 4
	blockHeaderSize = 3
	maxBlock        = 128 << 10
)

// keptText is how much of a frame's text is kept while its checksum is verified.
// A longer frame is decompressed twice: a migrated Session can be a single frame.
const keptText = 4 << 20

// A frame is the place of a zstd frame in the file.
type frame struct {
	start, end int64
	// whole is false if the file ends inside the frame. Then end is the end of its
	// last whole block, or start if it has none.
	whole bool
}

// A frameReader decompresses one frame at a time, and gives out no text of a
// whole frame before it has verified the checksum.
type frameReader struct {
	file    bufferedFile
	decoder *zstd.Decoder
	text    bytes.Buffer
	head    [zstd.HeaderMaxSize]byte
}

// read returns the text of the frame at offset. Of a torn frame, that is the text
// of its whole blocks, which the Harness recovers too.
func (r *frameReader) read(offset int64) (io.Reader, frame, error) {
	f, err := r.locate(offset)
	if err == nil && !f.whole {
		err = r.checkIsLast(f)
	}
	if err != nil {
		return nil, f, err
	}
	text, err := r.decompress(f)
	return text, f, err
}

// locate finds the end of a frame from the sizes of its blocks.
func (r *frameReader) locate(start int64) (frame, error) {
	f := frame{start: start, end: start}
	n, err := r.file.ReadAt(r.head[:], start)
	if unlessEOF(err) != nil {
		return f, err
	}
	var header zstd.Header
	switch err := header.Decode(r.head[:n]); {
	case n >= len(frameMagic) && string(r.head[:len(frameMagic)]) != frameMagic:
		return f, errors.New("not the start of a zstd frame")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return f, nil
	case err != nil:
		return f, fmt.Errorf("zstd: %w", err)
	}
	next := start + int64(header.HeaderSize)
	for last := false; !last; {
		if _, err := r.file.ReadAt(r.head[:blockHeaderSize], next); err != nil {
			return f, unlessEOF(err)
		}
		bits := int64(r.head[0]) | int64(r.head[1])<<8 | int64(r.head[2])<<16
		kind, size := bits>>1&3, bits>>3
		const repeatedByte, reserved = 1, 3
		if kind == reserved || size > maxBlock {
			return f, errors.New("zstd: invalid block header")
		} else if kind == repeatedByte {
			size = 1
		}
		last, next = bits&1 != 0, next+blockHeaderSize+size
		if _, err := r.file.ReadAt(r.head[:1], next-1); err != nil {
			return f, unlessEOF(err)
		}
		f.end = next
	}
	if header.HasCheckSum {
		if _, err := r.file.ReadAt(r.head[:checksumSize], next); err != nil {
			return f, unlessEOF(err)
		}
		f.end += checksumSize
	}
	f.whole = true
	return f, nil
}

// checkIsLast returns an error if a sound frame follows one that seems torn. A block
// size that damage has made too large looks like the end of the file, but is not.
func (r *frameReader) checkIsLast(torn frame) error {
	// The damaged size is that of the block that is cut off, or of the one before it.
	from := max(torn.start+1, torn.end-maxBlock)
	rest, err := io.ReadAll(io.NewSectionReader(&r.file, from, 2*maxBlock+zstd.HeaderMaxSize))
	if i := bytes.Index(rest, []byte(frameMagic)); i >= 0 {
		if later, err := r.locate(from + int64(i)); err == nil && later.whole {
			if _, err := r.decompress(later); err == nil {
				return fmt.Errorf("a zstd frame runs over the one at byte %d", later.start)
			}
		}
	}
	return err
}

// decompress checks the whole of a frame, and returns a reader of its text.
func (r *frameReader) decompress(f frame) (io.Reader, error) {
	r.text.Reset()
	text, err := r.stream(f)
	if err == nil {
		_, err = r.text.ReadFrom(io.LimitReader(text, keptText))
	}
	var rest int64
	if err == nil && r.text.Len() == keptText {
		rest, err = io.Copy(io.Discard, io.LimitReader(text, MaxFrame-keptText+1))
	}
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, fmt.Errorf("%w: a zstd frame's window may have %d MiB", ErrTooLarge, MaxWindow>>20)
	case err != nil:
		return nil, fmt.Errorf("zstd: %w", err)
	case keptText+rest > MaxFrame:
		return nil, fmt.Errorf("%w: a zstd frame may hold %d MiB", ErrTooLarge, MaxFrame>>20)
	case rest > 0:
		return r.stream(f)
	}
	return &r.text, nil
}

// stream starts to decompress a frame.
func (r *frameReader) stream(f frame) (io.Reader, error) {
	source := io.NewSectionReader(&r.file, f.start, f.end-f.start)
	if f.whole || f.end == f.start {
		return r.decoder, r.decoder.Reset(source)
	}
	// The decoder holds back the last block until it has seen the checksum, so say that there is none.
	head := make([]byte, len(frameMagic)+1)
	if _, err := io.ReadFull(source, head); err != nil {
		return nil, err
	}
	head[len(frameMagic)] &^= checksumFlag
	return tornText{r.decoder}, r.decoder.Reset(io.MultiReader(bytes.NewReader(head), source))
}

// tornText is the text of a frame that is known to be cut off.
type tornText struct{ io.Reader }

func (t tornText) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// A bufferedFile reads ahead, as bufio does, but can also go back. Most frames
// have a few hundred bytes, and each is read twice: to find its end, and to decompress it.
type bufferedFile struct {
	file   io.ReaderAt
	buffer []byte
	offset int64 // where in the file the buffer starts
}

func (b *bufferedFile) ReadAt(p []byte, offset int64) (int, error) {
	const size = 32 << 10
	if len(p) > size {
		return b.file.ReadAt(p, offset)
	}
	if offset < b.offset || offset+int64(len(p)) > b.offset+int64(len(b.buffer)) {
		if b.buffer == nil {
			b.buffer = make([]byte, size)
		}
		n, err := b.file.ReadAt(b.buffer[:size], offset)
		b.buffer, b.offset = b.buffer[:n], offset
		if n < len(p) {
			return copy(p, b.buffer), err
		}
	}
	return copy(p, b.buffer[offset-b.offset:]), nil
}
