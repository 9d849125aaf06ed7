package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
)

const (
	codeCheckoutCommit report.Code = "checkout-commit"
	codeCheckoutDirty  report.Code = "checkout-dirty"
	codeCheckoutEnv    report.Code = "checkout-env"
)

// A link is a place where the project takes its DSH from a folder.
type link struct {
	// path is absolute, and root is the checkout that holds it, or "".
	path, root string
	at         textfile.Place
}

// links returns the first link into each checkout that the project builds
// against, and the first that leads into none.
func (p *Project) links(ctx context.Context) ([]link, error) {
	tree, err := p.pins.Tree(ctx)
	if err != nil {
		return nil, err
	}
	var links []link
	add := func(path string, at textfile.Place) {
		l := link{path: path, at: at}
		if resolved, err := filepath.EvalSymlinks(path); err == nil && project.GitRoot(resolved) != project.GitRoot(p.Dir.Path) {
			l.root = project.GitRoot(resolved)
		}
		if !slices.ContainsFunc(links, func(seen link) bool { return seen.root == l.root }) {
			links = append(links, l)
		}
	}
	if p.pin != nil && p.pin.Delivery.Text == "source" {
		path, _ := p.namedRoot(p.pin)
		if path == "" {
			path = filepath.Join(p.Dir.Path, p.pin.Fallback)
		}
		add(path, p.pin.Delivery.At)
	}
	for _, l := range tree.Links {
		path := filepath.FromSlash(l.Path)
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Dir.Path, filepath.Dir(l.At.File), path)
		}
		add(path, l.At)
	}
	return links, nil
}

// checkCheckouts checks that what the project builds against is the commit and nothing else.
func (v *verification) checkCheckouts(ctx context.Context) error {
	links, err := v.links(ctx)
	if err != nil || len(links) == 0 || v.standing.commit == "" {
		return err
	}
	var findings []report.Finding
	skip := ""
	for _, l := range links {
		if l.root == "" {
			skip = fmt.Sprintf("%s links to %s, which is not in a checkout of the Harness; check out %s there", l.at, l.path, v.standing.commit)
			continue
		}
		found, err := v.checkCheckout(ctx, l)
		if err != nil {
			return err
		}
		findings = append(findings, found...)
	}
	v.CheckOrSkip("checkout", skip, v.onPin(findings)...)
	return nil
}

func (v *verification) checkCheckout(ctx context.Context, l link) ([]report.Finding, error) {
	repo, err := v.openPath(l.root)
	if err != nil {
		return nil, err
	}
	state, err := repo.Checkout(ctx)
	if err != nil {
		return nil, err
	}
	var findings []report.Finding
	if state.DotEnv {
		findings = append(findings, codeCheckoutEnv.Errorf(l.at, "the linked checkout %s has a .env, which changes how the Harness runs", l.root).Fixf("move it out of the checkout"))
	}
	if state.Head != v.standing.commit {
		return append(findings, codeCheckoutCommit.Errorf(l.at, "the linked checkout %s is at %s, not at the pinned commit", l.root, state.Head).
			Fixf("run `%s`", shellLine([]string{"git", "-C", l.root, "checkout", v.standing.commit}))), nil
	}
	changed, fix := state.Changed, "commit the changes elsewhere or drop them, or pin them as an overlay"
	if v.pin.Overlay != nil && v.patched != nil {
		fix = "make the checkout the pinned commit with its overlay applied, and nothing else"
		if changed, err = v.besidesOverlay(ctx, l.root, changed); err != nil {
			return nil, err
		}
	}
	if len(changed) > 0 {
		findings = append(findings, codeCheckoutDirty.Errorf(l.at, "the linked checkout %s is not clean: %s", l.root, report.Some(changed, 5)).Fixf("%s", fix))
	}
	return findings, nil
}

// besidesOverlay returns the paths at which a checkout differs from the patched
// commit, given those at which it differs from the commit.
func (v *verification) besidesOverlay(ctx context.Context, root string, changed []string) ([]string, error) {
	patched, err := source.Diff(ctx, v.source, v.patched, "")
	if err != nil {
		return nil, err
	}
	checkout, err := project.Open(root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	var differing []string
	for _, change := range patched {
		changed = slices.DeleteFunc(changed, func(path string) bool { return path == change.Path })
		want, wantErr := v.patched.ReadFile(change.Path)
		have, haveErr := checkout.ReadRaw(change.Path)
		if errors.Is(wantErr, fs.ErrNotExist) != errors.Is(haveErr, fs.ErrNotExist) || string(textfile.LF(want)) != string(textfile.LF(have)) {
			differing = append(differing, change.Path)
		}
	}
	return append(differing, changed...), nil
}
