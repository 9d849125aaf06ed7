package harness

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// BaseBundles returns the packages whose rows a new profile has, whatever else is added to it.
func (s *Surface) BaseBundles() (names []string) {
	for _, d := range s.constants(bundlesName, "packages/boot/app-boot/src/profile.ts") {
		for _, item := range s.Value(d).Items {
			if item.Kind == ts.StringValue {
				names = append(names, item.Text)
			}
		}
	}
	return names
}

var duplicateRefusal = regexp.MustCompile(`throw new \w+\(\s*.duplicate [\w ]*\bid\b`)

// RefusesDuplicateRows reports whether the commit's loader is seen to throw on two rows with one id.
// One that does not lets the later row take the place of the earlier.
func (s *Surface) RefusesDuplicateRows() bool {
	return slices.ContainsFunc(s.packages, func(p *Package) bool {
		return strings.HasSuffix(p.Name, "plugin-loader") && slices.ContainsFunc(s.programOf(p).sources, func(f sourceFile) bool {
			text, _ := s.Commit.ReadText(f.path) // what cannot be read shows no refusal
			return duplicateRefusal.Match(text)
		})
	})
}
