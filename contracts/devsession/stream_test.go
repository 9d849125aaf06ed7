package devsession

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func delta(seq int) string { return fmt.Sprintf(`{"type":"delta","seq":%d,"text":"%[1]d"}`, seq) }

func call(id, seq string) string {
	return `{"type":"tool_call","seq":` + seq + `,"tool_call_id":"` + id + `","name":"write_file","args":{}}`
}

// run reads a session whose stream connections get the answers of script.
func run(t *testing.T, script ...http.HandlerFunc) (frames, requests []string, err error) {
	s := newServer(t).on(routeStream, script...)
	frames, err = collect(t, s.session(t, Request{}))
	return frames, s.log()[1:], err
}

func TestReplayYieldsOnce(t *testing.T) {
	frames, _, err := run(t,
		events(delta(0), call("c1", "1"), call("c1", "1"), call("c2", "null")),
		events(delta(0), call("c1", "1"), call("c2", "null"), delta(2), done))
	require.NoError(t, err)
	assert.Equal(t, []string{"delta 0", "tool_call c1", "tool_call c2", "delta 2", "done"}, frames)
}

func TestDropResumesFromLastSeq(t *testing.T) {
	frames, requests, err := run(t,
		thenCut(events(delta(1))),
		reply(503, ""),
		raw("data: "+delta(2)+"\n\n"+`data: {"type":"delta","seq":3,"te`),
		events(delta(3), `{"type":"usage","seq":4}`),
		events(), events(),
		events(done))
	require.NoError(t, err)
	assert.Equal(t, []string{"delta 1", "delta 2", "delta 3", "done"}, frames)
	from := routeStream + "?last_seq="
	assert.Equal(t, []string{routeStream, from + "1", from + "1", from + "2", from + "4", from + "4", from + "4"}, requests)
}

func TestRetriesAreBounded(t *testing.T) {
	for _, answer := range []http.HandlerFunc{
		events(), events(delta(1)), events(`{"type":"delta","text":"no seq"}`, "[DONE]"), thenCut(events()), reply(429, ""),
	} {
		frames, requests, err := run(t, answer)
		assert.ErrorIs(t, err, ErrIncomplete)
		assert.NotContains(t, frames, "done")
		assert.Len(t, requests, 1+MaxRetries)
	}
}

func TestFailuresEndTheStream(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"HTTP 404":                       reply(404, ""),
		"JSON, not with events":          reply(200, `{"stream":false}`),
		`the task failed: "out of time"`: events(`{"type":"error","message":"out of time"}`, done),
		"the task failed":                events(`{"type":"done","ok":false}`, done),
		"a frame is over the limit":      events(strings.Repeat("x", MaxFrameSize+20), done),
		"names another session":          events(`{"type":"session","session_id":"s2","protocol_version":1}`, done),
	} {
		s := newServer(t).on(routeStream, answer)
		frames, err := collect(t, s.session(t, Request{ChatFallback: true}))
		assert.ErrorContains(t, err, want)
		assert.Empty(t, frames)
		assert.Len(t, s.sent(routeStream), 1)
		assert.Empty(t, s.sent(routeChat))
	}
}

func TestFailureIsFinal(t *testing.T) {
	s := newServer(t).on(routeStream, events(`{"type":"error","msg":"no","code":42,"ref_id":"r"}`), events(done))
	session := s.session(t, Request{})
	for range 2 {
		_, err := collect(t, session)
		assert.Equal(t, &TaskError{Message: "no", Code: "42", RefID: "r"}, err)
	}
}

func TestSessionFrameMustAgree(t *testing.T) {
	hello := func(version string) http.HandlerFunc {
		return events(`{"type":"session","seq":1,"protocol_version":` + version + `}`)
	}
	for _, script := range [][]http.HandlerFunc{{hello("2")}, {hello("1"), hello("2")}} {
		s := newServer(t).on(routeStream, script...)
		session, err := s.client(t, 1, 2).Create(t.Context(), Request{})
		require.NoError(t, err)
		_, err = collect(t, session)
		assert.Equal(t, &RefusalError{Reason: Inconsistent, Offered: "2", Accepted: []int{1}}, err)
		assert.Regexp(t, "v2.*v1; upgrade", err)
		assert.Len(t, s.sent(routeStream), len(script))
		assert.Len(t, s.sent(routeDelete), 1)
	}
}

func TestBadFieldIsAnError(t *testing.T) {
	for frame, field := range map[string]string{
		`{"type":"delta"}`:                                             "text",
		`{"type":"reasoning","text":7}`:                                "text",
		`{"type":"delta","text":"","seq":"1"}`:                         "seq",
		`{"type":"delta","text":"","seq":1.5}`:                         "seq",
		`{"type":"tool_call","name":"x","args":{}}`:                    "tool_call_id",
		`{"type":"tool_call","tool_call_id":"c","name":" ","args":{}}`: "name",
		`{"type":"tool_call","tool_call_id":"c","name":"x","args":""}`: "args",
		`{"type":"tool_result_ack"}`:                                   "tool_call_id",
		`{"type":"session"}`:                                           "protocol_version",
		`{"type":"session","protocol_version":"1"}`:                    "protocol_version",
		`{"type":"error"}`:                                             "msg",
		`{"type":"done","ok":"false"}`:                                 "ok",
		`{"type":"done","ok":null}`:                                    "ok",
		`{"type":"done","ok":false,"ok":true}`:                         "",
		`{"text":"x"}`:                                                 "type",
		`{"type":`:                                                     "",
	} {
		frames, requests, err := run(t, events(frame, done))
		assert.Equal(t, field, as[*FrameError](t, err).Field, frame)
		assert.ErrorContains(t, err, field)
		assert.Empty(t, frames)
		assert.Len(t, requests, 1)
	}
}

func TestOtherFrames(t *testing.T) {
	s := newServer(t).on(routeStream, events(`{"type":"usage","text":7,"seq":"x"}`, "", ":keep", `{"type":"devsession.fallback"}`,
		`{"type":"tool_result_ack","toolCallId":"c1"}`, `{"type":"delta","text":"\ud83d"}`, `{"type":"done","ok":true}`))
	want := []string{"usage", "tool_result_ack c1", "delta \ufffd", "done"}
	for other, want := range map[bool][]string{true: want, false: want[1:]} {
		frames, err := collect(t, s.session(t, Request{OtherFrames: other}))
		require.NoError(t, err)
		assert.Equal(t, want, frames)
	}
}

func TestSilenceIsADrop(t *testing.T) {
	s := newServer(t).on(routeStream, thenHang(nothing), thenHang(events(delta(1))), events(delta(1), done))
	session := s.session(t, Request{})
	session.transport.idleTimeout = 100 * time.Millisecond
	frames, err := collect(t, session)
	require.NoError(t, err)
	assert.Equal(t, []string{"delta 1", "done"}, frames)
}

func TestBreakAndGoOn(t *testing.T) {
	s := newServer(t).on(routeStream, thenHang(events(delta(1), delta(2), done)))
	session := s.session(t, Request{})
	for _, err := range session.Frames(t.Context()) {
		require.NoError(t, err)
		_, err = collect(t, session)
		assert.ErrorContains(t, err, "already being read")
		break
	}
	frames, err := collect(t, session)
	require.NoError(t, err)
	assert.Equal(t, []string{"delta 2", "done"}, frames)
	assert.Contains(t, s.log(), routeStream+"?last_seq=1")
}

func TestCancelStopsTheStream(t *testing.T) {
	// The cancellation comes between frames, during a read, and during a wait.
	for _, row := range []struct {
		answer http.HandlerFunc
		after  time.Duration
	}{{events(delta(1), done), 0}, {thenHang(events(delta(1))), 10 * time.Millisecond}, {events(delta(1)), 10 * time.Millisecond}} {
		session := newServer(t).on(routeStream, row.answer).session(t, Request{})
		session.transport.retryDelay = time.Hour
		ctx, cancel := context.WithCancel(t.Context())
		var errs []error
		for _, err := range session.Frames(ctx) {
			if errs = append(errs, err); row.after == 0 {
				cancel()
			}
			time.AfterFunc(row.after, cancel)
		}
		cancel()
		assert.Equal(t, []error{nil, context.Canceled}, errs)
	}
}

func BenchmarkStream(b *testing.B) {
	const count = 10_000
	var frames []string
	for seq := range count {
		frames = append(frames, fmt.Sprintf(`{"type":"delta","seq":%d,"text":"some words of a reply, as a model streams them"}`, seq))
	}
	s := newServer(b).on(routeStream, events(append(frames, done)...))
	b.SetBytes(int64(len(strings.Join(frames, "\n\ndata: "))))
	b.ReportAllocs()
	for b.Loop() {
		for _, err := range s.session(b, Request{}).Frames(b.Context()) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "frames/s")
}
