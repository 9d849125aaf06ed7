package devsession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/contracts"
)

const sessionsPath = "/agent/dev/sessions"

// A Request describes a session to create.
type Request struct {
	Task string
	// Model and Effort are left to the server where empty.
	Model, Effort string
	// Surface names the kind of client. The default is "aether_agent".
	Surface string
	// Tools are the names of the tools that this host runs.
	Tools []string
	// Capabilities, from [Client.Capabilities], give the accepted versions in
	// place of the client's contract.
	Capabilities *Capabilities
	// ProtocolVersion is the accepted version to ask for. The default is the lowest.
	ProtocolVersion int
	// ChatFallback allows the one-way chat stream where the server has no dev
	// route. Tools then run on the server, not on this host.
	ChatFallback bool
	// OtherFrames makes [Session.Frames] also yield frames of types that this
	// package does not know, such as "usage".
	OtherFrames bool
}

// Create makes a session and checks the server's answer. The caller closes it.
//
// An answer that fails [Check] is a [*RefusalError], and that session is deleted.
// A server with no dev route is a [*NoDevRouteError] or, under
// Request.ChatFallback, a session whose Fallback is set.
func (c *Client) Create(ctx context.Context, r Request) (*Session, error) {
	accepted := c.accepted
	if r.Capabilities != nil && len(r.Capabilities.Accepted) > 0 {
		accepted = usable(r.Capabilities.Accepted)
	}
	version := cmp.Or(r.ProtocolVersion, accepted[0])
	if !slices.Contains(accepted, version) {
		return nil, fmt.Errorf("devsession: cannot ask for protocol v%d, since the contract names %s", version, versionList(accepted))
	}
	body, err := c.transport.call(ctx, request{"create the session", http.MethodPost, sessionsPath, map[string]any{
		"task": r.Task, "surface": cmp.Or(r.Surface, "aether_agent"), "model": orNull(r.Model), "effort": orNull(r.Effort),
		"capabilities": r.Tools, "protocol_version": version,
	}})
	if answer, ok := errors.AsType[*HTTPError](err); ok && (answer.Status == http.StatusNotFound || answer.Status == http.StatusForbidden) {
		return c.fallBack(r, &NoDevRouteError{answer})
	} else if err != nil {
		return nil, err
	}
	created, err := Check(body, accepted)
	session := newSession(c.transport, created, r)
	if refusal, ok := errors.AsType[*RefusalError](err); ok {
		return nil, session.refuse(refusal)
	}
	return session, nil
}

func (c *Client) fallBack(r Request, cause *NoDevRouteError) (*Session, error) {
	if !r.ChatFallback {
		return nil, cause
	}
	pick := "manual"
	if orNull(r.Model) == nil {
		pick = "auto"
	}
	session := newSession(c.transport, Created{}, r)
	session.Fallback = cause
	session.chat = &request{"read the chat stream", http.MethodPost, "/agent/chat/stream", map[string]any{
		"query": r.Task, "forced_model_key": orNull(r.Model), "agent_name": nil, "model_pick_source": pick,
	}}
	return session, nil
}

func orNull(text string) any {
	if text = strings.TrimSpace(text); text != "" {
		return text
	}
	return nil
}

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
	return usable(cmp.Or(contract, &contracts.Contract{}).DevSessionProtocolVersions)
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
