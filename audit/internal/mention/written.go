package mention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// A source is a file of the Harness.
type source struct {
	commit *git.Commit
	name   string
	text   []byte
}

// read returns a file of a commit. One that the commit lacks is empty.
func read(commit *git.Commit, name string, entry git.Entry) (s source, err error) {
	if s = (source{commit: commit, name: name}); entry.Mode.IsRegular() {
		s.text, err = commit.ReadEntry(name, entry)
	}
	return s, err
}

// quote returns the line that holds an offset.
func (s source) quote(role string, offset int) report.Related {
	before := string(s.text[:offset])
	line, _, _ := strings.Cut(string(s.text[strings.LastIndexByte(before, '\n')+1:min(len(s.text), offset+120)]), "\n")
	return report.Related{Role: role, Commit: s.commit.ID, Place: textfile.Place{File: s.name, Line: strings.Count(before, "\n") + 1}, Text: strings.ToValidUTF8(strings.TrimSpace(line), "")}
}

// names returns the names of a kind that a file has outside comments, each
// with its first offset. A name is lost only if it was surely there, and is not even seemingly so now.
func (s source) names(k kind, surely bool) map[string]int {
	if k.pattern == nil || !k.in(s.name) {
		return nil
	}
	matches := k.pattern.FindAllSubmatchIndex(s.text, -1)
	if matches == nil {
		return nil
	}
	names, comments := map[string]int{}, spelled.CommentsOf(s.name, s.text)
	for _, match := range slices.Backward(matches) {
		if !comments.Has(match[2]) && (!surely || k.sure == nil || k.sure(s, match[2])) {
			names[string(s.text[match[2]:match[3]])] = match[2]
		}
	}
	return names
}

// isShipped reports whether a file, named from its package's folder, is one from which the package is made.
func isShipped(inside string) bool {
	return (strings.HasPrefix(inside, "src/") || path.Ext(inside) == ".yml") && !project.IsTest(inside) && (isCodeOrCSS(inside) || isCodeOrRows(inside))
}

// folders returns those of a commit's packages. A private one counts, since others may bundle it.
func folders(r *resolve.Release) []string {
	packages, _ := r.Packages() // what is missing makes the release unreadable
	return lists.Map(packages, func(p *harness.Package) string { return p.Dir })
}

// writtenChanges returns the names that a file had and has no more, the stored files whose version
// changed, and the folders, events and version that are left. It reads only files that differ, and the
// later text only where the earlier one has a name. Another file may still have
// the name: see [Move.stillHas].
func (m *Move) writtenChanges(ctx context.Context) ([]change, error) {
	moved, doubt := m.folderChanges(ctx)
	var files []git.Change
	for _, dir := range folders(m.from) {
		differing, err := git.Diff(ctx, m.from.Commit, m.to.Commit, dir)
		doubt = cmp.Or(doubt, err)
		for _, file := range differing {
			if file.From.Mode.IsRegular() && isShipped(file.Path[len(dir)+1:]) {
				files = append(files, file)
			}
		}
	}
	lost, err := parallel.Map(ctx, files, m.lostIn)
	all := slices.Concat(slices.Concat(lost...), moved, m.eventChanges(), m.versionChanges())
	return lists.FirstOfEach(all, func(c change) [2]string { return [2]string{c.Kind, c.Name} }), cmp.Or(doubt, err)
}

func (m *Move) lostIn(file git.Change) (changes []change, err error) {
	before, err := read(m.from.Commit, file.Path, file.From)
	if err != nil {
		return nil, err
	}
	var after source
	later := func() source {
		if after.commit == nil {
			after, err = read(m.to.Commit, file.Path, file.To)
		}
		return after
	}
	for _, k := range kinds() {
		had := before.names(k, true)
		if len(had) == 0 {
			continue
		}
		has := later().names(k, false)
		for _, name := range slices.Sorted(maps.Keys(had)) {
			if _, kept := has[name]; !kept && name != "--help" { // the parser gives that one by itself
				changes = append(changes, change{Kind: k.noun, Name: name, Quotes: []report.Related{before.quote("was", had[name])}})
			}
		}
	}
	changes = append(changes, m.storedChanges(before, later)...)
	return changes, err
}

// stillHas reports whether any file of the later commit has a name that one
// file lost. That takes reading its files, so it is asked only of a name that the
// project spells. Code is most of the text, and is read only if nothing else has the name.
func (m *Move) stillHas(ctx context.Context, c change) (bool, error) {
	k := kindOf(c.Kind)
	if k.pattern == nil {
		return false, nil
	}
	// A selector such as [class*="_row"] matches every class that starts so.
	matches := func(name string) bool { return name == c.Name || k.noun == class && strings.HasPrefix(name, c.Name) }
	for _, inCode := range []bool{false, true} {
		key := cache.NewKey("names", k.noun, strconv.FormatBool(inCode), m.to.Commit.Tree.String())
		names, err := m.names.Try(key, func() ([]string, error) {
			return cache.Memo(m.store, key, func() ([]string, error) { return allNames(ctx, m.to, k, inCode) })
		})
		if err != nil || slices.ContainsFunc(names, matches) {
			return err == nil, err
		}
	}
	return false, nil
}

// allNames returns the names of a kind in a commit's files of code, or else in its other files.
func allNames(ctx context.Context, r *resolve.Release, k kind, inCode bool) ([]string, error) {
	byFolder, err := parallel.Map(ctx, folders(r), func(dir string) (names []string, err error) {
		err = r.Commit.Walk(ctx, dir, func(name string, entry git.Entry) error {
			if entry.Mode == git.Dir && project.IsTest(name[len(dir):]+"/") {
				return fs.SkipDir
			}
			if !k.in(name) || ts.IsCode(name) != inCode || !isShipped(name[len(dir)+1:]) {
				return nil
			}
			file, err := read(r.Commit, name, entry)
			names = slices.AppendSeq(names, maps.Keys(file.names(k, false)))
			return err
		})
		return names, err
	})
	if _, incomplete := r.Packages(); incomplete != "" {
		err = errors.New(incomplete)
	}
	return lists.SortedSet(slices.Concat(byFolder...)), err
}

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
