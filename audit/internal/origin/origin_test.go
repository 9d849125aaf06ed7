package origin

import (
	"compress/gzip"
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func withSecrets(address string) string {
	return strings.Replace(address, "://", "://ada:hunter2@", 1) + "/reviews.json?token=hunter2"
}

func TestCredentialsReachOnlyTheServerThatWasNamed(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		assert.Empty(t, r.Referer())
		_, _ = w.Write([]byte("\ufeff{}"))
	})
	named := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		assert.Equal(t, "ada hunter2 hunter2", user+" "+password+" "+r.FormValue("token"))
		http.Redirect(w, r, other, http.StatusFound)
	})
	text, err := Download(t.Context(), withSecrets(named))
	require.NoError(t, err)
	assert.Equal(t, "{}", string(text))
}

func TestAFailureNamesItsCauseAndNoCredential(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	selfSigned := httptest.NewTLSServer(nil)
	defer selfSigned.Close()
	for want, address := range map[string]string{
		"answered 404":          withSecrets(serve(t, http.NotFound)),
		"more than 5 redirects": withSecrets(serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.String(), http.StatusFound) })),
		"limit of 8 MiB": withSecrets(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = packed.Write(make([]byte, MaxSize+1))
			_ = packed.Close()
		})),
		"unexpected EOF":  withSecrets(serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") })),
		"dial":            withSecrets(closed.URL),
		"certificate":     withSecrets(selfSigned.URL),
		"only https":      withSecrets(strings.Replace(closed.URL, "http", "ftp", 1)),
		"not a valid URL": strings.Replace(closed.URL, "://", "://ada:hunter2/x@", 1),
	} {
		_, err := Download(t.Context(), address)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestABodyThatStallsEndsWithTheDeadline(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := Download(ctx, address)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

// The rules are asked directly, so nothing is sent to these hosts.
func TestPlainHTTPStaysOnThisMachine(t *testing.T) {
	to := func(address string) *http.Request {
		u, err := url.Parse(address)
		require.NoError(t, err)
		return &http.Request{URL: u}
	}
	assert.NoError(t, checkScheme(to("http://[::1]:8080/").URL))
	assert.Error(t, checkScheme(to("http://localhost.invalid/").URL))
	assert.Error(t, checkRedirect(to("http://team.invalid/"), []*http.Request{to("http://localhost/")}))
	assert.Error(t, checkRedirect(to("http://localhost/"), []*http.Request{to("https://team.invalid/")}))
}

func TestAFileHasTheSameLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.json")
	require.NoError(t, os.WriteFile(path, make([]byte, MaxSize+1), 0o666))
	_, err := ReadFile(path)
	assert.ErrorContains(t, err, "limit of 8 MiB")
}
