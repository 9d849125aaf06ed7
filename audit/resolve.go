package audit

import (
	"context"
	"fmt"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/source"
)

const codePinsDisagree report.Code = "pins-disagree"

// Resolve names the selected channel's exact commit, its standing, and where
// the pin was read. Other pins of the project that disagree are warnings.
func (p *Project) Resolve(ctx context.Context) (*report.Report, error) {
	s, err := p.selected(ctx)
	if err != nil {
		return nil, err
	}
	r := p.pinReport(s)
	r.Section("Pin", "read at "+s.pin.At.String(), "repository "+source.Redact(repository(s.pin)))
	others, err := p.pins.Others(ctx)
	if err != nil {
		return nil, err
	}
	if len(others) > 0 {
		r.Check("pins", warnings(p.disagreeingPins(ctx, s, others))...)
	}
	return r, nil
}

// pinReport starts a report about the selected pin.
func (p *Project) pinReport(s *standing) *report.Report {
	r := s.report()
	r.Field("repository", source.Redact(repository(s.pin)))
	r.Field("pin", s.pin.At)
	r.Field("derived", s.pin.Commit == "" && s.commit != "")
	return r
}

// disagreeingPins compares the project's other pin files with the selected pin.
func (p *Project) disagreeingPins(ctx context.Context, s *standing, others []*lock.File) []report.Finding {
	var findings []report.Finding
	for _, file := range others {
		other := file.Default
		if same := file.Channel(s.pin.Channel); same != nil && file.HasChannels {
			other = same
		}
		if says, want := p.difference(ctx, s, other); says != want {
			findings = append(findings, codePinsDisagree.Errorf(other.At, "this pins %s, but %s, which takes precedence, pins %s", says, s.pin.At, want).
				Fixf("move both to the same release"))
		}
	}
	return findings
}

// difference returns what other and s say in the terms that they share. It
// returns two equal strings if they agree, or cannot be compared.
func (p *Project) difference(ctx context.Context, s *standing, other *lock.Pin) (says, want string) {
	switch version := s.runtimeVersion(); {
	case other.Commit != "" && s.commit != "":
		return other.Commit, s.commit
	case other.Mixed != nil && version != "":
		return fmt.Sprintf("%d versions, from %s to %s", len(other.Mixed), other.Mixed[0].Version, other.Mixed[len(other.Mixed)-1].Version), version
	case other.Version.Text == "":
	case version != "":
		return other.Version.Text, version
	case s.commit != "":
		if commit, err := p.lookUp(ctx, s.pin, releaseRef(other.Version.Text)); err == nil && commit.ID != s.commit {
			return other.Version.Text, s.commit
		}
	}
	return "", ""
}
