package jsondoc_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
)

func TestParseKeepsLines(t *testing.T) {
	doc, err := jsondoc.Parse("f", []byte("{\"a\":\n[1,\n{\"b\"\n: true}]}"))
	require.NoError(t, err)
	assert.Equal(t, "f:1", doc.PlaceOf("a", "missing").String())
	assert.Equal(t, 2, doc.Get("a").Items[0].Place.Line)
	assert.Equal(t, 3, doc.Get("a").Items[1].PlaceOf("b").Line)
}

func TestDuplicateKeys(t *testing.T) {
	text := []byte("{\"a\": 1,\n\"a\": 2}")
	_, err := jsondoc.Parse("f", text)
	require.EqualError(t, err, `f:2: duplicate key "a"; keep one`)
	doc, err := jsondoc.ParseLenient("f", text)
	require.NoError(t, err)
	assert.Equal(t, "{\n  \"a\": 2\n}\n", string(jsondoc.InOrder(doc)))
}

func TestTooManyValues(t *testing.T) {
	_, err := jsondoc.Parse("f", []byte("["+strings.Repeat("0,", jsondoc.MaxValues)+"0]"))
	require.ErrorContains(t, err, "f:1: more than the limit")
}

func FuzzParseAndWrite(f *testing.F) {
	f.Add(`{"b": [1.0, null, "<\u2028>"], "a": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := jsondoc.Parse("f", []byte(text))
		var want any
		if err != nil || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		assert.JSONEq(t, text, string(jsondoc.InOrder(doc)))
	})
}
