package surface

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/tsread"
)

// An output says that a build turns the files of one folder into those of another.
type output struct{ from, to string }

// sourcesOf returns the paths from which a build may make a package's target, and last the target itself.
func (s *Surface) sourcesOf(p *Package, target string) []string {
	target = path.Clean(target)
	itself := path.Join(p.Dir, target)
	if !fs.ValidPath(target) {
		return nil
	}
	if mayBeCode(target) {
		for _, out := range s.outputs.get(p.Dir, func() []output { return s.readOutputs(p) }) {
			if rest, ok := strings.CutPrefix(target, out.to+"/"); ok {
				return []string{path.Join(p.Dir, out.from, rest), itself}
			}
		}
	}
	return []string{itself}
}

// readOutputs returns the folders that the package's tsconfig files name, and then the customary ones.
func (s *Surface) readOutputs(p *Package) []output {
	var outputs []output
	entries, _ := s.Commit.ReadDir(p.Dir) // read before, for package.json
	for _, entry := range entries {
		if !entry.Mode.IsRegular() || !strings.HasPrefix(entry.Name, "tsconfig") || path.Ext(entry.Name) != ".json" {
			continue
		}
		named := s.reader.outputs.get(entry.ID, func() []output { return s.namedOutputs(path.Join(p.Dir, entry.Name)) })
		if named == nil {
			s.incomplete.Store(true)
		}
		outputs = append(outputs, named...)
	}
	slices.SortStableFunc(outputs, func(a, b output) int { return len(b.to) - len(a.to) })
	for _, to := range []string{"lib/types", "dist/types", "lib", "dist", "build", "out", "types"} {
		outputs = append(outputs, output{"src", to})
	}
	return outputs
}

// namedOutputs returns the folders that a tsconfig file names, and nil if the repository lacks it.
func (s *Surface) namedOutputs(name string) []output {
	text, err := s.readText(name)
	if err != nil {
		return nil
	}
	config, _ := ParseTSConfig(name, text) // the customary folders stand in for a broken file
	options, outputs := config.Get("compilerOptions"), []output{}
	for _, key := range []string{"declarationDir", "outDir"} {
		if to := options.Get(key).Str(); to != "" {
			outputs = append(outputs, output{cmp.Or(options.Get("rootDir").Str(), "src"), path.Clean(to)})
		}
	}
	return outputs
}

func mayBeCode(target string) bool { return tsread.IsCode(target) || path.Ext(target) == "" }
