// Package move changes what a project is pinned to: it writes a first lock,
// records reviews, switches a channel, attests it and promotes it.
package move

import (
	"cmp"
	"context"
	"path"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/verify"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

// update makes the writes that plan returns, all or none. No other dshlock process writes
// meanwhile, and plan is given the pins and reviews as freshly read.
func update(ctx context.Context, s *standing.Standing, plan func(*standing.Standing) (txn.Files, error)) ([]txn.Change, error) {
	return txn.Update(ctx, s.Dir, func() (txn.Files, error) {
		now, err := s.Reload(ctx)
		if err != nil {
			return nil, err
		}
		return plan(now)
	})
}

// An edit is a change to the lock, and to the files that it binds.
type edit struct {
	*lock.Editor
	files txn.Files
}

func newEdit(editor *lock.Editor) *edit { return &edit{editor, txn.Files{}} }

// done returns every file to write.
func (e *edit) done() txn.Files {
	e.files[lock.FileName] = e.Bytes()
	return e.files
}

// setReport stores a report of a channel, and binds it in the lock.
func (e *edit) setReport(channel, key string, doc *jsondoc.Value) lock.Evidence {
	return e.setReportAt(evidence.Path(channel, key), channel, key, doc)
}

func (e *edit) setReportAt(path, channel, key string, doc *jsondoc.Value) lock.Evidence {
	text, summary := evidence.Store(doc, path)
	e.files[path] = text
	e.SetEvidence(channel, key, summary)
	return summary
}

// setBaseline pins a channel to a baseline, with blank evidence. old is the
// baseline that it had, or nil.
func (e *edit) setBaseline(channel string, baseline, old *evidence.Baseline) error {
	digest := baseline.Outline.CatalogDigest
	e.Move(channel, baseline.Outline.Upstream, evidence.Path(channel, lock.CatalogKey), time.Now())
	e.setReport(channel, lock.RegistryKey, jsondoc.From(evidence.BlankRegistry(channel, digest)))
	e.setReport(channel, lock.VerificationKey, evidence.BlankVerification(channel, digest))
	return baseline.Write(e.files, channel, old)
}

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
		if stored == nil || stored.Outline.Commit != id || catalog.OriginOf(stored.Outline.Upstream) != from {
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

// Promote copies edge to stable, if edge passes all that is asked of a release.
func Promote(ctx context.Context, s *standing.Standing) (*report.Report, error) {
	s, err := onChannel(ctx, s, lock.Edge)
	if err != nil {
		return nil, err
	}
	var r *report.Report
	changes, err := update(ctx, s, func(s *standing.Standing) (txn.Files, error) {
		v, err := verify.Run(ctx, s, verify.Releasing)
		if err != nil {
			return nil, err
		}
		if stable := s.Channel(lock.Stable); stable != nil && stable.Delivery.Text == lock.FromRegistry && s.Pin.Delivery.Text == lock.FromSource {
			diag.Check(v.Report, "delivery", v.Reports.ForRegistry(stable)...)
		}
		if r = v.Report; r.Stops() {
			return nil, nil
		}
		if err := needCatalog(s); err != nil {
			return nil, err
		}
		return promoted(ctx, s, v)
	})
	if err != nil || r.Stops() {
		return r, err
	}
	r.Channel, r.Changes = lock.Stable, diag.ChangesOf(changes)
	return r, nil
}

// promoted returns the files to write for stable. Its verification is tied to the attested
// files plus these writes, so it never covers a change that anyone else made.
func promoted(ctx context.Context, s *standing.Standing, v *verify.Verified) (txn.Files, error) {
	if err := ownsFolder(s, lock.Stable); err != nil {
		return nil, err
	}
	e := newEdit(s.Pins.File.Edit())
	e.Copy(lock.Edge, lock.Stable, time.Now())
	// Stable takes edge's mode. Otherwise it would need Registry evidence that edge never had.
	if stable := s.Channel(lock.Stable); s.Pin.Delivery.Text == lock.FromSource && (stable == nil || stable.Delivery.Text == "") {
		e.SetDelivery(lock.Stable, lock.FromSource)
	}
	e.SetCatalogPath(lock.Stable, evidence.Path(lock.Stable, lock.CatalogKey))
	if err := v.Stored.Write(e.files, lock.Stable, storedBaseline(s, s.Channel(lock.Stable))); err != nil {
		return nil, err
	}
	after, err := v.Files.After(ctx, e.files)
	if err != nil {
		return nil, err
	}
	registry, verification := v.Reports.Registry.Clone(), v.Reports.Verification.Clone()
	registry.Set("channel", lock.Stable)
	verification.Set("channel", lock.Stable)
	verification.Set("registrySha256", e.setReport(lock.Stable, lock.RegistryKey, registry).Digest)
	verification.Set("projectDigest", after.Digest)
	e.setReport(lock.Stable, lock.VerificationKey, verification)
	return e.done(), nil
}
