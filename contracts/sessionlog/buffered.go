package sessionlog

import "io"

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
