package git_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/internal/progress"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// backend returns git's own HTTP server for a repository.
func backend(t *testing.T, r *gittest.Repo) http.Handler {
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	return &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: t.Output(), Env: []string{"GIT_PROJECT_ROOT=" + r.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
}

// serve returns the URL of the repository that handler serves on loopback.
func serve(t *testing.T, handler http.Handler) string {
	t.Setenv("no_proxy", "127.0.0.1")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/.git"
}

func fetch(t *testing.T, store *cache.Cache, url string, refs ...string) []git.Fetched {
	t.Helper()
	fetched, err := git.Fetch(t.Context(), store, url, refs...)
	require.NoError(t, err)
	return fetched
}

// cached returns the files of a commit in the cache, and all the tags there.
func cached(t *testing.T, store *cache.Cache, url, ref string) (gittest.Files, []string) {
	t.Helper()
	repo, err := git.OpenCached(store, url)
	require.NoError(t, err)
	defer repo.Close()
	commit, err := repo.Commit(ref)
	require.NoError(t, err)
	tags, err := repo.Tags()
	require.NoError(t, err)
	return readAll(t, commit), tags
}

func TestFetch(t *testing.T) {
	origin, ids := history(t)
	origin.Git("tag", "--delete", "dsh-v1.0.1")
	origin.Git("branch", "topic/x", ids[2])
	url := serve(t, backend(t, origin))
	for ref, want := range map[string]struct {
		release int
		tags    []string
	}{
		ids[3]: {3, []string{"dsh-v1.0.3"}}, strings.ToUpper(ids[1]): {1, nil}, ids[0][:8]: {0, []string{"dsh-v1.0.0"}},
		"dsh-v1.0.3": {3, []string{"dsh-v1.0.3"}}, "topic/x": {2, []string{"dsh-v1.0.2"}}, "HEAD": {3, []string{"dsh-v1.0.3"}},
	} {
		store := cache.At(t.TempDir())
		_, err := git.OpenCached(store, url)
		require.ErrorIs(t, err, git.ErrNotRepository)

		assert.Equal(t, []git.Fetched{{Ref: ref, Commit: ids[want.release], Tags: want.tags, New: want.tags != nil}}, fetch(t, store, url, ref))
		files, tags := cached(t, store, url, ref)
		assert.Equal(t, release(want.release), files)
		assert.Equal(t, want.tags, tags)
		assert.Equal(t, "1", gittest.Git(t, store.Repository(git.Canonical(url)), "rev-list", "--all", "--count"), "it is shallow")
	}

	store := cache.At(t.TempDir())
	for ref, cause := range map[string]string{
		"gone": `no tag or branch "gone"`, "--upload-pack=x": "no tag or branch", ids[1][:8]: "all 40 digits", strings.Repeat("1", 40): "not our ref",
	} {
		_, err := git.Fetch(t.Context(), store, url, ref)
		assert.ErrorContains(t, err, cause)
	}
	var steps strings.Builder
	fetched, err := git.Fetch(progress.With(t.Context(), func(step string) { steps.WriteString(step) }), store, url, git.AllReleases)
	require.NoError(t, err)
	assert.Len(t, fetched, 3)
	assert.Contains(t, steps.String(), "100%")
}

func TestFetchFollowsTheRemotesTags(t *testing.T) {
	origin, ids := history(t)
	store := cache.At(t.TempDir())
	fetch(t, store, origin.Dir, git.AllReleases)
	fork := gittest.New(t)
	fork.Commit(release(9), "dsh-v1.0.2")
	fetch(t, store, fork.Dir, git.AllReleases)

	origin.Git("tag", "--delete", "dsh-v1.0.0")
	origin.Git("tag", "--force", "dsh-v1.0.1", ids[2])
	fetch(t, store, origin.Dir, ids[1])
	for _, tag := range []string{"dsh-v1.0.1", "dsh-v1.0.2"} {
		files, tags := cached(t, store, origin.Dir, tag)
		assert.Equal(t, release(2), files)
		assert.Equal(t, []string{"dsh-v1.0.1", "dsh-v1.0.2", "dsh-v1.0.3"}, tags)
	}
}

func TestFetchRefusesURLsThatAreNotPlaces(t *testing.T) {
	t.Chdir(t.TempDir())
	store := cache.At("cache")
	for _, url := range []string{"ext::touch ran", "fd::0", "--upload-pack=touch ran", "ssh://-oX/a", "-oX:a", "helper://a/b", "./a\nb"} {
		_, err := git.Fetch(t.Context(), store, url, "HEAD")
		assert.ErrorContains(t, err, "cannot fetch from", url)
	}
	left, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestFetchKeepsCredentialsToItself(t *testing.T) {
	origin, ids := history(t)
	server := backend(t, origin)
	plain := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); password {
		case "s3cret/right":
			server.ServeHTTP(w, r)
		case "s3cret-echoed":
			http.Error(w, "\x1b[2Jbad password "+password, http.StatusForbidden)
		default:
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	home := t.TempDir()
	write(t, filepath.Join(home, "settings"), "[core]\nlogAllRefUpdates = always\n[credential]\nhelper = store\n")
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "settings"))
	store := cache.At(home)
	ctx := progress.With(t.Context(), func(step string) { assert.NotContains(t, step, "s3cret") })
	as := func(user string) string { return strings.Replace(plain, "//", "//"+user+"@", 1) }

	for _, url := range []string{as("me:s3cret-wrong"), as("s3cret"), as("me:s3cret-echoed"), plain + "?token=s3cret"} {
		_, err := git.Fetch(ctx, store, url, ids[3])
		require.ErrorContains(t, err, "fetching from "+plain+": ")
		assert.NotContains(t, err.Error(), "s3cret")
		assert.NotContains(t, err.Error(), "\x1b")
	}
	_, err := git.Fetch(ctx, store, as("me:s3cret%2Fright"), "main")
	require.NoError(t, err)
	files, _ := cached(t, store, plain, ids[3])
	assert.Equal(t, release(3), files)
	for path, content := range gittest.Folder(t, home) {
		assert.NotContains(t, path+content, "s3cret", path)
	}
}

// A halting response calls halt halfway through the pack that it is sending.
type halting struct {
	http.ResponseWriter
	halt func()
}

func (h halting) Write(data []byte) (int, error) {
	if start := strings.Index(string(data), "PACK"); start >= 0 {
		_, _ = h.ResponseWriter.Write(data[:(start+len(data))/2])
		_ = http.NewResponseController(h.ResponseWriter).Flush()
		h.halt()
		panic(http.ErrAbortHandler)
	}
	return h.ResponseWriter.Write(data)
}

func TestInterruptedFetchLeavesTheCacheUsable(t *testing.T) {
	origin, ids := history(t)
	server := backend(t, origin)
	var halt atomic.Pointer[func()]
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if halt := halt.Load(); halt != nil {
			w = halting{w, *halt}
		}
		server.ServeHTTP(w, r)
	}))
	store := cache.At(t.TempDir())
	fetch(t, store, url, ids[0])

	halt.Store(new(func() {}))
	_, err := git.Fetch(t.Context(), store, url, ids[3])
	require.Error(t, err, "the connection dropped")

	ctx, cancel := context.WithCancel(t.Context())
	halt.Store(new(func() { cancel() }))
	_, err = git.Fetch(ctx, store, url, ids[3])
	require.ErrorIs(t, err, context.Canceled)

	// A git that is killed leaves these.
	dir := store.Repository(git.Canonical(url))
	for _, name := range []string{"drafts/x/shallow.lock", "objects/pack/tmp_pack_x"} {
		write(t, filepath.Join(dir, name), "part")
	}
	files, tags := cached(t, store, url, ids[0])
	assert.Equal(t, release(0), files)
	assert.Equal(t, []string{"dsh-v1.0.0"}, tags)

	halt.Store(nil)
	fetch(t, store, url, ids[3])
	files, tags = cached(t, store, url, ids[3])
	assert.Equal(t, release(3), files)
	assert.Equal(t, []string{"dsh-v1.0.0", "dsh-v1.0.3"}, tags)
	assert.NoFileExists(t, filepath.Join(dir, "objects/pack/tmp_pack_x"))
	assert.NoDirExists(t, filepath.Join(dir, "drafts"))
}

// The git that a killed fetch started lives on, and must not disturb the next.
func TestFetchAfterOneThatWasKilled(t *testing.T) {
	if url := os.Getenv("FETCH_FROM"); url != "" {
		fetch(t, cache.Open(), url, "dsh-v1.0.3")
		return
	}
	origin, ids := history(t)
	server, arrived, resume := backend(t, origin), make(chan struct{}), make(chan struct{})
	t.Setenv("DSHLOCK_CACHE", t.TempDir())
	var downloads atomic.Int32
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("want ")) {
			switch downloads.Add(1) {
			case 1:
				close(arrived)
				<-resume
			case 2:
				close(resume) // both now download at once
			}
		}
		server.ServeHTTP(w, r)
	}))
	first := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	first.Env = append(os.Environ(), "FETCH_FROM="+url)
	require.NoError(t, first.Start())
	<-arrived
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())

	fetch(t, cache.Open(), url, "dsh-v1.0.3")
	files, _ := cached(t, cache.Open(), url, ids[3])
	assert.Equal(t, release(3), files)
}

func TestFetchMendsADamagedCopy(t *testing.T) {
	origin, ids := history(t)
	for _, pattern := range []string{"objects/pack/*.pack", "objects/pack/*.idx", "HEAD", "config", "shallow", "packed-refs"} {
		store := cache.At(t.TempDir())
		fetch(t, store, origin.Dir, ids[2])
		path := only(t, store.Repository(git.Canonical(origin.Dir)), pattern)
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		data[len(data)/2] ^= 0xff
		write(t, path, string(data))

		fetch(t, store, origin.Dir, ids[2], "HEAD")
		for ref, n := range map[string]int{"dsh-v1.0.2": 2, "HEAD": 3} {
			files, _ := cached(t, store, origin.Dir, ref)
			assert.Equal(t, release(n), files, pattern)
		}
	}
}

func TestConcurrentFetches(t *testing.T) {
	origin, ids := history(t)
	url, store := serve(t, backend(t, origin)), cache.At(t.TempDir())
	var fetches sync.WaitGroup
	for _, ref := range append(ids, git.AllReleases) {
		fetches.Go(func() {
			_, err := git.Fetch(t.Context(), store, url, ref)
			assert.NoError(t, err)
		})
	}
	fetches.Wait()
	for n, id := range ids {
		files, _ := cached(t, store, url, id)
		assert.Equal(t, release(n), files)
	}
}

func TestFetchRealHarness(t *testing.T) {
	path, store := gittest.Harness(t), cache.At(t.TempDir())
	want := gittest.At(t, path, "dsh-v0.1.1-rc.2")
	assert.Equal(t, []string{"dsh-v0.1.1-rc.2"}, fetch(t, store, path, want.ID)[0].Tags)
	assert.GreaterOrEqual(t, len(fetch(t, store, path, git.AllReleases)), 4)
	got := gittest.At(t, store.Repository(git.Canonical(path)), "dsh-v0.1.0-rc.7")
	assert.Greater(t, readEverything(t, got, "", func(string) bool { return true }), 7000)
}
