package jsondoc

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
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

var collators = sync.Pool{New: func() any { return collate.New(language.English) }}

// asciiRanks gives each ASCII character its place in ICU's order, in which the
// two cases of a letter tie at first. Other bytes, and the control characters
// that ICU ignores, have rank 0.
var asciiRanks = sync.OnceValue(func() *[256]byte {
	const order = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
	var ranks [256]byte
	for i, c := range []byte(order) {
		ranks[c] = byte(i + 1)
	}
	copy(ranks['A':'Z'+1], ranks['a':])
	return &ranks
})

// Compare orders strings as JavaScript's localeCompare does in English,
// whatever the user's locale. Characters newer than Unicode 6.2 may differ.
func Compare(a, b string) int {
	if order, ok := compareASCII(a, b); ok {
		return order
	}
	collator := collators.Get().(*collate.Collator)
	defer collators.Put(collator)
	return collator.CompareString(asAccents().Replace(a), asAccents().Replace(b))
}

// asAccents spells each curly quote as the straight one with an accent. That is
// how ICU now orders them, but the collator's tables are older.
var asAccents = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		"‘", "'\u20d0", "’", "'\u20d1", "‚", "'\u20d4", "‛", "'\u20d5",
		"“", "\"\u20d0", "”", "\"\u20d1", "„", "\"\u20d4", "‟", "\"\u20d5")
})

// compareASCII is [Compare], many times faster, for strings that are printable
// ASCII up to where they differ.
func compareASCII(a, b string) (order int, ok bool) {
	ranks, byCase := asciiRanks(), 0
	for i := range max(len(a), len(b)) {
		switch {
		case i == len(a):
			return -1, ranks[b[i]] != 0
		case i == len(b):
			return 1, ranks[a[i]] != 0
		case ranks[a[i]] == 0 || ranks[b[i]] == 0:
			return 0, false
		case ranks[a[i]] != ranks[b[i]]:
			return cmp.Compare(ranks[a[i]], ranks[b[i]]), true
		case byCase == 0:
			byCase = cmp.Compare(b[i], a[i]) // lower case first
		}
	}
	return byCase, true
}

func compareKeys(a, b *Value) int {
	if order := cmp.Compare(arrayIndex(a.Key), arrayIndex(b.Key)); order != 0 {
		return order
	}
	return Compare(a.Key, b.Key)
}

// arrayIndex returns the index that key spells, or one past the largest if it
// spells none.
func arrayIndex(key string) uint64 {
	if key == "0" || key != "" && '1' <= key[0] && key[0] <= '9' {
		if n, err := strconv.ParseUint(key, 10, 32); err == nil {
			return n
		}
	}
	return math.MaxUint32
}
