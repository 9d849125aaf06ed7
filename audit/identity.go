package audit

import (
	"cmp"
	"strconv"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/source"
)

const (
	codeLedgerMismatch  report.Code = "ledger-mismatch"
	codeCatalogMismatch report.Code = "catalog-mismatch"
	codeSourceMismatch  report.Code = "source-mismatch"
)

// A commit's identity is told by the lock, the ledger, a stored catalog and the
// source. These functions bring all four into one form, and compare them.

func upstreamOfSnapshot(s *ledger.Snapshot) lock.Upstream {
	return lock.Upstream{
		Repository: s.Repository, Commit: s.Commit, Version: s.Version, Tag: s.Tag, Node: s.Node, PackageManager: s.PackageManager,
		DocsDigest: s.DocsDigest, CatalogDigest: s.CatalogDigest,
		Counts: map[string]int{lock.PackageCount: s.PackageCount, lock.SkillCount: s.SkillCount, lock.ProductSkillCount: s.ProductSkillCount},
	}
}

func upstreamOfOutline(o *catalog.Outline) lock.Upstream {
	u, counts := o.Upstream, o.Summary
	return lock.Upstream{
		Repository: u.Repository, Commit: u.Commit, Version: u.Version, Tag: u.Tag, Node: u.Node, PackageManager: u.PackageManager,
		DocsDigest: u.DocsDigest, CatalogDigest: o.Digest,
		Counts: map[string]int{lock.PackageCount: counts.PackageCount, lock.SkillCount: counts.SkillCount, lock.ProductSkillCount: counts.ProductSkillCount},
	}
}

// A statement is one fact of a commit's identity, under its key in a stored file.
type statement struct{ key, value string }

func statements(u lock.Upstream) []statement {
	all := []statement{
		{"commit", u.Commit}, {"version", u.Version}, {"tag", u.Tag}, {"node", u.Node}, {"packageManager", u.PackageManager},
		{"docsDigest", u.DocsDigest}, {"catalogDigest", u.CatalogDigest},
	}
	for _, key := range []string{lock.PackageCount, lock.SkillCount, lock.ProductSkillCount} {
		all = append(all, statement{key, strconv.Itoa(u.Counts[key])})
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

// disagreements finds the claims of a pin that differ from what who says. Where
// who says nothing of a tag or a catalog's digest, any claim stands.
func disagreements(pin *lock.Pin, truth lock.Upstream, code report.Code, who string) []report.Finding {
	var findings []report.Finding
	for _, s := range statements(truth) {
		claimed := claim(pin, s.key)
		if claimed.Text == "" || claimed.Text == s.value || s.value == "" && (s.key == "tag" || s.key == "catalogDigest") {
			continue
		}
		findings = append(findings, code.Errorf(claimed.At, "the pin gives %s as %s, but %s has %s", s.key, claimed.Text, who, cmp.Or(s.value, "none")).
			Fixf("correct whichever of the commit and this value is wrong; `dshlock switch` writes them together"))
	}
	return findings
}

// origin returns what the catalog of a pin records besides its commit. Where
// the pin names no tag, tag is the commit's.
func origin(pin *lock.Pin, tag string) catalog.Origin {
	return originFor(pin, cmp.Or(pin.Tag.Text, tag))
}

// originFor is [origin] for any commit of the repository of pin, which may be nil.
func originFor(pin *lock.Pin, tag string) catalog.Origin {
	return catalog.Origin{Repository: source.Redact(repository(pin)), Tag: tag}
}

// forRepository returns an identity as the repository of pin would have it. The
// digest of a catalog that names another repository is not known without the source.
func forRepository(u lock.Upstream, pin *lock.Pin) lock.Upstream {
	if url := source.Redact(repository(pin)); url != u.Repository {
		u.Repository, u.CatalogDigest = url, ""
	}
	return u
}

func originOfSnapshot(s *ledger.Snapshot) catalog.Origin {
	return catalog.Origin{Repository: s.Repository, Tag: s.Tag}
}

// againstSnapshot checks a pin against the audit of its commit.
func againstSnapshot(pin *lock.Pin, s *ledger.Snapshot) []report.Finding {
	truth := upstreamOfSnapshot(s)
	if origin(pin, s.Tag) != originOfSnapshot(s) {
		truth.CatalogDigest = "" // a catalog holds its repository's URL, so this one is checked by its content
	}
	return disagreements(pin, truth, codeLedgerMismatch, "the audit of this commit")
}

// tagOf returns a commit's tag: the one of its audit, which may be nil, or else
// its release tag, or "".
func tagOf(commit *source.Commit, s *ledger.Snapshot) (string, error) {
	if s != nil {
		return s.Tag, nil
	}
	return catalog.ReleaseTag(commit)
}
