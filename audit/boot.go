package audit

import (
	"context"
	"path/filepath"

	"github.com/dshlock/dshlock/audit/internal/boot"
	"github.com/dshlock/dshlock/audit/report"
)

// BootOptions say which Harness [Project.Boot] starts, and how.
type BootOptions = boot.Options

// Boot starts a real Harness in a scratch home and runs one turn, with the plugins' folders and
// tarballs at some paths, and with at most one profile. With no path, it boots the project.
//
// It runs the plugins' code with the caller's rights, though not their browser halves, and may
// use the network to install the release and the plugins' dependencies. The report has an
// Outcome, and its Several has a State for each plugin. A release that cannot be installed, or
// that does not start with no plugin, is an error.
func (p *Project) Boot(ctx context.Context, paths []string, options BootOptions) (*report.Report, error) {
	if len(paths) == 0 {
		root, _ := filepath.Rel(p.Here, p.Root) // The root is at or above the working folder.
		paths = []string{root}
	}
	return boot.Run(ctx, p.standing, paths, options)
}
