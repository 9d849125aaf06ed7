package render

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/shell"
)

// A spelling is how the command line does what a verb asks for.
type spelling struct {
	// words are the command, or the flag. In them, $1 and $2 stand for the action's
	// arguments, and $* for all of them. A flag whose argument is missing is left out.
	words string
	// readsHarness marks a command that must be told where the Harness is, if this one was.
	readsHarness bool
}

var spellings = map[report.Verb]spelling{
	report.Fetch:          {words: "fetch $*"},
	report.FetchAll:       {words: "fetch --all"},
	report.Verify:         {"verify", true},
	report.Compat:         {"compat --to $1", true},
	report.CompatFrom:     {"compat --to $1 --from $2", true},
	report.CompatFix:      {"compat --to $1 --from $2 --fix", true},
	report.CompatMatrix:   {"compat --matrix", true},
	report.Audit:          {"audit --to $1", true},
	report.Review:         {"review $1", true},
	report.AcceptBudget:   {"review $1 --accept $2=", true},
	report.Init:           {"init $1", true},
	report.Switch:         {"switch $1", true},
	report.AttestRegistry: {"attest registry", true},
	report.AttestRun:      {"attest run -- $*", true},
	report.Promote:        {"promote", true},
	report.Generate:       {words: "generate --out $1 --capabilities $2"},
	report.GenerateTypes:  {"generate --types --out $1", true},
	report.Explain:        {words: "explain $1"},
	report.ShowAPI:        {"api $*", true},
	report.SearchAPI:      {"api $1 --search $2", true},
	report.ListKind:       {"api $1 --kind $2", true},
	report.ListExports:    {"api $* --names", true},

	report.HarnessRoot:     {words: "--harness-root"},
	report.ProjectFolder:   {words: "-C $1"},
	report.From:            {words: "--from"},
	report.Compiler:        {words: "--tsc $1"},
	report.NoTypes:         {words: "--no-types"},
	report.NoSource:        {words: "--no-source"},
	report.AllowHistorical: {words: "--historical"},
	report.OutputFile:      {words: "--out"},
	report.Reviewer:        {words: "--by NAME"},
}

// Say returns a text with its actions as commands, in backticks, and as flags.
func (o Options) Say(text report.Text) string {
	return text.Spell(func(action report.Action) string {
		line := o.commandLine(action)
		if strings.HasPrefix(line, "--") {
			return line
		}
		return "`" + line + "`"
	})
}

// commandLine returns the command, or the flag, that does an action.
func (o Options) commandLine(action report.Action) string {
	how := spellings[action.Verb]
	var words []string
	if (action.Verb == report.Generate || action.Verb == report.GenerateTypes) && len(action.Args) > 0 {
		action.Args = append([]string{from(action.Folder, action.Args[0])}, action.Args[1:]...)
	}
	for word := range strings.FieldsSeq(how.words) {
		switch n := strings.Index("$1$2", word[:min(len(word), 2)]) / 2; {
		case word == "$*":
			words = append(words, action.Args...)
		case word[0] != '$':
			words = append(words, word)
		case n < len(action.Args) && action.Args[n] != "":
			words = append(words, action.Args[n]+word[2:])
		case len(words) > 1 && strings.HasPrefix(words[len(words)-1], "--"):
			words = words[:len(words)-1]
		}
	}
	if strings.HasPrefix(how.words, "-") {
		return shell.Line(words...)
	}
	// Flags go before the "--" that another program's command follows.
	end := slices.Index(words, "--")
	if end < 0 {
		end = len(words)
	} else if len(action.Args) == 0 {
		words = append(words, "COMMAND")
	}
	var flags []string
	if action.Channel != "" {
		flags = append(flags, "--channel", action.Channel)
	}
	if how.readsHarness && o.HarnessRoot != "" {
		flags = append(flags, "--harness-root", from(action.Folder, o.HarnessRoot))
	}
	if command := words[0]; command == "compat" || command == "audit" || command == "review" {
		flags = append(flags, o.CompilerFlags...)
	}
	if folder := action.Folder; folder != "" || o.Directory != "" {
		if !filepath.IsAbs(folder) {
			folder = filepath.ToSlash(filepath.Join(o.Directory, folder))
		}
		flags = append(flags, "-C", folder)
	}
	return "dshlock " + shell.Line(slices.Insert(words, end, flags...)...)
}

// from returns a path of the working folder as a command that runs in folder must give it.
func from(folder, name string) string {
	if moved, err := filepath.Rel(folder, name); err == nil && folder != "" {
		return filepath.ToSlash(moved)
	}
	return name
}
