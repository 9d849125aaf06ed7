package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnImportFromAURLShowsAndStoresNoCredential(t *testing.T) {
	theirs := strings.Replace(doc(t, "audit/reviews/testdata/v1.json"), "https://", "https://bo:hunter2@", 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/reviews.json" {
			_, _ = w.Write([]byte(theirs))
		} else {
			_, _ = w.Write([]byte("<html>"))
		}
	}))
	defer server.Close()
	project, address := t.TempDir(), strings.Replace(server.URL, "://", "://ada:hunter2@", 1)
	for _, step := range [][2]string{
		{server.URL + "/reviews.json", server.URL + "/reviews.json: the server answered 401"},
		{address + "/login?token=hunter2", server.URL + "/login:1: "},
		{address + "/reviews.json?token=hunter2", "0.2.0 (111111111111) by Ada on 2027-01-02: new"},
		{address + "/reviews.json?token=another", "you have a record of it already"},
	} {
		out := run(t, "-C", project, "review", "--import", step[0], "--yes")
		assert.Contains(t, out, step[1])
		assert.NotContains(t, out, "hunter2")
	}
	stored, err := os.ReadFile(filepath.Join(project, "dsh-reviews.json"))
	require.NoError(t, err)
	assert.Contains(t, string(stored), `"importedFrom": "`+server.URL+`/reviews.json"`)
	assert.NotContains(t, string(stored), "hunter2")
}

func TestAnImportHasALimitOnItsRecords(t *testing.T) {
	var file struct{ Reviews []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(doc(t, "audit/reviews/testdata/v1.json")), &file))
	var records []string
	for i := range 1001 {
		records = append(records, strings.Replace(string(file.Reviews[0]), strings.Repeat("1", 40), fmt.Sprintf("%040d", i), 1))
	}
	path := filepath.Join(t.TempDir(), "theirs.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"schemaVersion": 1, "reviews": [`+strings.Join(records, ",")+"]}"), 0o666))
	assert.Contains(t, run(t, "-C", t.TempDir(), "review", "--import", path, "--yes"), "it has 1001 reviews, which is past the limit of 1000")
}
