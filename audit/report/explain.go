package report

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/lock/textfile"
)

// Each file has a "# Topic" line, and under it one "## code" part for each
// kind of finding. Only what is found in a project's own code and dependencies
// can be waived.
//
//go:embed explain/*.md
var explainFiles embed.FS

// An Explanation says what a kind of finding means and what to do about it.
type Explanation struct {
	Code  Code   `json:"code"`
	Topic string `json:"topic"`
	// Summary is the first paragraph of Text, on one line.
	Summary string `json:"summary"`
	Text    string `json:"text"`
	// Waivable says that a project may waive such a finding.
	Waivable bool `json:"waivable"`
}

// Explanations returns the explanation of every kind of finding, by topic.
func Explanations() []Explanation { return slices.Clone(explanations()) }

// Explain returns the explanation of one kind of finding.
func Explain(code Code) (Explanation, bool) {
	for _, e := range explanations() {
		if e.Code == code {
			return e, true
		}
	}
	return Explanation{}, false
}

var explanations = sync.OnceValue(func() (all []Explanation) {
	names, _ := fs.Glob(explainFiles, "explain/*.md") // the pattern is well formed
	for _, name := range names {
		data, _ := explainFiles.ReadFile(name) // embedded, and just listed
		parts := strings.Split(string(textfile.LF(data)), "\n## ")
		topic := strings.TrimSpace(strings.TrimPrefix(parts[0], "# "))
		waivable := name == "explain/compat.md" || name == "explain/dependencies.md"
		for _, part := range parts[1:] {
			code, text, _ := strings.Cut(part, "\n")
			text = strings.TrimSpace(text)
			summary, _, _ := strings.Cut(text, "\n\n")
			all = append(all, Explanation{Code(code), topic, strings.ReplaceAll(summary, "\n", " "), text, waivable})
		}
	}
	return all
})
