package report

import "strings"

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
)

// These operations take the ref to move to, and the ref that the project comes from.
const (
	CompatFix  Verb = "the making of the certain edits for"
	CompatFrom Verb = "a check of the move to, and from,"
)

// GenerateTypes is [Generate] with the file of types, which that writes only where one is there already.
const GenerateTypes Verb = "the generation of the contract and its types" // the contract's file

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
