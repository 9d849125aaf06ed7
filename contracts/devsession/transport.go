package devsession

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/parallel"
)

// maxDetail is how many bytes of a server's text an error repeats.
const maxDetail = 500

// A transport makes the requests, and keeps the token out of their errors.
type transport struct {
	client                                  http.Client
	base, token                             string
	requestTimeout, idleTimeout, retryDelay time.Duration
}

type request struct {
	op, method, path string
	body             any
}

// A networkError is a request that got no whole answer, and may be retried.
type networkError struct {
	op  string
	err error
}

func (e *networkError) Error() string { return "devsession: " + e.op + ": " + e.err.Error() }
func (e *networkError) Unwrap() error { return e.err }

// call returns the body of a 2xx answer.
func (t *transport) call(ctx context.Context, r request) ([]byte, error) {
	return t.callWithin(ctx, r, t.requestTimeout)
}

func (t *transport) callWithin(ctx context.Context, r request, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := t.send(ctx, r, "application/json")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBodySize+1))
	if err != nil {
		return nil, t.broken(r.op, err)
	}
	if len(body) > MaxBodySize {
		return nil, fmt.Errorf("%w: %s: over the limit of %d bytes", ErrTooLarge, r.op, MaxBodySize)
	}
	return body, nil
}

// errNotStreamed is the cause of a stream's failure where the answer is {"stream": false}.
var errNotStreamed = errors.New("the server answered with JSON, not with events, as it does not stream")

// stream passes the body of a 2xx answer to read, and returns read's error.
func (t *transport) stream(ctx context.Context, r request, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(t.idleTimeout, func() { cancel(fmt.Errorf("the server was silent for %v", t.idleTimeout)) })
	defer idle.Stop()
	response, err := t.send(ctx, r, "text/event-stream")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		var answer map[string]any
		if json.UnmarshalRead(io.LimitReader(response.Body, MaxBodySize), &answer) == nil && answer["stream"] == false {
			return fmt.Errorf("devsession: %s: %w", r.op, errNotStreamed)
		}
		return fmt.Errorf("devsession: %s: the server answered with JSON, not with events", r.op)
	}
	// The timer runs only during a read, so the caller may take its time over a frame.
	body := response.Body
	return read(readerFunc(func(p []byte) (int, error) {
		idle.Reset(t.idleTimeout)
		defer idle.Stop()
		n, err := body.Read(p)
		if err != nil && !errors.Is(err, io.EOF) {
			err = t.broken(r.op, cmp.Or(context.Cause(ctx), err))
		}
		return n, err
	}))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (t *transport) send(ctx context.Context, r request, accept string) (*http.Response, error) {
	header := http.Header{"Accept": {accept}}
	var body bytes.Buffer
	if r.body != nil {
		header.Set("Content-Type", "application/json")
		// A tool's output need not be UTF-8; bad bytes are replaced.
		if err := json.MarshalWrite(&body, r.body, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, fmt.Errorf("devsession: %s: %w", r.op, err)
		}
	}
	if t.token != "" {
		header.Set("Authorization", "Bearer "+t.token)
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, t.base+r.path, &body)
	if err != nil {
		return nil, t.broken(r.op, err)
	}
	outgoing.Header = header
	response, err := t.client.Do(outgoing)
	if err != nil {
		return nil, t.broken(r.op, err)
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, &HTTPError{Op: r.op, Status: response.StatusCode, Detail: t.detail(response.Body)}
	}
	return response, nil
}

// detail returns what the body of a failed answer says.
func (t *transport) detail(body io.Reader) string {
	text, err := io.ReadAll(io.LimitReader(body, MaxBodySize))
	if err != nil {
		return "" // it might end within the token
	}
	var answer struct {
		Detail string `json:"detail"`
	}
	if json.Unmarshal(text, &answer) == nil && answer.Detail != "" {
		return t.excerpt(answer.Detail)
	}
	value := jsontext.Value(text)
	_ = value.Canonicalize() // undoes escapes that would hide the token; other text stays
	return t.excerpt(string(value))
}

func (t *transport) broken(op string, err error) error {
	if text := t.redact(err.Error()); text != err.Error() {
		err = errors.New(text)
	}
	return &networkError{op, err}
}

// excerpt returns the start of a server's text, fit for an error.
func (t *transport) excerpt(text string) string {
	text = strings.TrimSpace(t.redact(text))
	if len(text) > maxDetail {
		return strings.ToValidUTF8(text[:maxDetail], "") + "..."
	}
	return text
}

func (t *transport) redact(text string) string {
	if t.token == "" {
		return text
	}
	const mark = "[token]"
	quoted := strconv.Quote(t.token)
	return strings.NewReplacer(t.token, mark, quoted[1:len(quoted)-1], mark,
		url.QueryEscape(t.token), mark, url.PathEscape(t.token), mark).Replace(text)
}

// retryable reports whether the same request might yet succeed.
func retryable(err error) bool {
	if answer, ok := errors.AsType[*HTTPError](err); ok {
		return answer.Status >= 500 || answer.Status == http.StatusRequestTimeout || answer.Status == http.StatusTooManyRequests
	}
	_, ok := errors.AsType[*networkError](err)
	return ok
}

// wait sleeps before the nth retry.
func (t *transport) wait(ctx context.Context, n int) error {
	_ = parallel.Sleep(ctx, time.Duration(n)*t.retryDelay)
	return stopped(ctx)
}
