package devsession

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const taskFailed = `{"type":"task_failed","task_id":"t1","msg":"no disk"}`

func chatServer(t *testing.T, answer http.HandlerFunc) *server {
	return newServer(t).on(routeCreate, reply(404, "")).on(routeChat, answer)
}

func TestAFailureOnTheChatStreamIsNoSuccess(t *testing.T) {
	for _, c := range []struct {
		frames  []string
		message string
	}{
		{[]string{taskFailed, done}, "no disk"},
		{[]string{`{"type":"task_failed"}`, done}, ""},
		{[]string{done, taskFailed}, "no disk"},
		{[]string{done, `{"type":"error","msg":"late"}`}, "late"},
	} {
		session := chatServer(t, events(c.frames...)).session(t, Request{ChatFallback: true, OtherFrames: true})
		for range 2 {
			frames, err := collect(t, session)
			assert.Equal(t, c.message, as[*TaskError](t, err).Message)
			assert.NotContains(t, frames, "done")
		}
	}
}

func TestAChatStreamThatStaysOpenAfterDone(t *testing.T) {
	session := chatServer(t, thenHang(events(done))).session(t, Request{ChatFallback: true})
	frames, err := collect(t, session)
	require.NoError(t, err)
	assert.Equal(t, []string{"done"}, frames[1:])
	frames, err = collect(t, session)
	assert.NoError(t, err)
	assert.Empty(t, frames)
}

func TestInADevSessionDoneDecides(t *testing.T) {
	frames, err := collect(t, newServer(t).on(routeStream, events(taskFailed, done)).session(t, Request{OtherFrames: true}))
	require.NoError(t, err)
	assert.Equal(t, []string{"task_failed", "done"}, frames)
}

func TestAChatThatIsNotStreamed(t *testing.T) {
	const routeWhole = "POST /agent/chat"
	s := chatServer(t, reply(200, `{"stream": false}`)).on(routeWhole, reply(200, `{"response":"hi"}`), reply(200, `{"detail":"no"}`))
	frames, err := collect(t, s.session(t, Request{Task: "look", ChatFallback: true}))
	require.NoError(t, err)
	assert.Equal(t, []string{"delta hi", "done"}, frames[1:])
	assert.JSONEq(t, s.sent(routeChat)[0], s.sent(routeWhole)[0])

	_, err = collect(t, s.session(t, Request{ChatFallback: true}))
	assert.ErrorContains(t, err, `it has no "response"`)

	// Any other answer may mean that the task has run.
	s.on(routeChat, reply(200, `{"response":"hi"}`))
	_, err = collect(t, s.session(t, Request{ChatFallback: true}))
	assert.ErrorContains(t, err, "answered with JSON")
	assert.Len(t, s.sent(routeWhole), 2)
}

func TestAToolCallWithNoArguments(t *testing.T) {
	for _, args := range []string{``, `,"args":null`} {
		frame, err := decodeFrame([]byte(`{"type":"tool_call","tool_call_id":"c","name":"git_status"` + args + `}`))
		require.NoError(t, err)
		assert.Equal(t, "{}", string(frame.Call.Args))
	}
}
