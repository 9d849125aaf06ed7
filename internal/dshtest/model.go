package dshtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Reply is one answer of the model. Its texts are streamed a few characters at a time.
type Reply struct {
	Reasoning, Text string
	// Tool names a tool to call, and Arguments holds the call's JSON.
	Tool, Arguments string
	// InputTokens and OutputTokens are reported as the usage.
	InputTokens, OutputTokens int
}

// Hello is the reply to a request for which no other is queued.
var Hello = Reply{Text: "Hello from the test model.", InputTokens: 11, OutputTokens: 7}

// A Model is a chat-completions server on loopback.
type Model struct {
	URL string

	mu      sync.Mutex
	replies []Reply
	calls   int
}

// NewModel starts a server, which stops when the test ends.
func NewModel(t testing.TB) *Model {
	model := &Model{}
	server := httptest.NewServer(http.HandlerFunc(model.serve))
	t.Cleanup(server.Close)
	model.URL = server.URL
	return model
}

// Queue adds replies for the agent's next steps. A request that offers no
// tools, such as that for a Session's title, takes none of them.
func (m *Model) Queue(replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = append(m.replies, replies...)
}

// next returns the reply to a request, and an id for its tool call.
func (m *Model) next(fromAgent bool) (reply Reply, callID string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !fromAgent || len(m.replies) == 0 {
		return Hello, ""
	}
	reply, m.replies = m.replies[0], m.replies[1:]
	m.calls++
	return reply, fmt.Sprint("call_", m.calls)
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	var request struct{ Tools []json.RawMessage }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply, callID := m.next(len(request.Tools) > 0)

	type object = map[string]any
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		data, _ := json.Marshal(chunk) // Strings and numbers always encode.
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	delta := func(delta object) { send(object{"choices": []object{{"index": 0, "delta": delta}}}) }
	for piece := range slices.Chunk([]rune(reply.Reasoning), 4) {
		delta(object{"reasoning_content": string(piece)})
	}
	for piece := range slices.Chunk([]rune(reply.Text), 4) {
		delta(object{"content": string(piece)})
	}
	finish := "stop"
	if reply.Tool != "" {
		finish = "tool_calls"
		delta(object{"tool_calls": []object{{"index": 0, "id": callID, "type": "function", "function": object{"name": reply.Tool}}}})
		for piece := range slices.Chunk([]rune(reply.Arguments), 4) {
			delta(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": string(piece)}}}})
		}
	}
	send(object{
		"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}},
		"usage":   object{"prompt_tokens": reply.InputTokens, "completion_tokens": reply.OutputTokens},
	})
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}
