package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
)

type object = map[string]any

// startCloud stands in for an agent's cloud: it asks for one tool, and repeats its output.
func startCloud(protocol int) *httptest.Server {
	outputs := make(chan string, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /agent/dev/sessions", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(object{"session_id": "demo", "protocol_version": protocol})
	})
	mux.HandleFunc("GET /agent/dev/sessions/demo/stream", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(frame object) {
			data, _ := json.Marshal(frame)
			fmt.Fprintf(w, "data: %s\n\n", data)
			w.(http.Flusher).Flush()
		}
		send(object{"seq": 1, "type": "session", "session_id": "demo", "protocol_version": protocol})
		send(object{"seq": 2, "type": "tool_call", "tool_call_id": "call-1", "name": "dsh_version", "args": object{}})
		select {
		case output := <-outputs:
			send(object{"seq": 3, "type": "delta", "text": "This host is on " + output + "."})
			send(object{"seq": 4, "type": "done", "ok": true})
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("POST /agent/dev/sessions/demo/tool-results", func(w http.ResponseWriter, r *http.Request) {
		var result struct{ Output string }
		if err := json.NewDecoder(r.Body).Decode(&result); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		outputs <- result.Output
	})
	mux.HandleFunc("DELETE /agent/dev/sessions/demo", func(http.ResponseWriter, *http.Request) {})
	return httptest.NewServer(mux)
}
