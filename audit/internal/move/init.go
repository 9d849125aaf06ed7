package move

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/lock"
)

var codeNoCatalog = diag.Stored.Declare("catalog-absent",
	"The lock was written without the Harness source, so it binds no catalog or evidence yet.",
	"`resolve`, `verify` and `generate` work without them. `attest`, `promote` and the Node scripts that",
	"share this lock format need them: fetch the source, then switch to the same commit.")

// Init writes a lock whose channels stable and edge are both at ref. With no
// ref, that is the project's present pin, else the commit of the checkout that
// it links to, else an audited release; the report says which, and why. It never
// overwrites a lock.
func Init(ctx context.Context, s *standing.Standing, ref string) (*report.Report, error) {
	var r *report.Report
	var chosen []diag.Finding
	changes, err := update(ctx, s, func(s *standing.Standing) (txn.Files, error) {
		if s.Dir.Exists(lock.FileName) {
			return nil, diag.NewError("%s exists, and init never overwrites a lock; %s moves it", lock.FileName, report.Switch)
		}
		v, why, err := startingPoint(ctx, s, ref)
		if err != nil {
			return nil, err
		}
		chosen = why
		if v.Commit == "" {
			r = v.Report()
			return nil, nil
		}
		if v.Snapshot != nil && v.Snapshot.Standing == ledger.StandingHistorical {
			v.Findings = standing.NotCurrent(v.Snapshot, true, s.Place())
			r = v.Report()
			return nil, nil
		}
		return firstLock(ctx, s, v)
	})
	if err != nil || r != nil {
		return r, err
	}
	// The new lock has channels of its own.
	if s, err = s.Select(""); err == nil {
		s, err = s.Reload(ctx)
	}
	if err != nil {
		return nil, err
	}
	v, err := s.Selected(ctx)
	if err != nil {
		return nil, err
	}
	// A lock may name an unaudited commit, so here that is only a warning. Other commands refuse it.
	v.Findings, v.Refused, v.Doubt = slices.Concat(chosen, diag.AsWarnings(v.Findings)), false, report.Text{}
	if s.Pin.Catalog == nil {
		v.Findings = append(v.Findings, noCatalog(s, s.Pin))
	}
	r = v.Report()
	r.Changes = diag.ChangesOf(changes)
	return r, nil
}

func noCatalog(s *standing.Standing, pin *lock.Pin) diag.Finding {
	return diag.Notef(codeNoCatalog, pin.At, "the source is not here, so the lock binds no catalog or evidence files yet").
		Fixf("before you attest, run %s and %s", s.Fetching(pin, pin.Commit), report.Switch.With(pin.Commit))
}

func firstLock(ctx context.Context, s *standing.Standing, v *standing.Verdict) (txn.Files, error) {
	pin := cmp.Or(v.Pin, s.Pin)
	upstream := lock.Upstream{Commit: v.Commit, Version: v.Version()}
	if v.Snapshot != nil {
		upstream = standing.IdentityOfSnapshot(v.Snapshot)
	}
	var baseline *evidence.Baseline
	commit, err := s.LookUp(ctx, pin, v.Commit)
	if err == nil {
		if upstream.Tag, err = standing.TagOf(commit, v.Snapshot); err != nil {
			return nil, err
		}
		baseline, err = evidence.Scan(ctx, commit, standing.Origin(pin, upstream.Tag))
	}
	if _, missing := standing.NotFetched(err); err != nil && !missing {
		return nil, err
	}
	e := newEdit(lock.NewEditor())
	for _, channel := range []string{lock.Stable, lock.Edge} {
		if baseline == nil {
			e.Move(channel, forRepository(upstream, pin), "", time.Now())
		} else if err := e.setBaseline(channel, baseline, nil); err != nil {
			return nil, err
		}
	}
	changes, err := txn.Changes(s.Dir, e.done())
	for _, change := range changes {
		if change.Old != nil {
			return nil, fmt.Errorf("%s exists, and init overwrites nothing; move it away", change.Name)
		}
	}
	return e.files, err
}
