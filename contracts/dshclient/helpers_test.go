package dshclient_test

import (
	"io"
	"net"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/dshclient"
	"github.com/dshlock/dshlock/contracts/sessionlog"
)

// patience is how long a test waits for what must happen. Only a failure takes that long.
const patience = 2 * time.Minute

type object = map[string]any

func contractOf(version string) *contracts.Contract { return &contracts.Contract{Version: version} }

// closeAtEnd closes h when the test ends, and checks that none of the client's goroutines is left.
func closeAtEnd(t *testing.T, h *dshclient.Harness) {
	t.Cleanup(func() {
		require.NoError(t, h.Close())
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			stacks := make([]byte, 1<<20)
			stacks = stacks[:runtime.Stack(stacks, true)]
			assert.NotRegexp(c, `contracts/dshclient\.|coder/websocket\.|net/http\.\(\*persistConn\)`, string(stacks))
		}, patience, 10*time.Millisecond)
	})
}

func newSession(t testing.TB, h *dshclient.Harness) *dshclient.Session {
	t.Helper()
	session, err := h.NewSession(t.Context())
	require.NoError(t, err)
	return session
}

// dataOf joins the data of the records of one type.
func dataOf(records []sessionlog.Record, kind string) string {
	var all strings.Builder
	for _, record := range records {
		if record.Type == kind {
			all.Write(record.Data)
		}
	}
	return all.String()
}

// requireWholeTurn checks that the records are one prompt's, and then one turn's with none missed or repeated.
func requireWholeTurn(t *testing.T, records []sessionlog.Record) {
	t.Helper()
	require.Greater(t, len(records), 2)
	require.Equal(t, "agent/inbox/spliced", records[0].Type)
	require.Equal(t, "turn/start", records[1].Type)
	require.Equal(t, "turn/end", records[len(records)-1].Type)
	for i, record := range records[1:] {
		require.Equal(t, records[1].Seq+int64(i), record.Seq)
	}
}

// A relay stands between the client and a server of the test's, and can cut the line.
type relay struct {
	// URL is the server's, with the relay's address.
	URL string

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func newRelay(t *testing.T, server string) *relay {
	address, err := url.Parse(server)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{URL: strings.Replace(server, address.Host, listener.Addr().String(), 1)}
	t.Cleanup(func() { _ = listener.Close(); r.setDown(true) })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			r.join(near, address.Host)
		}
	}()
	return r
}

func (r *relay) join(near net.Conn, server string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.down {
		if far, err := net.Dial("tcp", server); err == nil {
			r.conns = append(r.conns, near, far)
			go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
			go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
			return
		}
	}
	_ = near.Close()
}

// setDown cuts every connection, and says whether new ones are cut too.
func (r *relay) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.down, r.conns = down, nil
}
