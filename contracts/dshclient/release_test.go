//go:build unix

package dshclient_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts/baseline"
	"github.com/dshlock/dshlock/contracts/dshclient"
	"github.com/dshlock/dshlock/contracts/sessionlog"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/modelserver"
	"github.com/dshlock/dshlock/internal/proctree"
)

// The tests in this file run the makers' own releases.

// A release is one of them in a scratch home.
type release struct {
	*dshtest.Home
	version string
	options dshclient.Options
	pidFile string
}

func newRelease(t testing.TB, version string, transport dshclient.Transport) *release {
	r := &release{Home: dshtest.NewHomeOn(t, version), version: version, pidFile: filepath.Join(t.TempDir(), "pid")}
	// The script tells the process's id.
	script := filepath.Join(t.TempDir(), "dsh")
	require.NoError(t, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\necho $$ >%q\nexec %q \"$@\"\n", r.pidFile, r.Command), 0o700))
	r.options = dshclient.Options{Command: script, Transport: transport, Home: r.Dir, Dir: r.Workspace, Env: r.Env}
	if transport == dshclient.Web {
		r.options.Patches = r.Patches // The SDK's profile runs as the wheel has it.
	}
	return r
}

func onEach(t *testing.T, test func(*testing.T, *release), transports ...dshclient.Transport) {
	for _, version := range []string{dshtest.Baseline, dshtest.Latest} {
		for _, transport := range transports {
			t.Run(version+[]string{"/stdio", "/web"}[transport], func(t *testing.T) { test(t, newRelease(t, version, transport)) })
		}
	}
}

func (r *release) start(t *testing.T) *dshclient.Harness {
	h, err := dshclient.Start(t.Context(), contractOf(r.version), r.options)
	require.NoError(t, err)
	pid := readPID(t, r.pidFile)
	t.Cleanup(func() { assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH, "the process is left") })
	closeAtEnd(t, h)
	return h
}

func readPID(t *testing.T, file string) (pid int) {
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	}, patience, 10*time.Millisecond)
	return pid
}

// serve runs the web server apart from any client, and returns its URL.
func (r *release) serve(t *testing.T) string {
	args := []string{"--profile", "web"}
	for _, patch := range r.Patches {
		args = append(args, "--patch", patch)
	}
	cmd := exec.Command(r.Command, append(args, "--no-open", "--port", "0")...)
	cmd.Dir, cmd.Env = r.Workspace, r.Env
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, proctree.Start(cmd))
	t.Cleanup(func() { _, _ = proctree.Kill(cmd), cmd.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "dsh web: "); ok {
			return strings.Fields(address)[0]
		}
	}
	require.FailNow(t, "the server printed no address")
	return ""
}

// escalate is a call of a tool that needs approval.
func escalate(command string) dshtest.Reply {
	arguments, _ := json.Marshal(object{"command": command, "description": "Run it", "sandbox_permissions": "danger-full-access", "justification": "The test needs it."})
	return dshtest.Reply{Tool: "bash", Arguments: string(arguments)}
}

var (
	// endless is a reply that goes on until it is stopped.
	endless = dshtest.Reply{Text: strings.Repeat("more", 50_000), Pause: 10 * time.Millisecond}
	colour  = dshtest.Reply{Tool: "ask_user_question", Arguments: `{"questions":[{"id":"c","question":"Which colour?","options":[{"label":"red"},{"label":"blue"}]}]}`}
)

// counting returns a text in which each piece differs from its neighbours.
func counting(pieces int) string {
	var text strings.Builder
	for i := range pieces {
		fmt.Fprintf(&text, "%03d ", i%1000)
	}
	return text.String() + "end"
}

// collect reads a stream to its end, and shows each event to watch.
func collect(t *testing.T, session *dshclient.Session, prompt string, watch func(dshclient.Event)) (turn dshclient.Turn) {
	var text strings.Builder
	for event, err := range session.Stream(t.Context(), prompt) {
		require.NoError(t, err)
		if text.WriteString(event.Text); event.Record != nil {
			turn.Records = append(turn.Records, *event.Record)
		}
		watch(event)
	}
	turn.Text = text.String()
	return turn
}

// underWay begins an endless turn, and returns the channel for its error once it is under way.
func underWay(ctx context.Context, t *testing.T, r *release, session *dshclient.Session) <-chan error {
	r.Model.Queue(endless)
	result, begun := make(chan error, 1), make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	go func() {
		defer begin()
		var last error
		for event, err := range session.Stream(ctx, "go on") {
			// The latest release sends no text over Stdio before the end.
			silent := r.version == dshtest.Latest && r.options.Transport == dshclient.Stdio
			if last = err; event.Text != "" || silent && event.Record != nil && event.Record.Type == "step/start" {
				begin()
			}
		}
		result <- last
	}()
	<-begun
	require.Empty(t, result)
	return result
}

func TestReleaseRunsPrompts(t *testing.T) {
	onEach(t, func(t *testing.T, r *release) {
		_, err := dshclient.Start(t.Context(), contractOf("0.1.5-rc.1"), r.options)
		require.ErrorIs(t, err, dshclient.ErrOtherRelease)
		require.ErrorContains(t, err, `dshlock compat --to "`+r.version)

		h := r.start(t)
		session := newSession(t, h)
		t.Run("a tool", func(t *testing.T) {
			require.NoError(t, os.WriteFile(filepath.Join(r.Workspace, "note"), []byte("forty-two"), 0o600))
			r.Model.Queue(dshtest.Reply{Text: "Let me look.", Tool: "read", Arguments: `{"file_path":"note"}`}, dshtest.Reply{Reasoning: "Hm.", Text: "It is 42 🎉"})
			turn, err := session.Run(t.Context(), "What is in the note?")
			require.NoError(t, err)
			assert.Equal(t, "It is 42 🎉", turn.Text)
			assert.Contains(t, dataOf(turn.Records, "tool/result"), "forty-two")
			requireWholeTurn(t, turn.Records)
		})
		t.Run("a failed turn", func(t *testing.T) {
			r.Model.Queue(dshtest.Reply{Status: http.StatusUnauthorized})
			_, err := session.Run(t.Context(), "hi")
			var failure *dshclient.TurnError
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, []string{"error", "AUTH"}, []string{failure.Reason, failure.Code})
		})
		t.Run("no handlers", func(t *testing.T) {
			r.Model.Queue(escalate("touch made"), colour)
			turn, err := session.Run(t.Context(), "hi")
			require.NoError(t, err)
			assert.Regexp(t, "rejected|unavailable", dataOf(turn.Records, "approval/decided"))
			assert.NoFileExists(t, filepath.Join(r.Workspace, "made"))
			assert.Equal(t, 2, strings.Count(dataOf(turn.Records, "tool/result"), `"isError":true`))
		})
		t.Run("a slow reader", func(t *testing.T) {
			text := counting(2000)
			r.Model.Queue(dshtest.Reply{Text: text})
			// The reader stands still until its turn has ended and the next has run.
			wait := sync.OnceFunc(func() {
				next, err := session.Run(t.Context(), "next")
				require.NoError(t, err)
				assert.Equal(t, dshtest.Hello.Text, next.Text)
			})
			pieces := 0
			turn := collect(t, session, "count", func(event dshclient.Event) {
				if wait(); event.Text != "" {
					pieces++
				}
			})
			assert.Equal(t, text, turn.Text)
			assert.Equal(t, r.version == dshtest.Latest && r.options.Transport == dshclient.Stdio, pieces == 1)
			requireWholeTurn(t, turn.Records)
		})
		t.Run("many at once", func(t *testing.T) {
			var all sync.WaitGroup
			for i := range 12 {
				session := newSession(t, h)
				for j := range 2 {
					all.Go(func() {
						prompt := fmt.Sprintf("prompt %d of %d.", j, i)
						turn, err := session.Run(t.Context(), prompt)
						assert.NoError(t, err)
						assert.Equal(t, dshtest.Hello.Text, turn.Text)
						assert.Contains(t, dataOf(turn.Records, "user/message"), prompt)
					})
				}
			}
			all.Wait()
		})

		result := underWay(t.Context(), t, r, session)
		require.NoError(t, h.Close())
		require.ErrorIs(t, <-result, dshclient.ErrClosed)
		_, err = h.NewSession(t.Context())
		require.ErrorIs(t, err, dshclient.ErrClosed)

		// The model is a new one, as that turn may have ended before it took its reply.
		r.Model, err = modelserver.Start()
		require.NoError(t, err)
		defer r.Model.Close()
		r.options.Env = append(r.options.Env, "DEEPSEEK_BASE_URL="+r.Model.URL)
		h = r.start(t)
		resumed, err := h.Resume(t.Context(), session.ID)
		if r.version == dshtest.Baseline && r.options.Transport == dshclient.Stdio {
			require.ErrorIs(t, err, errors.ErrUnsupported)
			resumed = newSession(t, h)
		} else {
			require.NoError(t, err)
			turn, err := resumed.Run(t.Context(), "again")
			require.NoError(t, err)
			assert.Equal(t, `{"turn":7}`, dataOf(turn.Records, "turn/start"))
			_, err = h.Resume(t.Context(), "session-none")
			require.ErrorAs(t, err, new(*dshclient.RemoteError))
		}

		result = underWay(t.Context(), t, r, resumed)
		require.NoError(t, syscall.Kill(readPID(t, r.pidFile), syscall.SIGKILL))
		require.ErrorAs(t, <-result, new(*dshclient.ProcessError))
		_, err = resumed.Run(t.Context(), "hi")
		require.ErrorAs(t, err, new(*dshclient.ProcessError))
	}, dshclient.Stdio, dshclient.Web)
}

func TestReleaseEndsItsToolsWhenATurnIsCancelledOverStdio(t *testing.T) {
	onEach(t, func(t *testing.T, r *release) {
		r.options.Env = append(r.options.Env, "DSH_PERMISSION_MODE=danger-full-access")
		h := r.start(t)
		r.Model.Queue(dshtest.Reply{Tool: "bash", Arguments: `{"command":"echo $$ >pid; exec sleep 600","description":"Wait"}`})
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error)
		session := newSession(t, h)
		go func() { _, err := session.Run(ctx, "wait"); result <- err }()
		tool := readPID(t, filepath.Join(r.Workspace, "pid"))

		otherCtx, cancelOther := context.WithCancel(t.Context())
		other := underWay(otherCtx, t, r, newSession(t, h))
		cancelOther()
		err := <-other
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.NoError(t, syscall.Kill(tool, 0), "the first turn was stopped with the other")

		cancel()
		require.Equal(t, context.Canceled, <-result)
		require.ErrorIs(t, syscall.Kill(tool, 0), syscall.ESRCH)
		_, err = h.NewSession(t.Context())
		require.ErrorIs(t, err, dshclient.ErrClosed)
	}, dshclient.Stdio)
}

func TestReleaseOverALineThatIsCut(t *testing.T) {
	onEach(t, func(t *testing.T, r *release) {
		server := r.serve(t)
		line := newRelay(t, server)
		_, err := dshclient.Connect(t.Context(), contractOf("0.1.5-rc.1"), server, dshclient.Options{})
		require.ErrorIs(t, err, map[string]error{dshtest.Baseline: dshclient.ErrUnknownRelease, dshtest.Latest: dshclient.ErrOtherRelease}[r.version])
		_, err = dshclient.Connect(t.Context(), contractOf(r.version), server+"x", dshclient.Options{})
		require.ErrorIs(t, err, dshclient.ErrUnauthorized)

		var approve atomic.Pointer[func(context.Context, dshclient.Approval) bool]
		onApproval := func(f func(context.Context, dshclient.Approval) bool) { approve.Store(&f) }
		h, err := dshclient.Connect(t.Context(), contractOf(r.version), line.URL, dshclient.Options{
			Dir: r.Workspace, Release: r.version, ReconnectTimeout: patience,
			OnApproval: func(ctx context.Context, a dshclient.Approval) bool { return (*approve.Load())(ctx, a) },
			OnQuestion: func(_ context.Context, q dshclient.Question) (dshclient.Answer, error) {
				return dshclient.Answer{Selected: []string{q.Options[1].Label}, Custom: "to " + q.Question}, nil
			},
		})
		require.NoError(t, err)
		closeAtEnd(t, h)
		// The other client has no handlers, and must not say no for the first.
		other, err := dshclient.Connect(t.Context(), contractOf(r.version), server, dshclient.Options{Release: r.version})
		require.NoError(t, err)
		defer other.Close()
		session := newSession(t, h)

		t.Run("an approval and a question", func(t *testing.T) {
			var asked atomic.Int32
			onApproval(func(_ context.Context, a dshclient.Approval) bool {
				asked.Add(1)
				assert.Equal(t, []string{session.ID, "bash"}, []string{a.SessionID, a.ToolName})
				line.setDown(false)
				return bytes.Contains(a.Arguments, []byte("touch yes"))
			})
			r.Model.Queue(escalate("touch yes"), escalate("touch no"), colour)
			turn, err := session.Run(t.Context(), "hi")
			require.NoError(t, err)
			assert.EqualValues(t, 2, asked.Load())
			assert.FileExists(t, filepath.Join(r.Workspace, "yes"))
			assert.NoFileExists(t, filepath.Join(r.Workspace, "no"))
			assert.Contains(t, dataOf(turn.Records, "tool/result"), `\"selected\":[\"blue\"],\"custom\":\"to Which colour?\"`)
			requireWholeTurn(t, turn.Records)
		})
		t.Run("cancelled during an approval", func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			released := make(chan struct{})
			onApproval(func(ctx context.Context, _ dshclient.Approval) bool {
				cancel()
				<-ctx.Done()
				close(released)
				return true
			})
			r.Model.Queue(escalate("touch late"))
			turn, err := session.Run(ctx, "hi")
			require.Equal(t, context.Canceled, err)
			<-released
			assert.Contains(t, dataOf(turn.Records, "turn/end"), "aborted")
			assert.NoFileExists(t, filepath.Join(r.Workspace, "late"))
		})
		t.Run("cut in the text", func(t *testing.T) {
			text, seen := counting(600), 0
			r.Model.Queue(dshtest.Reply{Text: text, Pause: 3 * time.Millisecond})
			turn := collect(t, session, "count", func(dshclient.Event) {
				if seen++; seen%100 == 0 {
					line.setDown(false)
				}
			})
			assert.Equal(t, text, turn.Text)
			requireWholeTurn(t, turn.Records)
		})

		same, err := other.Resume(t.Context(), session.ID)
		require.NoError(t, err)
		t.Run("cut for several turns", func(t *testing.T) {
			read := dshtest.Reply{Tool: "read", Arguments: `{"file_path":"yes"}`, Pause: 20 * time.Millisecond}
			r.Model.Queue(read, read, read, dshtest.Reply{Text: "Mine."})
			cut := sync.OnceFunc(func() {
				line.setDown(true)
				for range 3 {
					turn, err := same.Run(t.Context(), "theirs")
					require.NoError(t, err)
					assert.Equal(t, dshtest.Hello.Text, turn.Text)
					requireWholeTurn(t, turn.Records)
				}
				line.setDown(false)
			})
			turn := collect(t, session, "mine", func(dshclient.Event) { cut() })
			assert.Equal(t, "Mine.", turn.Text)
			assert.NotContains(t, dataOf(turn.Records, "user/message"), "theirs")
			requireWholeTurn(t, turn.Records)
		})
		t.Run("behind another client's turn", func(t *testing.T) {
			theirCtx, cancelTheirs := context.WithCancel(t.Context())
			theirs := underWay(theirCtx, t, r, same)
			// enqueue returns once the prompt is in the inbox.
			enqueue := func(ctx context.Context, prompt string) <-chan error {
				result := make(chan error, 1)
				for item, err := range other.Stream(t.Context(), "session/follow", object{"request": object{"address": object{"kind": "session", "sessionId": session.ID}}}, nil) {
					require.NoError(t, err)
					if bytes.Contains(item, []byte(`"type":"snapshot"`)) {
						go func() { _, err := session.Run(ctx, prompt); result <- err }()
					} else if bytes.Contains(item, []byte(prompt)) {
						break
					}
				}
				return result
			}
			ctx, cancel := context.WithCancel(t.Context())
			mine := enqueue(ctx, "never mind")
			cancel()
			require.Equal(t, context.Canceled, <-mine)
			require.Empty(t, theirs, "their turn was stopped for it")

			mine = enqueue(t.Context(), "after you")
			cancelTheirs()
			require.Equal(t, context.Canceled, <-theirs)
			require.NoError(t, <-mine)

			var records []sessionlog.Record
			for item, err := range h.Stream(t.Context(), "session/follow", object{"request": object{"address": object{"kind": "session", "sessionId": session.ID}}}, nil) {
				require.NoError(t, err)
				var snapshot struct {
					Records []struct{ Event sessionlog.Record }
				}
				require.NoError(t, json.Unmarshal(item, &snapshot))
				for _, entry := range snapshot.Records {
					records = append(records, entry.Event)
				}
				break
			}
			prompts := dataOf(records, "user/message")
			assert.Equal(t, []int{0, 1, 1}, []int{strings.Count(prompts, "never mind"), strings.Count(prompts, "after you"), strings.Count(prompts, `"mine"`)})
		})
		t.Run("endpoints", func(t *testing.T) {
			list, err := h.Call(t.Context(), "session/list", object{"_request": object{}})
			require.NoError(t, err)
			assert.Contains(t, string(list), session.ID)
			_, err = h.Call(t.Context(), "session/cancel", object{"request": object{"sessionId": "none"}})
			var refusal *dshclient.RemoteError
			require.ErrorAs(t, err, &refusal)
			assert.Equal(t, "session/not-found", refusal.Code)
			_, err = h.Call(t.Context(), "no/such", nil)
			require.ErrorIs(t, err, errors.ErrUnsupported)
			if r.version == dshtest.Latest {
				require.NoError(t, os.WriteFile(filepath.Join(r.Workspace, "bytes"), []byte{0, 255, 1}, 0o600))
				file, err := h.Call(t.Context(), "workspaceFiles/readBytes", object{"workspaceFileScopeId": session.ID, "path": "bytes", "options": object{}})
				require.NoError(t, err)
				assert.Contains(t, string(file), `"AP8B"`)
			}
		})
	}, dshclient.Web)
}

func TestReleaseWaitsForSubagents(t *testing.T) {
	onEach(t, func(t *testing.T, r *release) {
		// The subagent has a model of its own, which is the slower.
		child, err := modelserver.Start()
		require.NoError(t, err)
		defer child.Close()
		router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			model := r.Model
			if bytes.Contains(body, []byte("You are a delegated subagent")) {
				model = child
			}
			if response, err := http.Post(model.URL+request.URL.Path, "application/json", bytes.NewReader(body)); err == nil {
				defer response.Body.Close()
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = io.Copy(w, response.Body)
			}
			http.DefaultClient.CloseIdleConnections()
		}))
		defer router.Close()
		r.options.Env = append(r.options.Env, "DEEPSEEK_BASE_URL="+router.URL)
		if r.version == dshtest.Baseline && r.options.Transport == dshclient.Web {
			patch := filepath.Join(t.TempDir(), "subagent.yml")
			require.NoError(t, os.WriteFile(patch, []byte("- {id: tool-subagent, disabled: false}\n"), 0o600))
			r.options.Patches = append(r.options.Patches, patch)
		}
		child.Queue(dshtest.Reply{Text: "The child's findings.", Pause: 300 * time.Millisecond})
		r.Model.Queue(dshtest.Reply{Tool: "subagent", Arguments: `{"description":"Look","prompt":"Look around."}`}, dshtest.Reply{Text: "Waiting."})

		turn, err := newSession(t, r.start(t)).Run(t.Context(), "Delegate.", dshclient.WaitForSubagents)
		require.NoError(t, err)
		assert.Contains(t, dataOf(turn.Records, "user/message"), "The child's findings.", dataOf(turn.Records, "tool/result"))
		assert.Equal(t, "turn/end", turn.Records[len(turn.Records)-1].Type)
	}, dshclient.Stdio, dshclient.Web)
}

func TestReleaseRunsTheManualsProgram(t *testing.T) {
	onEach(t, func(t *testing.T, r *release) {
		contract := map[string]string{dshtest.Baseline: baseline.JSON, dshtest.Latest: strings.ReplaceAll(baseline.JSON, dshtest.Baseline, dshtest.Latest)}
		require.NoError(t, os.WriteFile(filepath.Join(r.Workspace, "make"), []byte("#!/bin/sh\n: >tested\n"), 0o700))
		r.options.Env = append(r.options.Env, "PATH="+r.Workspace+":"+os.Getenv("PATH"))
		r.Model.Queue(escalate("make test"))
		approveTests(t.Context(), contract[r.version], r.options)
		assert.FileExists(t, filepath.Join(r.Workspace, "tested"))

		delete(contract, r.version)
		for _, other := range contract {
			defer func() { assert.ErrorIs(t, recover().(error), dshclient.ErrOtherRelease) }()
			approveTests(t.Context(), other, r.options)
		}
	}, dshclient.Web)
}

// BenchmarkReply reports what a client's own process takes to start the baseline and get a reply
// of 20,000 pieces. DSHLOCK_TEST_PYTHON_SDK is the PYTHONPATH of the makers' SDK for that release.
func BenchmarkReply(b *testing.B) {
	dshtest.Root(b)
	program := filepath.Join(b.TempDir(), "prompt")
	source, err := os.ReadFile("testdata/prompt.go.txt") // It is built alone, so that no test's code adds to its memory.
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(program+".go", source, 0o600))
	output, err := exec.Command("go", "build", "-o", program, program+".go").CombinedOutput()
	require.NoError(b, err, "%s", output)
	script, err := filepath.Abs("testdata/prompt.py")
	require.NoError(b, err)
	sdk := os.Getenv("DSHLOCK_TEST_PYTHON_SDK")
	for name, command := range map[string][]string{"go": {program}, "python": {"python3", script}} {
		b.Run(name, func(b *testing.B) {
			if runtime.GOOS != "linux" || name == "python" && sdk == "" {
				b.Skip("needs Linux, and for Python DSHLOCK_TEST_PYTHON_SDK")
			}
			var seconds, kilobytes float64
			for b.Loop() {
				home := dshtest.NewHomeOn(b, dshtest.Baseline)
				home.Model.Queue(dshtest.Reply{Text: strings.Repeat("abcd", 20_000)})
				cmd := exec.Command(command[0], append(command[1:], home.Command)...)
				cmd.Dir, cmd.Env = home.Workspace, append([]string{"PYTHONPATH=" + sdk}, home.Env...)
				output, err := cmd.CombinedOutput()
				require.NoError(b, err, "%s", output)
				var length, cpu, peak float64
				_, err = fmt.Sscan(string(output), &length, &cpu, &peak)
				require.NoError(b, err)
				require.EqualValues(b, 80_000, length)
				seconds, kilobytes = seconds+cpu, max(kilobytes, peak)
			}
			b.ReportMetric(1000*seconds/float64(b.N), "cpu-ms/op")
			b.ReportMetric(kilobytes/1024, "peak-MB")
		})
	}
}
