package audit

import (
	"context"
	"errors"
	"time"

	"github.com/dshlock/dshlock/audit/evidence"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/txn"
)

const codeBlocked report.Code = "registry-blocked"

var errMoved = errors.New("the channel changed meanwhile, so nothing was recorded; run the command again")

// attestable selects the channel to attest, and returns its standing.
func (p *Project) attestable(ctx context.Context) (*standing, error) {
	if err := p.needChannels(ctx, "attest"); err != nil {
		return nil, err
	}
	s, err := p.selected(ctx)
	if err != nil || !s.usable() {
		return s, err
	}
	return s, p.needCatalog()
}

// record stores a report of the selected channel, unless the channel is no
// longer what it was when the report was made.
func (p *Project) record(ctx context.Context, write func(*edit) error) ([]txn.Change, error) {
	was := p.pin
	return p.update(ctx, func() (txn.Files, error) {
		now := p.pin
		if now == nil || now.Registry == nil || now.Commit != was.Commit || now.OverlayDigest() != was.OverlayDigest() ||
			now.CatalogDigest.Text != was.CatalogDigest.Text || now.Registry.Digest.Text != was.Registry.Digest.Text {
			return nil, errMoved
		}
		e := newEdit(p.pins.File.Edit())
		err := write(e)
		return e.done(), err
	})
}

// AttestRegistry asks npm whether the registry has the Tool's closure for a
// channel, edge by default, and records ready or blocked. If registry is not
// empty, it overrides npm's configuration. A failure to ask records nothing.
func (p *Project) AttestRegistry(ctx context.Context, registry string) (*report.Report, error) {
	s, err := p.attestable(ctx)
	if err != nil {
		return nil, err
	}
	v := &verification{Project: p, Report: s.report(), standing: s}
	if failed(v.Report) {
		return v.Report, nil
	}
	if err := v.checkCatalog(ctx); err != nil || failed(v.Report) {
		return v.Report, err
	}
	channel := p.pin.Channel
	answer, err := evidence.CheckRegistry(ctx, npm.Client{Dir: p.Dir.Path, Registry: registry}, channel, v.outline, time.Now())
	if err != nil {
		return nil, err
	}
	changes, err := p.record(ctx, func(e *edit) error {
		e.setReport(channel, lock.RegistryKey, jsondoc.From(answer))
		// A verification is bound to the Registry report that it ran with.
		e.setReport(channel, lock.VerificationKey, evidence.BlankVerification(channel, answer.CatalogDigest))
		return nil
	})
	if err != nil {
		return nil, err
	}
	var blocked []report.Finding
	for _, row := range answer.Unavailable() {
		blocked = append(blocked, codeBlocked.Errorf(p.pin.Registry.Status.At, "%s blocks delivery from the Registry: %s", row.Requirement, row.Reason).
			Fixf("wait for it to be published, then run this again; or build against the source"))
	}
	v.Check("registry", blocked...)
	v.Field("registry", answer.Status)
	showChanges(v.Report, changes, false)
	if len(blocked) == 0 {
		v.Section("Next", "dshlock attest run --channel "+channel+" -- COMMAND")
	}
	return v.Report, nil
}
