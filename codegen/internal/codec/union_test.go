package codec

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func (p part) Format(to fmt.State, verb rune) { dshFormat(to, verb, p) }

// A labelled is a union to which its program has given a String method.
type labelled struct {
	Unknown json.RawMessage `union:""`
}

func (l labelled) String() string                 { return "my own" }
func (l labelled) Format(to fmt.State, verb rune) { dshFormat(to, verb, l) }

func TestAUnionPrintsItsMember(t *testing.T) {
	assert.Equal(t, `[Note({"kind":"note","text":"a"}) String("b")]`, fmt.Sprint([]part{{Note: &note{Text: "a"}}, {String: new("b")}}))
	assert.Equal(t, `Numbers([]) |my own`, fmt.Sprintf("%-12s|%v", part{Numbers: &[]float64{}}, labelled{}))
	assert.Equal(t, "(exactly one field of part must be set, not 0)", fmt.Sprint(part{}))
	assert.Empty(t, dshWhich(part{}))
}

func TestArgumentsGetTheirNames(t *testing.T) {
	for text, want := range map[string]string{`[1, [2], 3]`: `{"a":1,"b":[2]}`, `[{}]`: `{"a":{}}`, `[]`: `{}`, `{"a":1}`: `{"a":1}`} {
		assert.Equal(t, want, string(dshNamed([]byte(text), "a", "b")))
	}
}

type answering struct {
	EndpointCaller
	text string
}

func (a answering) Call(context.Context, string, any) (json.RawMessage, error) {
	return json.RawMessage(a.text), nil
}

func TestAResultThatDoesNotFitHoldsTheRest(t *testing.T) {
	got, err := dshCall[note](t.Context(), NewEndpoints(answering{text: `{"kind":"note","count":2}`}), "notes/get", nil)
	assert.ErrorIs(t, err, ErrMismatch)
	assert.ErrorContains(t, err, "the result of notes/get: ")
	assert.Equal(t, new(2.0), got.Count)
}
