package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/packed"
)

// A Text is wording that may name actions. The zero Text is empty.
type Text struct{ phrase *phrase }

type phrase struct {
	format string
	args   []any
	// excuses is set by [Text.Excused].
	excuses bool
}

// Textf returns a text as [fmt.Sprintf] would make it. An argument that is an
// [Action], a [Verb], a Text or an error of this module is kept for [Text.Spell].
func Textf(format string, args ...any) Text { return Text{&phrase{format: format, args: args}} }

// Reason returns the text of an error, or the empty text for nil.
func Reason(err error) Text {
	if err == nil {
		return Text{}
	}
	return Textf("%s", err)
}

// IsZero reports whether t is empty.
func (t Text) IsZero() bool { return t.phrase == nil }

// Excused marks t as the reason for a skip that does not fail the run. Use it where the user
// asked for the skip, or the check is not of the project's own files. A text that includes an
// excused one is excused too.
func (t Text) Excused() Text {
	if t.IsZero() {
		return t
	}
	return Text{&phrase{t.phrase.format, t.phrase.args, true}}
}

// IsExcused reports whether t, or a text that it includes, is [Text.Excused].
func (t Text) IsExcused() bool {
	return !t.IsZero() && (t.phrase.excuses || slices.ContainsFunc(t.phrase.args, func(arg any) bool {
		quoted, _ := arg.(Text)
		if err, ok := arg.(error); ok {
			if inner, ok := errors.AsType[textError](err); ok {
				quoted = inner.Text()
			}
		}
		return quoted.IsExcused()
	}))
}

// In returns t with each of its actions to be done in another folder.
func (t Text) In(folder string) Text {
	if t.IsZero() {
		return t
	}
	moved := *t.phrase
	moved.args = slices.Clone(moved.args)
	for i, arg := range moved.args {
		switch arg := arg.(type) {
		case Verb:
			moved.args[i] = Action{Verb: arg, Folder: folder}
		case Action:
			arg.Folder = cmp.Or(arg.Folder, folder)
			moved.args[i] = arg
		case Text:
			moved.args[i] = arg.In(folder)
		}
	}
	return Text{&moved}
}

// Spell returns t with each of its actions worded by spell.
func (t Text) Spell(spell func(Action) string) string {
	if t.IsZero() {
		return ""
	}
	args := make([]any, len(t.phrase.args))
	for i, arg := range t.phrase.args {
		switch arg := arg.(type) {
		case Verb:
			args[i] = spell(arg.With())
		case Action:
			args[i] = spell(arg)
		case Text:
			args[i] = arg.Spell(spell)
		case error:
			args[i] = spellError(arg, spell)
		default:
			args[i] = arg
		}
	}
	return fmt.Sprintf(t.phrase.format, args...)
}

// String returns t with its actions in plain words.
func (t Text) String() string { return t.Spell(Action.String) }

// MarshalText returns what String does.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// A textError is an error whose message may name actions.
type textError interface {
	error
	Text() Text
}

// spellError returns err's message, in which the part that came from a [textError] is spelled.
func spellError(err error, spell func(Action) string) string {
	if inner, ok := errors.AsType[textError](err); ok {
		return strings.Replace(err.Error(), inner.Error(), inner.Text().Spell(spell), 1)
	}
	return err.Error()
}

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

// An Action is something that a report asks its reader to do. A program that
// shows the report spells it in its own terms, such as a command line.
type Action struct {
	Verb Verb
	// Args say what to do it to, as the verb's comment lists them. Later ones may be left out.
	Args []string
	// Channel is the channel to select, or "" for the default one.
	Channel string
	// Folder is the project to do it in, from the working folder, or "" for the present one.
	Folder string
}

// A Verb is a kind of action. Its value says in plain words what that is.
type Verb string

// These verbs are whole operations. In a text they follow the word "run".
const (
	Fetch          Verb = "a fetch of the source"          // refs; with none, the pin
	FetchAll       Verb = "a fetch of every release"       // no arguments
	Verify         Verb = "a verification"                 // no arguments
	Compat         Verb = "a check against"                // a ref
	CompatMatrix   Verb = "a check against every release"  // no arguments
	Audit          Verb = "an audit of the switch to"      // a snapshot
	Review         Verb = "a review of"                    // a ref
	AcceptBudget   Verb = "a review with a budget for"     // a ref, and an acceptance item
	Init           Verb = "the writing of a first lock"    // a ref
	Switch         Verb = "a switch"                       // a snapshot
	AttestRegistry Verb = "an attestation of the registry" // no arguments
	AttestRun      Verb = "an attested run of your tests"  // no arguments
	Promote        Verb = "a promotion"                    // no arguments
	Generate       Verb = "the generation of the contract" // its file, and a capability document
	Explain        Verb = "the explanation"                // a code or a capability
	ShowAPI        Verb = "the description of the API"     // a ref, and specifiers
	SearchAPI      Verb = "a search of the API"            // a ref, and a text
	ListKind       Verb = "the list of one kind of name"   // a ref, and a kind
	ListExports    Verb = "the list of the exported names" // a ref, and specifiers

	CompatFix  Verb = "the making of the certain edits for" // the ref to move to, and the ref that the project comes from
	CompatFrom Verb = "a check of the move to, and from,"   // the same two refs
	// GenerateTypes is [Generate] with the file of types, which that writes only where one is there already.
	GenerateTypes Verb = "the generation of the contract and its types" // the contract's file
)

// These verbs name an option of the running operation. In a text they follow the word "pass".
const (
	HarnessRoot     Verb = "a repository of the Harness"
	ProjectFolder   Verb = "the project's folder" // the folder
	From            Verb = "a commit to compare with"
	Compiler        Verb = "the path of a compiler" // the path
	NoTypes         Verb = "the option to skip the compiler"
	NoSource        Verb = "the option to do without the source"
	AllowHistorical Verb = "the option to allow a historical snapshot"
	OutputFile      Verb = "the file to write"
	Reviewer        Verb = "the reviewer's name"
)

// With returns the action of doing v to args.
func (v Verb) With(args ...string) Action { return Action{Verb: v, Args: args} }

// On returns the same action on a channel.
func (a Action) On(channel string) Action {
	a.Channel = channel
	return a
}

func (a Action) String() string {
	text := strings.Join(append([]string{string(a.Verb)}, a.Args...), " ")
	if a.Channel != "" {
		text += " on channel " + a.Channel
	}
	if a.Folder != "" {
		text += " in " + a.Folder
	}
	return text
}
