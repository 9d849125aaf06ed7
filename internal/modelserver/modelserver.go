// Package modelserver stands in for DeepSeek's API, so that a Harness can run a turn with no key
// and no network. It speaks chat completions, and the Messages protocol of later releases.
package modelserver

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Reply is one answer of the model. Its texts are streamed in pieces of four characters.
type Reply struct {
	Reasoning, Text string
	// Tool names a tool to call, and Arguments holds the call's JSON.
	Tool, Arguments string
	// These are reported as the usage. InputTokens does not count those that were cached.
	InputTokens, CachedTokens, OutputTokens int
	// Pause is the wait after each piece. It ends early if the Harness hangs up.
	Pause time.Duration
	// Status, if set, is an HTTP status to fail with, in place of an answer.
	Status int
}

// Hello is the reply to a request for which no other is queued.
var Hello = Reply{Text: "Hello from the test model.", InputTokens: 11, OutputTokens: 7}

// A Server is a model on loopback.
type Server struct {
	// URL is the value for DEEPSEEK_BASE_URL.
	URL string

	http    http.Server
	mu      sync.Mutex
	replies []Reply
	calls   int
}

// Start starts a server on a free port.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String()}
	s.http.Handler = http.HandlerFunc(s.serve)
	go func() { _ = s.http.Serve(listener) }() // It ends when the server is closed.
	return s, nil
}

// Close stops the server, and the replies that it is sending.
func (s *Server) Close() { _ = s.http.Close() }

// Queue adds replies for the agent's next steps. A request that offers no
// tools, such as that for a Session's title, takes none of them.
func (s *Server) Queue(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, replies...)
}

// next returns the reply to a request, and an id for its tool call.
func (s *Server) next(fromAgent bool) (reply Reply, callID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !fromAgent || len(s.replies) == 0 {
		return Hello, ""
	}
	reply, s.replies = s.replies[0], s.replies[1:]
	s.calls++
	return reply, fmt.Sprint("call_", s.calls)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var request struct{ Tools []json.RawMessage }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply, callID := s.next(len(request.Tools) > 0)
	if reply.Status != 0 {
		http.Error(w, `{"error": {"message": "The test model refuses."}}`, reply.Status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out := stream{w, r, reply, callID}
	if strings.HasSuffix(r.URL.Path, "/messages") {
		out.messages()
	} else {
		out.chatCompletions()
	}
}

type object = map[string]any

// A stream writes one reply as server-sent events.
type stream struct {
	w       http.ResponseWriter
	request *http.Request
	reply   Reply
	callID  string
}

func (s stream) send(event object) {
	data, _ := json.Marshal(event) // Strings and numbers always encode.
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", data)
}

// pieces calls send with each piece of a text.
func (s stream) pieces(text string, send func(piece string)) {
	for piece := range slices.Chunk([]rune(text), 4) {
		send(string(piece))
		if s.reply.Pause > 0 {
			_ = http.NewResponseController(s.w).Flush()
			select {
			case <-time.After(s.reply.Pause):
			case <-s.request.Context().Done():
				return
			}
		}
	}
}

func (s stream) chatCompletions() {
	delta := func(delta object) { s.send(object{"choices": []object{{"index": 0, "delta": delta}}}) }
	s.pieces(s.reply.Reasoning, func(piece string) { delta(object{"reasoning_content": piece}) })
	s.pieces(s.reply.Text, func(piece string) { delta(object{"content": piece}) })
	finish := "stop"
	if s.reply.Tool != "" {
		finish = "tool_calls"
		delta(object{"tool_calls": []object{{"index": 0, "id": s.callID, "type": "function", "function": object{"name": s.reply.Tool}}}})
		s.pieces(s.reply.Arguments, func(piece string) {
			delta(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": piece}}}})
		})
	}
	s.send(object{
		"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}},
		"usage":   object{"prompt_tokens": s.reply.InputTokens + s.reply.CachedTokens, "prompt_cache_hit_tokens": s.reply.CachedTokens, "completion_tokens": s.reply.OutputTokens},
	})
	_, _ = fmt.Fprint(s.w, "data: [DONE]\n\n")
}

func (s stream) messages() {
	block := func(index int, start object, deltaType, key, text string) {
		if text == "" {
			return
		}
		s.send(object{"type": "content_block_start", "index": index, "content_block": start})
		s.pieces(text, func(piece string) {
			s.send(object{"type": "content_block_delta", "index": index, "delta": object{"type": deltaType, key: piece}})
		})
		s.send(object{"type": "content_block_stop", "index": index})
	}
	s.send(object{"type": "message_start", "message": object{"usage": object{"input_tokens": s.reply.InputTokens, "cache_read_input_tokens": s.reply.CachedTokens}}})
	block(0, object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", s.reply.Reasoning)
	block(1, object{"type": "text", "text": ""}, "text_delta", "text", s.reply.Text)
	stop := "end_turn"
	if s.reply.Tool != "" {
		stop = "tool_use"
		block(2, object{"type": stop, "id": s.callID, "name": s.reply.Tool, "input": object{}}, "input_json_delta", "partial_json", s.reply.Arguments)
	}
	s.send(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": s.reply.OutputTokens}})
	s.send(object{"type": "message_stop"})
}
