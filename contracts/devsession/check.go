package devsession

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/contracts"
)

// Created is a server's answer to the creation of a session.
type Created struct {
	ID              string
	ProtocolVersion int
	// Model and Tools are the server's choices, if it names them.
	Model string
	Tools []string
}

// Accepted returns the protocol versions that contract names, in ascending
// order. For a nil contract, or a list that is empty or has an entry below 1,
// it returns the packaged set: the result is never empty.
func Accepted(contract *contracts.Contract) []int {
	if contract == nil {
		return usable(nil)
	}
	return usable(contract.DevSessionProtocolVersions)
}

func usable(versions []int) []int {
	if len(versions) == 0 || slices.Min(versions) < 1 {
		return contracts.PackagedDocument().ProtocolVersions()
	}
	return slices.Compact(slices.Sorted(slices.Values(versions)))
}

// Check decides whether to attach to a session, given the body of a successful
// answer to POST /agent/dev/sessions. Its session_id must be a string that is
// not blank, "." or "..", and its protocol_version a number in accepted, for
// which the packaged set stands in as in [Accepted].
//
// The error is a [*RefusalError]. If the refused session has an id, the result
// still holds it, so that the caller can delete the session.
func Check(body []byte, accepted []int) (Created, error) {
	var answer struct {
		ID      jsontext.Value `json:"session_id"`
		Version jsontext.Value `json:"protocol_version"`
		Model   jsontext.Value `json:"model"`
		Tools   jsontext.Value `json:"tools"`
	}
	err := json.Unmarshal(body, &answer)
	id, _ := stringOf(answer.ID)
	version, _ := integerOf(answer.Version)
	_ = answer.Version.Canonicalize() // a missing value stays empty
	refusal := &RefusalError{Offered: string(answer.Version), Accepted: usable(accepted)}
	switch {
	// No escaping keeps a proxy from reading "." or ".." as a step in the path.
	case err != nil || strings.TrimSpace(id) == "" || id == "." || id == "..":
		refusal.Reason, id = NoSessionID, ""
	case answer.Version.Kind() != '0':
		refusal.Reason = Unversioned
	case !slices.ContainsFunc(refusal.Accepted, func(v int) bool { return int64(v) == version }):
		refusal.Reason = Unsupported
	default:
		created := Created{ID: id, ProtocolVersion: int(version)}
		created.Model, _ = stringOf(answer.Model)
		if json.Unmarshal(answer.Tools, &created.Tools) != nil {
			created.Tools = nil
		}
		return created, nil
	}
	return Created{ID: id}, refusal
}

func stringOf(value jsontext.Value) (string, bool) {
	if value.Kind() != '"' {
		return "", false
	}
	// The value is valid JSON, but for bad UTF-8, which is replaced.
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text), true
}

// integerOf returns a whole number that is not negative and that a float64
// holds exactly. As in JavaScript, 1.0 is one.
func integerOf(value jsontext.Value) (int64, bool) {
	n, err := strconv.ParseFloat(string(value), 64) // no other kind of JSON value parses
	if err != nil || n < 0 || n >= 1<<53 || n != math.Trunc(n) {
		return 0, false
	}
	return int64(n), true
}
