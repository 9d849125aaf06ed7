package devsession

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/contracts"
)

// A Source says whose capability document is in force.
type Source string

// The sources. Packaged is the document of the client's own contract.
const (
	Server   Source = "server"
	Packaged Source = "packaged"
)

// A Feature says whether a server offers something at present.
type Feature struct {
	Enabled bool   `json:"enabled"`
	Reason  string `json:"reason"`
}

// Capabilities are one capability document, never a merge of two, and its provenance.
type Capabilities struct {
	Source   Source
	Document *contracts.Document
	// Digest is computed from Document.
	Digest string
	// Accepted are the document's protocol versions or, if it has no usable
	// list, the client's own.
	Accepted []int
	// Features is the server's overlay, by name. It is nil for [Packaged].
	Features map[string]Feature
	// Warnings are for the user to see. [Packaged] always has one.
	Warnings []string
}

// Capabilities asks for the server's capability document. If that cannot be
// had, has another major version or does not match the digest sent with it,
// the result is the packaged one, with a warning. The only error is ctx's.
func (c *Client) Capabilities(ctx context.Context) (*Capabilities, error) {
	resolved, err := c.serverCapabilities(ctx)
	if err == nil {
		return resolved, nil
	} else if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return &Capabilities{
		Source: Packaged, Document: c.document, Digest: c.document.Digest(), Accepted: slices.Clone(c.accepted),
		Warnings: []string{"using the packaged capability document: " + c.transport.excerpt(err.Error())},
	}, nil
}

func (c *Client) serverCapabilities(ctx context.Context) (*Capabilities, error) {
	body, err := c.transport.call(ctx, request{op: "get capabilities", method: http.MethodGet, path: "/agent/capabilities"})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Contract jsontext.Value `json:"contract"`
		Digest   string         `json:"digest"`
		Overlay  struct {
			Features map[string]Feature `json:"features"`
		} `json:"overlay"`
	}
	if json.Unmarshal(body, &answer) != nil {
		return nil, errors.New("the server's answer is not {contract, digest, overlay}")
	}
	document, err := contracts.ParseDocumentLenient(answer.Contract)
	if err != nil {
		return nil, fmt.Errorf("the server's cannot be read: %w", err)
	}
	if theirs, ours := document.ContractVersion(), c.document.ContractVersion(); theirs != ours {
		return nil, fmt.Errorf("the server's is v%d, and this client reads v%d; upgrade whichever is older", theirs, ours)
	}
	resolved := &Capabilities{
		Source: Server, Document: document, Digest: document.Digest(),
		Accepted: document.ProtocolVersions(), Features: answer.Overlay.Features,
	}
	if !strings.EqualFold(answer.Digest, resolved.Digest) {
		return nil, fmt.Errorf("the server's has the digest %s, but came with %q", resolved.Digest, answer.Digest)
	}
	if resolved.Digest != c.document.Digest() {
		resolved.Warnings = append(resolved.Warnings, "using the server's capability document, which differs from the packaged one")
	}
	if len(resolved.Accepted) == 0 {
		resolved.Accepted = slices.Clone(c.accepted)
		resolved.Warnings = append(resolved.Warnings, "the server's capability document has no usable dev_session_protocol_versions; accepting "+versionList(c.accepted))
	}
	return resolved, nil
}
