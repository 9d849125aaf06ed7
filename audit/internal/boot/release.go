package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/proctree"
	"github.com/dshlock/dshlock/internal/progress"
	"github.com/dshlock/dshlock/internal/scratch"
)

// findRelease returns the dsh program to boot, which it installs if the options name none.
func (b *booter) findRelease(ctx context.Context, s *standing.Standing) (string, error) {
	if b.DSH != "" {
		given := b.DSH
		if !filepath.IsAbs(given) {
			given = filepath.Join(s.Sources.Here, given)
		}
		if _, err := os.Stat(given); err != nil {
			return exec.LookPath(b.DSH) // a bare name
		}
		return cmp.Or(scratch.Program(given), given), nil
	}
	version := strings.TrimPrefix(b.To, git.ReleasePrefix)
	if version == "" && s.Pin == nil {
		version = standing.Latest
	}
	// A version needs no source, as the wheel can do without.
	commit, _, noSource := s.Ref(ctx, version)
	if !npm.IsVersion(version) {
		if noSource != nil {
			return "", noSource
		}
		tag, err := catalog.ReleaseTag(commit)
		if version = strings.TrimPrefix(tag, git.ReleasePrefix); tag == "" {
			return "", cmp.Or(err, fmt.Errorf("commit %.12s has no release tag, and only a release can be installed; give its version", commit.ID))
		}
	}
	folder := cmp.Or(s.Sources.Cache.Repository("release "+version), filepath.Join(b.folder, "release"))
	if program := scratch.Program(folder); program != "" {
		return program, nil
	}
	progress.Stepf(ctx, "installing %s", version)
	npmErr := noSource
	if npmErr == nil {
		npmErr = install(folder, func(dir string) error { return b.fromNpm(ctx, dir, commit) })
	}
	if npmErr != nil {
		if err := install(folder, func(dir string) error { return b.fromWheel(ctx, dir, version) }); err != nil {
			return "", diag.NewError("%s cannot be installed\nwith npm: %s\nfrom its wheel: %s", version, npmErr, err)
		}
	}
	return scratch.Program(folder), nil
}

// install fills a folder under another name first, so that one with this name is always whole.
func install(folder string, fill func(dir string) error) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(folder), "installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := fill(dir); err != nil {
		return err
	}
	if err := os.Rename(dir, folder); scratch.Program(folder) == "" { // another run may have been first
		return cmp.Or(err, errors.New("it holds no dsh program"))
	}
	return nil
}

// fromNpm installs the CLI and the commit's packages that it needs, each at the commit's own
// version. Left to their ranges, they would bring a newer Cordis, with which they do not start.
func (b *booter) fromNpm(ctx context.Context, dir string, commit *git.Commit) error {
	if b.node == "" {
		return errNoNode
	}
	scanned, err := catalog.Scan(ctx, commit, catalog.Origin{})
	if err != nil {
		return err
	}
	packages, versions := map[string]catalog.Package{}, map[string]string{}
	for _, p := range scanned.Packages {
		packages[p.Name] = p
	}
	for queue := []string{npm.CLI}; len(queue) > 0; queue = queue[1:] {
		if p, own := packages[queue[0]]; own && !p.Private && versions[p.Name] == "" {
			var needs struct{ Dependencies, PeerDependencies map[string]string }
			if err := json.Unmarshal(p.Manifest, &needs, json.MatchCaseInsensitiveNames(true)); err != nil {
				return err
			}
			versions[p.Name] = p.Version
			queue = slices.AppendSeq(slices.AppendSeq(queue, maps.Keys(needs.Dependencies)), maps.Keys(needs.PeerDependencies))
		}
	}
	return npmInstall(ctx, dir, map[string]any{"dependencies": versions, "overrides": versions})
}

// npmInstall installs what a manifest asks for into a folder, with no peers and no install scripts.
func npmInstall(ctx context.Context, dir string, manifest map[string]any) error {
	if err := writeJSON(filepath.Join(dir, npm.ManifestFile), manifest); err != nil {
		return err
	}
	cmd, err := npm.Command(ctx, dir, "install", "--prefix", dir, "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error")
	if err == nil {
		_, err = output(cmd)
	}
	return err
}

// fromWheel has pip install the makers' wheel, so that the user's index settings apply.
func (b *booter) fromWheel(ctx context.Context, dir, version string) error {
	pip, _ := b.search.Find("pip3")
	_, err := output(b.search.Command(ctx, dir, cmp.Or(pip, "pip"), "install", "--quiet", "--disable-pip-version-check", "--no-input",
		"--no-deps", "--no-compile", "--only-binary", ":all:", "--target", dir, "deepseek-harness-runtime-bin=="+version))
	return err
}

var errNoNode = errors.New("the Harness needs Node 22 or later, and PATH has none")

// findNode returns the path of a Node that can run the Harness, or "". It asks Node itself,
// as a version manager's shim would not work in the scratch home.
func (b *booter) findNode(ctx context.Context) string {
	path, _ := output(b.search.Command(ctx, b.folder, "node", "-p", "parseInt(process.versions.node) < 22 ? '' : process.execPath"))
	return path
}

// output runs a command, and returns what it printed, or an error with the start of its complaint.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := proctree.Start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return "", errors.New(cmp.Or(strings.Join(lines[:min(2, len(lines))], "; "), err.Error()))
	}
	return strings.TrimSpace(stdout.String()), nil
}
