package confined

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"sync"
)

// Reads say what was read of a folder: they hold a digest of the answer to each
// query. That a file is missing, or that a link leads nowhere, is an answer too.
type Reads map[Query]string

// A Query is one call that reads.
type Query struct {
	Method Method
	Name   string
	// Size is the limit given to [Dir.ReadHead].
	Size int
}

// A Method is a way to read.
type Method uint8

const (
	readFile Method = iota
	readHead
	readDir
	stat
	lstat
	// unknown stands for what cannot be asked again.
	unknown
)

// A journal holds the reads of a folder that is being recorded.
type journal struct {
	mu    sync.Mutex
	reads Reads
}

// Recording returns the same folder, with a record of all that is read through it from now on.
// So a result can be cached with exactly what it depends on. Its [Dir.Listing] is shared with d, and is not recorded.
func (d *Dir) Recording() *Dir {
	recording := *d
	recording.journal = &journal{reads: Reads{}}
	return &recording
}

// Reads returns what has been read through a folder that [Dir.Recording] returned.
func (d *Dir) Reads() Reads {
	d.journal.mu.Lock()
	defer d.journal.mu.Unlock()
	return maps.Clone(d.journal.reads)
}

// Unchanged reports whether each query still has its answer. It asks only those that d has not recorded yet.
func (d *Dir) Unchanged(reads Reads) bool {
	known := d.Reads()
	for q := range reads {
		if _, asked := known[q]; asked {
			continue
		}
		switch q.Method {
		case readFile:
			_, _ = d.ReadRaw(q.Name)
		case readHead:
			_, _ = d.ReadHead(q.Name, q.Size)
		case readDir:
			d.ReadDir(q.Name)
		case stat:
			_, _ = d.Stat(q.Name)
		case lstat:
			_, _ = d.Lstat(q.Name)
		}
	}
	known = d.Reads()
	for q, answer := range reads {
		if q.Method == unknown || known[q] != answer {
			return false
		}
	}
	return true
}

// record notes an answer, if d is being recorded.
func (d *Dir) record(q Query, data []byte, err error) {
	if d.journal == nil {
		return
	}
	sum := sha256.Sum256(data)
	answer := string(sum[:])
	if err != nil {
		answer = err.Error()
	}
	d.journal.mu.Lock()
	defer d.journal.mu.Unlock()
	if earlier, asked := d.journal.reads[q]; asked && earlier != answer { // it changed while it was being read
		q.Method = unknown
	}
	d.journal.reads[q] = answer
}

// recordInfo notes the type of a file, which is all that may be relied on.
func (d *Dir) recordInfo(q Query, info fs.FileInfo, err error) {
	var mode fs.FileMode
	if err == nil {
		mode = info.Mode().Type()
	}
	d.record(q, fmt.Append(nil, mode), err)
}
