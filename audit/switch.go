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
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/txn"
)

// SwitchOptions say where [Project.Switch] goes.
type SwitchOptions struct {
	// To is a channel, or the version, tag or commit of an audited snapshot.
	To string
	// Historical lets a project with one pin move to a historical snapshot.
	Historical bool
	// DryRun shows the change and writes nothing.
	DryRun bool
}

// Switch moves edge, or the lock's one pin, to an audited snapshot, blanks its
// evidence, and names what is then stale. It never writes stable beside edge.
// For a pin that dshlock only reads, it gives the edits to make.
func (p *Project) Switch(ctx context.Context, options SwitchOptions) (*report.Report, error) {
	if err := p.needPin(ctx, ""); err != nil {
		return nil, err
	}
	_, was := p.movedPin()
	var r *report.Report
	var target *ledger.Snapshot
	plan := func() (files txn.Files, err error) {
		if r, target, err = p.switchTarget(ctx, options); err != nil || failed(r) || p.pins.File.Kind != lock.Reference {
			return nil, err
		}
		return p.switched(ctx, target)
	}
	var changes []txn.Change
	var err error
	if options.DryRun || p.pins.File.Kind != lock.Reference {
		var files txn.Files
		if files, err = plan(); err == nil {
			changes, err = txn.Changes(p.Dir, files)
		}
	} else {
		changes, err = p.update(ctx, plan)
	}
	if err != nil || failed(r) {
		return r, err
	}
	showChanges(r, changes, options.DryRun)
	if p.pins.File.Kind != lock.Reference {
		list(r, "edits", "dshlock only reads "+p.pins.File.Name+"; make these edits", editsFor(p.pins.File, p.pin, target))
	}
	stale := p.staleAfter(ctx, target)
	if was != nil && was.Overlay != nil && target.OverlayDigest == "" {
		stale = append(stale, was.Overlay.Patch.Path.Text+": this overlay is no longer pinned; to keep it, rebase it, add it to the lock and review it")
	}
	list(r, "stale", "Stale after the switch", stale)
	return r, nil
}

// movedPin returns the name of the channel that a switch moves, and its pin,
// which is nil if the lock has yet to get it.
func (p *Project) movedPin() (string, *lock.Pin) {
	if file := p.pins.File; file.Kind == lock.Reference && file.HasChannels {
		return lock.Edge, file.Channel(lock.Edge)
	}
	return p.pin.Channel, p.pin
}

// switchTarget returns the snapshot to move to, unless the report fails.
func (p *Project) switchTarget(ctx context.Context, options SwitchOptions) (*report.Report, *ledger.Snapshot, error) {
	channel, pin := p.movedPin()
	if p.options.Channel != "" && p.options.Channel != channel {
		return nil, nil, fmt.Errorf("switch writes only %s, not %s; `dshlock promote` moves stable", channel, p.options.Channel)
	}
	s, err := p.named(ctx, options.To, cmp.Or(pin, p.pin))
	if err != nil {
		return nil, nil, err
	}
	if s.usable() {
		s.findings = standingNote(p.pins.File, cmp.Or(pin, p.pin).At, s.snapshot)
		if s.snapshot.Standing == ledger.StandingHistorical && !p.pins.File.HasChannels && !options.Historical {
			s.findings[0] = s.findings[0].As(report.Error).Fixf("pass --historical if you mean it")
		}
	}
	r := s.report()
	r.Channel = channel
	return r, s.snapshot, nil
}

// switched returns the lock and its files after a move to target.
func (p *Project) switched(ctx context.Context, target *ledger.Snapshot) (txn.Files, error) {
	file := p.pins.File
	channel, old := p.movedPin()
	pin := cmp.Or(old, file.Default)
	e := newEdit(file.Edit())
	if target.OverlayDigest == "" {
		e.DropOverlay(channel)
	} else if old == nil || old.OverlayDigest() != target.OverlayDigest {
		return nil, pin.At.Errorf("that snapshot was reviewed with an overlay; add the overlay to channel %s first", channel)
	}
	baseline, err := p.baselineOf(ctx, pin, target.Commit, originFor(pin, target.Tag))
	upstream := forRepository(upstreamOfSnapshot(target), pin)
	if err == nil {
		if upstream = upstreamOfOutline(baseline.Outline); upstream.DocsDigest != target.DocsDigest || upstream.Version != target.Version {
			return nil, pin.At.Errorf("the audit of %s does not match its source; run `%s`", target.Commit, p.reviewCommand(target.Commit, pin))
		}
	} else if _, missing := notFetched(err); !missing || pin.Catalog != nil {
		return nil, err
	}
	if baseline != nil && (file.HasChannels || pin.Catalog != nil) {
		if err := p.ownsFolder(channel); err != nil {
			return nil, err
		}
		err := e.setBaseline(channel, baseline, p.storedBaseline(old))
		return e.done(), err
	}
	e.Move(channel, upstream, "", time.Now())
	// Only the very report that the lock binds is replaced, as its path may name any file.
	if old != nil && old.Registry != nil && old.Commit != target.Commit {
		if text, _, _ := evidence.Read(p.Dir, old.Registry, ""); text != nil {
			e.setReportAt(old.Registry.Path.Text, channel, lock.RegistryKey, jsondoc.From(evidence.BlankRegistry(channel, upstream.CatalogDigest)))
		}
	}
	return e.done(), nil
}
