package fork

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/utils/diff"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
)

// patience bounds the search for the least difference of one file. Past it, too many lines are counted.
const patience = 2 * time.Second

// measure counts the lines that a change adds and removes. It counts none of a binary file.
func measure(from, to *git.Commit, c git.Change) (report.FileChange, error) {
	change := report.FileChange{Change: "changed"}
	switch {
	case c.From.Mode == 0:
		change.Change = "added"
	case c.To.Mode == 0:
		change.Change = "removed"
	}
	before, beforeErr := textOf(from, c.Path, c.From)
	after, afterErr := textOf(to, c.Path, c.To)
	for _, part := range diff.DoWithTimeout(before, after, patience) {
		if part.Type > 0 { // an insertion; a deletion is below 0
			change.Added += countLines(part.Text)
		} else if part.Type < 0 {
			change.Removed += countLines(part.Text)
		}
	}
	return change, cmp.Or(beforeErr, afterErr)
}

func textOf(commit *git.Commit, name string, entry git.Entry) (string, error) {
	if !entry.Mode.IsRegular() {
		return "", nil
	}
	data, err := commit.ReadEntry(name, entry)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", err
	}
	return string(textfile.LF(data)), err
}

func countLines(text string) (n int) {
	for range strings.Lines(text) {
		n++
	}
	return n
}
