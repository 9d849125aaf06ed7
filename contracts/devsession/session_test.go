package devsession

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestToolResultRetries(t *testing.T) {
	for name, row := range map[string]struct {
		script []http.HandlerFunc
		posts  int
		err    string
	}{
		"5xx":       {[]http.HandlerFunc{reply(500, ""), reply(200, `{"accepted":true}`)}, 2, ""},
		"lost ack":  {[]http.HandlerFunc{thenCut(nothing), reply(200, `{"accepted":false,"duplicate":true}`)}, 2, ""},
		"no body":   {[]http.HandlerFunc{reply(204, "")}, 1, ""},
		"down":      {[]http.HandlerFunc{reply(502, "")}, 1 + MaxRetries, "HTTP 502"},
		"4xx":       {[]http.HandlerFunc{reply(422, "")}, 1, "HTTP 422"},
		"not taken": {[]http.HandlerFunc{reply(200, `{"accepted":false}`)}, 1, "did not accept"},
	} {
		s := newServer(t).on(routeResults, row.script...)
		err := s.session(t, Request{}).SendToolResult(t.Context(), ToolResult{CallID: "c1", ExitCode: 2, Output: "\xff", Truncated: true})
		if row.err == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, row.err)
		}
		assert.Len(t, s.sent(routeResults), row.posts, name)
		for _, body := range s.sent(routeResults) {
			assert.JSONEq(t, `{"tool_call_id":"c1","status":"error","exit_code":2,"output":"\ufffd","truncated":true}`, body)
		}
	}
}

func TestToolResultIsNotOvertaken(t *testing.T) {
	s := newServer(t)
	session := s.session(t, Request{})
	session.transport.retryDelay = 20 * time.Millisecond
	var second sync.WaitGroup
	second.Add(1)
	s.on(routeResults, func(w http.ResponseWriter, r *http.Request) {
		go func() {
			defer second.Done()
			assert.NoError(t, session.SendToolResult(t.Context(), ToolResult{CallID: "second"}))
		}()
		reply(500, "")(w, r)
	}, reply(200, "{}"))
	require.NoError(t, session.SendToolResult(t.Context(), ToolResult{CallID: "first"}))
	second.Wait()
	assert.Regexp(t, "first.*first.*second", s.sent(routeResults))
}

func TestControl(t *testing.T) {
	s := newServer(t).on(routeControl, reply(200, `{"ok":true}`), reply(200, `{"ok":false}`), reply(500, ""))
	session := s.session(t, Request{})
	assert.NoError(t, session.Control(t.Context(), Steer, "tests first"))
	assert.ErrorContains(t, session.Control(t.Context(), Pause, ""), "did not accept")
	assert.ErrorContains(t, session.Control(t.Context(), Resume, ""), "resume the session: HTTP 500")
	assert.ErrorContains(t, session.Control(t.Context(), "stop", ""), "not pause, resume or steer")
	sent := s.sent(routeControl)
	require.Len(t, sent, 3)
	assert.JSONEq(t, `{"action":"steer","note":"tests first"}`, sent[0])
	assert.JSONEq(t, `{"action":"pause","note":null}`, sent[1])
}

func TestCloseDeletesAndStops(t *testing.T) {
	s := newServer(t).on(routeStream, thenHang(events(delta(1)))).on(routeDelete, reply(404, ""))
	session := s.session(t, Request{})
	var errs []error
	for _, err := range session.Frames(t.Context()) {
		errs = append(errs, err)
		go session.Close()
	}
	assert.Equal(t, []error{nil, ErrClosed}, errs)
	assert.NoError(t, session.Close(), "a session that is already gone is no error")
	assert.ErrorIs(t, session.SendToolResult(t.Context(), ToolResult{CallID: "c1"}), ErrClosed)
	assert.ErrorIs(t, session.Control(t.Context(), Pause, ""), ErrClosed)
	assert.Equal(t, []string{routeCreate, routeStream, routeDelete}, s.log())
}

func TestIDIsEscaped(t *testing.T) {
	const path = "/agent/dev/sessions/..%2Fa%20b%3Fc%23%25%C3%A9"
	s := newServer(t).on(routeCreate, reply(200, `{"session_id":"../a b?c#%é","protocol_version":1}`)).on("GET "+path+"/stream", events(done))
	session := s.session(t, Request{})
	_, err := collect(t, session)
	require.NoError(t, err)
	require.NoError(t, session.SendToolResult(t.Context(), ToolResult{CallID: "c1"}))
	require.NoError(t, session.Close())
	assert.Equal(t, []string{routeCreate, "GET " + path + "/stream", "POST " + path + "/tool-results", "DELETE " + path}, s.log())
}
