package devsession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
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
