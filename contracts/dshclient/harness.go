// Package dshclient runs prompts on a DeepSeek Harness, and calls its Remote
// endpoints. It talks only to the release that a contract names.
//
// What a release or a transport cannot do is an error that wraps
// [errors.ErrUnsupported]. All methods are safe for concurrent use.
package dshclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/dshlock/dshlock/contracts"
)

// A Transport is a way to talk to the Harness.
type Transport uint8

const (
	// Stdio is the SDK's protocol. It opens no port, but has no approvals, questions or Remote endpoints.
	Stdio Transport = iota
	// Web is the web server's protocol.
	Web
)

// Options say how to run the Harness. [Connect] ignores the first group.
type Options struct {
	Command   string    // the program; by default "dsh"
	Transport Transport // by default Stdio
	Home      string    // DSH_HOME; by default it is inherited
	Patches   []string  // files that patch the profile's rows
	Env       []string  // "KEY=value" entries to add to the inherited environment

	// Dir is the workspace of new Sessions. The default is the current folder, or for Connect the server's.
	Dir string
	// Provider and Model choose the model over Stdio. The defaults are those of
	// the makers' SDK. Over Web, the endpoint session/selectModel does so.
	Provider, Model string
	// OnApproval decides whether a tool call may go ahead, this once. Without it the answer is no.
	// Each request has a goroutine of its own, and a context that ends when the answer is not wanted any more.
	OnApproval func(context.Context, Approval) bool
	// OnQuestion is called likewise. Without it, or after an error, the agent is told that there is no answer.
	OnQuestion func(context.Context, Question) (Answer, error)
	// Release states the version of a server that does not tell it, for Connect.
	Release string
	// ReconnectTimeout is how long a connection may stay lost. The default is 30 seconds.
	ReconnectTimeout time.Duration
}

const (
	maxMessageSize = 512 << 20        // of one line, frame or reply from the Harness
	stopTimeout    = 10 * time.Second // for a turn or a process that is asked to stop
)

// A transport is what a Session needs of a protocol.
type transport interface {
	create(ctx context.Context) (session string, err error)
	resume(ctx context.Context, session string) error
	// follow passes the Session's later events to feed, until the context ends. It calls ready once it listens.
	follow(ctx context.Context, session string, ready func(), feed func(Event)) error
	// prompt returns the id by which the inbox names the prompt. With an error too, the prompt may have arrived.
	prompt(ctx context.Context, session, text string) (id string, err error)
	// withdraw takes a message out of the inbox, and reports whether it was still there.
	withdraw(ctx context.Context, session, message string) (bool, error)
	// cancel stops the turn that is running.
	cancel(ctx context.Context, session string) error
}

// A Harness is a connection to a running Harness.
type Harness struct {
	release   string
	options   Options
	transport transport
	// life ends when the Harness can no longer be used, and its cause says why.
	// On Close, open ends before it, so that turns are stopped while they still can be.
	life, open context.Context
	fail, shut context.CancelCauseFunc
	runs       sync.RWMutex   // each run holds it for reading
	tasks      sync.WaitGroup // the goroutines that end with life
	sessions   sync.Map       // from an id to its *Session
	subagents  sync.Map       // from the id of each subagent at work to its parent's
}

// open returns a Harness that connect has connected, and leaves nothing behind if it fails.
func open(ctx context.Context, contract *contracts.Contract, options Options, connect func(*Harness) error) (*Harness, error) {
	options.ReconnectTimeout = cmp.Or(options.ReconnectTimeout, 30*time.Second)
	h := &Harness{release: contract.Version, options: options}
	h.life, h.fail = context.WithCancelCause(context.Background())
	h.open, h.shut = context.WithCancelCause(h.life)
	keep := context.AfterFunc(ctx, func() { h.fail(ctx.Err()) })
	if err := connect(h); !keep() || err != nil {
		_ = h.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return h, nil
}

// Start runs the Harness, unless it is of another release than the contract's.
// The context covers the start alone: the process runs until [Harness.Close].
func Start(ctx context.Context, contract *contracts.Contract, options Options) (*Harness, error) {
	if options.Transport == Web {
		return open(ctx, contract, options, startWeb)
	}
	return open(ctx, contract, options, startStdio)
}

// Connect joins a web server at the URL that it printed, token included. It answers
// only for Sessions that it makes, resumes or prompts, and leaves the rest to other clients.
func Connect(ctx context.Context, contract *contracts.Contract, url string, options Options) (*Harness, error) {
	return open(ctx, contract, options, func(h *Harness) error { return connectWeb(h, url, false) })
}

// Close stops this client's turns, and ends the process that [Start] ran, with its
// children. It cancels the handlers' contexts, and does not wait for them. It returns nil.
func (h *Harness) Close() error {
	h.shut(ErrClosed)
	h.runs.Lock()
	defer h.runs.Unlock()
	h.fail(ErrClosed)
	h.tasks.Wait()
	return nil
}

func (h *Harness) checkRelease(version string) error {
	if version == h.release {
		return nil
	}
	return fmt.Errorf("%w: it is %.60q, and the contract is for %s; dshlock compat --to %.60[2]q shows what breaks there", ErrOtherRelease, redact(version), h.release)
}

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
