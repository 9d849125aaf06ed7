package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/source"
)

// shortestCommit is the fewest digits by which a user may name an audited commit.
const shortestCommit = 7

// snapshot returns the audit of a commit with that overlay, or nil.
func (p *Project) snapshot(commit, overlayDigest string) *ledger.Snapshot {
	for _, s := range p.snapshots {
		if s.Commit == commit && s.OverlayDigest == overlayDigest {
			return s
		}
	}
	return nil
}

// channel returns the pin of the project's channel of that name, or nil.
func (p *Project) channel(name string) *lock.Pin {
	if p.pins.File == nil {
		return nil
	}
	return p.pins.File.Channel(name)
}

// auditedCommit returns the audited commit that a version, a tag or a commit id
// names, or "". A version names only the commit that its tag pointed at: other
// commits carry the same string.
func (p *Project) auditedCommit(name string) (string, error) {
	var found string
	for _, s := range p.snapshots {
		byTag := s.Tag != "" && (name == s.Tag || name == s.Version)
		byID := len(name) >= shortestCommit && strings.HasPrefix(s.Commit, strings.ToLower(name))
		switch {
		case !byTag && !byID:
		case s.Standing != ledger.StandingReviewed:
			return s.Commit, nil
		case found != "" && found != s.Commit:
			return "", fmt.Errorf("%s names two reviewed commits, %s and %s; give the commit", name, found, s.Commit)
		default:
			found = s.Commit
		}
	}
	return found, nil
}

// named returns the standing of what a SNAPSHOT argument names. A commit that
// was reviewed with the overlay of holder, which may be nil, is taken with it.
func (p *Project) named(ctx context.Context, name string, holder *lock.Pin) (*standing, error) {
	if pin := p.channel(name); pin != nil {
		return p.stand(ctx, p.pins.File, pin)
	}
	commit, err := p.auditedCommit(name)
	if err != nil {
		return nil, err
	}
	s := &standing{commit: commit}
	if holder != nil {
		s.snapshot = p.snapshot(commit, holder.OverlayDigest())
	}
	if s.snapshot == nil {
		s.snapshot = p.snapshot(commit, "")
	}
	if s.snapshot != nil {
		return s, nil
	}
	ref := name
	if found, _, err := p.ref(ctx, name); err == nil {
		s.commit, ref = found.ID, found.ID
	} else if lock.IsHex(name, 40) {
		s.commit = strings.ToLower(name)
	}
	s.refuse(codeUnaudited.Errorf(p.place(), "%s is not an audited snapshot, and dshlock does not extrapolate", name).
		With("audited: "+p.auditedNames()), p.wayOn(ctx, p.pin, ref))
	return s, nil
}

func (p *Project) auditedNames() string {
	names := make([]string, len(p.snapshots))
	for i, s := range p.snapshots {
		names[i] = fmt.Sprintf("%s (%s)", snapshotName(s), s.Standing)
	}
	return strings.Join(names, ", ")
}

// snapshotName returns the shortest argument that names s.
func snapshotName(s *ledger.Snapshot) string {
	if s.Tag != "" {
		return s.Version
	}
	return s.Commit
}

// ref returns the commit that a REF argument names, and the pin whose
// repository it was looked for in, which is nil in a project that has none.
// "" names the selected channel.
func (p *Project) ref(ctx context.Context, name string) (*source.Commit, *lock.Pin, error) {
	pin := p.channel(name)
	if name == "" {
		pin = p.pin
	}
	if pin != nil {
		ref, err := p.pinRef(pin)
		if err != nil {
			return nil, nil, err
		}
		commit, err := p.lookUp(ctx, pin, ref)
		return commit, pin, err
	}
	audited, err := p.auditedCommit(name)
	if err != nil {
		return nil, nil, err
	}
	// What a repository says of a name of its own comes before what an audit once did.
	refs := []string{name, audited}
	if npm.IsVersion(name) {
		refs = []string{audited, releaseRef(name)}
	}
	var first error
	for _, ref := range refs {
		if ref == "" {
			continue
		}
		commit, err := p.lookUp(ctx, p.pin, ref)
		if _, missing := notFetched(err); !missing {
			return commit, p.pin, err
		} else if first == nil {
			first = err
		}
	}
	return nil, nil, first
}

func releaseRef(version string) string { return "refs/tags/" + source.ReleasePrefix + version }

// pinRef returns the ref to read for a pin. For a modified copy of a release it
// is that release: evidence, and not what the project has.
func (p *Project) pinRef(pin *lock.Pin) (string, error) {
	switch {
	case pin.Commit != "":
		return pin.Commit, nil
	case pin.Version.Text == "":
		return "", pin.At.Errorf("%w; name the commit to use", errNoOneRelease)
	}
	if s := p.release(pin.Version.Text); s != nil {
		return s.Commit, nil
	}
	return releaseRef(pin.Version.Text), nil
}

// release returns the audit of the official release of that version, or nil.
func (p *Project) release(version string) *ledger.Snapshot {
	for _, s := range p.snapshots {
		if s.Tag == source.ReleasePrefix+version && s.OverlayDigest == "" && source.Canonical(s.Repository) == source.Canonical(ledger.Repository) {
			return s
		}
	}
	return nil
}
