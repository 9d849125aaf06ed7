package evidence

import (
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/npm"
)

// Testing returns the action that attests a run of the project's tests. The action names the
// test command if the project's files show which one that is.
func Testing(dir *confined.Dir) report.Action {
	if manifest, err := npm.ReadManifest(dir, npm.ManifestFile); err == nil && manifest.Doc.Get("scripts", "test") != nil {
		return report.AttestRun.With("npm", "test")
	} else if dir.Exists("go.mod") {
		return report.AttestRun.With("go", "test", "./...")
	}
	return report.AttestRun.With()
}
