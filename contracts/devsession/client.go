// Package devsession is a client for an agent cloud's dev sessions that never
// attaches to a protocol version it does not accept.
//
// The accepted versions come from a contract, usually the one that "dshlock
// generate" wrote. [Client.Create] puts the server's answer through [Check]
// before it reads a byte of the stream, and [Session.Frames] holds the stream
// to that answer. Only a server with no dev route, and only on request, leads
// to the one-way chat stream.
package devsession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/lists"
)

// Limits on what a server sends, in bytes.
const (
	// MaxBodySize bounds an answer that is not a stream.
	MaxBodySize = 2 << 20
	// MaxFrameSize bounds one frame, and one line, of a stream.
	MaxFrameSize = 8 << 20
)

// MaxRetries is how often a tool result is sent again, and how often in a row
// a stream is reopened without a new seq.
const MaxRetries = 3

// A Config says which server a [Client] talks to, and how.
type Config struct {
	// BaseURL is what comes before /agent/ in every URL.
	BaseURL string
	// Token is the Bearer token. With one, BaseURL must be HTTPS or loopback.
	Token string
	// Contract gives the accepted versions and the capability document that
	// stands in for the server's. Nil means the packaged document.
	Contract *contracts.Contract
	// HTTPClient supplies the transport. Its timeout and its redirect policy
	// are not used: no redirect is followed.
	HTTPClient *http.Client
	// RequestTimeout bounds a request that is not a stream. The default is 30 s.
	RequestTimeout time.Duration
	// IdleTimeout is the silence after which a stream counts as dropped. The
	// default is 2 min.
	IdleTimeout time.Duration
	// RetryDelay is the wait before a first retry; the nth waits n times as
	// long. The default is 1 s.
	RetryDelay time.Duration
}

// A Client creates sessions on one server. It is safe for concurrent use.
type Client struct {
	transport *transport
	document  *contracts.Document
	accepted  []int
}

// New returns a client. It makes no request.
func New(config Config) (*Client, error) {
	token := strings.TrimSpace(config.Token)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("devsession: the token holds a space, a control character or a character outside ASCII")
	}
	base, err := baseURL(config.BaseURL, token != "")
	if err != nil {
		return nil, err
	}
	t := &transport{
		base: base, token: token,
		requestTimeout: cmp.Or(config.RequestTimeout, 30*time.Second),
		idleTimeout:    cmp.Or(config.IdleTimeout, 2*time.Minute),
		retryDelay:     cmp.Or(config.RetryDelay, time.Second),
	}
	if config.HTTPClient != nil {
		t.client = *config.HTTPClient
	}
	// A redirect could take the token elsewhere, or end in a 404 that is not the dev route's.
	t.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	t.client.Timeout = 0

	c := &Client{transport: t, document: contracts.PackagedDocument(), accepted: Accepted(config.Contract)}
	if config.Contract != nil {
		c.document = cmp.Or(config.Contract.Document, c.document)
	}
	return c, nil
}

// baseURL checks text, which no error repeats since it may hold a password.
func baseURL(text string, hasToken bool) (string, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", errors.New("devsession: BaseURL must be an absolute http or https URL")
	case u.User != nil || strings.ContainsAny(text, "?#"):
		return "", errors.New("devsession: BaseURL must have no user, query or fragment; put credentials in Token")
	}
	// net/http keeps only the lower-case "localhost" away from a proxy.
	u.Host = strings.ToLower(u.Host)
	address, _ := netip.ParseAddr(u.Hostname())
	if hasToken && u.Scheme == "http" && u.Hostname() != "localhost" && !address.IsLoopback() {
		return "", errors.New("devsession: a token is sent only over https or to loopback; change BaseURL")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// A Source says whose capability document is in force.
type Source string

// The sources. Packaged is the document of the client's own contract.
const (
	Server   Source = "server"
	Packaged Source = "packaged"
)

// A Feature says whether a server offers something at present.
type Feature struct {
	Enabled bool   `json:"enabled"`
	Reason  string `json:"reason"`
}

// Capabilities are one capability document, never a merge of two, and its provenance.
type Capabilities struct {
	Source   Source
	Document *contracts.Document
	// Digest is computed from Document.
	Digest string
	// Accepted are the document's protocol versions or, if it has no usable
	// list, the client's own.
	Accepted []int
	// Features is the server's overlay, by name. It is nil for [Packaged].
	Features map[string]Feature
	// Warnings are for the user to see. [Packaged] always has one.
	Warnings []string
}

// Capabilities asks for the server's capability document. If that cannot be
// had, has another major version or does not match the digest sent with it,
// the result is the packaged one, with a warning. The only error is ctx's.
func (c *Client) Capabilities(ctx context.Context) (*Capabilities, error) {
	resolved, err := c.serverCapabilities(ctx)
	if err == nil {
		return resolved, nil
	} else if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return &Capabilities{
		Source: Packaged, Document: c.document, Digest: c.document.Digest(), Accepted: slices.Clone(c.accepted),
		Warnings: []string{"using the packaged capability document: " + c.transport.excerpt(err.Error())},
	}, nil
}

func (c *Client) serverCapabilities(ctx context.Context) (*Capabilities, error) {
	body, err := c.transport.call(ctx, request{op: "get capabilities", method: http.MethodGet, path: "/agent/capabilities"})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Contract jsontext.Value `json:"contract"`
		Digest   string         `json:"digest"`
		Overlay  struct {
			Features map[string]Feature `json:"features"`
		} `json:"overlay"`
	}
	if json.Unmarshal(body, &answer) != nil {
		return nil, errors.New("the server's answer is not {contract, digest, overlay}")
	}
	document, err := contracts.ParseDocumentLenient(answer.Contract)
	if err != nil {
		return nil, fmt.Errorf("the server's cannot be read: %w", err)
	}
	if theirs, ours := document.ContractVersion(), c.document.ContractVersion(); theirs != ours {
		return nil, fmt.Errorf("the server's is v%d, and this client reads v%d; upgrade whichever is older", theirs, ours)
	}
	resolved := &Capabilities{
		Source: Server, Document: document, Digest: document.Digest(),
		Accepted: document.ProtocolVersions(), Features: answer.Overlay.Features,
	}
	if !strings.EqualFold(answer.Digest, resolved.Digest) {
		return nil, fmt.Errorf("the server's has the digest %s, but came with %q", resolved.Digest, answer.Digest)
	}
	if resolved.Digest != c.document.Digest() {
		resolved.Warnings = append(resolved.Warnings, "using the server's capability document, which differs from the packaged one")
	}
	if len(resolved.Accepted) == 0 {
		resolved.Accepted = slices.Clone(c.accepted)
		resolved.Warnings = append(resolved.Warnings, "the server's capability document has no usable dev_session_protocol_versions; accepting "+versionList(c.accepted))
	}
	return resolved, nil
}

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
	return strings.Join(lists.Map(versions, func(version int) string { return fmt.Sprint("v", version) }), ", ")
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
