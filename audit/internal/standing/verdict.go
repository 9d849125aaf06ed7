package standing

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/lock"
)

// A Verdict says which commit a pin or a name is, and who has audited it.
type Verdict struct {
	// Pin is nil for a name that is not a channel's.
	Pin *lock.Pin
	// Commit is "" where it is not known.
	Commit string
	// OverlayDigest is that of the pin's overlay, or of a vendored tree that differs from the commit.
	OverlayDigest string
	// Snapshot is nil where the commit is not audited.
	Snapshot *ledger.Snapshot
	Findings []diag.Finding
	Refused  bool
	// Doubt says why it is not known whether the project runs that commit, or is empty.
	Doubt report.Text
}

// Usable reports whether the commit is audited and nothing is wrong with the pin.
func (v *Verdict) Usable() bool {
	return v.Snapshot != nil && v.Doubt.IsZero() && diag.Count(v.Findings, report.Error) == 0
}

// Version returns the commit's version as its audit or else the pin gives it, or "".
func (v *Verdict) Version() string {
	switch {
	case v.Snapshot != nil:
		return v.Snapshot.Version
	case v.Pin != nil:
		return v.Pin.Version.Text
	}
	return ""
}

// RuntimeVersion returns the version of the packages that go with a pin's commit, or "".
func (v *Verdict) RuntimeVersion() string { return cmp.Or(v.Pin.Runtime.Text, v.Version()) }

// Report starts a report about the commit.
func (v *Verdict) Report() *report.Report {
	r := &report.Report{Commit: v.Commit, Version: v.Version(), Standing: Name(v.Snapshot), Refused: v.Refused}
	if v.Pin != nil {
		r.Channel = v.Pin.Channel
	}
	diag.CheckOrSkip(r, "standing", v.Doubt, v.Findings...)
	return r
}

// PinReport starts a report about a pin, which also says where the pin was read.
func (v *Verdict) PinReport() *report.Report {
	r := v.Report()
	r.Pinned = &report.Pinned{Repository: git.Redact(Repository(v.Pin)), At: v.Pin.At, Derived: v.Pin.Commit == "" && v.Commit != ""}
	return r
}

// Name returns the standing of a snapshot, which may be nil, as a report gives it.
func Name(snapshot *ledger.Snapshot) string {
	if snapshot == nil {
		return string(ledger.StandingUnaudited)
	}
	return string(snapshot.Standing)
}

func (v *Verdict) add(findings ...diag.Finding) { v.Findings = append(v.Findings, findings...) }

// Selected returns the verdict on the selected channel.
func (s *Standing) Selected(ctx context.Context) (*Verdict, error) {
	if err := s.NeedPin(ctx, report.Text{}); err != nil {
		return nil, err
	}
	return s.OfPin(ctx, s.Pin)
}

// OfPin returns the verdict on one of the project's channels.
func (s *Standing) OfPin(ctx context.Context, pin *lock.Pin) (*Verdict, error) {
	v := &Verdict{Pin: pin, Commit: pin.Commit, OverlayDigest: pin.OverlayDigest()}
	tree, err := s.Pins.Tree(ctx)
	switch {
	case err != nil:
		return nil, err
	case tree.Unreadable != nil && s.Pins.File.Kind == lock.Packages:
		return nil, tree.Unreadable
	case pin.Mixed != nil:
		v.add(mixedVersions(pin))
		return v, nil
	case pin.Modified != nil:
		v.refuse(modifiedCopy(pin))
		return v, nil
	case pin.Commit == "":
		if err := s.derive(ctx, v); err != nil || v.Refused {
			return v, err
		}
	}
	if err := s.judgeVendored(ctx, v); err != nil || v.Refused {
		return v, err
	}
	if v.Snapshot = s.Snapshot(v.Commit, v.OverlayDigest); v.Snapshot == nil {
		v.refuse(s.unaudited(ctx, pin, v.Commit))
		return v, nil
	}
	v.add(againstSnapshot(pin, v.Snapshot)...)
	v.add(NotCurrent(v.Snapshot, s.Pins.File.HasChannels, pin.At)...)
	if err := s.judgeRuntime(ctx, v); err != nil {
		return nil, err
	}
	return v, s.judgePatches(ctx, v)
}

var codeRuntime = diag.Pins.Declare("runtime-differs",
	"The pin takes its source from one release and its packages from another.",
	"Both must be audited. The project's dependencies and code are checked against the release of the packages.")

// judgeRuntime refuses a pin that takes its packages from an unaudited release.
func (s *Standing) judgeRuntime(ctx context.Context, v *Verdict) error {
	runtime := v.Pin.Runtime
	if runtime.Text == "" || runtime.Text == v.Snapshot.Version {
		return nil
	}
	refusals, err := s.Unaudited(ctx, v.Pin, runtime.Text, runtime.At)
	if len(refusals) > 0 {
		v.refuse(refusals[0])
	} else {
		v.add(diag.Warningf(codeRuntime, runtime.At, "the project runs the packages of %s, and pins the source of %s", runtime.Text, v.Snapshot.Version).
			Fixf("pin the source and the packages to one release"))
	}
	return err
}

// OfName returns the verdict on a channel, or on an audited snapshot's version, tag or commit.
// Any other name is refused.
//
// The pin holder may be nil. If the commit was reviewed together with holder's overlay, or
// with the project's vendored copy, the verdict includes those changes.
func (s *Standing) OfName(ctx context.Context, name string, holder *lock.Pin) (*Verdict, error) {
	if pin := s.Channel(name); pin != nil {
		return s.OfPin(ctx, pin)
	}
	name, err := s.Unalias(ctx, name)
	if err != nil {
		return nil, err
	}
	commit, err := s.AuditedCommit(name)
	if err != nil {
		return nil, err
	}
	if commit == "" && len(s.untagged(name)) == 1 {
		if commit, _, err = s.ReleaseCommit(ctx, s.Pin, name); err != nil {
			return nil, err
		}
	}
	v := &Verdict{Commit: commit, Snapshot: s.Snapshot(commit, "")}
	if holder != nil {
		v.Snapshot = cmp.Or(s.Snapshot(commit, holder.OverlayDigest()), v.Snapshot)
	}
	if vendored, err := s.Vendored(ctx); err != nil {
		return nil, err
	} else if vendored != nil {
		v.Snapshot = cmp.Or(s.Snapshot(commit, vendored.Digest), v.Snapshot)
	}
	if v.Snapshot != nil {
		v.OverlayDigest = v.Snapshot.OverlayDigest
		return v, nil
	}
	ref := name
	if found, _, err := s.Ref(ctx, name); err == nil {
		v.Commit, ref = found.ID, found.ID
	} else if git.IsHex(name, 40) {
		v.Commit = strings.ToLower(name)
	}
	audited := lists.Map(s.Snapshots, func(a *ledger.Snapshot) string { return fmt.Sprintf("%s (%s)", SnapshotName(a), a.Standing) })
	v.refuse(diag.Errorf(codeUnaudited, s.Place(), "%s is not an audited snapshot, and dshlock does not extrapolate", name).
		With("audited: "+strings.Join(audited, ", ")).Fixf("%s", s.stepsToAudit(ctx, s.Pin, ref)))
	return v, nil
}

var codeMixed = diag.Pins.Declare("versions-mixed",
	"The project's packages are on several DSH versions at once, so no one commit describes it.",
	"This mostly comes from ranges that resolved at different times. Ask for one exact version of every DSH",
	"package, and install again.")

func mixedVersions(pin *lock.Pin) diag.Finding {
	versions := lists.Map(pin.Mixed, func(c lock.Copy) string { return c.Version })
	where := lists.Map(pin.Mixed, func(c lock.Copy) string { return fmt.Sprintf("%s: %s at %s", c.Version, c.Name, c.At) })
	return diag.Errorf(codeMixed, pin.At, "the project is on %d DSH versions at once, so no one commit describes it: %s", len(versions), strings.Join(versions, ", ")).
		With(where...).Fixf("move every DSH package to one version, such as %s, and install again", versions[len(versions)-1])
}

var codeHistorical = diag.Pins.Declare("snapshot-historical",
	"The commit is kept for history, and is no base for new work.",
	"Its APIs and its Session format are not the baseline's. A file with one pin may name it, with a warning;",
	"a channel may not select it.")

var codeSuperseded = diag.Pins.Declare("snapshot-superseded",
	"The commit is audited, and a later snapshot is the baseline.",
	"Nothing is wrong. To see what a move to the baseline would change, audit that switch.")

// NotCurrent returns the findings for a pin on a superseded or a historical snapshot. They
// depend on whether the pin's file has channels.
func NotCurrent(s *ledger.Snapshot, hasChannels bool, at textfile.Place) []diag.Finding {
	baseline := ledger.Baseline().Version
	move := report.Textf("run %s, then %s", report.Audit.With(baseline), report.Switch.With(baseline))
	switch {
	case s.Standing == ledger.StandingSuperseded:
		return []diag.Finding{diag.Notef(codeSuperseded, at, "%s supersedes %s", baseline, s.Version).Fixf("%s", move)}
	case s.Standing == ledger.StandingHistorical && hasChannels:
		return []diag.Finding{diag.Errorf(codeHistorical, at, "%s is historical, and no channel may select it", s.Version).Fixf("%s", move)}
	case s.Standing == ledger.StandingHistorical:
		return []diag.Finding{diag.Warningf(codeHistorical, at, "%s is historical: its APIs and its Session format are not those of the baseline, %s", s.Version, baseline).Fixf("%s", move)}
	}
	return nil
}

var codeUnaudited = diag.Pins.Declare("commit-unaudited",
	"The project is on a commit or a release that nobody has audited, so dshlock refuses to say what holds there.",
	"Only a full commit id identifies an API, because a commit can declare one release's version and hold another's",
	"code. Check what breaks on the commit, and then review it to record your audit. No option",
	"or waiver lifts a refusal.")

var codePatched = diag.Pins.Declare("commit-patched",
	"The project runs other code than a commit holds, so no audit covers it.",
	"An overlay, a vendored Harness that differs from its pin, and a package's patch or tarball in the project",
	"are audited once a review has recorded their digest. Without a lock, an aliased, linked, tarball or git",
	"copy of a package stands for no commit at all: use the registry's release, or write a lock that says",
	"which commit is behind the copy.")

func (v *Verdict) refuse(why diag.Finding) {
	v.Refused = true
	v.add(why)
}

// stepsToAudit returns what the user must do to get a refused ref audited, one step to a line.
func (s *Standing) stepsToAudit(ctx context.Context, pin *lock.Pin, ref string) report.Text {
	steps := report.Textf("see what breaks: %s\nrecord your audit: %s", report.Compat.With(ref), s.Reviewing(pin, ref))
	_, _, err := s.Ref(ctx, ref)
	if missing, ok := NotFetched(err); ok && missing.Root != "" {
		return report.Textf("%s\n%s", missing, steps)
	} else if err != nil {
		return report.Textf("get the source: %s\n%s", s.Fetching(pin, ref), steps)
	}
	return steps
}

func (s *Standing) unaudited(ctx context.Context, pin *lock.Pin, commit string) diag.Finding {
	why := diag.Errorf(codeUnaudited, pin.At, "commit %s is not audited, and dshlock does not extrapolate", commit)
	if overlay := pin.Overlay; overlay != nil {
		why = diag.Errorf(codePatched, overlay.Patch.Digest.At, "commit %s with the overlay %s is not audited; an audit covers one commit with one patch", commit, overlay.Patch.Path.Text)
	}
	if claimed := s.Release(pin.Version.Text); claimed != nil && claimed.Commit != commit {
		why = why.With(fmt.Sprintf("it says %s, but the audited %[1]s is %s; a version string identifies no API", claimed.Version, claimed.Commit))
	}
	return why.Fixf("%s", s.stepsToAudit(ctx, pin, commit))
}

func modifiedCopy(pin *lock.Pin) diag.Finding {
	c, ref := pin.Modified, pin.Version.Text
	why := diag.Errorf(codePatched, c.At, "%s is %s, which stands for no commit of the Harness", c.Name, c.Origin)
	if ref == "" {
		return why.Fixf("use the registry's release; or pin what the copy was made from: %s takes the commit of a linked checkout that is there, and else needs its release or commit, as in %s",
			report.Init, report.Init.With(ledger.Baseline().Version))
	}
	return why.Fixf("see what breaks: %s\nuse the registry's release, or pin the commit behind the copy: %s", report.Compat.With(ref), report.Init.With(ref))
}
