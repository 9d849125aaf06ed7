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
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/dshlock/dshlock/contracts"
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
