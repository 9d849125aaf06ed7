package move

import (
	"context"
	"errors"
	"time"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/verify"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

var codeBlocked = diag.Stored.Declare("registry-blocked",
	"The registry lacks a package that a Tool needs at this commit, or that package is never published.")

var errMoved = errors.New("the channel changed meanwhile, so nothing was recorded; run the command again")

// channelToAttest selects the channel to attest, and returns the verdict on it.
func channelToAttest(ctx context.Context, s *standing.Standing) (*standing.Standing, *standing.Verdict, error) {
	s, err := onChannel(ctx, s, s.Chosen)
	if err != nil {
		return nil, nil, err
	}
	v, err := s.Selected(ctx)
	if err != nil || !v.Usable() {
		return s, v, err
	}
	return s, v, needCatalog(s)
}

// record stores a report of the selected channel. It fails if the channel has changed since
// the report was made.
func record(ctx context.Context, s *standing.Standing, write func(*edit) error) (*report.Changes, error) {
	was := s.Pin
	changes, err := update(ctx, s, func(s *standing.Standing) (txn.Files, error) {
		now := s.Pin
		if now == nil || now.Registry == nil || now.Commit != was.Commit || now.OverlayDigest() != was.OverlayDigest() ||
			now.CatalogDigest.Text != was.CatalogDigest.Text || now.Registry.Digest.Text != was.Registry.Digest.Text {
			return nil, errMoved
		}
		e := newEdit(s.Pins.File.Edit())
		err := write(e)
		return e.done(), err
	})
	return diag.ChangesOf(changes), err
}

// AttestRegistry asks npm whether the registry has the Tool's closure for a
// channel, and records ready or blocked. A failure to ask records nothing.
func AttestRegistry(ctx context.Context, s *standing.Standing, registry string) (*report.Report, error) {
	s, v, err := channelToAttest(ctx, s)
	if err != nil {
		return nil, err
	} else if !v.Usable() {
		return v.Report(), nil
	}
	r, stored, err := verify.Catalog(ctx, s, v)
	if err != nil || r.Stops() {
		return r, err
	}
	channel := s.Pin.Channel
	answer, err := evidence.CheckRegistry(ctx, npm.Client{Dir: s.Dir.Path, Registry: registry}, channel, stored.Outline, time.Now())
	if err != nil {
		return nil, err
	}
	r.Changes, err = record(ctx, s, func(e *edit) error {
		e.setReport(channel, lock.RegistryKey, jsondoc.From(answer))
		// A verification is bound to the Registry report that it ran with.
		e.setReport(channel, lock.VerificationKey, evidence.BlankVerification(channel, answer.CatalogDigest))
		return nil
	})
	if err != nil {
		return nil, err
	}
	var blocked []diag.Finding
	for _, row := range answer.Unavailable() {
		blocked = append(blocked, diag.Errorf(codeBlocked, s.Pin.Registry.Status.At, "%s blocks delivery from the Registry: %s", row.Requirement, row.Reason).
			Fixf("wait for it to be published, then run this again; or, if the project needs no package from it, set the channel's delivery.mode to \"source\""))
	}
	diag.Check(r, "registry", blocked...)
	if r.Registry = answer.Status; len(blocked) == 0 {
		r.Next = []report.Action{evidence.Testing(s.Dir).On(channel)}
	}
	return r, nil
}
