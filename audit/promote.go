package audit

import (
	"context"
	"time"

	"github.com/dshlock/dshlock/audit/evidence"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/txn"
)

// Promote copies edge to stable, if edge passes what [Project.Verify] asks of a release.
func (p *Project) Promote(ctx context.Context) (*report.Report, error) {
	p.wanted = ""
	if err := p.needChannels(ctx, "promote"); err != nil {
		return nil, err
	}
	var r *report.Report
	changes, err := p.update(ctx, func() (txn.Files, error) {
		v, err := p.verify(ctx, releasing)
		if err != nil {
			return nil, err
		}
		attested, err := v.gate(ctx)
		if r = v.Report; err != nil || failed(r) {
			return nil, err
		}
		if err := p.needCatalog(); err != nil {
			return nil, err
		}
		return v.promoted(ctx, attested)
	})
	if err != nil || failed(r) {
		return r, err
	}
	r.Channel = lock.Stable
	showChanges(r, changes, false)
	return r, nil
}

// promoted returns stable's files. Its verification is bound to the attested
// files with these writes, and so never covers a change that anyone else made.
func (v *verification) promoted(ctx context.Context, attested *evidence.Files) (txn.Files, error) {
	if err := v.ownsFolder(lock.Stable); err != nil {
		return nil, err
	}
	e := newEdit(v.pins.File.Edit())
	e.Copy(lock.Edge, lock.Stable, time.Now())
	e.SetCatalogPath(lock.Stable, evidence.Path(lock.Stable, lock.CatalogKey))
	if err := v.stored.Write(e.files, lock.Stable, v.storedBaseline(v.channel(lock.Stable))); err != nil {
		return nil, err
	}
	after, err := attested.After(ctx, e.files)
	if err != nil {
		return nil, err
	}
	registry, verification := v.reports.Registry.Clone(), v.reports.Verification.Clone()
	registry.Set("channel", lock.Stable)
	verification.Set("channel", lock.Stable)
	verification.Set("registrySha256", e.setReport(lock.Stable, lock.RegistryKey, registry).Digest)
	verification.Set("projectDigest", after.Digest())
	e.setReport(lock.Stable, lock.VerificationKey, verification)
	return e.done(), nil
}
