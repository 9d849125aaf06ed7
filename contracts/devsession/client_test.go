package devsession

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// New makes no request, so none of these addresses is contacted.
func TestNewChecksBaseURL(t *testing.T) {
	for base, want := range map[string]string{
		"https://cloud.invalid/api":         "",
		"http://LOCALHOST:8080":             "",
		"http://[::1]:8080":                 "",
		"http://cloud.invalid":              "only over https or to loopback",
		"http://localhost.invalid":          "only over https or to loopback",
		"https://me:hunter2@cloud.invalid":  "no user, query or fragment",
		"https://cloud.invalid?key=hunter2": "no user, query or fragment",
		"https://me:hunter2@%":              "absolute http or https URL",
		"cloud.invalid":                     "absolute http or https URL",
	} {
		if _, err := New(Config{BaseURL: base, Token: testToken}); want == "" {
			assert.NoError(t, err, base)
		} else if assert.ErrorContains(t, err, want, base) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	_, err := New(Config{BaseURL: "https://cloud.invalid", Token: "Bearer x"})
	assert.ErrorContains(t, err, "the token holds a space")
}

func TestHTTPSWithAPathPrefix(t *testing.T) {
	secure := httptest.NewTLSServer(http.StripPrefix("/api", newServer(t)))
	defer secure.Close()
	client, err := New(Config{BaseURL: secure.URL + "/api", Token: testToken, HTTPClient: secure.Client()})
	require.NoError(t, err)
	session, err := client.Create(t.Context(), Request{})
	require.NoError(t, err)
	assert.Equal(t, "s1", session.ID)
}

func TestTokenStaysOnItsOrigin(t *testing.T) {
	other := newServer(t)
	s := newServer(t).on(routeCreate, http.RedirectHandler(other.URL+sessionsPath, http.StatusTemporaryRedirect).ServeHTTP)
	client, err := New(Config{BaseURL: s.URL, Token: testToken, HTTPClient: &http.Client{}})
	require.NoError(t, err)
	_, err = client.Create(t.Context(), Request{})
	assert.Equal(t, http.StatusTemporaryRedirect, as[*HTTPError](t, err).Status)
	assert.Empty(t, other.log())
}

func TestEchoedTokenStaysOutOfErrors(t *testing.T) {
	clean := func(value any) {
		t.Helper()
		text := fmt.Sprintf("%v %#[1]v", value)
		assert.Contains(t, text, "[tok")
		assert.NotContains(t, text, testToken[:7])
	}
	notHTTP := func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		fmt.Fprint(conn, testToken+"\r\n\r\n")
		conn.Close()
	}
	for _, answer := range []http.HandlerFunc{
		reply(401, `{"detail":"bad `+testToken+`"}`),
		reply(404, `{"error":"`+strings.ReplaceAll(testToken, "/", `\/`)+`"}`),
		reply(500, strings.Repeat("x", maxDetail-7)+testToken+"tail"),
		reply(200, `{"session_id":"s1","protocol_version":"`+testToken+`"}`),
		notHTTP,
	} {
		_, err := newServer(t).on(routeCreate, answer).client(t).Create(t.Context(), Request{})
		clean(err)
	}
	_, _, err := run(t, events(`{"type":"error","msg":"`+testToken+`","code":"`+testToken+`"}`))
	clean(err)
	s := newServer(t).on(routeCapabilities, reply(200, `{"contract":{"contract_version":1},"digest":"`+testToken+`"}`))
	clean(resolve(t, s.client(t)).Warnings)
}

func TestUsersLinkLittle(t *testing.T) {
	const modules = `{{with .Module}}{{.Path}}{{end}}`
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", modules, "..", "../baseline", ".").Output()
	require.NoError(t, err)
	assert.Subset(t, []string{"github.com/dshlock/dshlock", "github.com/go-json-experiment/json"}, strings.Fields(string(output)))
}
