package jsondoc

import (
	"bytes"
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
	return format(From(value), true)
}

// InOrder is [Stored] for a file that people arrange: keys keep their order,
// and numbers their spelling.
func InOrder(v *Value) []byte { return format(v, false) }

// Digest returns the SHA-256 of data in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func format(v *Value, normalize bool) []byte {
	var out bytes.Buffer
	v.encode(jsontext.NewEncoder(&out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)), normalize)
	return out.Bytes()
}

// encode cannot fail: a Value is well formed, and the encoder writes to memory.
func (v *Value) encode(e *jsontext.Encoder, normalize bool) {
	switch {
	case v.Kind == Null:
		_ = e.WriteToken(jsontext.Null)
	case v.Kind == String:
		_ = e.WriteToken(jsontext.String(v.Text))
	case v.Kind == Number && normalize:
		_ = e.WriteToken(asInJavaScript(v.Text))
	case v.Kind == Array:
		_ = e.WriteToken(jsontext.BeginArray)
		for _, element := range v.Items {
			element.encode(e, normalize)
		}
		_ = e.WriteToken(jsontext.EndArray)
	case v.Kind == Object:
		members := v.Items
		if normalize && !slices.IsSortedFunc(members, compareKeys) {
			members = slices.SortedStableFunc(slices.Values(members), compareKeys)
		}
		_ = e.WriteToken(jsontext.BeginObject)
		for _, member := range members {
			_ = e.WriteToken(jsontext.String(member.Key))
			member.encode(e, normalize)
		}
		_ = e.WriteToken(jsontext.EndObject)
	default:
		_ = e.WriteValue(jsontext.Value(v.Text))
	}
}

// asInJavaScript returns what JSON.stringify makes of a number: null if it is too large, and no negative zero.
func asInJavaScript(literal string) jsontext.Token {
	switch n, _ := strconv.ParseFloat(literal, 64); {
	case math.IsInf(n, 0):
		return jsontext.Null
	case n == 0:
		return jsontext.Int(0)
	default:
		return jsontext.Float(n)
	}
}
