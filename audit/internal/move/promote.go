package move

import (
	"context"
	"time"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/verify"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/lock"
)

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
