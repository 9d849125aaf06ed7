package devsession

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCreateAndToolRoundTrip(t *testing.T) {
	s := newServer(t).on(routeStream, events(
		`{"type":"session","seq":1,"session_id":"s1","protocol_version":1}`,
		`{"type":"tool_call","seq":2,"tool_call_id":"c1","name":"read_file","args":{"path":"go.mod"},"risk":"read"}`,
		`{"type":"tool_result_ack","seq":3,"tool_call_id":"c1"}`, done))
	session := s.session(t, Request{Task: "look", Effort: "high", Tools: []string{"read_file"}})
	assert.Equal(t, Created{ID: "s1", ProtocolVersion: 1, Model: "m", Tools: []string{"read_file"}}, session.Created)
	assert.Nil(t, session.Fallback)
	for frame, err := range session.Frames(t.Context()) {
		require.NoError(t, err)
		if frame.Type == FrameToolCall {
			assert.Equal(t, ToolCall{ID: "c1", Name: "read_file", Args: []byte(`{"path":"go.mod"}`), Risk: "read"}, frame.Call)
			require.NoError(t, session.SendToolResult(t.Context(), ToolResult{CallID: frame.Call.ID, Output: "module x"}))
		}
	}
	require.Equal(t, []string{routeCreate, routeStream, routeResults}, s.log())
	assert.JSONEq(t, `{"task":"look","surface":"aether_agent","model":null,"effort":"high","capabilities":["read_file"],"protocol_version":1}`, s.sent(routeCreate)[0])
	assert.JSONEq(t, `{"tool_call_id":"c1","status":"ok","exit_code":0,"output":"module x","truncated":false}`, s.sent(routeResults)[0])
}

func TestContractNamingV2Attaches(t *testing.T) {
	s := newServer(t).on(routeCreate, reply(201, `{"session_id":"s1","protocol_version":2}`)).
		on(routeStream, events(`{"type":"session","protocol_version":2}`, done))
	client := s.client(t, 2, 1)
	session, err := client.Create(t.Context(), Request{})
	require.NoError(t, err)
	frames, err := collect(t, session)
	require.NoError(t, err)
	assert.Equal(t, []string{"session", "done"}, frames)

	_, err = client.Create(t.Context(), Request{ProtocolVersion: 2})
	require.NoError(t, err)
	_, err = client.Create(t.Context(), Request{ProtocolVersion: 3})
	assert.ErrorContains(t, err, "cannot ask for protocol v3")
	sent := s.sent(routeCreate)
	require.Len(t, sent, 2)
	assert.Contains(t, sent[0], `"protocol_version":1`, "the lowest is the default")
	assert.Contains(t, sent[0], `"capabilities":[]`)
	assert.Contains(t, sent[1], `"protocol_version":2`)
}

func TestRefusalNeverStreamsOrFallsBack(t *testing.T) {
	for body, want := range map[string][]string{
		`{"session_id":"s1","protocol_version":2}`: {routeCreate, routeDelete},
		`{"session_id":"s1"}`:                      {routeCreate, routeDelete},
		`{"protocol_version":1}`:                   {routeCreate},
	} {
		s := newServer(t).on(routeCreate, reply(200, body)).on(routeDelete, reply(403, ""))
		session, err := s.client(t).Create(t.Context(), Request{ChatFallback: true})
		assert.Nil(t, session)
		assert.Equal(t, []int{1}, as[*RefusalError](t, err).Accepted)
		_, noRoute := errors.AsType[*NoDevRouteError](err)
		assert.False(t, noRoute, "the 403 is that of the deletion")
		assert.Equal(t, want, s.log())
	}
}

func TestOtherFailuresNeverFallBack(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		`HTTP 401 Unauthorized: "expired"`: reply(401, `{"detail":"expired"}`),
		"HTTP 405":                         reply(405, ""),
		"HTTP 500":                         reply(500, "oops"),
		"redirects are not followed":       http.RedirectHandler("/missing", http.StatusFound).ServeHTTP,
		"over the limit":                   reply(200, strings.Repeat(" ", MaxBodySize+1)),
		"EOF":                              thenCut(raw(`{"session_id"`)),
	} {
		s := newServer(t).on(routeCreate, answer)
		session, err := s.client(t).Create(t.Context(), Request{ChatFallback: true})
		assert.Nil(t, session)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, []string{routeCreate}, s.log())
	}
}

func TestCreateTimesOut(t *testing.T) {
	client := newServer(t).on(routeCreate, thenHang(nothing)).client(t)
	client.transport.requestTimeout = 10 * time.Millisecond
	_, err := client.Create(t.Context(), Request{ChatFallback: true})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestNoDevRoute(t *testing.T) {
	for _, status := range []int{404, 403} {
		s := newServer(t).on(routeCreate, reply(status, "")).on(routeChat, events(
			`{"type":"tool_call","tool_call_id":"c1","name":"run_shell","args":{}}`, `{"type":"delta","text":"hi"}`, done))
		_, err := s.client(t).Create(t.Context(), Request{})
		assert.Equal(t, status, as[*NoDevRouteError](t, err).Answer.Status)

		session := s.session(t, Request{Task: "look", Model: "m", ChatFallback: true})
		assert.Equal(t, err, session.Fallback)
		frames, err := collect(t, session)
		require.NoError(t, err)
		assert.Contains(t, frames[0], "tools run on the server")
		assert.Equal(t, []string{"delta hi", "done"}, frames[1:])
		assert.ErrorIs(t, session.SendToolResult(t.Context(), ToolResult{CallID: "c1"}), ErrOneWay)
		assert.ErrorIs(t, session.Control(t.Context(), Pause, ""), ErrOneWay)
		assert.NoError(t, session.Close())
		require.Equal(t, []string{routeCreate, routeCreate, routeChat}, s.log())
		assert.JSONEq(t, `{"query":"look","forced_model_key":"m","agent_name":null,"model_pick_source":"manual"}`, s.sent(routeChat)[0])
	}
}

func TestChatStreamStartsTheTaskOnce(t *testing.T) {
	s := newServer(t).on(routeCreate, reply(404, "")).on(routeChat, events(`{"type":"delta","text":"hi"}`))
	session := s.session(t, Request{ChatFallback: true})
	for range 2 {
		_, err := collect(t, session)
		assert.ErrorIs(t, err, ErrIncomplete)
	}
	require.Len(t, s.sent(routeChat), 1)
	assert.Contains(t, s.sent(routeChat)[0], `"model_pick_source":"auto"`)
}
