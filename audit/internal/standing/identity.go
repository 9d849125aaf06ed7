package standing

import (
	"cmp"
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
