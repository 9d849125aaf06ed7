package report

import (
	"errors"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/packed"
)

// A storedText is a text with all but its actions written out.
type storedText struct {
	// words are what stands before, between and after the actions.
	words   []string
	actions []Action
	excuses bool
}

// MarshalBinary returns a form of the text that keeps its actions, for this build of the program to read back.
func (t Text) MarshalBinary() ([]byte, error) {
	if t.IsZero() {
		return nil, nil
	}
	const mark = "\x00action\x00"
	stored := storedText{excuses: t.IsExcused()}
	stored.words = strings.Split(t.Spell(func(a Action) string {
		stored.actions = append(stored.actions, a)
		return mark
	}), mark)
	return []byte(packed.Encode(&stored)), nil
}

// UnmarshalBinary undoes [Text.MarshalBinary].
func (t *Text) UnmarshalBinary(data []byte) error {
	var stored storedText
	if *t = (Text{}); len(data) == 0 {
		return nil
	} else if !packed.Decode(string(data), &stored) || len(stored.words) != len(stored.actions)+1 {
		return errors.New("not a stored text")
	}
	args := []any{stored.words[0]}
	for i, action := range stored.actions {
		args = append(args, action, stored.words[i+1])
	}
	t.phrase = &phrase{format: strings.Repeat("%s", len(args)), args: args, excuses: stored.excuses}
	return nil
}
