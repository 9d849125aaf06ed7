package sessionlog

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// A Header is the first line of a log. These members are common to all formats.
type Header struct {
	// Version is the format of the log.
	Version int    `json:"version"`
	ID      string `json:"id"`
	// CreatedAt is in milliseconds since the Unix epoch.
	CreatedAt int64 `json:"createdAt"`
	// Cwd is the Session's working folder, if it has one.
	Cwd string `json:"cwd,omitempty"`
	// ParentSession is the id of the Session that this one was forked from or started by.
	ParentSession string `json:"parentSession,omitempty"`
	// Origin is "subagent" or empty.
	Origin          string `json:"origin,omitempty"`
	DelegationDepth int    `json:"delegationDepth"`
	AgentPreset     string `json:"agentPreset,omitempty"`
	// Raw is the whole line.
	Raw stdjson.RawMessage `json:"-"`
}

// readHeader sets the header, and what it says of inherited records.
func (l *Log) readHeader() error {
	line, err := l.scanner.firstLine()
	if err != nil {
		return err
	}
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))

	// The version is read alone, since another format may have another kind of header.
	var format struct {
		Version *int `json:"version"`
	}
	if json.Unmarshal(line, &format, asJavaScript) == nil && format.Version != nil && *format.Version != l.scanner.format {
		return cmp.Or(checkFormat(l.Path, *format.Version, l.contract),
			l.scanner.failure(position{}, fmt.Errorf("the header says format %d, and the file's name %d", *format.Version, l.scanner.format)))
	}
	var stored struct {
		Header
		Type       string `json:"type"`
		SeedLength int64  `json:"seedLength"` // formats 0 and 1
		IsSeeded   bool   `json:"isSeeded"`   // later formats
	}
	if err := json.Unmarshal(line, &stored, asJavaScript); err != nil {
		return l.scanner.failure(position{}, fmt.Errorf("not a Session header: %w", err))
	}
	if stored.Type != "session" || format.Version == nil || stored.ID == "" || stored.SeedLength < 0 {
		return l.scanner.failure(position{}, errors.New("not a Session header"))
	}
	l.Header, l.inherited = stored.Header, stored.SeedLength
	l.Header.Raw = bytes.Clone(line)
	if stored.IsSeeded && stored.Version >= firstUnpackedFormat {
		l.inherited = -1
	}
	return nil
}

// countInherited finds where a forked Session's own records begin. From format 2
// on, a record marks the place. A fork of a fork inherits its parent's mark too,
// so the last one counts, and the log has to be read to its end.
func (l *Log) countInherited() error {
	var at position
	count := int64(-1)
	_, err := l.scanner.scan(&at, func(record Record) bool {
		if record.Type == "session/end-seed" {
			var mark struct {
				Inherited bool `json:"inherited"`
			}
			if json.Unmarshal(record.Data, &mark, asJavaScript) == nil && mark.Inherited {
				count = record.Seq
			}
		}
		return true
	})
	if err != nil {
		return err
	}
	if count < 0 {
		return l.scanner.failure(at, errors.New("the Session is a fork, but no session/end-seed record ends what it inherited"))
	}
	l.inherited = count
	return nil
}
