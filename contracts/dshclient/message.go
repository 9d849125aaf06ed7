package dshclient

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type object = map[string]any

// lenient matches keys to fields as encoding/json does, and accepts half of a surrogate pair.
var lenient = jsonv2.JoinOptions(jsonv2.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func decode(data []byte, value any) error { return jsonv2.Unmarshal(data, value, lenient) }

// A block is one part of a message's content, or one chunk of a reply.
type block struct{ Type, Text string }

func (b block) textOf(kind string) string {
	if b.Type != kind {
		return ""
	}
	return b.Text
}

// readResult returns the value in the web server's reply to a call. A reply with bytes is
// a form: its part "metadata" is the usual JSON, and says where each other part belongs.
func readResult(contentType string, body []byte) (json.RawMessage, error) {
	parts := map[string][]byte{}
	if _, params, _ := mime.ParseMediaType(contentType); params["boundary"] != "" {
		form := multipart.NewReader(bytes.NewReader(body), params["boundary"])
		for part, err := form.NextPart(); err == nil; part, err = form.NextPart() {
			if data, err := io.ReadAll(part); err == nil { // A part that is damaged is missed below.
				parts[part.FormName()] = data
			}
		}
		body = parts["metadata"]
	}
	var reply struct {
		Result struct {
			OK    bool
			Value json.RawMessage
			Error *RemoteError
		}
		Attachments []struct {
			Path []any
			Part string
		}
	}
	if err := decode(body, &reply); err != nil {
		return nil, fmt.Errorf("dshclient: read the Harness's reply: %w", err)
	} else if reply.Result.Error != nil {
		return nil, reply.Result.Error
	}
	value, ok := reply.Result.Value, reply.Result.OK
	for _, attachment := range reply.Attachments {
		if ok = ok && parts[attachment.Part] != nil; ok {
			value, ok = insertBytes(value, attachment.Path, parts[attachment.Part])
		}
	}
	if !ok {
		return nil, errors.New("dshclient: the Harness's reply is not whole")
	}
	return value, nil
}

// insertBytes puts data, as base64, at a path of keys and indexes into value.
func insertBytes(value json.RawMessage, path []any, data []byte) (_ json.RawMessage, ok bool) {
	var whole any
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	if len(path) == 0 {
		whole, ok = data, true
	} else if key, isKey := path[0].(string); isKey && decode(value, &members) == nil && members != nil {
		members[key], ok = insertBytes(members[key], path[1:], data)
		whole = members
	} else if i, isIndex := path[0].(float64); isIndex && decode(value, &elements) == nil && 0 <= i && i < float64(len(elements)) {
		elements[int(i)], ok = insertBytes(elements[int(i)], path[1:], data)
		whole = elements
	}
	value, err := json.Marshal(whole)
	return value, ok && err == nil
}
