package standing

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// shortestCommit is the fewest digits by which a user may name an audited commit.
const shortestCommit = 7

// Snapshot returns the audit of a commit with that overlay, or nil.
func (s *Standing) Snapshot(commit, overlayDigest string) *ledger.Snapshot {
	return lists.Find(s.Snapshots, func(a *ledger.Snapshot) bool { return a.Commit == commit && a.OverlayDigest == overlayDigest })
}

// Channel returns the pin of the project's channel of that name, or nil.
func (s *Standing) Channel(name string) *lock.Pin {
	if s.Pins.File == nil {
		return nil
	}
	return s.Pins.File.Channel(name)
}

// AuditedCommit returns the audited commit that a version, a tag or a commit id
// names, or "". A version names only the commit that its tag pointed at: other
// commits carry the same string.
func (s *Standing) AuditedCommit(name string) (string, error) {
	var found string
	for _, snapshot := range s.Snapshots {
		byTag := snapshot.Tag != "" && (name == snapshot.Tag || name == snapshot.Version)
		byID := len(name) >= shortestCommit && strings.HasPrefix(snapshot.Commit, strings.ToLower(name))
		switch {
		case !byTag && !byID:
		case snapshot.Standing != ledger.StandingReviewed:
			return snapshot.Commit, nil
		case found != "" && found != snapshot.Commit:
			return "", fmt.Errorf("%s names two reviewed commits, %s and %s; give the commit", name, found, snapshot.Commit)
		default:
			found = snapshot.Commit
		}
	}
	return found, nil
}

// SnapshotName returns the shortest argument that names a snapshot.
func SnapshotName(snapshot *ledger.Snapshot) string {
	if snapshot.Tag != "" {
		return snapshot.Version
	}
	return snapshot.Commit
}

// Ref returns the commit that a REF argument names, and the pin whose
// repository it was looked for in, which is nil in a project that has none.
// "" names the selected channel.
func (s *Standing) Ref(ctx context.Context, name string) (*git.Commit, *lock.Pin, error) {
	pin := s.Channel(name)
	if name == "" {
		pin = s.Pin
	}
	if pin != nil {
		commit, err := s.pinned(ctx, pin)
		return commit, pin, err
	}
	name, err := s.Unalias(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	audited, err := s.AuditedCommit(name)
	if err != nil {
		return nil, nil, err
	}
	// What a repository says of a name of its own comes before what an audit once did.
	refs := []string{name, audited}
	if npm.IsVersion(name) {
		refs = []string{audited, ReleaseRef(name)}
	}
	var first error
	for _, ref := range refs {
		if ref == "" {
			continue
		}
		commit, err := s.LookUp(ctx, s.Pin, ref)
		if _, missing := NotFetched(err); !missing {
			return commit, s.Pin, err
		} else if first == nil {
			first = err
		}
	}
	if npm.IsVersion(name) && audited == "" {
		commit, err := s.withNoTag(ctx, s.Pin, name, first)
		return commit, s.Pin, err
	}
	return nil, nil, first
}

// pinned returns the commit that a pin names.
func (s *Standing) pinned(ctx context.Context, pin *lock.Pin) (*git.Commit, error) {
	ref, err := s.PinRef(pin)
	if err != nil {
		return nil, err
	}
	commit, err := s.LookUp(ctx, pin, ref)
	if _, missing := NotFetched(err); missing && pin.Commit == "" {
		return s.withNoTag(ctx, pin, pin.Version.Text, err)
	}
	return commit, err
}

// ReleaseRef returns the full name of a release's tag.
func ReleaseRef(version string) string { return "refs/tags/" + git.ReleasePrefix + version }

// PinRef returns the ref to read for a pin. For a modified copy of a release it
// is that release: evidence, and not what the project has.
func (s *Standing) PinRef(pin *lock.Pin) (string, error) {
	switch {
	case pin.Commit != "":
		return pin.Commit, nil
	case pin.Version.Text == "":
		return "", pin.At.Errorf("%w; name the commit to use", ErrNoOneRelease)
	}
	if snapshot := s.Release(pin.Version.Text); snapshot != nil {
		return snapshot.Commit, nil
	}
	return ReleaseRef(pin.Version.Text), nil
}

// Release returns the audit of the official release of that version, or nil.
func (s *Standing) Release(version string) *ledger.Snapshot {
	return lists.Find(s.Snapshots, func(a *ledger.Snapshot) bool { return a.Tag == git.ReleasePrefix+version && isOfficial(a) })
}

// ErrNoOneRelease is the cause of finding no commit for packages of several versions.
var ErrNoOneRelease = errors.New("the project's DSH packages name no one release")
