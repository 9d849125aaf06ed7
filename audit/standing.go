package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
)

const (
	codeUnaudited  report.Code = "commit-unaudited"
	codeUnknown    report.Code = "commit-unknown"
	codePatched    report.Code = "commit-patched"
	codeMixed      report.Code = "versions-mixed"
	codeHistorical report.Code = "snapshot-historical"
	codeSuperseded report.Code = "snapshot-superseded"
	codeDerived    report.Code = "commit-derived"
	codeRuntime    report.Code = "runtime-differs"
)

var errNoOneRelease = errors.New("the project's DSH packages name no one release")

// A standing says which commit a pin or a name is, and who has audited it.
type standing struct {
	// pin is nil for a name that is not a channel's.
	pin *lock.Pin
	// commit is "" where it is not known.
	commit string
	// snapshot is nil where the commit is not audited.
	snapshot *ledger.Snapshot
	findings []report.Finding
	refused  bool
}

// usable reports whether the commit is audited and nothing is wrong with the pin.
func (s *standing) usable() bool {
	return s.snapshot != nil && report.Count(s.findings, report.Error) == 0
}

func (s *standing) version() string {
	switch {
	case s.snapshot != nil:
		return s.snapshot.Version
	case s.pin != nil:
		return s.pin.Version.Text
	}
	return ""
}

// report starts a report about the commit.
func (s *standing) report() *report.Report {
	r := &report.Report{Commit: s.commit, Version: s.version(), Standing: standingName(s.snapshot), Refused: s.refused}
	if s.pin != nil {
		r.Channel = s.pin.Channel
	}
	r.Check("standing", s.findings...)
	return r
}

func standingName(snapshot *ledger.Snapshot) string {
	if snapshot == nil {
		return string(ledger.StandingUnaudited)
	}
	return string(snapshot.Standing)
}

func (s *standing) add(findings ...report.Finding) { s.findings = append(s.findings, findings...) }

func (s *standing) refuse(why report.Finding, wayOn string) {
	s.refused = true
	s.add(why.Fixf("%s", wayOn))
}

// place is the line for a finding about the project as a whole.
func (p *Project) place() textfile.Place {
	if p.pin == nil {
		return textfile.Place{File: reviews.FileName, Line: 1}
	}
	return p.pin.At
}

// selected returns the standing of the selected channel.
func (p *Project) selected(ctx context.Context) (*standing, error) {
	if err := p.needPin(ctx, ""); err != nil {
		return nil, err
	}
	return p.stand(ctx, p.pins.File, p.pin)
}

// stand works out the standing of a pin of file.
func (p *Project) stand(ctx context.Context, file *lock.File, pin *lock.Pin) (*standing, error) {
	s := &standing{pin: pin, commit: pin.Commit}
	switch {
	case pin.Mixed != nil:
		s.add(mixedVersions(pin))
		return s, nil
	case pin.Modified != nil:
		p.refuseModified(s)
		return s, nil
	case pin.Commit == "":
		if err := p.derive(ctx, s); err != nil || s.refused {
			return s, err
		}
	}
	if s.snapshot = p.snapshot(s.commit, pin.OverlayDigest()); s.snapshot == nil {
		p.refuseUnaudited(ctx, s)
		return s, nil
	}
	s.add(againstSnapshot(pin, s.snapshot)...)
	s.add(standingNote(file, pin.At, s.snapshot)...)
	if runtime := pin.Runtime; runtime.Text != "" && runtime.Text != s.snapshot.Version {
		s.add(codeRuntime.Warningf(runtime.At, "the project runs the packages of %s, and the audit covers only the source of %s", runtime.Text, s.snapshot.Version).
			Fixf("pin the source and the packages to one release"))
	}
	return s, nil
}

func mixedVersions(pin *lock.Pin) report.Finding {
	var versions, where []string
	for _, c := range pin.Mixed {
		versions = append(versions, c.Version)
		where = append(where, fmt.Sprintf("%s: %s at %s", c.Version, c.Name, c.At))
	}
	return codeMixed.Errorf(pin.At, "the project is on %d DSH versions at once, so no one commit describes it: %s", len(versions), strings.Join(versions, ", ")).
		With(where...).Fixf("move every DSH package to one version, such as %s, and install again", versions[len(versions)-1])
}

// derive finds the commit of a release from the registry, which is its tag's.
func (p *Project) derive(ctx context.Context, s *standing) error {
	version := s.pin.Version.Text
	tag := source.ReleasePrefix + version
	if release := p.release(version); release != nil {
		s.commit = release.Commit
	} else if commit, err := p.lookUp(ctx, s.pin, releaseRef(version)); err == nil {
		s.commit = commit.ID
	} else if _, missing := notFetched(err); missing {
		s.refuse(codeUnknown.Errorf(s.pin.At, "DSH %s is not audited, and its commit is not known yet", version), p.wayOn(ctx, s.pin, tag))
		return nil
	} else {
		return err
	}
	s.add(codeDerived.Notef(s.pin.At, "the commit is derived from the tag %s, which the registry's %s stands for", tag, version))
	return nil
}

// standingNote says what it means for file to be on a snapshot that is not current.
func standingNote(file *lock.File, at textfile.Place, s *ledger.Snapshot) []report.Finding {
	baseline := ledger.Baseline().Version
	move := fmt.Sprintf("run `dshlock audit --to %s`, then `dshlock switch %[1]s`", baseline)
	switch {
	case s.Standing == ledger.StandingSuperseded:
		return []report.Finding{codeSuperseded.Notef(at, "%s supersedes %s", baseline, s.Version).Fixf("%s", move)}
	case s.Standing == ledger.StandingHistorical && file.HasChannels:
		return []report.Finding{codeHistorical.Errorf(at, "%s is historical, and no channel may select it", s.Version).Fixf("%s", move)}
	case s.Standing == ledger.StandingHistorical:
		return []report.Finding{codeHistorical.Warningf(at, "%s is historical: its APIs and its Session format are not those of the baseline, %s", s.Version, baseline).Fixf("%s", move)}
	}
	return nil
}

// otherChannels returns, as warnings, what is wrong with the standing of the
// channels that are not selected.
func (p *Project) otherChannels(ctx context.Context) ([]report.Finding, error) {
	var findings []report.Finding
	for _, pin := range p.pins.File.Pins {
		if pin == p.pin {
			continue
		}
		s, err := p.stand(ctx, p.pins.File, pin)
		if err != nil {
			return nil, err
		}
		for _, f := range s.findings {
			if f.Severity == report.Error {
				f.Message = "channel " + pin.Channel + ": " + f.Message
				findings = append(findings, f.As(report.Warning))
			}
		}
	}
	return findings, nil
}

// warnings returns the findings with their errors made warnings.
func warnings(findings []report.Finding) []report.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.Severity == report.Error {
			findings[i].Severity = report.Warning
		}
	}
	return findings
}

// runtimeVersion is the version of the packages that go with the standing, or "".
func (s *standing) runtimeVersion() string { return cmp.Or(s.pin.Runtime.Text, s.version()) }
