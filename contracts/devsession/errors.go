package devsession

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Errors to test for with [errors.Is].
var (
	// ErrIncomplete: the stream ended before a done or error frame, and the
	// retries are spent. The task may still be running on the server.
	ErrIncomplete = errors.New("devsession: the stream ended before the task did")
	// ErrTooLarge: the server sent more than [MaxBodySize] or [MaxFrameSize].
	ErrTooLarge = errors.New("devsession: the server's answer is too large")
	// ErrOneWay: the session fell back to the chat stream, which takes no input.
	ErrOneWay = errors.New("devsession: the one-way chat stream takes no tool results or controls")
	// ErrClosed: the session was closed, or refused.
	ErrClosed = errors.New("devsession: the session is closed")
)

// A Reason says why a session was refused.
type Reason uint8

// The reasons.
const (
	// NoSessionID: the answer has no session_id that can name a session.
	NoSessionID Reason = iota + 1
	// Unversioned: the answer's protocol_version is missing or not a number.
	Unversioned
	// Unsupported: the answer's protocol_version is not accepted.
	Unsupported
	// Inconsistent: a session frame's protocol_version is not the answer's.
	Inconsistent
)

// A RefusalError says that the client would not attach to a session, or stay
// attached. It never leads to a fallback.
type RefusalError struct {
	Reason Reason
	// Offered is the server's protocol_version as JSON, or "" if it gave none.
	Offered string
	// Accepted are our versions. For [Inconsistent], it is the agreed one.
	Accepted []int
}

func (e *RefusalError) Error() string {
	const upgrade = "upgrade this client to a build whose contract names the server's version, or upgrade the server"
	ours := versionList(e.Accepted)
	switch {
	case e.Reason == NoSessionID:
		return "devsession: refused a session with no usable session_id; the answer is not that of protocol " + ours + ": check BaseURL, or upgrade the server"
	case e.Reason == Inconsistent:
		return fmt.Sprintf("devsession: the stream speaks protocol v%s, but the session was created as %s; upgrade the server", e.Offered, ours)
	case e.Reason == Unsupported:
		return fmt.Sprintf("devsession: the server speaks protocol v%s, and this client %s; %s", e.Offered, ours, upgrade)
	case e.Offered == "":
		return fmt.Sprintf("devsession: the server gave no protocol_version, and this client speaks %s; %s", ours, upgrade)
	default:
		return fmt.Sprintf("devsession: the server's protocol_version %s is not a number, and this client speaks %s; %s", e.Offered, ours, upgrade)
	}
}

func versionList(versions []int) string {
	names := make([]string, len(versions))
	for i, version := range versions {
		names[i] = fmt.Sprint("v", version)
	}
	return strings.Join(names, ", ")
}

// An HTTPError is an answer with a status outside 2xx.
type HTTPError struct {
	// Op says what was being done, such as "create the session".
	Op     string
	Status int
	// Detail is the start of what the server said, without the token.
	Detail string
}

func (e *HTTPError) Error() string {
	message := fmt.Sprintf("devsession: %s: HTTP %d %s", e.Op, e.Status, http.StatusText(e.Status))
	if e.Status/100 == 3 {
		return message + "; redirects are not followed, so set BaseURL to the final address"
	}
	return withDetail(message, e.Detail)
}

// A NoDevRouteError says that the server answered 404 or 403 to the creation
// of a session: it lacks dev sessions, or has them turned off.
type NoDevRouteError struct{ Answer *HTTPError }

func (e *NoDevRouteError) Error() string { return e.Answer.Error() + "; the server has no dev route" }
func (e *NoDevRouteError) Unwrap() error { return e.Answer }

// A TaskError says that the server ended the task with an error frame, with done
// and "ok": false or, on the chat stream, with task_failed. Any field may be empty.
type TaskError struct{ Message, Code, RefID string }

func (e *TaskError) Error() string { return withDetail("devsession: the task failed", e.Message) }

// A FrameError says that a frame cannot be trusted. The stream ends with it.
type FrameError struct {
	// Type is the frame's, and Field the key at fault. Both may be empty.
	Type    FrameType
	Field   string
	Problem string
}

func (e *FrameError) Error() string {
	if e.Type == "" {
		return "devsession: a frame " + e.Problem
	}
	return fmt.Sprintf("devsession: %q of a %s frame %s", e.Field, e.Type, e.Problem)
}

// withDetail quotes detail, since a server's text may hold control characters.
func withDetail(message, detail string) string {
	if detail == "" {
		return message
	}
	return fmt.Sprintf("%s: %q", message, detail)
}
