package wire_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/internal/dshtest"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

func read(t *testing.T, store *cache.Cache, commit *git.Commit) *wire.API {
	s, err := harness.NewReader(store).Open(t.Context(), commit)
	require.NoError(t, err)
	return wire.Read(s)
}

func fixture(t *testing.T) gittest.Files {
	return audittest.Harness(gittest.Files(audittest.Read(t, "testdata/api.txtar")))
}

func TestRead(t *testing.T) {
	commit, store := gittest.Commit(t, fixture(t)), cache.At(t.TempDir())
	api := read(t, store, commit)
	require.Empty(t, api.Incomplete)
	var signatures []string
	for _, e := range api.Endpoints {
		signatures = append(signatures, e.Signature())
	}
	assert.Equal(t, []string{
		"clock/now(): number",
		"notes/add(actorId: ActorId, text: string, tag?: Tag): number",
		"notes/list(actor: string, limit?: number): string[]",
		"notes/mine(actorId: ActorId): void",
		"notes/watch(): string",
	}, signatures)
	assert.True(t, api.Endpoint("notes/add").Cancellable)
	assert.True(t, api.Endpoint("notes/watch").Stream)
	assert.Equal(t, "noteStore", api.Endpoint("notes/list").Service)
	assert.Equal(t, "packages/x/notes/src/index.ts:7", api.Endpoint("notes/add").At.String())
	assert.Nil(t, api.Endpoint("notes/local"))
	require.Len(t, api.Routes, 2)
	assert.Equal(t, []string{"events.all", "note.list"}, []string{api.Routes[0].Name, api.Routes[1].Name})
	assert.Equal(t, "ping", api.Requests[0].Name)
	assert.Equal(t, "note.added", api.Notifications[0].Name)
	assert.Equal(t, []wire.Event{{Name: "note/ask", Waterfall: true}, {Name: "note/seen"}}, api.Events)
	assert.Equal(t, api, read(t, store, commit))
}

func TestSaysWhatItCannotTell(t *testing.T) {
	const name = "packages/x/notes/src/index.ts"
	for _, c := range []struct{ old, with, doubt string }{
		{"'notes'", "pick()", ":6: the Remote namespace of Notes is not a constant"},
		{"'list'", "pick()", ":8: the Remote name of remoteList is not a constant"},
		{"local(): void {}", "local(: void {}", name},
	} {
		files := fixture(t)
		files[name] = strings.Replace(files[name], c.old, c.with, 1)
		assert.Contains(t, read(t, nil, gittest.Commit(t, files)).Incomplete, c.doubt)
	}
}

// The Harness's own generator wrote the published declarations, with the compiler.
func TestEndpointsAreThePublishedOnes(t *testing.T) {
	names, err := filepath.Glob(filepath.Join(dshtest.Package(t, "@deepseek-ai/dsh-commands"), "../*/lib/typert.remote-client.d.ts"))
	require.NoError(t, err)
	var want, got []string
	for _, name := range names {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, m := range regexp.MustCompile(`'(\w+/\w+)': \((.*)\) => Promise<RemoteResult<(.*)>>`).FindAllStringSubmatch(string(text), -1) {
			want = append(want, m[1]+"("+m[2]+"): "+m[3])
		}
	}
	api := read(t, nil, gittest.At(t, gittest.Harness(t), dshtest.Tag))
	for _, e := range api.Endpoints {
		if e.Cancellable {
			e.Args = append(e.Args, wire.Arg{Name: "signal", Optional: true, Type: wire.Type{Text: "AbortSignal"}})
		}
		got = append(got, e.Signature())
	}
	slices.Sort(want)
	assert.Empty(t, api.Incomplete)
	assert.Equal(t, want, got)
	for _, name := range []string{"session.prompt", "events.mux"} {
		assert.True(t, slices.ContainsFunc(api.Routes, func(r wire.Route) bool { return r.Name == name }), name)
	}
}
