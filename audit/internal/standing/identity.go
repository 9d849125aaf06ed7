package standing

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

// CodeLedgerMismatch is the kind of finding for a pin that contradicts its audit.
var CodeLedgerMismatch = diag.Pins.Declare("ledger-mismatch",
	"The pin names an audited commit, but gives a version, tag or digest that its audit does not.",
	"Either the commit or that value was edited by hand. A switch writes them together, so switch again.")

// A Statement is one fact of a commit's identity, under its key in a stored file.
type Statement struct {
	Key, Value string
	// claimed is what a pin says under that key.
	claimed lock.Field
}

// Statements lists the facts of an identity, always in the same order, each with what the pin says of it.
func Statements(u lock.Upstream, pin *lock.Pin) []Statement {
	count := func(key string, n int) Statement { return Statement{key, strconv.Itoa(n), pin.Counts[key]} }
	return []Statement{
		{"commit", u.Commit, lock.Field{Text: pin.Commit, At: pin.At}}, {"version", u.Version, pin.Version}, {"tag", u.Tag, pin.Tag},
		{"node", u.Node, pin.Node}, {"packageManager", u.PackageManager, pin.PackageManager},
		{"docsDigest", u.DocsDigest, pin.DocsDigest}, {"catalogDigest", u.CatalogDigest, pin.CatalogDigest},
		count(lock.PackageCount, u.PackageCount), count(lock.SkillCount, u.SkillCount), count(lock.ProductSkillCount, u.ProductSkillCount),
	}
}

// Disagreements returns a finding for each claim of a pin that differs from truth. The
// argument who names the origin of truth in the messages. If truth has no tag or no catalog
// digest, the pin may claim any.
func Disagreements(pin *lock.Pin, truth lock.Upstream, code report.Code, who string) []diag.Finding {
	var findings []diag.Finding
	for _, s := range Statements(truth, pin) {
		claimed := s.claimed
		if claimed.Text == "" || claimed.Text == s.Value || s.Value == "" && (s.Key == "tag" || s.Key == "catalogDigest") {
			continue
		}
		findings = append(findings, diag.Errorf(code, claimed.At, "the pin gives %s as %s, but %s has %s", s.Key, claimed.Text, who, cmp.Or(s.Value, "none")).
			Fixf("correct whichever of the commit and this value is wrong; %s writes them together", report.Switch))
	}
	return findings
}

// PinOrigin returns the repository and the tag that a pin's catalog records. The argument tag
// is used if the pin names none.
func PinOrigin(pin *lock.Pin, tag string) catalog.Origin {
	return Origin(pin, cmp.Or(pin.Tag.Text, tag))
}

// Origin is [PinOrigin] for any commit of the repository of pin, which may be nil.
func Origin(pin *lock.Pin, tag string) catalog.Origin {
	return catalog.Origin{Repository: git.Redact(Repository(pin)), Tag: tag}
}

// againstSnapshot checks a pin against the audit of its commit.
func againstSnapshot(pin *lock.Pin, s *ledger.Snapshot) []diag.Finding {
	truth := s.Upstream
	if PinOrigin(pin, s.Tag) != catalog.OriginOf(s.Upstream) {
		truth.CatalogDigest = "" // a catalog holds its repository's URL, so this one is checked by its content
	}
	return Disagreements(pin, truth, CodeLedgerMismatch, "the audit of this commit")
}

// TagOf returns a commit's tag. That is the tag of its snapshot s, which may be nil, or else
// its release tag, or else "".
func TagOf(commit *git.Commit, s *ledger.Snapshot) (string, error) {
	if s != nil {
		return s.Tag, nil
	}
	return catalog.ReleaseTag(commit)
}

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
