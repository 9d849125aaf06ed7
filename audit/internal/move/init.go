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
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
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
		if v.Snapshot != nil && v.Snapshot.Standing == ledger.StandingHistorical {
			v.Findings = standing.NotCurrent(v.Snapshot, true, s.Place())
		} else if v.Commit != "" {
			return firstLock(ctx, s, v)
		}
		r = v.Report()
		return nil, nil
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
		v.Findings = append(v.Findings, diag.Notef(codeNoCatalog, s.Pin.At, "the source is not here, so the lock binds no catalog or evidence files yet").
			Fixf("before you attest, run %s and %s", s.Fetching(s.Pin, s.Pin.Commit), report.Switch.With(s.Pin.Commit)))
	}
	r = v.Report()
	r.Changes = diag.ChangesOf(changes)
	return r, nil
}

func firstLock(ctx context.Context, s *standing.Standing, v *standing.Verdict) (txn.Files, error) {
	pin := cmp.Or(v.Pin, s.Pin)
	upstream := lock.Upstream{Commit: v.Commit, Version: v.Version()}
	if v.Snapshot != nil {
		upstream = v.Snapshot.Upstream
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

var codeChosen = diag.Pins.Declare("release-chosen",
	"No commit was named for the first lock, so dshlock chose one; this says which, and why.",
	"It is the project's present pin, else the commit of the checkout that it links to, else the baseline.",
	"Where the project's ranges reject the baseline, it is the newest reviewed release that they admit; if there",
	"is none, it is the baseline all the same, and this is a warning.")

// startingPoint chooses the commit for a first lock. Unless ref names the commit, it also
// gives the reason for its choice. If there is no commit, the verdict's findings say why.
func startingPoint(ctx context.Context, s *standing.Standing, ref string) (*standing.Verdict, []diag.Finding, error) {
	at := func(commit string) *standing.Verdict {
		return &standing.Verdict{Commit: commit, Snapshot: s.Snapshot(commit, "")}
	}
	if ref != "" && s.Channel(ref) == nil {
		if commit, err := s.AuditedCommit(ref); commit != "" || err != nil {
			return at(commit), nil, err
		}
		commit, _, err := s.Ref(ctx, ref)
		if err != nil {
			return nil, nil, err
		}
		return at(commit.ID), nil, nil
	}
	pin := cmp.Or(s.Channel(ref), s.Pin)
	if pin == nil {
		tree, err := s.Pins.Tree(ctx)
		if err != nil {
			return nil, nil, err
		} else if tree.Unreadable != nil { // it may hold the pin
			return nil, nil, tree.Unreadable
		}
		snapshot, why := chooseRelease(ctx, s, tree)
		return at(snapshot.Commit), []diag.Finding{why}, nil
	}
	links, err := s.Links(ctx)
	if err != nil {
		return nil, nil, err
	}
	if pin.Modified == nil || len(links) != 1 || links[0].Root == "" {
		v, err := s.OfPin(ctx, pin)
		if err != nil {
			return nil, nil, err
		}
		return v, []diag.Finding{diag.Notef(codeChosen, pin.At, "the lock starts at %s, which this line pins", cmp.Or(v.Version(), v.Commit))}, nil
	}
	repo, err := s.Sources.Open(links[0].Root)
	if err != nil {
		return nil, nil, err
	}
	head, err := repo.Resolve("HEAD")
	return at(head), []diag.Finding{diag.Notef(codeChosen, pin.Modified.At, "the lock starts at commit %.12s, the HEAD of the checkout that this line links to", head)}, err
}

// chooseRelease picks an audited release for a project that pins none.
func chooseRelease(ctx context.Context, s *standing.Standing, tree *npm.Tree) (*ledger.Snapshot, diag.Finding) {
	ranges := lists.Filter(tree.Requests(), func(r npm.Request) bool { return npm.IsDSH(r.Name) && npm.IsRange(r.Spec) })
	rejecting := func(version string) int {
		return slices.IndexFunc(ranges, func(r npm.Request) bool {
			admits, _ := npm.Admits(r.Spec, version)
			return !admits
		})
	}
	baseline := ledger.Baseline()
	const startOver = "to start at another release, delete the files that were written, and name it to %s"
	if len(ranges) == 0 {
		return baseline, diag.Notef(codeChosen, textfile.Place{File: lock.FileName}, "the project names no DSH release, so the lock starts at %s, the audited baseline", baseline.Version).
			Fixf(startOver, report.Init)
	}
	i := rejecting(baseline.Version)
	if i < 0 {
		return baseline, diag.Notef(codeChosen, ranges[0].At, "the project has only ranges, so the lock starts at %s, the audited baseline, which they admit", baseline.Version).
			Fixf(startOver, report.Init)
	}
	reviewed := slices.DeleteFunc(slices.Clone(s.Snapshots), func(snapshot *ledger.Snapshot) bool {
		return snapshot.Standing != ledger.StandingReviewed || snapshot.OverlayDigest != "" || snapshot.Tag == "" || rejecting(snapshot.Version) >= 0
	})
	if len(reviewed) > 0 {
		newest := slices.MaxFunc(reviewed, func(a, b *ledger.Snapshot) int { return npm.CompareVersions(a.Version, b.Version) })
		return newest, diag.Notef(codeChosen, ranges[i].At, "the range %s rejects the baseline, so the lock starts at %s, the newest reviewed release that the project's ranges admit", ranges[i].Spec, newest.Version)
	}
	why := diag.Warningf(codeChosen, ranges[i].At, "the project has only ranges, so the lock starts at %s, the audited baseline, although %s rejects it", baseline.Version, ranges[i].Spec)
	releases, _ := s.Releases(ctx) // it fails where there are none
	for _, release := range slices.Backward(releases) {
		if rejecting(release.Version) < 0 {
			return baseline, why.Fixf("widen the range; or delete the files that were written, and run %s", report.Init.With(release.Version))
		}
	}
	return baseline, why.Fixf("widen the range; or, "+startOver+"; %s lists the releases", report.Init, report.FetchAll)
}
