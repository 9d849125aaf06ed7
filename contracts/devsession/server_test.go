package devsession

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts"
)

const (
	testToken = "tok-3f9a/secret+value"

	routeCapabilities = "GET /agent/capabilities"
	routeCreate       = "POST /agent/dev/sessions"
	routeStream       = "GET /agent/dev/sessions/s1/stream"
	routeResults      = "POST /agent/dev/sessions/s1/tool-results"
	routeControl      = "POST /agent/dev/sessions/s1/control"
	routeDelete       = "DELETE /agent/dev/sessions/s1"
	routeChat         = "POST /agent/chat/stream"

	done = `{"type":"done"}`
)

// A server answers each route from a script, whose last answer repeats. By
// default it creates the v1 session "s1", and answers other routes with {}.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	scripts  map[string][]http.HandlerFunc
	requests []string
	bodies   map[string][]string
}

func newServer(t testing.TB) *server {
	s := &server{scripts: map[string][]http.HandlerFunc{}, bodies: map[string][]string{}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s.on(routeCreate, reply(200, `{"session_id":"s1","protocol_version":1,"model":"m","tools":["read_file"]}`))
}

func (s *server) on(route string, script ...http.HandlerFunc) *server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts[route] = script
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	route, answer := r.Method+" "+r.URL.EscapedPath(), reply(200, "{}")
	s.mu.Lock()
	if script := s.scripts[route]; len(script) > 0 {
		answer = script[min(len(s.bodies[route]), len(script)-1)]
	}
	s.requests = append(s.requests, r.Method+" "+r.RequestURI)
	s.bodies[route] = append(s.bodies[route], string(body))
	s.mu.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+testToken {
		answer = reply(401, "no token")
	}
	answer(w, r)
}

// log returns every request so far, as method and URI.
func (s *server) log() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// sent returns the bodies of a route's requests.
func (s *server) sent(route string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies[route])
}

// client returns a client whose contract names versions.
func (s *server) client(t testing.TB, versions ...int) *Client {
	client, err := New(Config{
		BaseURL: s.URL + "/", Token: testToken + "\n", RetryDelay: time.Millisecond,
		Contract: &contracts.Contract{DevSessionProtocolVersions: versions},
	})
	require.NoError(t, err)
	return client
}

func (s *server) session(t testing.TB, r Request) *Session {
	session, err := s.client(t).Create(t.Context(), r)
	require.NoError(t, err)
	return session
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func events(frames ...string) http.HandlerFunc {
	var text strings.Builder
	for _, frame := range frames {
		text.WriteString("data: " + frame + "\n\n")
	}
	return raw(text.String())
}

func raw(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, text)
		w.(http.Flusher).Flush()
	}
}

// thenCut breaks the connection after an answer's start.
func thenCut(start http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start(w, r)
		panic(http.ErrAbortHandler)
	}
}

// thenHang keeps the connection open, in silence, after an answer's start.
func thenHang(start http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start(w, r)
		<-r.Context().Done()
	}
}

func nothing(http.ResponseWriter, *http.Request) {}

// collect returns each frame's type with its text or call id, and the last error.
func collect(t *testing.T, session *Session) (frames []string, err error) {
	for frame, frameErr := range session.Frames(t.Context()) {
		require.NoError(t, err, "nothing follows an error")
		if err = frameErr; err == nil {
			frames = append(frames, strings.TrimSpace(string(frame.Type)+" "+frame.Text+frame.Call.ID))
		}
	}
	return frames, err
}

func as[E error](t *testing.T, err error) (target E) {
	t.Helper()
	require.ErrorAs(t, err, &target)
	return target
}
