package move

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

// storedBaseline returns the catalog that a channel has, or nil if it has no valid one.
func storedBaseline(s *standing.Standing, pin *lock.Pin) *evidence.Baseline {
	if pin == nil || pin.Catalog == nil {
		return nil
	}
	baseline, _, _ := evidence.ReadCatalog(s.Dir, pin)
	return baseline
}

// baselineOf returns the catalog and skills of a commit: from its source, or
// else from a channel that keeps them.
func baselineOf(ctx context.Context, s *standing.Standing, pin *lock.Pin, id string, from catalog.Origin) (*evidence.Baseline, error) {
	commit, err := s.LookUp(ctx, pin, id)
	if err == nil {
		return evidence.Scan(ctx, commit, from)
	}
	if _, missing := standing.NotFetched(err); !missing || s.Pins.File == nil {
		return nil, err
	}
	for _, other := range s.Pins.File.Pins {
		stored := storedBaseline(s, other)
		if stored == nil || stored.Outline.Upstream.Commit != id || stored.Outline.Upstream.Origin != from {
			continue
		}
		if findings, err := stored.ReadSkills(ctx, s.Dir, other, report.Warning); err == nil && diag.Count(findings, report.Error) == 0 {
			return stored, nil
		}
	}
	return nil, err
}

// ownsFolder returns an error if writing a channel's folder would change a file
// that another channel binds.
func ownsFolder(s *standing.Standing, channel string) error {
	folder := path.Join(evidence.Folder, channel) + "/"
	for _, pin := range s.Pins.File.Pins {
		for _, artifact := range []*lock.Artifact{pin.Catalog, pin.Registry, pin.Verification} {
			if pin.Channel != channel && artifact != nil && strings.HasPrefix(strings.ToLower(artifact.Path.Text), strings.ToLower(folder)) {
				return artifact.Path.At.Errorf("channel %s keeps a file in %s, which is about to be written; move it", pin.Channel, folder)
			}
		}
	}
	return nil
}

// forRepository adapts a commit's identity to the repository of pin, which may be a mirror. A
// catalog names its repository, so for a mirror the catalog's digest is not known without the
// source.
func forRepository(u lock.Upstream, pin *lock.Pin) lock.Upstream {
	if url := git.Redact(standing.Repository(pin)); url != u.Repository {
		u.Repository, u.CatalogDigest = url, ""
	}
	return u
}

// onChannel selects the channel for which evidence is to be written: the chosen one, or else
// edge.
func onChannel(ctx context.Context, s *standing.Standing, chosen string) (*standing.Standing, error) {
	if err := s.NeedPin(ctx, report.Text{}); err != nil {
		return nil, err
	}
	switch file := s.Pins.File; {
	case file.Kind != lock.Reference:
		return nil, diag.NewError("this needs a lock with channels, and this project is pinned by %s; run %s", file.Name, report.Init)
	case !file.HasChannels:
		return nil, diag.NewError("this needs a lock with channels, and %s has one pin; move it away, and run %s", file.Name, report.Init.With(s.Pin.Commit))
	}
	return s.Select(cmp.Or(chosen, lock.Edge))
}

// needCatalog returns an error if the selected channel has no files to attest.
func needCatalog(s *standing.Standing) error {
	if s.Pin.Catalog == nil || s.Pin.Registry == nil {
		return diag.NewError("%s: channel %s has no catalog and evidence files; %s writes edge's", s.Pin.At, s.Pin.Channel, report.Switch.With(s.Pin.Commit))
	}
	return ownsFolder(s, s.Pin.Channel)
}
