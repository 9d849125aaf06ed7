package report

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Text is wording that may name actions. The zero Text is empty.
type Text struct{ phrase *phrase }

type phrase struct {
	// words are what stands before, between and after the actions.
	words   []string
	actions []Action
	// excuses is set by [Text.Excused].
	excuses bool
}

// mark stands on both sides of an action's number while a text is formatted. It is random, so that no input can hold it.
var mark = rand.Text()

// Textf returns a text as [fmt.Sprintf] would make it. The actions of an argument that is an
// [Action], a [Verb], a Text or an error of this module are kept for [Text.Spell].
func Textf(format string, args ...any) Text {
	var p phrase
	var numbered []Action
	number := func(a Action) string {
		numbered = append(numbered, a)
		return mark + strconv.Itoa(len(numbered)-1) + mark
	}
	include := func(t Text) string {
		p.excuses = p.excuses || t.IsExcused()
		return t.Spell(number)
	}
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Verb:
			args[i] = number(arg.With())
		case Action:
			args[i] = number(arg)
		case Text:
			args[i] = include(arg)
		case error:
			if inner, ok := errors.AsType[textError](arg); ok {
				args[i] = strings.Replace(arg.Error(), inner.Error(), include(inner.Text()), 1)
			}
		}
	}
	for pair := range slices.Chunk(strings.Split(fmt.Sprintf(format, args...), mark), 2) {
		if p.words = append(p.words, pair[0]); len(pair) == 2 {
			n, _ := strconv.Atoi(pair[1])
			p.actions = append(p.actions, numbered[n])
		}
	}
	return Text{&p}
}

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
	return Text{&phrase{t.phrase.words, t.phrase.actions, true}}
}

// IsExcused reports whether t, or a text that it includes, is [Text.Excused].
func (t Text) IsExcused() bool { return !t.IsZero() && t.phrase.excuses }

// In returns t with each of its actions to be done in another folder.
func (t Text) In(folder string) Text {
	if t.IsZero() {
		return t
	}
	actions := slices.Clone(t.phrase.actions)
	for i, action := range actions {
		actions[i].Folder = cmp.Or(action.Folder, folder)
	}
	return Text{&phrase{t.phrase.words, actions, t.phrase.excuses}}
}

// Spell returns t with each of its actions worded by spell.
func (t Text) Spell(spell func(Action) string) string {
	if t.IsZero() {
		return ""
	}
	text := t.phrase.words[0]
	for i, action := range t.phrase.actions {
		text += spell(action) + t.phrase.words[i+1]
	}
	return text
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
