package audit

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dshlock/dshlock/audit/evidence"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/txn"
)

const codeNoCatalog report.Code = "catalog-absent"

// Init writes a lock whose channels stable and edge are both at ref. With no
// ref, that is the project's present pin, else the commit of the checkout that
// it links to, else the baseline. It never overwrites a lock.
func (p *Project) Init(ctx context.Context, ref string) (*report.Report, error) {
	var r *report.Report
	changes, err := p.update(ctx, func() (txn.Files, error) {
		if p.Dir.Exists(lock.FileName) {
			return nil, fmt.Errorf("%s exists, and init never overwrites a lock; `dshlock switch` moves it", lock.FileName)
		}
		s, err := p.startingPoint(ctx, ref)
		if err != nil {
			return nil, err
		}
		if s.commit == "" {
			r = s.report()
			return nil, nil
		}
		if s.snapshot != nil && s.snapshot.Standing == ledger.StandingHistorical {
			s.findings = standingNote(&lock.File{HasChannels: true}, p.place(), s.snapshot)
			r = s.report()
			return nil, nil
		}
		p.wanted = "" // the new lock has channels of its own
		return p.firstLock(ctx, s)
	})
	if err != nil || r != nil {
		return r, err
	}
	s, err := p.selected(ctx)
	if err != nil {
		return nil, err
	}
	// Writing down where a project is does not need an audit; what follows does.
	s.findings, s.refused = warnings(s.findings), false
	if p.pin.Catalog == nil {
		s.add(p.noCatalog(p.pin))
	}
	r = s.report()
	showChanges(r, changes, false)
	return r, nil
}

func (p *Project) noCatalog(pin *lock.Pin) report.Finding {
	return codeNoCatalog.Notef(pin.At, "the source is not here, so the lock binds no catalog or evidence files yet").
		Fixf("before `dshlock attest`, run `%s` and `dshlock switch %s`", p.fetchCommand(pin, pin.Commit), pin.Commit)
}

// startingPoint returns the commit for a first lock. If that is "", the
// standing's findings say why.
func (p *Project) startingPoint(ctx context.Context, ref string) (*standing, error) {
	at := func(commit string) *standing { return &standing{commit: commit, snapshot: p.snapshot(commit, "")} }
	if ref != "" && p.channel(ref) == nil {
		if commit, err := p.auditedCommit(ref); commit != "" || err != nil {
			return at(commit), err
		}
		commit, _, err := p.ref(ctx, ref)
		if err != nil {
			return nil, err
		}
		return at(commit.ID), nil
	}
	if pin := cmp.Or(p.channel(ref), p.pin); pin != nil {
		links, err := p.links(ctx)
		if err != nil {
			return nil, err
		}
		if pin.Modified == nil || len(links) != 1 || links[0].root == "" {
			return p.stand(ctx, p.pins.File, pin)
		}
		repo, err := p.openPath(links[0].root)
		if err != nil {
			return nil, err
		}
		head, err := repo.Resolve("HEAD")
		return at(head), err
	}
	return at(ledger.Baseline().Commit), nil
}

func (p *Project) firstLock(ctx context.Context, s *standing) (txn.Files, error) {
	pin := cmp.Or(s.pin, p.pin)
	upstream := lock.Upstream{Commit: s.commit, Version: s.version()}
	if s.snapshot != nil {
		upstream = upstreamOfSnapshot(s.snapshot)
	}
	var baseline *evidence.Baseline
	commit, err := p.lookUp(ctx, pin, s.commit)
	if err == nil {
		if upstream.Tag, err = tagOf(commit, s.snapshot); err != nil {
			return nil, err
		}
		baseline, err = evidence.Scan(ctx, commit, originFor(pin, upstream.Tag))
	}
	if _, missing := notFetched(err); err != nil && !missing {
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
	changes, err := txn.Changes(p.Dir, e.done())
	for _, change := range changes {
		if change.Old != nil {
			return nil, fmt.Errorf("%s exists, and init overwrites nothing; move it away", change.Name)
		}
	}
	return e.files, err
}
