package jsondoc

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Stored returns From(value) as JavaScript's JSON.stringify prints it with a
// two-space indent, and one final newline. In every object, keys that are
// array indexes come first, in numeric order, and the rest follow [Compare].
func Stored(value any) []byte {
	return append(appendValue(nil, From(value), 0), '\n')
}

// Digest returns the SHA-256 of data in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func appendValue(out []byte, v *Value, depth int) []byte {
	switch v.Kind {
	case Bool:
		return append(out, v.Text...)
	case Number:
		return appendNumber(out, v.Text)
	case String:
		return appendString(out, v.Text)
	case Array:
		return appendItems(out, v.Items, "[]", depth)
	case Object:
		members := v.Items
		if !slices.IsSortedFunc(members, compareKeys) {
			members = slices.Clone(members)
			slices.SortStableFunc(members, compareKeys)
		}
		return appendItems(out, members, "{}", depth)
	default:
		return append(out, "null"...)
	}
}

func appendItems(out []byte, items []*Value, brackets string, depth int) []byte {
	out = append(out, brackets[0])
	for i, item := range items {
		if cap(out)-len(out) < 256 {
			out = slices.Grow(out, len(out)+1024) // append alone would grow a long text by a quarter
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = appendIndent(out, depth+1)
		if brackets == "{}" {
			out = append(appendString(out, item.Key), ": "...)
		}
		out = appendValue(out, item, depth+1)
	}
	if len(items) > 0 {
		out = appendIndent(out, depth)
	}
	return append(out, brackets[1])
}

func appendIndent(out []byte, depth int) []byte {
	out = append(out, '\n')
	for range depth {
		out = append(out, "  "...)
	}
	return out
}

func appendString(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // its only error reports bytes that it has replaced
	return out
}

func appendNumber(out []byte, literal string) []byte {
	switch n, _ := strconv.ParseFloat(literal, 64); {
	case math.IsInf(n, 0):
		return append(out, "null"...)
	case n == 0:
		return append(out, '0')
	default:
		return append(out, jsontext.Float(n).String()...)
	}
}
