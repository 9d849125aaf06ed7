package dshclient_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts/dshclient"
)

// The tests in this file need Go alone. They play what a real release cannot be made to do on cue.

const (
	fakeVersion = "1.2.3-rc.4"
	secret      = "s3cr3t-Value"
)

// TestMain makes the test program a Harness, if FAKE_DSH says of which kind.
func TestMain(m *testing.M) {
	switch kind := os.Getenv("FAKE_DSH"); {
	case kind == "":
		m.Run()
	case os.Args[1] == "--version":
		fmt.Print(fakeVersion + "\r\n")
	case kind == "broken":
		fmt.Fprint(os.Stderr, strings.Repeat("noise ", 50_000), "\x1b[31mno such row\x1b[0m at http://127.0.0.1/?token="+secret+"\n")
		os.Exit(7)
	default:
		serveSDK()
	}
}

// A log numbers the records of a Session.
type log struct {
	records []object
	added   func(object)
}

func (l *log) add(kind string, data object) {
	l.records = append(l.records, object{"type": kind, "seq": len(l.records), "time": 1, "data": data})
	l.added(l.records[len(l.records)-1])
}

func (l *log) enqueue(index int, id string) {
	l.add("agent/inbox/spliced", object{"target": "next-turn", "start": index, "inserted": []object{{"id": id, "source": object{"rpcId": id}}}})
}

// begin starts a turn, which takes the first prompt in the inbox.
func (l *log) begin() {
	l.add("turn/start", object{})
	l.add("agent/inbox/spliced", object{"target": "next-turn", "start": 0, "removedCount": 1, "inserted": []object{}})
	l.add("step/start", object{})
}

func (l *log) finish(text, reason string) {
	l.add("assistant/message", object{"message": object{"content": []object{{"type": "text", "text": text}}}})
	l.add("turn/end", object{"reason": object{"kind": reason}})
}

// serveSDK answers each prompt as its text says. The records come before the reply, as they really do.
func serveSDK() {
	out := json.NewEncoder(os.Stdout)
	fmt.Println("a plugin's own line")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID, Method string
			Params     struct {
				SessionID     string
				ContentBlocks []struct{ Text string }
			}
		}
		_ = json.Unmarshal(lines.Bytes(), &request)
		reply := sync.OnceFunc(func() { _ = out.Encode(object{"id": request.ID, "result": object{"messageId": "mine"}}) })
		if request.Method == "initialize" {
			reply()
			continue
		} else if request.Method != "session/prompt" {
			_ = out.Encode(object{"id": request.ID, "error": object{"code": -32603, "message": "unknown DeepSeek Harness SDK runtime method: " + request.Method}})
			continue
		}
		l := &log{added: func(record object) {
			_ = out.Encode(object{"method": "session.event", "params": object{"sessionId": request.Params.SessionID, "event": record}})
		}}
		l.enqueue(0, "mine")
		switch request.Params.ContentBlocks[0].Text {
		case "overtaken":
			l.enqueue(0, "before")
			l.enqueue(2, "after")
			for _, text := range []string{"before", "mine", "after"} {
				l.begin()
				l.finish(text, map[string]string{"before": "max-tokens", "mine": "completed", "after": "error"}[text])
			}
		case "parked":
			l.enqueue(0, "before")
			l.begin()
			l.finish("before", "error")
		case "withdrawn":
			l.add("agent/inbox/spliced", object{"target": "next-turn", "start": 0, "removedCount": 1, "outcome": "canceled"})
		case "cut short":
			l.begin()
			l.finish("half", "max-tokens")
		case "ask":
			l.begin()
			reply()
			_ = out.Encode(object{"id": 1, "method": "approval/request"})
			lines.Scan()
			l.finish(lines.Text(), "completed")
		case "flood":
			l.begin()
			reply()
			for i := range 4000 {
				l.add("assistant/chunk", object{"chunk": object{"type": "reasoning-delta", "text": strings.Repeat("x", 8<<10), "index": i}})
			}
			l.finish("done", "completed")
		case "hang":
			l.begin()
		case "die":
			l.begin()
			reply()
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(3)
		}
		reply()
	}
}

func fakeOptions(kind string) dshclient.Options {
	return dshclient.Options{Command: os.Args[0], Env: []string{"FAKE_DSH=" + kind, "GORACE=atexit_sleep_ms=0"}}
}

func startFake(t *testing.T) (*dshclient.Harness, *dshclient.Session) {
	h, err := dshclient.Start(t.Context(), contractOf(fakeVersion), fakeOptions("sdk"))
	require.NoError(t, err)
	closeAtEnd(t, h)
	return h, newSession(t, h)
}

func TestStartSaysWhyItFails(t *testing.T) {
	start := func(options dshclient.Options) error {
		_, err := dshclient.Start(t.Context(), contractOf(fakeVersion), options)
		return err
	}
	_, err := dshclient.Start(t.Context(), contractOf("1.2.3"), fakeOptions("broken"))
	require.ErrorIs(t, err, dshclient.ErrOtherRelease)
	require.ErrorIs(t, start(dshclient.Options{Command: "no-such-dsh"}), exec.ErrNotFound)
	require.ErrorIs(t, start(dshclient.Options{Command: os.Args[0], Dir: "no-such-folder"}), os.ErrNotExist)
	require.ErrorIs(t, start(dshclient.Options{OnApproval: func(context.Context, dshclient.Approval) bool { return true }}), errors.ErrUnsupported)

	for _, transport := range []dshclient.Transport{dshclient.Stdio, dshclient.Web} {
		options := fakeOptions("broken")
		options.Transport = transport
		var exit *dshclient.ProcessError
		require.ErrorAs(t, start(options), &exit)
		assert.Equal(t, 7, exit.ExitCode)
		assert.True(t, strings.HasSuffix(exit.Stderr, "noise no such row at http://127.0.0.1/?token="))
		assert.Less(t, len(exit.Stderr), 10_000)
	}

	options := fakeOptions("sdk")
	options.Transport = dshclient.Web // It never prints an address.
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err = dshclient.Start(ctx, contractOf(fakeVersion), options)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestRunReturnsThePromptsOwnTurn(t *testing.T) {
	h, _ := startFake(t)
	turn, err := newSession(t, h).Run(t.Context(), "overtaken")
	require.NoError(t, err)
	assert.Equal(t, "mine", turn.Text)
	requireWholeTurn(t, turn.Records)

	for prompt, want := range map[string][2]string{"parked": {"parked"}, "withdrawn": {"withdrawn"}, "cut short": {"max-tokens", "half"}} {
		turn, err := newSession(t, h).Run(t.Context(), prompt)
		var failure *dshclient.TurnError
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, want, [2]string{failure.Reason, turn.Text})
	}
}

func TestStdioSaysWhatItCannotDo(t *testing.T) {
	h, session := startFake(t)
	_, err := h.Resume(t.Context(), "stored")
	require.ErrorIs(t, err, errors.ErrUnsupported)
	_, err = h.Call(t.Context(), "session/list", nil)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	turn, err := session.Run(t.Context(), "ask")
	require.NoError(t, err)
	assert.Contains(t, turn.Text, `"code":-32601`)

	for _, err := range session.Stream(t.Context(), "hang") {
		require.NoError(t, err)
		break
	}
	_, err = session.Run(t.Context(), "overtaken")
	require.ErrorIs(t, err, dshclient.ErrClosed)
}

func TestADeadProcessEndsTheTurn(t *testing.T) {
	_, session := startFake(t)
	turn, err := session.Run(t.Context(), "die")
	require.Equal(t, &dshclient.ProcessError{ExitCode: 3, Stderr: "out of memory"}, err)
	assert.Len(t, turn.Records, 4)
}

func TestASlowReaderCostsLittleMemory(t *testing.T) {
	_, session := startFake(t)
	seq := int64(0)
	for event, err := range session.Stream(t.Context(), "flood") {
		require.NoError(t, err)
		require.Equal(t, seq, event.Record.Seq)
		if seq++; seq == 1 {
			_, err := session.Run(t.Context(), "overtaken") // It returns after all 32 MB have come.
			require.NoError(t, err)
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			assert.Less(t, memory.HeapAlloc, uint64(12<<20))
		}
	}
	assert.EqualValues(t, 4006, seq)
}

// A fakeWeb is a web server with one Session.
type fakeWeb struct {
	url     string
	release atomic.Value
	prompts atomic.Int32
	// onPrompt plays a prompt. The server hangs up on the request afterwards, with no reply.
	onPrompt func(l *log, id string)

	mu        sync.Mutex
	log       log
	followers []*websocket.Conn
}

func newFakeWeb(t *testing.T) *fakeWeb {
	f := &fakeWeb{}
	f.release.Store(fakeVersion)
	f.log.added = func(record object) {
		for _, conn := range f.followers {
			_ = wsjson.Write(t.Context(), conn, object{"type": "item", "value": object{"type": "event", "event": record}})
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		if token := r.URL.Query().Get("token"); token != "" && token != secret {
			http.Error(w, "not valid: "+token, http.StatusUnauthorized)
		} else if release := f.release.Load(); release != "" {
			fmt.Fprintf(w, `<script>globalThis["__DSH_BOOT__"] = {"rev":"a","release":{"version":%q}}</script>`, release)
		}
	})
	mux.HandleFunc("POST /api/session/create", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"result":{"ok":true,"value":{"sessionId":"s"}}}`)
	})
	mux.HandleFunc("POST /api/session/list", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"result":{"ok":true,"value":{"items":[]}}}`)
	})
	mux.HandleFunc("POST /api/session/prompt", func(_ http.ResponseWriter, r *http.Request) {
		var call struct {
			Payload struct {
				Args struct{ Request struct{ RequestID string } }
			}
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&call))
		f.prompts.Add(1)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.onPrompt(&f.log, call.Payload.Args.Request.RequestID)
		panic(http.ErrAbortHandler)
	})
	mux.HandleFunc("POST /api/files/{path}", func(w http.ResponseWriter, r *http.Request) {
		form := multipart.NewWriter(w)
		w.Header().Set("Content-Type", form.FormDataContentType())
		_ = form.WriteField("bytes-0", "\x00\xff\x01")
		_ = form.WriteField("metadata", `{"result":{"ok":true,"value":{"size":9007199254740993,"files":[null]}},"attachments":[{"part":"bytes-0","path":["files",`+r.PathValue("path")+`]}]}`)
		_ = form.Close()
	})
	mux.HandleFunc("/api/remote.mux", f.stream)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.url = server.URL + "/?token=" + secret
	return f
}

func (f *fakeWeb) stream(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer conn.CloseNow() //nolint:errcheck // The client may have gone.
	send := func(frame object) { _ = wsjson.Write(r.Context(), conn, frame) }
	for {
		var frame struct {
			Type, Endpoint string
			Value          any
			Payload        struct {
				Args struct{ Request struct{ MaxMessages int } }
			}
		}
		switch err := wsjson.Read(r.Context(), conn, &frame); {
		case err != nil:
			return
		case frame.Type != "open":
			send(object{"type": frame.Type, "value": frame.Value})
		case frame.Endpoint == "$events":
			send(object{"type": "item", "value": object{"type": "ready", "clientId": "c"}})
		case frame.Endpoint == "session/follow":
			f.mu.Lock()
			var entries []object
			for _, record := range f.log.records[max(len(f.log.records)-frame.Payload.Args.Request.MaxMessages, 0):] {
				entries = append(entries, object{"type": "event", "event": record})
			}
			send(object{"type": "item", "value": object{"type": "snapshot", "cursor": len(f.log.records) - 1, "records": entries}})
			f.followers = append(f.followers, conn)
			f.mu.Unlock()
		case frame.Endpoint != "echo/all":
			send(object{"type": "error", "error": object{"code": "gateway/unknown", "message": "No.", "details": object{}}})
		}
	}
}

func connectTo(t *testing.T, url string, timeout time.Duration) *dshclient.Harness {
	h, err := dshclient.Connect(t.Context(), contractOf(fakeVersion), url, dshclient.Options{ReconnectTimeout: timeout})
	require.NoError(t, err)
	closeAtEnd(t, h)
	return h
}

func TestConnectDoesNotGuessTheRelease(t *testing.T) {
	f := newFakeWeb(t)
	for _, test := range []struct {
		told, stated string
		want         error
	}{
		{"", "", dshclient.ErrUnknownRelease},
		{"", fakeVersion, nil},
		{"", "9.9.9", dshclient.ErrOtherRelease},
		{"9.9.9", fakeVersion, dshclient.ErrOtherRelease},
		{fakeVersion, "9.9.9", dshclient.ErrOtherRelease},
	} {
		f.release.Store(test.told)
		h, err := dshclient.Connect(t.Context(), contractOf(fakeVersion), f.url, dshclient.Options{Release: test.stated})
		if require.ErrorIs(t, err, test.want, test); err == nil {
			require.NoError(t, h.Close())
		}
	}

	f.release.Store(fakeVersion)
	session := newSession(t, connectTo(t, f.url, patience))
	f.release.Store("9.9.9")
	_, err := session.Run(t.Context(), "hi")
	require.ErrorIs(t, err, dshclient.ErrOtherRelease)
	assert.Zero(t, f.prompts.Load())
}

func TestNoErrorHoldsTheToken(t *testing.T) {
	f := newFakeWeb(t)
	line := newRelay(t, f.url)
	line.setDown(true)
	for _, url := range []string{f.url + "x", line.URL, "\n" + f.url, strings.TrimPrefix(f.url, "http://"), strings.Replace(f.url, "/?", "/none?", 1)} {
		_, err := dshclient.Connect(t.Context(), contractOf(fakeVersion), url, dshclient.Options{})
		require.Error(t, err)
		assert.NotContains(t, fmt.Sprintf("%v %#[1]v", err), secret)
	}
}

func TestAPromptIsNeverSentTwice(t *testing.T) {
	t.Run("it had arrived", func(t *testing.T) {
		f := newFakeWeb(t)
		f.onPrompt = func(l *log, id string) {
			l.enqueue(0, id)
			_ = f.followers[0].CloseNow()
			l.begin()
			l.finish("Done.", "completed")
		}
		turn, err := newSession(t, connectTo(t, f.url, patience)).Run(t.Context(), "hi")
		require.NoError(t, err)
		assert.Equal(t, "Done.", turn.Text)
		requireWholeTurn(t, turn.Records)
		assert.EqualValues(t, 1, f.prompts.Load())
	})
	t.Run("it was lost", func(t *testing.T) {
		f := newFakeWeb(t)
		f.onPrompt = func(*log, string) {}
		_, err := newSession(t, connectTo(t, f.url, 100*time.Millisecond)).Run(t.Context(), "hi")
		require.ErrorIs(t, err, dshclient.ErrDisconnected)
		assert.EqualValues(t, 1, f.prompts.Load())
	})
}

func TestAConnectionThatStaysLostEndsTheTurn(t *testing.T) {
	f := newFakeWeb(t)
	line := newRelay(t, f.url)
	f.onPrompt = func(l *log, id string) { l.enqueue(0, id); l.begin() }
	var last error
	for _, last = range newSession(t, connectTo(t, line.URL, 100*time.Millisecond)).Stream(t.Context(), "hi") {
		line.setDown(true)
	}
	require.ErrorIs(t, last, dshclient.ErrDisconnected)
}

func TestEndpointsTakeItemsAndGiveBytes(t *testing.T) {
	h := connectTo(t, newFakeWeb(t).url, patience)
	result, err := h.Call(t.Context(), "files/0", nil)
	require.NoError(t, err)
	assert.Equal(t, `{"files":["AP8B"],"size":9007199254740993}`, string(result))
	for _, place := range []string{"1", "-1", "true"} {
		_, err = h.Call(t.Context(), "files/"+place, nil)
		require.ErrorContains(t, err, "not whole")
	}

	read := func(endpoint string, input ...any) (items []string, last error) {
		for item, err := range h.Stream(t.Context(), endpoint, nil, slices.Values(input)) {
			if last = err; err == nil {
				items = append(items, string(item))
			}
		}
		return items, last
	}
	items, err := read("echo/all", 1, "two")
	require.NoError(t, err)
	assert.Equal(t, []string{"1", `"two"`}, items)
	_, err = read("echo/all", func() {})
	require.ErrorAs(t, err, new(*json.UnsupportedTypeError))
	_, err = read("no/such")
	require.Equal(t, &dshclient.RemoteError{Code: "gateway/unknown", Message: "No.", Details: json.RawMessage("{}")}, err)
}

func TestUsersLinkOnlyTheModulesThatTheManualNames(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".").Output()
	require.NoError(t, err)
	named := []string{"github.com/dshlock/dshlock", "github.com/coder/websocket", "github.com/go-json-experiment/json", "github.com/klauspost/compress"}
	assert.Subset(t, named, strings.Fields(string(output)))
}
