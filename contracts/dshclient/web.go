package dshclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/internal/parallel"
)

// web is the transport of the web server's protocol. Each stream has a socket of its own.
type web struct {
	h      *Harness
	owned  bool     // whether Start ran the server
	base   *url.URL // has no token
	token  string
	client *http.Client
	asks   sync.Map // from an event's id to its *ask
}

var (
	addressPattern = regexp.MustCompile(`^dsh web: (https?://\S+)`)
	releasePattern = regexp.MustCompile(`(?s)__DSH_BOOT__.*?"release":\s*\{[^{}]*"version":\s*"([^"]*)"`)
	// errDropped is the loss of a connection that had worked.
	errDropped = fmt.Errorf("%w", ErrDisconnected)
)

// startWeb runs the web server, and connects to the address that it prints.
func startWeb(h *Harness) error {
	address := make(chan string, 1)
	_, err := h.launch(func(line []byte) {
		if match := addressPattern.FindSubmatch(line); match != nil && len(address) == 0 {
			address <- string(match[1])
		}
	}, "web", "--no-open", "--port", "0")
	if err != nil {
		return err
	}
	select {
	case <-h.life.Done():
		return context.Cause(h.life)
	case address := <-address:
		return connectWeb(h, address, true)
	}
}

// connectWeb trades the token for a cookie, and subscribes to the server's events.
func connectWeb(h *Harness, address string, owned bool) error {
	login, err := url.Parse(address)
	if err != nil || login.Host == "" || login.Scheme != "http" && login.Scheme != "https" {
		return errors.New("dshclient: the server's address is not an http or https URL") // It may hold a token, so it is not shown.
	} else if h.options.Provider != "" || h.options.Model != "" {
		return fmt.Errorf("dshclient: over Web, choose the model with session/selectModel: %w", errors.ErrUnsupported)
	}
	w := &web{h: h, owned: owned, token: login.Query().Get("token"), base: &url.URL{Scheme: login.Scheme, Host: login.Host, Path: cmp.Or(login.Path, "/")}}
	// A request on a kept connection fails if the server has just closed it, and a call cannot be repeated.
	w.client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	w.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	w.client.Jar, _ = cookiejar.New(nil) // It has no error to return.
	if _, _, err := w.request(h.life, http.MethodGet, login, nil); err != nil {
		return err
	}
	h.transport = w
	waiting, ready := context.WithCancel(h.life)
	h.tasks.Go(func() { h.fail(w.serveEvents(ready)) })
	<-waiting.Done()
	return context.Cause(h.life)
}

// checkRelease holds both the release that the page names and the one that was stated to the contract.
func (w *web) checkRelease(ctx context.Context) error {
	_, page, err := w.request(ctx, http.MethodGet, w.base, nil)
	stated, told := w.h.options.Release, ""
	if match := releasePattern.FindSubmatch(page); match != nil {
		told = string(match[1])
	}
	if err != nil || stated == "" && told == "" {
		return cmp.Or(err, ErrUnknownRelease)
	}
	return cmp.Or(w.h.checkRelease(cmp.Or(told, stated)), w.h.checkRelease(cmp.Or(stated, told)))
}

// request returns the content type and the body of a reply that is no error.
func (w *web) request(ctx context.Context, method string, target *url.URL, body []byte) (string, []byte, error) {
	request, _ := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body)) // The URL has been parsed.
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxMessageSize))
	}
	kind := errors.New("dshclient: the request failed")
	switch {
	case err != nil:
		return "", nil, w.lost(ctx, ErrDisconnected, err)
	case response.StatusCode < http.StatusBadRequest:
		return response.Header.Get("Content-Type"), body, nil
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		kind = ErrUnauthorized
	case response.StatusCode == http.StatusNotFound:
		kind = errors.ErrUnsupported
	case response.StatusCode >= http.StatusBadGateway: // A proxy has lost the server.
		kind = ErrDisconnected
	}
	return "", nil, fmt.Errorf("%w: %.300q", kind, w.redact(fmt.Sprintf("%s answered %s: %s", target.Path, response.Status, body)))
}

func (w *web) redact(text string) string { return redact(strings.ReplaceAll(text, w.token, "")) }

// lost explains an error of the network. It keeps only its words, as the value holds the URL.
func (w *web) lost(ctx context.Context, kind, err error) error {
	if w.owned {
		_ = parallel.Sleep(ctx, time.Second) // If the process has died, that is the better error, and it ends ctx.
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %s", kind, w.redact(err.Error())))
}

// retry repeats work that is safe to repeat while it fails for a lost connection, until that has lasted too long.
func (w *web) retry(ctx context.Context, work func() error) error {
	for since, delay := time.Now(), time.Duration(0); ; delay = min(2*delay, time.Second) {
		err := work()
		if delay == 0 || errors.Is(err, errDropped) {
			since, delay = time.Now(), 20*time.Millisecond
		}
		if !errors.Is(err, ErrDisconnected) || time.Since(since) > w.h.options.ReconnectTimeout || parallel.Sleep(ctx, delay) != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

// arguments returns the payload of a call or a stream.
func arguments(args any) object {
	if args == nil {
		args = object{}
	}
	return object{"args": args}
}

func (w *web) call(ctx context.Context, endpoint string, args any) (json.RawMessage, error) {
	ctx, cancel := parallel.Either(ctx, w.h.life)
	defer cancel()
	request, err := json.Marshal(object{"type": "client-request", "rpcId": rand.Text(), "method": endpoint, "payload": arguments(args)})
	if err != nil {
		return nil, err
	}
	contentType, body, err := w.request(ctx, http.MethodPost, w.base.JoinPath("api", endpoint), request)
	if err != nil {
		return nil, err
	}
	return readResult(contentType, body)
}

// query calls an endpoint that is safe to call twice.
func (w *web) query(ctx context.Context, endpoint string, args object) (result json.RawMessage, err error) {
	err = w.retry(ctx, func() error { result, err = w.call(ctx, endpoint, args); return err })
	return result, err
}

// stream passes the items of a stream to each, until one of them fails or the server ends it.
func (w *web) stream(ctx context.Context, endpoint string, args any, input func(func(any) bool), each func(json.RawMessage) error) error {
	ctx, cancel := parallel.Either(ctx, w.h.life)
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if !w.owned { // A server that comes back may be of another release, and takes the old cookie.
		if err := w.checkRelease(ctx); err != nil {
			return err
		}
	}
	conn, _, err := websocket.Dial(ctx, w.base.JoinPath("api/remote.mux").String(), &websocket.DialOptions{HTTPClient: w.client}) //nolint:bodyclose // The library closes it.
	if err != nil {
		return w.lost(ctx, ErrDisconnected, err)
	}
	defer conn.CloseNow() //nolint:errcheck // The server cancels the stream either way.
	conn.SetReadLimit(maxMessageSize)
	send := func(frame object) bool {
		frame["streamId"] = "1"
		data, err := json.Marshal(frame)
		if err != nil {
			fail(err)
		}
		return err == nil && conn.Write(ctx, websocket.MessageText, data) == nil // Read reports a lost connection.
	}
	if send(object{"type": "open", "endpoint": endpoint, "payload": arguments(args)}) && input != nil {
		go func() {
			input(func(value any) bool { return send(object{"type": "item", "value": value}) })
			send(object{"type": "end"})
		}()
	}
	for loss := ErrDisconnected; ; loss = errDropped {
		var frame struct {
			Type  string
			Value json.RawMessage
			Error RemoteError
		}
		_, data, err := conn.Read(ctx)
		if websocket.CloseStatus(err) == websocket.StatusPolicyViolation {
			return fmt.Errorf("dshclient: this release does not take what was sent to %q: %w", endpoint, errors.ErrUnsupported)
		} else if err != nil {
			return w.lost(ctx, loss, err)
		}
		if err = decode(data, &frame); err == nil && frame.Type == "item" {
			err = each(frame.Value)
		} else if frame.Type == "error" {
			err = &frame.Error
		}
		if err != nil || frame.Type == "end" {
			return err
		}
	}
}

// subscribe reads a stream that has no end of its own, over as many connections as it takes.
func (w *web) subscribe(ctx context.Context, endpoint string, args object, each func(json.RawMessage) error) error {
	return w.retry(ctx, func() error { return cmp.Or(w.stream(ctx, endpoint, args, nil, each), errDropped) })
}

// Call calls a Remote endpoint, such as "session/list", once. The generated NewEndpoints wraps it with types.
// The arguments are one JSON object, keyed by the parameters' names. Bytes in the result are base64 on every release.
func (h *Harness) Call(ctx context.Context, endpoint string, args any) (json.RawMessage, error) {
	w, ok := h.transport.(*web)
	if !ok {
		return nil, needsWeb("a Remote endpoint")
	}
	if endpoint == "session/prompt" {
		var prompt struct{ Request struct{ SessionID string } }
		if data, err := json.Marshal(args); err == nil && decode(data, &prompt) == nil {
			h.session(prompt.Request.SessionID).adopt()
		}
	}
	return w.call(ctx, endpoint, args)
}

// Stream is [Harness.Call] for a streaming endpoint. An error is its last item; a lost connection ends it.
// Input is nil unless the endpoint takes items from the client. It is read in a goroutine of its own.
func (h *Harness) Stream(ctx context.Context, endpoint string, args any, input func(yield func(any) bool)) func(yield func(json.RawMessage, error) bool) {
	return buffered(ctx, MaxBacklog, func(ctx context.Context, emit func(json.RawMessage)) error {
		w, ok := h.transport.(*web)
		if !ok {
			return needsWeb("a Remote endpoint")
		}
		return w.stream(ctx, endpoint, args, input, func(item json.RawMessage) error { emit(item); return nil })
	})
}

type object = map[string]any

// lenient matches keys to fields as encoding/json does, and accepts half of a surrogate pair.
var lenient = jsonv2.JoinOptions(jsonv2.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func decode(data []byte, value any) error { return jsonv2.Unmarshal(data, value, lenient) }

// A block is one part of a message's content, or one chunk of a reply.
type block struct{ Type, Text string }

func (b block) textOf(kind string) string {
	if b.Type != kind {
		return ""
	}
	return b.Text
}

// readResult returns the value in the web server's reply to a call. A reply with bytes is
// a form: its part "metadata" is the usual JSON, and says where each other part belongs.
func readResult(contentType string, body []byte) (json.RawMessage, error) {
	parts := map[string][]byte{}
	if _, params, _ := mime.ParseMediaType(contentType); params["boundary"] != "" {
		form := multipart.NewReader(bytes.NewReader(body), params["boundary"])
		for part, err := form.NextPart(); err == nil; part, err = form.NextPart() {
			if data, err := io.ReadAll(part); err == nil { // A part that is damaged is missed below.
				parts[part.FormName()] = data
			}
		}
		body = parts["metadata"]
	}
	var reply struct {
		Result struct {
			OK    bool
			Value json.RawMessage
			Error *RemoteError
		}
		Attachments []struct {
			Path []any
			Part string
		}
	}
	if err := decode(body, &reply); err != nil {
		return nil, fmt.Errorf("dshclient: read the Harness's reply: %w", err)
	} else if reply.Result.Error != nil {
		return nil, reply.Result.Error
	}
	value, ok := reply.Result.Value, reply.Result.OK
	for _, attachment := range reply.Attachments {
		if ok = ok && parts[attachment.Part] != nil; ok {
			value, ok = insertBytes(value, attachment.Path, parts[attachment.Part])
		}
	}
	if !ok {
		return nil, errors.New("dshclient: the Harness's reply is not whole")
	}
	return value, nil
}

// insertBytes puts data, as base64, at a path of keys and indexes into value.
func insertBytes(value json.RawMessage, path []any, data []byte) (_ json.RawMessage, ok bool) {
	var whole any
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	if len(path) == 0 {
		whole, ok = data, true
	} else if key, isKey := path[0].(string); isKey && decode(value, &members) == nil && members != nil {
		members[key], ok = insertBytes(members[key], path[1:], data)
		whole = members
	} else if i, isIndex := path[0].(float64); isIndex && decode(value, &elements) == nil && 0 <= i && i < float64(len(elements)) {
		elements[int(i)], ok = insertBytes(elements[int(i)], path[1:], data)
		whole = elements
	}
	value, err := json.Marshal(whole)
	return value, ok && err == nil
}
