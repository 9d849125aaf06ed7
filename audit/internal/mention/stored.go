package mention

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/report"
)

// storedPatterns find the constants that give a stored file's name and its version.
var storedPatterns = sync.OnceValues(func() (name, version *regexp.Regexp) {
	return regexp.MustCompile(`const [A-Z_]*FILE[A-Z_]* = ['"]([\w.-]+\.[a-z]+)['"]`),
		regexp.MustCompile(`const ([A-Z_]*VERSION) = (\d+)\b`)
})

const (
	storedEffect = "what reads or writes it by itself may find another layout"
	storedFix    = "check the line against the new layout, or leave the file to the Harness"
)

// storedChanges finds the stored files that a module names in both commits,
// where the version beside the name is new, gone or another.
func (m *Move) storedChanges(before source, later func() source) (changes []change) {
	name, version := storedPatterns()
	for _, file := range name.FindAllSubmatch(before.text, -1) {
		after := later()
		if !slices.ContainsFunc(name.FindAllSubmatch(after.text, -1), func(other [][]byte) bool { return string(other[1]) == string(file[1]) }) {
			continue
		}
		c := change{Kind: stored, Name: string(file[1]), Effect: storedEffect, Fix: storedFix}
		numbers := [2]string{"no version", "no version"}
		for i, s := range []source{before, after} {
			other := []source{after, before}[i]
			match := version.FindSubmatchIndex(s.text)
			if match == nil {
				continue
			}
			numbers[i] = "version " + string(s.text[match[4]:match[5]])
			c.Quotes = append(c.Quotes, s.quote([]string{"was", "now"}[i], match[0]))
			if !version.Match(other.text) && regexp.MustCompile(`\b`+string(s.text[match[2]:match[3]])+`\b`).Match(other.text) {
				return nil // the constant only moved to another module
			}
		}
		if c.How = "goes from " + numbers[0] + " to " + numbers[1]; numbers[0] != numbers[1] {
			changes = append(changes, c)
		}
	}
	return changes
}

// formatChanges finds the files of the Session format and of storage domains whose version is another.
func (m *Move) formatChanges() (changes []change) {
	before, _ := m.from.Versions()
	for _, old := range before {
		now, known := versionOf(m.to.Surface, old.Name)
		if !old.Present() || !known || now.Number == old.Number {
			continue
		}
		files := []string{old.Name + ".json"}
		if old.Name == harness.SessionFormat {
			log := fmt.Sprintf("session.v%d.jsonl", old.Number)
			files = []string{"session.jsonl", "session.jsonl.zstd", log, log + ".zstd"}
		}
		for _, file := range files {
			changes = append(changes, change{
				Kind: stored, Name: file, How: fmt.Sprintf("goes from version %d to version %d", old.Number, now.Number), Effect: storedEffect, Fix: storedFix,
				Quotes: []report.Related{{Role: "now", Commit: m.to.Commit.ID, Place: now.Place, Text: fmt.Sprintf("%s %d", now.Name, now.Number)}},
			})
		}
	}
	return changes
}

func versionOf(s *harness.Surface, name string) (harness.Version, bool) {
	versions, _ := s.Versions()
	if i := slices.IndexFunc(versions, func(v harness.Version) bool { return v.Name == name }); i >= 0 {
		return versions[i], versions[i].Present()
	}
	return harness.Version{}, false
}
