package move

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/internal/contract"
	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/shell"
	"github.com/dshlock/dshlock/lock"
)

// SwitchOptions say where [Switch] goes.
type SwitchOptions struct {
	// To is a channel, or the version, tag or commit of an audited snapshot.
	To string
	// Historical lets a project with one pin move to a historical snapshot.
	Historical bool
	// DryRun shows the change and writes nothing.
	DryRun bool
}

// Switch moves edge, or the lock's one pin, to an audited snapshot, blanks its
// evidence, and names what is then stale. The channel is the one that the user
// named, which must be the one that moves, or "".
func Switch(ctx context.Context, s *standing.Standing, channel string, options SwitchOptions) (*report.Report, error) {
	if err := s.NeedPin(ctx, report.Text{}); err != nil {
		return nil, err
	}
	moved, was := movedPin(s)
	if channel != "" && channel != moved {
		return nil, diag.NewError("switch writes only %s, not %s; %s moves stable", moved, channel, report.Promote)
	}
	left := cmp.Or(was, s.Pin).Commit
	readOnly := s.Pins.File.Kind != lock.Reference
	var r *report.Report
	var target *ledger.Snapshot
	plan := func(s *standing.Standing) (files txn.Files, err error) {
		if r, target, err = switchTarget(ctx, s, options); err != nil || r.Stops() || readOnly {
			return nil, err
		}
		return switched(ctx, s, target)
	}
	var changes []txn.Change
	var err error
	if options.DryRun || readOnly {
		var files txn.Files
		if files, err = plan(s); err == nil {
			changes, err = txn.Changes(s.Dir, files)
		}
	} else if changes, err = update(ctx, s, plan); err == nil {
		s, err = s.Reload(context.WithoutCancel(ctx))
	}
	if err != nil || r.Stops() {
		return r, err
	}
	r.Changes, r.Switched = diag.ChangesOf(changes), &report.Switched{Stale: staleAfter(ctx, s, target)}
	r.Changes.DryRun = options.DryRun
	for _, change := range changes {
		if options.DryRun && change.Name == lock.FileName {
			r.Changes.LockDiff = textfile.Diff(change.Name, change.Old, change.New)
		}
	}
	if readOnly {
		r.Switched.PinFile, r.Switched.Edits = s.Pins.File.Name, editsFor(s.Pins.File, s.Pin, target)
	}
	if left != target.Commit {
		diag.Add(r, splitRisk(s.Snapshot(left, cmp.Or(was, s.Pin).OverlayDigest()), target)...)
	}
	if left != target.Commit && s.Dir.Exists(npm.ManifestFile) {
		r.Switched.Stale = append(r.Switched.Stale, fixing(left, target))
	}
	if was != nil && was.Overlay != nil && target.OverlayDigest == "" {
		r.Switched.Stale = append(r.Switched.Stale, report.Textf("%s: this overlay is no longer pinned; to keep it, rebase it, add it to the lock and review it", was.Overlay.Patch.Path.Text))
	}
	return r, nil
}

var codeSplit = diag.Stored.Declare("session-may-split",
	"The switch goes back to Session format 0, whose releases do not see a log in a later format.",
	"Given such a Session's id, they go on in a file of their own, which the later release never reads.")

// splitRisk warns of a move back to Session format 0. It only notes the risk if left, which may be nil, does not give its format.
func splitRisk(left, target *ledger.Snapshot) []diag.Finding {
	from, known := cmp.Or(left, &ledger.Snapshot{}).Contract(nil).SessionFormat()
	if to, ok := target.Contract(nil).SessionFormat(); !ok || to != 0 || known && from == 0 {
		return nil
	}
	f := diag.Warningf(codeSplit, textfile.Place{}, "%s can split a Session in two, in silence, if a release with a later Session format wrote it", target.Version).
		Fixf("give each release a DSH_HOME of its own")
	if !known {
		f = f.As(report.Note)
	}
	return []diag.Finding{f}
}

// fixing says how to have the project's own files follow a switch from the commit left, which may be unknown.
func fixing(left string, target *ledger.Snapshot) report.Text {
	args := []string{cmp.Or(strings.TrimPrefix(target.Tag, git.ReleasePrefix), target.Commit)}
	if left != "" {
		args = append(args, left)
	}
	return report.Textf("the code and its manifests: run %s, which makes the certain edits and lists the rest", report.CompatFix.With(args...))
}

// movedPin returns the name of the channel that a switch moves, and its pin,
// which is nil if the lock has yet to get it.
func movedPin(s *standing.Standing) (string, *lock.Pin) {
	if file := s.Pins.File; file.Kind == lock.Reference && file.HasChannels {
		return lock.Edge, file.Channel(lock.Edge)
	}
	return s.Pin.Channel, s.Pin
}

// switchTarget returns the snapshot to move to, unless the report fails.
func switchTarget(ctx context.Context, s *standing.Standing, options SwitchOptions) (*report.Report, *ledger.Snapshot, error) {
	channel, pin := movedPin(s)
	v, err := s.OfName(ctx, options.To, cmp.Or(pin, s.Pin))
	if err != nil {
		return nil, nil, err
	}
	v.Doubt = report.Text{} // it is about the project's files, which a switch does not vouch for
	if v.Usable() {
		v.Findings = standing.NotCurrent(v.Snapshot, s.Pins.File.HasChannels, cmp.Or(pin, s.Pin).At)
		if v.Snapshot.Standing == ledger.StandingHistorical && !s.Pins.File.HasChannels && !options.Historical {
			v.Findings[0] = v.Findings[0].As(report.Error).Fixf("pass %s if you mean it", report.AllowHistorical)
		}
	}
	r := v.Report()
	r.Channel = channel
	return r, v.Snapshot, nil
}

// switched returns the lock and its files after a move to target.
func switched(ctx context.Context, s *standing.Standing, target *ledger.Snapshot) (txn.Files, error) {
	file := s.Pins.File
	channel, old := movedPin(s)
	pin := cmp.Or(old, file.Default)
	e := newEdit(file.Edit())
	vendored, err := s.Vendored(ctx)
	if err != nil {
		return nil, err
	}
	if target.OverlayDigest == "" || vendored != nil && vendored.Digest == target.OverlayDigest {
		e.DropOverlay(channel)
	} else if old == nil || old.OverlayDigest() != target.OverlayDigest {
		return nil, pin.At.Errorf("that snapshot was reviewed with an overlay; add the overlay to channel %s first", channel)
	}
	baseline, err := baselineOf(ctx, s, pin, target.Commit, standing.Origin(pin, target.Tag))
	upstream := forRepository(target.Upstream, pin)
	if err == nil {
		if upstream = baseline.Outline.Upstream; upstream.DocsDigest != target.DocsDigest || upstream.Version != target.Version {
			return nil, diag.NewError("%s: the audit of %s does not match its source; run %s", pin.At, target.Commit, s.Reviewing(pin, target.Commit))
		}
	} else if _, missing := standing.NotFetched(err); !missing || pin.Catalog != nil {
		return nil, err
	}
	if baseline != nil && (file.HasChannels || pin.Catalog != nil) {
		if err := ownsFolder(s, channel); err != nil {
			return nil, err
		}
		err := e.setBaseline(channel, baseline, storedBaseline(s, old))
		return e.done(), err
	}
	e.Move(channel, upstream, "", time.Now())
	// Only the very report that the lock binds is replaced, as its path may name any file.
	if old != nil && old.Registry != nil && old.Commit != target.Commit {
		if text, _, _ := evidence.Read(s.Dir, old.Registry, report.Text{}); text != nil {
			e.setReportAt(old.Registry.Path.Text, channel, lock.RegistryKey, jsondoc.From(evidence.BlankRegistry(channel, upstream.CatalogDigest)))
		}
	}
	return e.done(), nil
}

// editsFor says how to move a pin of a file that dshlock does not write.
func editsFor(file *lock.File, pin *lock.Pin, target *ledger.Snapshot) []report.Text {
	switch {
	case file.Kind == lock.Submodule:
		folder := shell.Line(pin.Fallback)
		return []report.Text{
			report.Textf("git -C %s fetch origin %s", folder, target.Commit),
			report.Textf("git -C %s checkout %s", folder, target.Commit),
			report.Textf("git add %s", folder),
		}
	case pin.Commit == "" && target.Tag == "":
		return []report.Text{report.Textf("this commit has no tag; if the registry's %s was built from it, move every package to that, and else pin it with %s", target.Version, report.Init.With(target.Commit))}
	case file.Kind == lock.Python:
		return []report.Text{report.Textf("%s: move the Harness's wheels to %s, and install again", pin.At, target.Version)}
	case file.Kind == lock.Packages:
		return []report.Text{report.Textf("set every @deepseek-ai/dsh package in package.json to %s, and install again", target.Version)}
	}
	var edits []report.Text
	set := func(field lock.Field, value string) {
		if field.Text != "" && field.Text != value {
			edits = append(edits, report.Textf("%s: change %q to %q", field.At, field.Text, value))
		}
	}
	set(lock.Field{Text: pin.Commit, At: pin.At}, target.Commit)
	set(pin.Tag, cmp.Or(target.Tag, target.Commit))
	if pin.Version.At != pin.Tag.At { // else the version was read from the tag
		set(pin.Version, target.Version)
	}
	set(pin.Runtime, target.Version)
	return edits
}

// staleAfter lists what is out of date after a switch to target, each with its next step. The
// switch has already been made, so a failure to read something does not undo it.
func staleAfter(ctx context.Context, s *standing.Standing, target *ledger.Snapshot) []report.Text {
	var stale []report.Text
	add := func(format string, args ...any) { stale = append(stale, report.Textf(format, args...)) }
	channel, pin := movedPin(s)
	if tree, err := s.Pins.Tree(ctx); err == nil {
		places := lists.Unique(lists.Map(deps.Outdated(tree, target.Version), func(f diag.Finding) string { return f.File }))
		if len(places) > 0 {
			add("%s: move the DSH packages and ranges to %s, and install again", diag.Some(places, 5), target.Version)
		}
		if len(tree.Links) > 0 {
			add("%s: check out %s in the linked Harness", tree.Links[0].At, target.Commit)
		}
	}
	others, _ := s.Pins.Others(ctx)
	for _, file := range others {
		if file.Kind != lock.Packages && file.Default.Commit != target.Commit && (file.Kind != lock.Python || file.Default.Version.Text != target.Version) {
			stale = append(stale, editsFor(file, file.Default, target)...)
		}
	}
	found, _ := contract.Find(ctx, s)
	for _, g := range found {
		if g.Commit != target.Commit || g.OverlayDigest != target.OverlayDigest {
			add("%s: run %s", g.Name, g.Regenerating(s, pin))
		}
	}
	if s.Pins.File.Kind == lock.Reference && s.Pins.File.HasChannels {
		registry := report.Textf("%s, ", report.AttestRegistry)
		if pin != nil && pin.Delivery.Text == lock.FromSource {
			registry = report.Text{}
		}
		add("%s's evidence: run %s%s, then %s", channel, registry, evidence.Testing(s.Dir), report.Promote)
	}
	return stale
}
