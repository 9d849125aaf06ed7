package harness

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
)

// sourcesOf returns the paths from which a build may make a package's target, and last the target itself.
func (s *Surface) sourcesOf(p *Package, target string) []string {
	target = path.Clean(target)
	itself := path.Join(p.Dir, target)
	if !fs.ValidPath(target) {
		return nil
	}
	if mayBeCode(target) {
		for _, out := range s.outputs.Get(p.Dir, func() []tsconfig.Output { return s.readOutputs(p) }) {
			if rest, ok := strings.CutPrefix(target, out.To+"/"); ok {
				return []string{path.Join(p.Dir, out.From, rest), itself}
			}
		}
	}
	return []string{itself}
}

// readOutputs returns the folders that the package's tsconfig files name, and then the customary ones.
func (s *Surface) readOutputs(p *Package) []tsconfig.Output {
	var outputs []tsconfig.Output
	entries, _ := s.Commit.ReadDir(p.Dir) // read before, for package.json
	for _, entry := range entries {
		if !entry.Mode.IsRegular() || !strings.HasPrefix(entry.Name, "tsconfig") || path.Ext(entry.Name) != ".json" {
			continue
		}
		named := s.reader.outputs.Get(entry.ID, func() []tsconfig.Output { return s.namedOutputs(path.Join(p.Dir, entry.Name)) })
		if named == nil {
			s.incomplete.Store(true)
		}
		outputs = append(outputs, named...)
	}
	slices.SortStableFunc(outputs, func(a, b tsconfig.Output) int { return len(b.To) - len(a.To) })
	return append(outputs, tsconfig.CustomaryOutputs()...)
}

// namedOutputs returns the folders that a tsconfig file names, and nil if the repository lacks it.
func (s *Surface) namedOutputs(name string) []tsconfig.Output {
	text, err := s.Commit.ReadText(name)
	if err != nil {
		return nil
	}
	return tsconfig.NamedOutputs(name, text)
}

func mayBeCode(target string) bool { return ts.IsCode(target) || path.Ext(target) == "" }
