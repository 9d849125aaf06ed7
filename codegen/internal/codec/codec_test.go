package codec

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type note struct {
	Kind    string                     `json:"kind" always:"note"`
	Text    string                     `json:"text"`
	Count   *float64                   `json:"count,omitzero"`
	Parts   []part                     `json:"parts,omitzero"`
	Flags   map[string]bool            `json:"flags,omitzero"`
	Details json.RawMessage            `json:"details,omitzero"`
	Extra   map[string]json.RawMessage `json:"-"`
}

type versioned struct {
	Version float64                    `json:"version" always:"1"`
	Parent  *string                    `json:"parent"`
	Items   []float64                  `json:"items"`
	Extra   map[string]json.RawMessage `json:"-"`
}

type part struct {
	Note    *note `when:"note"`
	String  *string
	Numbers *[]float64
	Unknown json.RawMessage `union:"kind"`
}

// echo decodes text, and encodes whatever comes of that.
func echo[T any](t testing.TB, text string) (string, error) {
	data := []byte(text)
	value, fault := dshDecode(data, new(T))
	if clear(data); value == nil { // the value must not share the data
		return "", fault
	}
	out, err := dshMarshal(value)
	require.NoError(t, err)
	return string(out), fault
}

func again[T any](t testing.TB, text string) string {
	out, err := echo[T](t, text)
	require.NoError(t, err)
	return out
}

const sample = `{"kind":"note","text":"a\n\"é😀\u0001","count":-1.5e-7,"parts":[{"kind":"note","text":""},"s",[1,2],{"kind":"plugin","a":[{}]},true],` +
	`"flags":{"a":false,"b":true},"details":null,"new":{"a":1.50}}`

func TestNothingIsLost(t *testing.T) {
	for _, text := range []string{
		sample,
		`{"kind":"note","text":""}`,
		`{"kind":"note","text":"","new":12345678901234567890}`,
		`{"kind":"note","text":"","count":0,"parts":[],"flags":{}}`,
		`{"kind":"note","text":"","count":null,"parts":null}`,
		`{"kind":"note","text":"half \ud83d and \ude00","count":9007199254740991,"Text":"another key"}`,
	} {
		assert.Equal(t, text, again[note](t, text))
	}
	assert.Equal(t, `{"kind":"note","text":"😀/"}`, again[part](t, " {\"text\" : \"\\ud83d\\uDE00\\/\",\r\n\t\"\\u006bind\": \"note\"} "))
	assert.Equal(t, `{"kind":"note","text":"b","parts":["y"]}`, again[note](t, `{"kind":"note","text":"a","parts":["x"],"text":"b","parts":["y"]}`))
	assert.Equal(t, `{"version":1,"parent":null,"items":[]}`, again[versioned](t, `{"version":1,"parent":null,"items":[]}`))
}

func TestWhatDoesNotFitIsAnErrorAndIsKept(t *testing.T) {
	const is = " is not as the Harness declares it: "
	deep := strings.Repeat(`{"kind":"note","text":"","parts":[`, 300) + strings.Repeat("]}", 300)
	for text, want := range map[string]string{
		`{"kind":"note"}`:                                              `note` + is + `the key "text" is missing`,
		`{"text":"a"}`:                                                 `note` + is + `the key "kind" is missing`,
		`{"kind":"other","text":""}`:                                   `note.kind` + is + `expected "note", but found "other"`,
		`{"kind":"note","text":null,"count":"x"}`:                      `note.text` + is + `expected a string at byte 22`,
		`{"kind":"note","text":"","count":1e999}`:                      `value out of range`,
		`{"kind":"note","text":"","flags":{"a":1}}`:                    `note.flags["a"]` + is + `expected true or false`,
		`{"kind":"note","text":"","parts":[1,{"kind":"note"},[true]]}`: `note.parts[1]` + is + `the key "text" is missing`,
		deep: `values nest deeper than the limit of 200`,
	} {
		out, err := echo[note](t, text)
		assert.ErrorIs(t, err, ErrMismatch)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, text, out)
	}
	var v versioned
	assert.ErrorContains(t, dshUnmarshal([]byte(`{"version":2,"parent":null,"items":[3]}`), &v), "expected 1, but found 2")
	assert.Equal(t, []float64{3}, v.Items)
}

func TestWhatIsNoJSONGivesNoValue(t *testing.T) {
	for text, want := range map[string]string{
		`{"kind":"note","text":"`:    `note: expected the end of a string, but the text ends`,
		`{"kind":"note","text":""}x`: `note: expected the end at byte 25, but found "x"`,
		`null`:                       `note: expected '{' at byte 0`,
		`{"details":` + strings.Repeat("[", 1<<20): `values nest deeper than the limit of 10000`,
	} {
		value, err := dshDecode([]byte(text), new(note))
		assert.Nil(t, value)
		assert.ErrorContains(t, err, want)
		assert.NotErrorIs(t, err, ErrMismatch)
	}
	assert.NoError(t, dshUnmarshal([]byte("null"), new(note)))
}

func TestEncodingWhatAProgramBuilt(t *testing.T) {
	out, err := dshMarshal(versioned{Parent: new("a"), Extra: map[string]json.RawMessage{"parent": []byte("1")}})
	require.NoError(t, err)
	assert.Equal(t, `{"version":1,"parent":"a","items":[]}`, string(out))

	loop := &note{}
	loop.Parts = []part{{Note: loop}}
	for want, value := range map[string]any{
		"must be set, not 0": part{},
		"must be set, not 2": part{Note: &note{}, String: new("")},
		"expected the end":   note{Details: []byte(`1,"text":2`)},
		"limit of 200":       loop,
	} {
		_, err := dshMarshal(value)
		assert.ErrorContains(t, err, want)
	}
}

// Package encoding/json is the judge of what is JSON, and of what it means.
func TestDamagedTextAgainstTheStandardLibrary(t *testing.T) {
	const alphabet = "{}[]\",:\\u0123456789eE+-. \n\x00tfnad/"
	random, decoded := rand.New(rand.NewPCG(1, 2)), 0
	for range 30_000 {
		text := []byte(strings.NewReplacer("é", "e", "😀", `\ud83d\ude00`).Replace(sample))
		for range 1 + random.IntN(2) {
			at := random.IntN(len(text))
			text = bytes.Join([][]byte{text[:at], text[at+random.IntN(2):]}, []byte(alphabet[random.IntN(len(alphabet)):][:random.IntN(2)]))
		}
		out, _ := echo[note](t, string(text))
		if require.Equal(t, json.Valid(text), out != "", "%s", text); json.Unmarshal(text, new(any)) == nil {
			require.JSONEq(t, string(text), out)
			decoded++
		}
	}
	assert.Greater(t, decoded, 1000)
}

func BenchmarkDecode(b *testing.B) {
	text := []byte(`{"kind":"note","text":"` + strings.Repeat(`some words of a reply\n`, 10) + `","count":12,"parts":[{"kind":"note","text":"more"}]}`)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := dshDecode(text, new(note)); err != nil {
			b.Fatal(err)
		}
	}
}
