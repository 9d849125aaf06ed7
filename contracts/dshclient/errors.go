package dshclient

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

// Errors to test for with [errors.Is]. After ErrDisconnected, the Harness may have done the work all the same.
var (
	ErrOtherRelease   = errors.New("dshclient: the Harness is of another release")
	ErrUnknownRelease = errors.New("dshclient: the server does not tell its release; state it in Options.Release")
	ErrUnauthorized   = errors.New("dshclient: the server refused the token or the host's name")
	ErrDisconnected   = errors.New("dshclient: the connection to the Harness was lost")
	ErrClosed         = errors.New("dshclient: the Harness is closed")
	ErrBacklog        = errors.New("dshclient: the loop over a stream has fallen too far behind; read faster, or keep the items and work on them later")
)

// A TurnError says that a turn did not complete.
type TurnError struct {
	// Reason is the kind in the turn/end record, such as "error", "aborted" or "max-tokens".
	// A prompt that had no turn is "withdrawn" by another client, or "parked" behind a turn that failed.
	Reason string
	// Code and Message describe the failure, where Reason is "error".
	Code, Message string
}

func (e *TurnError) Error() string {
	return redact(fmt.Sprintf("dshclient: the turn did not complete (%s) %s %s", e.Reason, e.Code, e.Message))
}

// A RemoteError is the Harness's refusal of a call.
type RemoteError struct {
	// Code is a name such as "session/not-found". Over Stdio it is JSON-RPC's number.
	Code, Message string
	Details       json.RawMessage
}

func (e *RemoteError) Error() string { return redact("dshclient: " + e.Code + ": " + e.Message) }

// A ProcessError says that the Harness's process has ended.
type ProcessError struct {
	ExitCode int    // -1 if a signal ended it
	Stderr   string // the end of its standard error, without tokens
}

func (e *ProcessError) Error() string {
	return redact(fmt.Sprintf("dshclient: the Harness has exited with code %d\n%s", e.ExitCode, e.Stderr))
}

func needsWeb(what string) error {
	return fmt.Errorf("dshclient: %s needs the Web transport: %w", what, errors.ErrUnsupported)
}

// unfitPattern matches a token in a URL, a terminal's escape sequence, a control character and space at the end.
var unfitPattern = regexp.MustCompile(`(token=)[^\s&"')]+|\x1b\[[0-9;]*[a-zA-Z]|[^\P{Cc}\t\n]|\s+$`)

// redact makes the Harness's words fit to show in an error.
func redact(text string) string { return unfitPattern.ReplaceAllString(text, "$1") }
