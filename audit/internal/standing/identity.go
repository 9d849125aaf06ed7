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

// A commit's identity is its version, tag, toolchain and digests. The lock, the ledger, a
// stored catalog and the source each give one. These functions bring all four into one form,
// and compare them.

// IdentityOfSnapshot returns the identity that an audit gives its commit.
func IdentityOfSnapshot(s *ledger.Snapshot) lock.Upstream {
	return lock.Upstream{
		Repository: s.Repository, Commit: s.Commit, Version: s.Version, Tag: s.Tag, Node: s.Node, PackageManager: s.PackageManager,
		DocsDigest: s.DocsDigest, CatalogDigest: s.CatalogDigest,
		Counts: map[string]int{lock.PackageCount: s.PackageCount, lock.SkillCount: s.SkillCount, lock.ProductSkillCount: s.ProductSkillCount},
	}
}

// IdentityOfOutline returns the identity that a catalog gives its commit.
func IdentityOfOutline(o *catalog.Outline) lock.Upstream {
	u, counts := o.Upstream, o.Summary
	return lock.Upstream{
		Repository: u.Repository, Commit: u.Commit, Version: u.Version, Tag: u.Tag, Node: u.Node, PackageManager: u.PackageManager,
		DocsDigest: u.DocsDigest, CatalogDigest: o.Digest,
		Counts: map[string]int{lock.PackageCount: counts.PackageCount, lock.SkillCount: counts.SkillCount, lock.ProductSkillCount: counts.ProductSkillCount},
	}
}

// A Statement is one fact of a commit's identity, under its key in a stored file.
type Statement struct{ Key, Value string }

// Statements lists the facts of an identity, always in the same order.
func Statements(u lock.Upstream) []Statement {
	all := []Statement{
		{"commit", u.Commit}, {"version", u.Version}, {"tag", u.Tag}, {"node", u.Node}, {"packageManager", u.PackageManager},
		{"docsDigest", u.DocsDigest}, {"catalogDigest", u.CatalogDigest},
	}
	for _, key := range []string{lock.PackageCount, lock.SkillCount, lock.ProductSkillCount} {
		all = append(all, Statement{key, strconv.Itoa(u.Counts[key])})
	}
	return all
}

// claim returns what a pin says under a statement's key.
func claim(pin *lock.Pin, key string) lock.Field {
	if count, ok := pin.Counts[key]; ok {
		return count
	}
	return map[string]lock.Field{
		"commit": {Text: pin.Commit, At: pin.At}, "version": pin.Version, "tag": pin.Tag, "node": pin.Node,
		"packageManager": pin.PackageManager, "docsDigest": pin.DocsDigest, "catalogDigest": pin.CatalogDigest,
	}[key]
}

// Disagreements returns a finding for each claim of a pin that differs from truth. The
// argument who names the origin of truth in the messages. If truth has no tag or no catalog
// digest, the pin may claim any.
func Disagreements(pin *lock.Pin, truth lock.Upstream, code report.Code, who string) []diag.Finding {
	var findings []diag.Finding
	for _, s := range Statements(truth) {
		claimed := claim(pin, s.Key)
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

// SnapshotOrigin returns the repository and the tag that a snapshot's catalog records.
func SnapshotOrigin(s *ledger.Snapshot) catalog.Origin {
	return catalog.Origin{Repository: s.Repository, Tag: s.Tag}
}

// againstSnapshot checks a pin against the audit of its commit.
func againstSnapshot(pin *lock.Pin, s *ledger.Snapshot) []diag.Finding {
	truth := IdentityOfSnapshot(s)
	if PinOrigin(pin, s.Tag) != SnapshotOrigin(s) {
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
