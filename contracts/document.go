package contracts

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on a capability document.
const (
	MaxDocumentSize  = 1 << 20
	MaxDocumentDepth = 100
)

const (
	keyVersion   = "contract_version"
	keyProtocols = "dev_session_protocol_versions"
)

// A Document is a capability document: a JSON object in which an agent's cloud
// says what it offers. Only contract_version and dev_session_protocol_versions
// have a fixed meaning; every other key is carried through.
type Document struct {
	canonical jsontext.Value
	version   int
	protocols []int
}

// A DocumentError says where and why a capability document cannot be used.
type DocumentError struct {
	Line int // counted from 1
	Err  error
}

func (e *DocumentError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *DocumentError) Unwrap() error { return e.Err }

// PackagedDocument returns the document that applies where a project gives
// none: contract version 1, protocols [1].
func PackagedDocument() *Document {
	canonical := `{"` + keyVersion + `":1,"` + keyProtocols + `":[1]}`
	return &Document{canonical: jsontext.Value(canonical), version: 1, protocols: []int{1}}
}

// ParseDocument reads a capability document in UTF-8. Both fixed keys are
// required: a version from 1 up, and a list of one or more positive integers.
// Every error is a [*DocumentError].
func ParseDocument(text []byte) (*Document, error) { return parseDocument(text, MaxDocumentSize, true) }

// ParseDocumentLenient is [ParseDocument] for a server's document, in which a
// missing or unusable protocol list is no error: it names no protocols.
func ParseDocumentLenient(text []byte) (*Document, error) {
	return parseDocument(text, MaxDocumentSize, false)
}

// ContractVersion returns the document's major version.
func (d *Document) ContractVersion() int { return d.version }

// ProtocolVersions returns the dev-session protocol versions that the document
// names, in ascending order.
func (d *Document) ProtocolVersions() []int { return slices.Clone(d.protocols) }

// Digest returns the SHA-256, in hex, of what [Document.MarshalJSON] returns.
func (d *Document) Digest() string {
	sum := sha256.Sum256(d.canonical)
	return hex.EncodeToString(sum[:])
}

// MarshalJSON returns the whole document as compact JSON with its keys sorted
// at every depth (RFC 8785).
func (d *Document) MarshalJSON() ([]byte, error) { return d.canonical.Clone(), nil }

// UnmarshalJSON reads a document as [ParseDocumentLenient] does, but of any
// size: within a contract it is indented, and so larger than it was.
func (d *Document) UnmarshalJSON(text []byte) error {
	parsed, err := parseDocument(text, math.MaxInt, false)
	if err == nil {
		*d = *parsed
	}
	return err
}

func parseDocument(text []byte, limit int, strict bool) (*Document, error) {
	if len(text) > limit {
		return nil, &DocumentError{1, fmt.Errorf("larger than the limit of %d bytes", limit)}
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	fixed, err := scanDocument(text)
	if err != nil {
		return nil, err
	}
	d := &Document{canonical: bytes.Clone(text)}
	if err := d.canonical.Canonicalize(); err != nil {
		return nil, &DocumentError{1, err}
	}
	version := fixed[keyVersion]
	if len(version) != 1 || version[0].number == 0 {
		return nil, errorAt(text, startOf(version), "%s must be a number from 1 up", keyVersion)
	}
	d.version = int(version[0].number)
	if d.protocols, err = protocolList(text, fixed[keyProtocols]); err != nil && strict {
		return nil, err
	}
	return d, nil
}

// startOf returns where a value starts, or 0 if it is missing.
func startOf(value []token) int64 {
	if len(value) == 0 {
		return 0
	}
	return value[0].offset
}

// A token is a JSON token of a fixed key's value.
type token struct {
	kind   jsontext.Kind
	offset int64
	number float64 // 0 unless the token is a number that can be a version
}

// scanDocument checks the syntax of text and returns the tokens of its fixed keys.
func scanDocument(text []byte) (map[string][]token, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	fixed := map[string][]token{}
	var key string
	for first := true; first || decoder.StackDepth() > 0; first = false {
		_, length := decoder.StackIndex(decoder.StackDepth())
		isKey := decoder.StackDepth() == 1 && length%2 == 0
		next, err := decoder.ReadToken()
		offset := decoder.InputOffset()
		switch {
		case err != nil:
			return nil, syntaxError(text, err)
		case first && next.Kind() != '{':
			return nil, errorAt(text, offset, "a capability document is a JSON object")
		case decoder.StackDepth() > MaxDocumentDepth:
			return nil, errorAt(text, offset, "nested deeper than the limit of %d levels", MaxDocumentDepth)
		case isKey:
			key = next.String()
		case key == keyVersion || key == keyProtocols:
			fixed[key] = append(fixed[key], token{next.Kind(), offset, versionNumber(next)})
		}
	}
	if rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return nil, errorAt(text, int64(len(text)-len(rest)), "more text follows the JSON object")
	}
	return fixed, nil
}

func versionNumber(t jsontext.Token) float64 {
	if t.Kind() != '0' {
		return 0
	}
	n, _ := strconv.ParseFloat(t.String(), 64)
	if n < 1 || n > math.MaxInt32 {
		return 0
	}
	return n
}

func protocolList(text []byte, list []token) ([]int, error) {
	if len(list) < 3 || list[0].kind != '[' {
		return nil, errorAt(text, startOf(list), "%s must list one or more versions, such as [1]", keyProtocols)
	}
	var versions []int
	for _, element := range list[1 : len(list)-1] {
		if element.number == 0 || element.number != math.Trunc(element.number) {
			return nil, errorAt(text, element.offset, "%s may hold only positive integers", keyProtocols)
		}
		versions = append(versions, int(element.number))
	}
	slices.Sort(versions)
	return slices.Compact(versions), nil
}

func syntaxError(text []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF) || !ok:
		return errorAt(text, 0, "the document is empty")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return errorAt(text, syntax.ByteOffset, "duplicate key %q; keep one", syntax.JSONPointer.LastToken())
	default:
		return errorAt(text, syntax.ByteOffset, "not valid JSON: %w", syntax.Err)
	}
}

func errorAt(text []byte, offset int64, format string, args ...any) error {
	before := text[:min(offset, int64(len(text)))]
	return &DocumentError{Line: 1 + bytes.Count(before, []byte("\n")), Err: fmt.Errorf(format, args...)}
}
