package sessionlog

import (
	"errors"
	"fmt"

	"github.com/dshlock/dshlock/contracts"
)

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
