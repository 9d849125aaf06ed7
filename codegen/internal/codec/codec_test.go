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

func again[T any](t testing.TB, text string) string {
	var value T
	data := []byte(text)
	require.NoError(t, dshDecode(data, &value))
	clear(data) // the value must not share them
	out, err := dshMarshal(value)
	require.NoError(t, err)
	return string(out)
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

func TestWrongDataIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`{"kind":"note"}`:                                           `note: the key "text" is missing`,
		`{"kind":"other","text":""}`:                                `note.kind: expected "note", but found "other"`,
		`{"kind":"note","text":null}`:                               `note.text: expected a string at byte 22, but found "null}"`,
		`{"kind":"note","text":"","parts":[1,{"kind":"note"}]}`:     `note.parts.1: the key "text" is missing`,
		`{"kind":"note","text":"","count":1e999}`:                   `note.count: strconv.ParseFloat: parsing "1e999": value out of range`,
		`{"kind":"note","text":"`:                                   `note.text: expected the end of a string, but the text ends`,
		`{"kind":"note","text":""}x`:                                `note: expected the end at byte 25, but found "x"`,
		`{"details":` + strings.Repeat("[", 1<<20):                  `values nest deeper than the limit of 10000`,
		strings.Repeat(`{"kind":"note","text":"","parts":[`, 1<<10): `values nest deeper than the limit of 200`,
	} {
		assert.ErrorContains(t, dshDecode([]byte(text), new(note)), want)
	}
	assert.EqualError(t, dshDecode([]byte(`{"version":2}`), new(versioned)), "versioned.version: expected 1, but found 2")
	assert.Error(t, dshDecode([]byte("null"), new(note)))
	assert.NoError(t, dshUnmarshal([]byte("null"), new(note)))
}

func TestEncodingWhatAProgramBuilt(t *testing.T) {
	out, err := dshMarshal(versioned{Extra: map[string]json.RawMessage{"items": []byte("1")}})
	require.NoError(t, err)
	assert.Equal(t, `{"version":1,"parent":null,"items":[]}`, string(out))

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
		require.Equal(t, json.Valid(text), dshDecode(text, new(json.RawMessage)) == nil, "%s", text)
		if dshDecode(text, new(note)) == nil {
			require.JSONEq(t, string(text), again[note](t, string(text)))
			decoded++
		}
	}
	assert.Greater(t, decoded, 1000)
}

func BenchmarkDecode(b *testing.B) {
	text := []byte(`{"kind":"note","text":"` + strings.Repeat(`some words of a reply\n`, 10) + `","count":12,"parts":[{"kind":"note","text":"more"}]}`)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		require.NoError(b, dshDecode(text, new(note)))
	}
}
