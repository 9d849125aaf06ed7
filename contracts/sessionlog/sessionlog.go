// Package sessionlog reads the logs in which DeepSeek Harness stores Sessions.
//
// [List] finds the Sessions under a folder, and [Open] opens one, provided that
// it is stored in the format of the program's contract. [OpenAnyFormat] takes
// it as it is stored. A log is read as a stream, in memory that does not grow
// with its length. Nothing is written or locked, so the Harness may go on
// appending to it.
package sessionlog

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/go-json-experiment/json"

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
			l.torn, err = l.scanner.scan(&l.at, func(record Record) bool {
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
	current, currentErr := os.Stat(path)
	opened, openedErr := l.file.Stat()
	if err := cmp.Or(currentErr, openedErr); err != nil {
		return err
	}
	if !os.SameFile(opened, current) || opened.Size() < max(1, l.at.offset) {
		return fmt.Errorf("%s: %w", l.Path, ErrReplaced)
	}
	return checkNotInDatabase(path, l.Header.ID)
}

// A Header is the first line of a log. These members are common to all formats.
type Header struct {
	// Version is the format of the log.
	Version int    `json:"version"`
	ID      string `json:"id"`
	// CreatedAt is in milliseconds since the Unix epoch.
	CreatedAt int64 `json:"createdAt"`
	// Cwd is the Session's working folder, if it has one.
	Cwd string `json:"cwd,omitempty"`
	// ParentSession is the id of the Session that this one was forked from or started by.
	ParentSession string `json:"parentSession,omitempty"`
	// Origin is "subagent" or empty.
	Origin          string `json:"origin,omitempty"`
	DelegationDepth int    `json:"delegationDepth"`
	AgentPreset     string `json:"agentPreset,omitempty"`
	// Raw is the whole line.
	Raw stdjson.RawMessage `json:"-"`
}

// readHeader sets the header, and what it says of inherited records.
func (l *Log) readHeader() error {
	line, err := l.scanner.firstLine()
	if err != nil {
		return err
	}
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))

	// The version is read alone, since another format may have another kind of header.
	var format struct {
		Version *int `json:"version"`
	}
	if json.Unmarshal(line, &format, asJavaScript) == nil && format.Version != nil && *format.Version != l.scanner.format {
		return cmp.Or(checkFormat(l.Path, *format.Version, l.contract),
			l.scanner.failure(position{}, fmt.Errorf("the header says format %d, and the file's name %d", *format.Version, l.scanner.format)))
	}
	var stored struct {
		Header
		Type       string `json:"type"`
		SeedLength int64  `json:"seedLength"` // formats 0 and 1
		IsSeeded   bool   `json:"isSeeded"`   // later formats
	}
	if err := json.Unmarshal(line, &stored, asJavaScript); err != nil {
		return l.scanner.failure(position{}, fmt.Errorf("not a Session header: %w", err))
	}
	if stored.Type != "session" || format.Version == nil || stored.ID == "" || stored.SeedLength < 0 {
		return l.scanner.failure(position{}, errors.New("not a Session header"))
	}
	l.Header, l.inherited = stored.Header, stored.SeedLength
	l.Header.Raw = bytes.Clone(line)
	if stored.IsSeeded && stored.Version >= firstUnpackedFormat {
		l.inherited = -1
	}
	return nil
}

// countInherited finds where a forked Session's own records begin. From format 2
// on, a record marks the place. A fork of a fork inherits its parent's mark too,
// so the last one counts, and the log has to be read to its end.
func (l *Log) countInherited() error {
	var at position
	count := int64(-1)
	_, err := l.scanner.scan(&at, func(record Record) bool {
		if record.Type == "session/end-seed" {
			var mark struct {
				Inherited bool `json:"inherited"`
			}
			if json.Unmarshal(record.Data, &mark, asJavaScript) == nil && mark.Inherited {
				count = record.Seq
			}
		}
		return true
	})
	if err != nil {
		return err
	}
	if count < 0 {
		return l.scanner.failure(at, errors.New("the Session is a fork, but no session/end-seed record ends what it inherited"))
	}
	l.inherited = count
	return nil
}

var (
	// ErrTooLarge means that a line or a frame is past one of the package's limits.
	ErrTooLarge = errors.New("too large to read")
	// ErrReplaced means that an open log has been replaced, or has lost records
	// that were read. Open the Session again.
	ErrReplaced = errors.New("the log was replaced or cut short after it was opened")
	// ErrInDatabase means that the Harness has moved Sessions into a database,
	// which this package does not read. The logs that it left behind are out of date.
	ErrInDatabase = errors.New("the Harness keeps Sessions in a database, which cannot be read as a log")
)

// A FormatError says that a Session is stored in another format than the contract's.
type FormatError struct {
	Path string
	// Stored is the format of the log, and Contract that of the contract's commit.
	Stored, Contract int
	// Opening is what the contract's commit does when it opens this Session.
	Opening contracts.Opening
	// Split is as in [Log].
	Split string
}

// Newer reports whether the log's format is newer than the contract's. If not, it is older.
func (e *FormatError) Newer() bool { return e.Stored > e.Contract }

func (e *FormatError) Error() string {
	age, advice := "older", ""
	if e.Newer() {
		age, advice = "newer", "; build this program for the Harness that wrote it"
	} else if e.Opening == contracts.Migrates {
		advice = "; resume the Session in the Harness, which converts it"
	}
	if e.Split != "" {
		advice += "; the Session is split in two, as " + e.Split + " was written to later"
	}
	return fmt.Sprintf("%s: Session format %d is %s than the contract's format %d%s", e.Path, e.Stored, age, e.Contract, advice)
}

// A CorruptError says that a log is damaged in a way that no unfinished write explains.
type CorruptError struct {
	Path string
	// Line counts the lines of the log's text from 1, which is the header.
	Line int64
	// Offset is the byte of the file at which that line starts, or the zstd frame that holds it.
	Offset int64
	Err    error
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("%s: corrupt Session log at line %d (byte %d): %v", e.Path, e.Line, e.Offset, e.Err)
}

func (e *CorruptError) Unwrap() error { return e.Err }
