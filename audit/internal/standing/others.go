package standing

import (
	"context"
	"fmt"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/lock"
)

var codePinsDisagree = diag.Pins.Declare("pins-disagree",
	"Two files of the project pin different commits or versions.",
	"The first of these counts: `dsh-reference.lock.json`, `upstream.json`, `vendor/harness-upstream.json`, a",
	"submodule, `dsh-source.json`, a lockfile, `package.json`, Python's files. `resolve` warns, and `verify`",
	"fails on the default channel.")

// DisagreeingPins compares the project's other pin files with the selected pin.
func (s *Standing) DisagreeingPins(ctx context.Context, v *Verdict, others []*lock.File) []diag.Finding {
	var findings []diag.Finding
	for _, file := range others {
		other := file.Default
		if same := file.Channel(v.Pin.Channel); same != nil && file.HasChannels {
			other = same
		}
		if says, want := s.difference(ctx, v, other); says != want {
			findings = append(findings, diag.Errorf(codePinsDisagree, other.At, "this pins %s, but %s, which takes precedence, pins %s", says, v.Pin.At, want).
				Fixf("move both to the same release"))
		}
	}
	return findings
}

// difference describes other and v for a message, by commit or by version, whichever both of
// them have. It returns two equal strings if they agree or cannot be compared.
func (s *Standing) difference(ctx context.Context, v *Verdict, other *lock.Pin) (says, want string) {
	switch version := v.RuntimeVersion(); {
	case other.Commit != "" && v.Commit != "":
		return other.Commit, v.Commit
	case other.Mixed != nil && version != "":
		return fmt.Sprintf("%d versions, from %s to %s", len(other.Mixed), other.Mixed[0].Version, other.Mixed[len(other.Mixed)-1].Version), version
	case other.Version.Text == "":
	case version != "":
		return other.Version.Text, version
	case v.Commit != "":
		if commit, err := s.LookUp(ctx, v.Pin, ReleaseRef(other.Version.Text)); err == nil && commit.ID != v.Commit {
			return other.Version.Text, v.Commit
		}
	}
	return "", ""
}

// OtherChannels returns, as warnings, what is wrong with the standing of the
// channels that are not selected.
func (s *Standing) OtherChannels(ctx context.Context) ([]diag.Finding, error) {
	var findings []diag.Finding
	for _, pin := range s.Pins.File.Pins {
		if pin == s.Pin {
			continue
		}
		v, err := s.OfPin(ctx, pin)
		if err != nil {
			return nil, err
		}
		for _, f := range v.Findings {
			// A channel on the selected commit has the same standing, which is reported once.
			if said := f.Code == codeUnaudited && f.Place == pin.At && pin.Commit == s.Pin.Commit && s.Pin.Overlay == nil; f.Severity == report.Error && !said {
				f.Message = "channel " + pin.Channel + ": " + f.Message
				findings = append(findings, f.As(report.Warning))
			}
		}
	}
	return findings, nil
}
