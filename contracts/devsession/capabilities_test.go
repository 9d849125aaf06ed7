package devsession

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts"
)

// offer answers with document and its true digest.
func offer(t *testing.T, document string) http.HandlerFunc {
	parsed, err := contracts.ParseDocumentLenient([]byte(document))
	require.NoError(t, err)
	return reply(200, `{"contract":`+document+`,"digest":"`+parsed.Digest()+`","overlay":{"features":{"skills":{"enabled":false,"reason":"plan"}}}}`)
}

func resolve(t *testing.T, client *Client) *Capabilities {
	resolved, err := client.Capabilities(t.Context())
	require.NoError(t, err)
	assert.Equal(t, resolved.Document.Digest(), resolved.Digest)
	return resolved
}

func TestServerDocumentReplacesOurs(t *testing.T) {
	s := newServer(t).on(routeCapabilities, offer(t, `{"dev_session_protocol_versions": [3, 2], "contract_version": 1.1}`))
	client := s.client(t)
	resolved := resolve(t, client)
	assert.Equal(t, Server, resolved.Source)
	assert.Equal(t, []int{2, 3}, resolved.Accepted)
	assert.Equal(t, map[string]Feature{"skills": {Reason: "plan"}}, resolved.Features)
	assert.Regexp(t, "differs from the packaged", resolved.Warnings)

	_, err := client.Create(t.Context(), Request{Capabilities: resolved})
	assert.Equal(t, &RefusalError{Reason: Unsupported, Offered: "1", Accepted: []int{2, 3}}, err, "our v1 is not merged in")
	assert.Contains(t, s.sent(routeCreate)[0], `"protocol_version":2`)
}

func TestSameDocumentHasNoWarning(t *testing.T) {
	s := newServer(t).on(routeCapabilities, offer(t, `{"contract_version":1,"dev_session_protocol_versions":[1]}`))
	assert.Empty(t, resolve(t, s.client(t)).Warnings)
}

func TestServerDocumentWithoutVersions(t *testing.T) {
	s := newServer(t).on(routeCapabilities, offer(t, `{"contract_version":1,"dev_session_protocol_versions":["2"]}`))
	resolved := resolve(t, s.client(t, 4))
	assert.Equal(t, Server, resolved.Source)
	assert.Equal(t, []int{4}, resolved.Accepted)
	assert.Regexp(t, "no usable dev_session_protocol_versions", resolved.Warnings)
}

func TestPackagedDocumentStandsIn(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"HTTP 503":            reply(503, ""),
		"EOF":                 thenCut(nothing),
		"is not {contract":    reply(200, "<html>"),
		"cannot be read":      reply(200, `{"digest":"00"}`),
		"v2, and this client": offer(t, `{"contract_version":2,"dev_session_protocol_versions":[2]}`),
		"but came with":       reply(200, `{"contract":{"contract_version":1,"dev_session_protocol_versions":[2]},"digest":"`+contracts.PackagedDocument().Digest()+`"}`),
	} {
		resolved := resolve(t, newServer(t).on(routeCapabilities, answer).client(t))
		require.Len(t, resolved.Warnings, 1)
		assert.Contains(t, resolved.Warnings[0], want)
		assert.Equal(t, &Capabilities{
			Source: Packaged, Document: contracts.PackagedDocument(), Digest: resolved.Digest, Accepted: []int{1}, Warnings: resolved.Warnings,
		}, resolved)
	}
}

func TestCapabilitiesCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newServer(t).client(t).Capabilities(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}
