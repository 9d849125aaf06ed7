package main

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

// TestWhatTheFirstReleaseStoredOpensWhole runs today's commands on locks, bound files, reviews and
// contracts that commit f7b3d06 wrote. If it fails, mend the code: users have such files.
func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	params := scriptParams(t, storedHarness(t).Dir)
	params.Dir = "testdata/stored"
	params.Cmds["reads-whole"], params.Cmds["keeps"] = readsWhole, keepsAll
	params.Cmds["warns-only-of-unknowns"] = warnsOnlyOfUnknowns
	testscript.Run(t, params)
}

// storedHarness makes the fixture Harness as it was then, and on main a commit that nobody has reviewed.
func storedHarness(t *testing.T) *gittest.Repo {
	archive, repo := gittest.Txtar(doc(t, "cmd/dshlock/testdata/stored/harness.archive")), gittest.New(t)
	var files gittest.Files
	for _, version := range []string{"0.1.0-rc.8", "0.1.1-rc.2"} {
		files = gittest.Files{}
		for name, text := range archive {
			if bare, ok := strings.CutSuffix(name, " (no final newline)"); ok {
				name, text = bare, strings.TrimSuffix(text, "\n")
			}
			if name, ok := strings.CutPrefix(name, version+"/"); ok {
				files[name] = text
			}
		}
		repo.Commit(files, "dsh-v"+version)
	}
	repo.Commit(files.With(gittest.Files{"docs/later.md": "Later.\n"}))
	return repo
}

// reads-whole FILE parses reviews or a generated contract, and looks for each of its values in the result.
func readsWhole(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	var parsed any
	if _, constant, ok := strings.Cut(text, "const JSON = `"); ok {
		text, _, _ = strings.Cut(constant, "`")
		parsed = contracts.MustParse(text)
	} else {
		file, err := reviews.Parse([]byte(text))
		ts.Check(err)
		for _, record := range file.Records {
			record.Unknown = nil // a key that is only carried along is no longer read
		}
		parsed = map[string]any{"schemaVersion": 1, "reviews": file.Records}
	}
	again, err := jsonv2.Marshal(parsed)
	ts.Check(err)
	mustKeep(ts, text, string(again))
}

// warns-only-of-unknowns allows one kind of warning in the last output: that a probe can now answer what a review left unknown.
func warnsOnlyOfUnknowns(ts *testscript.TestScript, _ bool, _ []string) {
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		if strings.Contains(line, "warning: ") && !strings.Contains(line, " as unknown, but ") {
			ts.Fatalf("unexpected %s", line)
		}
	}
}

// keeps OLD NEW checks that one JSON file has every value of an older one.
func keepsAll(ts *testscript.TestScript, _ bool, args []string) {
	mustKeep(ts, ts.ReadFile(args[0]), ts.ReadFile(args[1]))
}

func mustKeep(ts *testscript.TestScript, oldText, newText string) {
	var was, now any
	ts.Check(json.Unmarshal([]byte(oldText), &was))
	ts.Check(json.Unmarshal([]byte(newText), &now))
	if !holdsAll(now, was) {
		ts.Fatalf("a value of\n%s\nis not in\n%s", oldText, newText)
	}
}

// holdsAll reports whether a JSON value has all of part, and perhaps further keys and items.
func holdsAll(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		object, ok := whole.(map[string]any)
		for key, value := range part {
			ok = ok && holdsAll(object[key], value)
		}
		return ok
	case []any:
		items, ok := whole.([]any)
		for _, value := range part {
			ok = ok && slices.ContainsFunc(items, func(item any) bool { return holdsAll(item, value) })
		}
		return ok
	}
	return reflect.DeepEqual(whole, part)
}
