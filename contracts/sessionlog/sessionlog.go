// Package sessionlog reads the logs in which DeepSeek Harness stores Sessions.
//
// [List] finds the Sessions under a folder, and [Open] opens one, provided that
// it is stored in the format of the program's contract. [OpenAnyFormat] takes
// it as it is stored. A log is read as a stream, in memory that does not grow
// with its length. Nothing is written or locked, so the Harness may go on
// appending to it.
package sessionlog

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/dshlock/dshlock/contracts"
)

// The limits of what is read. Past one, the error is [ErrTooLarge].
const (
	// MaxLine is the length of a line of the log, in bytes.
	MaxLine = 64 << 20
	// MaxFrame is the size of a zstd frame's text, in bytes.
	MaxFrame = 1 << 30
	// MaxWindow is how far a zstd frame may refer back, in bytes. The Harness uses 2 MiB.
	MaxWindow = 32 << 20
)

// lastFormat is the newest format whose layout this package knows.
const lastFormat = 4

// A Log is an open Session log. It serves one loop at a time.
type Log struct {
	// Path is the file that is read.
	Path   string
	Header Header
	// Split is the path of a log in a lower format that was written to after Path, or empty. A Harness
	// that does not know Path's format has then gone on with the Session there, and Path lacks that part.
	Split string

	contract  *contracts.Contract // nil if any format will do
	file      *os.File
	scanner   *scanner
	at        position // where Appended goes on reading
	next      int64    // the seq of the first record that has not been yielded
	inherited int64    // how many records came from the parent; -1 until they are counted
	torn      bool
	looping   atomic.Bool
}

// Open opens the Session in folder, and reads its header.
//
// A Session that has been migrated has a file for each format. Only the highest
// is current, so no other is ever read: if it is not in the contract's format,
// the error is a [*FormatError]. If the folder has no log, the error is
// [os.ErrNotExist].
func Open(folder string, contract *contracts.Contract) (*Log, error) {
	format, known := contract.SessionFormat()
	if !known {
		return nil, fmt.Errorf("%s: the contract does not say which Session format commit %s writes", folder, contract.Commit)
	}
	if format > lastFormat {
		return nil, unsupported(folder, "the contract's", format)
	}
	return open(folder, contract)
}

// OpenAnyFormat is [Open] for a Session in any format that this package knows, since a home that has
// met several releases holds several. Nothing is converted: Header.Version says which format the
// records have, and generated types fit only their own commit's. For a format that is too new, the
// error is [errors.ErrUnsupported].
func OpenAnyFormat(folder string) (*Log, error) { return open(folder, nil) }

func unsupported(path, whose string, format int) error {
	return fmt.Errorf("%s: %w: %s Session format is %d, and this module reads up to %d; upgrade github.com/dshlock/dshlock",
		path, errors.ErrUnsupported, whose, format, lastFormat)
}

func open(folder string, contract *contracts.Contract) (*Log, error) {
	path, format, err := currentLog(folder, contract)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	log := &Log{Path: path, Split: splitFrom(path), contract: contract, file: file}
	if log.scanner, err = newScanner(file, format); err == nil {
		err = log.readHeader()
	}
	if err == nil {
		err = checkNotInDatabase(path, log.Header.ID)
	}
	if err != nil {
		_ = file.Close() // It was only read.
		return nil, err
	}
	return log, nil
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

// Records yields the Session's records in order, from the first to the last
// one that the file held when the loop began. A row that packs several pieces
// of a streamed reply is yielded as one "assistant/chunk" record for each.
//
// An error is yielded once, and ends the loop. Damage is a [*CorruptError].
// A write that is not finished is no error: see [Log.Torn].
func (l *Log) Records() iter.Seq2[Record, error] { return l.records(true) }

// Appended is like [Log.Records], but begins after the last record that a loop
// has yielded. Call it from time to time to follow a Session that is running.
func (l *Log) Appended() iter.Seq2[Record, error] { return l.records(false) }

func (l *Log) records(fromStart bool) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		if l.looping.Swap(true) {
			yield(Record{}, fmt.Errorf("%s: another loop is reading this Log; open the Session once for each", l.Path))
			return
		}
		defer l.looping.Store(false)
		l.torn = false
		err := l.checkCurrent()
		if err == nil && fromStart {
			l.at, l.next = position{}, 0
		}
		if err == nil && l.inherited < 0 {
			err = l.countInherited()
		}
		if err == nil {
			l.torn, err = l.scanner.scanAhead(&l.at, func(record Record) bool {
				if record.Seq < l.next {
					return true // An earlier loop ended inside this row or frame.
				}
				l.next++
				record.Inherited = record.Seq < l.inherited
				return yield(record, nil)
			})
		}
		if err != nil {
			yield(Record{}, err)
		}
	}
}

// Torn reports whether the last loop ended at a write that is not finished,
// because the Harness is in the middle of it or was killed there. The records
// that were yielded are those that the Harness keeps when it opens the Session.
func (l *Log) Torn() bool { return l.torn }

// checkCurrent returns an error if the open file no longer holds the Session.
func (l *Log) checkCurrent() error {
	path, _, err := currentLog(filepath.Dir(l.Path), l.contract)
	if err != nil {
		return err
	}
	current, err := os.Stat(path)
	if err != nil {
		return err
	}
	opened, err := l.file.Stat()
	if err != nil {
		return err
	}
	if !os.SameFile(opened, current) || opened.Size() < max(1, l.at.offset) {
		return fmt.Errorf("%s: %w", l.Path, ErrReplaced)
	}
	return checkNotInDatabase(path, l.Header.ID)
}
