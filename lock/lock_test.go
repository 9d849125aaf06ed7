package lock_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/lock"
)

const (
	commit = "0123456789abcdef0123456789abcdef01234567"
	digest = commit + "0123456789abcdef01234567"
)

// onePin returns a lock with the upstream's keys on line 3, and further keys on line 4.
func onePin(upstream, more string) string {
	return fmt.Sprintf("{\n\"schemaVersion\": 2,\n\"upstream\": {%s}\n%s\n}", upstream, more)
}

func TestBadLocksNameTheLineAndTheCause(t *testing.T) {
	const good = `"commit": "` + commit + `"`
	bound := func(key, path string) string {
		return fmt.Sprintf(`,%q: {"path": %q, "sha256": %q}`, key, path, digest)
	}
	for text, want := range map[string]string{
		"":                                   ":1: the file is empty",
		"[]":                                 ":1: the file holds an array",
		"{\n}":                               `:1: "schemaVersion" is missing`,
		"{\n\"schemaVersion\": 3}":           ":2: unknown schemaVersion 3",
		"{\n\"schemaVersion\": \"2\"}":       `:2: "schemaVersion" is a string`,
		"{\"schemaVersion\": 1}":             `:1: "upstream" is missing`,
		onePin(`"version": "0.1.0"`, ""):     `:3: "commit" is missing`,
		onePin(`"commit": "a66e470"`, ""):    ":3: commit \"a66e470\" is a short commit id",
		onePin(`"commit": "^0.1.2"`, ""):     "is a version or a range",
		onePin(`"commit": "release/x"`, ""):  "is a branch or tag name",
		onePin(`"commit": 7`, ""):            `:3: "commit" is a number`,
		onePin(good[:len(good)-2]+`g"`, ""):  "is malformed",
		onePin(good+`,"version":"^1.0"`, ""): `:3: version "^1.0" is a range`,
		onePin(good+`,"tag":"--x"`, ""):      "is not the name of a tag",
		onePin(good+`,"docsDigest":"1"`, ""): "is not a SHA-256 digest",
		onePin(good, `,"upstream": {}`):      `:4: duplicate key "upstream"`,
		onePin(good, "<<<<<<< HEAD"):         ":4: merge-conflict marker",
		onePin(good, ","):                    "not valid JSON",

		onePin(good, bound("catalog", "../catalog.json")):                                              `:4: "../catalog.json" is not a path inside the project`,
		onePin(good, bound("registry", `C:\registry.json`)):                                            "is not a path inside the project",
		onePin(good, bound("verification", `a\..\..\b`)):                                               "is not a path inside the project",
		onePin(good, bound("catalog", ".GIT/config")):                                                  "git's own folder",
		onePin(good, `,"overlay": {"patch": "/etc/passwd", "sha256": "`+digest+`"}`):                   ":4: \"/etc/passwd\" is not a path",
		onePin(good, `,"overlay": {}`):                                                                 `:4: "patch" is missing`,
		onePin(good, `,"localResolution": {"environmentVariable": "AWS_SECRET"}`):                      "starts with DSH_",
		onePin(good, `,"localResolution": {"environmentVariable": "DSH_HOME"}`):                        "other than DSH_HOME",
		onePin(good, `,"localResolution": {"fallbackRelativePath": "/srv/dsh"}`):                       "must be a relative path",
		onePin(good, `,"channels": {}`):                                                                `:3: "upstream" beside "channels"`,
		onePin(good, `,"x": `+strings.Repeat("[", 300)):                                                ":4: nested deeper",
		`{"schemaVersion": 2, "channels": {"../x": {"upstream": {` + good + `}}}}`:                     "channel name",
		`{"schemaVersion": 2, "channels": {"a": {"upstream": {` + good + `}}}}`:                        `"defaultChannel" is missing`,
		`{"schemaVersion": 2, "defaultChannel": "b", "channels": {"a": {"upstream": {` + good + `}}}}`: `unknown channel "b"; the channels are: a`,
	} {
		_, err := lock.Parse([]byte(text))
		require.ErrorContains(t, err, want, text)
		var fault *lock.Error
		require.ErrorAs(t, err, &fault)
		assert.Equal(t, lock.FileName, fault.File)
		assert.Positive(t, fault.Line, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(onePin(`"commit": "`+commit+`"`, `,"overlay": {"patch": "a", "sha256": "`+digest+`"}, "delivery": {"mode": "source"}`))
	f.Add(`{"schemaVersion": 2, "defaultChannel": "a", "channels": {"a": {"upstream": {"commit": "` + commit + `"}, "catalog": {"path": "c", "sha256": "` + digest + `", "skillCount": 1}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := lock.Parse([]byte(text))
		if err != nil {
			return
		}
		again, err := lock.Parse(file.Edit().Bytes())
		require.NoError(t, err)
		assert.Equal(t, file.Default.Commit, again.Default.Commit)
	})
}

func ExampleParse() {
	file, err := lock.Parse([]byte(`{
	  "schemaVersion": 1,
	  "upstream": {"version": "0.1.2-rc.1", "commit": "a66e4702047846cdaa10c66c9d3df3951f5ea70d"}
	}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(file.Default.Channel, file.Default.Commit, file.Default.At)
	// Output: stable a66e4702047846cdaa10c66c9d3df3951f5ea70d dsh-reference.lock.json:3
}
