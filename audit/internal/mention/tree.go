package mention

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/git"
)

// eventChanges finds the events that are gone. One that was a record type too is told as that.
func (m *Move) eventChanges() (changes []change) {
	events, records, oldRecords := m.to.Events(""), m.to.Records(), m.from.Records()
	for _, before := range m.from.Events("").Symbols {
		if name := before.Name; len(before.Decls) > 0 && ts.IsTag(name) && events.Get(name).Absent() && !records.Get(name).Present() && !oldRecords.Get(name).Present() {
			changes = append(changes, change{Kind: event, Name: name, Quotes: []report.Related{quote(m.from, "was", before.Decls[0].Place(), name)}})
		}
	}
	return changes
}

// versionChanges returns the version that the move leaves, if it leaves one.
func (m *Move) versionChanges() []change {
	left, _ := catalog.Version(m.from.Commit) // other checks say so if one cannot be read
	reached, _ := catalog.Version(m.to.Commit)
	if left == "" || reached == "" || left == reached {
		return nil
	}
	return []change{{
		Kind: version, Name: left, How: "is left behind",
		Effect: "this line may still install it, or admit only it", Fix: "name " + reached + " here too, or in its place",
		Fields: []field{{Word: reached, Needed: true, Text: "the Harness is at " + reached}},
	}}
}

// folderChanges finds the outermost folders that are gone, and where a file of each went.
// A path of fewer than three parts is too likely to be a project's own, so it is never one of them.
func (m *Move) folderChanges(ctx context.Context) (changes []change, err error) {
	files, err := git.Diff(ctx, m.from.Commit, m.to.Commit, ".")
	added := map[git.ID]string{}
	for _, file := range files {
		if !file.From.Mode.IsRegular() {
			added[file.To.ID] = file.Path
		}
	}
	for _, file := range files {
		parts := strings.Split(file.Path, "/")
		for n := 3; n < len(parts) && !file.To.Mode.IsRegular() && !project.IsTest(file.Path); n++ {
			name := path.Join(parts[:n]...)
			if _, err := m.to.Commit.Entry(name); !errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if len(changes) == 0 || changes[len(changes)-1].Name != name {
				changes = append(changes, change{Kind: folder, Name: name, Fix: "see where its files went"})
			}
			if now := added[file.From.ID]; now != "" {
				changes[len(changes)-1].Fix = "follow its files: " + file.Path + " is now " + now
			}
			break
		}
	}
	return changes, err
}
