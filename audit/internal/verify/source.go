package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

var codeSourceMismatch = diag.Source.Declare("source-mismatch",
	"The commit's version, toolchain or digests are not what the pin or the ledger says.",
	"The source is read from git objects and checked against their ids, so it is the other side that is",
	"wrong.")

var codeCommitMissing = diag.Source.Declare("commit-missing",
	"The repository that a flag or a variable names does not have the pinned commit.",
	"No other repository is tried then. Fetch the commit there with git, or stop naming that repository and",
	"let dshlock fetch the source.")

var codeTagMoved = diag.Source.Declare("tag-mismatch",
	"The pin's release tag points at another commit.",
	"The tag was moved, the repository is a fork with tags of its own, or the pin is wrong.")

// Source is the pinned commit, as far as it is at hand.
type Source struct {
	// Base is the commit, and Commit the same under its overlay. Where Commit is
	// nil, Missing says why, and how to get it.
	Base, Commit *git.Commit
	Missing      report.Text
	// Outline is that of Base.
	Outline *catalog.Outline
	// Surface is what Commit offers, and is nil where that is.
	Surface *harness.Surface
}

// checkSource finds the commit, and checks the pin and the audit against it.
func (g gate) checkSource(ctx context.Context) (Source, error) {
	skip := func(why report.Text) (Source, error) {
		diag.Skipf(g.report, "source", "%s", g.ofAudit(why))
		return Source{Missing: why}, nil
	}
	if g.verdict.Commit == "" {
		return skip(report.Textf("the pin names no commit; settle its standing first"))
	}
	commit, err := g.Source(ctx, g.Pin, g.verdict.Commit)
	if missing, ok := standing.NotFetched(err); ok {
		why := report.Textf("no source; %s", missing.Fix())
		if missing.Root == "" {
			return skip(why)
		}
		diag.Check(g.report, "source", diag.Errorf(codeCommitMissing, g.Pin.At, "%s", missing.Cause()).Fixf("%s", missing.Fix()))
		return Source{Missing: why}, nil
	} else if err != nil {
		return Source{}, err
	}
	tag, err := standing.TagOf(commit, g.verdict.Snapshot)
	if err != nil {
		return Source{}, err
	}
	outline, err := catalog.ScanOutline(ctx, g.Sources.Cache, commit, standing.PinOrigin(g.Pin, tag))
	if _, partial := errors.AsType[*git.MissingError](err); partial {
		return skip(report.Textf("%s; or run %s", err, g.Fetching(g.Pin, commit.ID)))
	} else if err != nil {
		return Source{}, err
	}
	src := Source{Base: commit, Commit: commit, Outline: outline}
	audited, err := g.auditAgainstSource(ctx, src)
	if err != nil {
		return Source{}, err
	}
	diag.Check(g.report, "source", append(standing.Disagreements(g.Pin, outline.Upstream, codeSourceMismatch, "the source"), audited...)...)
	return src, g.checkTag(ctx, src)
}

// ofAudit returns the reason for not checking the audit against the source. It
// is excused where the audit is dshlock's own, and so no file of the project.
func (g gate) ofAudit(why report.Text) report.Text {
	if s := g.verdict.Snapshot; s != nil && g.Reviews.Find(s.Commit, s.OverlayDigest) == nil {
		return why.Excused()
	}
	return why
}

// auditAgainstSource checks the identity that the audit gives its commit.
func (g gate) auditAgainstSource(ctx context.Context, src Source) ([]diag.Finding, error) {
	s := g.verdict.Snapshot
	if s == nil {
		return nil, nil
	}
	outline := src.Outline
	if audited := catalog.OriginOf(s.Upstream); audited != catalog.OriginOf(outline.Upstream) {
		var err error
		if outline, err = catalog.ScanOutline(ctx, g.Sources.Cache, src.Base, audited); err != nil {
			return nil, err
		}
	}
	said, actual := standing.Statements(s.Upstream, g.Pin), standing.Statements(outline.Upstream, g.Pin)
	if s.Tree != "" {
		said, actual = append(said, standing.Statement{Key: "tree", Value: s.Tree}), append(actual, standing.Statement{Key: "tree", Value: src.Base.Tree.String()})
	}
	var findings []diag.Finding
	for i, claimed := range said {
		if claimed == actual[i] {
			continue
		}
		cause := fmt.Sprintf("the audit gives %s as %s, but the source has %s", claimed.Key, claimed.Value, actual[i].Value)
		if record := g.Reviews.Find(s.Commit, s.OverlayDigest); record != nil {
			findings = append(findings, g.edited(record, cause, claimed.Key))
		} else {
			findings = append(findings, diag.Errorf(codeSourceMismatch, g.Pin.At, "%s", cause).Fixf("dshlock's built-in ledger is wrong about this commit; please report it"))
		}
	}
	return findings, nil
}

// checkTag checks that the commit's tag points at it. A clone may lack the tag.
func (g gate) checkTag(ctx context.Context, src Source) error {
	tag := src.Outline.Tag
	if tag == "" {
		return nil
	}
	repos, err := g.Repositories(ctx, g.Pin, false)
	if err != nil {
		return err
	}
	seen := false
	for _, repo := range repos {
		id, err := repo.Tag(tag)
		if _, missing := errors.AsType[*git.MissingError](err); err != nil && !missing {
			return err
		}
		if seen = seen || id != ""; id != "" && id != src.Base.ID {
			at := g.Pin.At
			if g.Pin.Tag != (lock.Field{}) {
				at = g.Pin.Tag.At
			}
			diag.Check(g.report, "tag", diag.Errorf(codeTagMoved, at, "the tag %s points at %s in %s, not at the pinned commit", tag, id, repo.Path).
				Fixf("find out which of them moved; %s shows what differs", report.Compat.With(id)))
			return nil
		}
	}
	if seen {
		diag.Check(g.report, "tag")
	} else {
		diag.Skipf(g.report, "tag", "%s", report.Reason(g.Lacks(g.Pin, tag)).Excused())
	}
	return nil
}

var codeVendoredOther = diag.Source.Declare("vendored-other-channel",
	"The project's copy of the Harness is that of another channel.",
	"That is an error on the default channel, and a warning on one that you are only trying out.")

// checkTree checks the pinned commit and the project's own changes to it, and opens the API of the result.
func (g gate) checkTree(ctx context.Context) (Source, error) {
	src, err := g.checkSource(ctx)
	if err == nil && g.Pin.Overlay != nil {
		var findings []diag.Finding
		if src.Commit, findings, err = g.ApplyOverlay(ctx, g.Pin, src.Base); src.Commit == nil && src.Base != nil {
			src.Missing = report.Textf("the overlay cannot be applied; mend it first")
		}
		diag.Check(g.report, "overlay", findings...)
	}
	if err == nil {
		src, err = g.checkVendored(ctx, src)
	}
	if err == nil && src.Commit != nil {
		src.Surface, err = g.Sources.Surface(ctx, src.Commit)
	}
	return src, err
}

// checkVendored returns the source with the project's copy of the Harness laid
// over it. Whether a review covers that copy is a part of the pin's standing.
func (g gate) checkVendored(ctx context.Context, src Source) (Source, error) {
	vendored, err := g.Vendored(ctx)
	if vendored == nil {
		return src, err
	}
	if own, _ := g.VendoredFor(ctx, g.Pin); own == nil {
		f := diag.Errorf(codeVendoredOther, vendored.At, "%s is a copy of %s, which another channel pins", vendored.Folder, vendored.Version).Fixf("vendor the pinned commit")
		diag.Check(g.report, "vendored", g.onPin([]diag.Finding{f})...)
		return src, nil
	}
	if src.Commit == nil {
		return src, nil
	}
	tree, err := g.WithVendored(ctx, standing.Tree{Base: src.Base, Commit: src.Commit, Pin: g.Pin})
	src.Commit = tree.Commit
	return src, err
}

// running returns the source of the packages that the project runs. That is the
// pin's own, unless the pin takes its packages from another release.
func (g gate) running(ctx context.Context, src Source) (Source, error) {
	version := g.Pin.Runtime.Text
	if version == "" || src.Outline == nil || version == src.Outline.Version {
		return src, nil
	}
	id, _, err := g.ReleaseCommit(ctx, g.Pin, version)
	var commit *git.Commit
	if err == nil {
		commit, err = g.Source(ctx, g.Pin, cmp.Or(id, standing.ReleaseRef(version)))
	}
	if _, missing := standing.NotFetched(err); missing {
		return Source{Missing: report.Reason(err)}, nil
	} else if err != nil {
		return Source{}, err
	}
	surface, err := g.Sources.Surface(ctx, commit)
	return Source{Base: commit, Commit: commit, Surface: surface}, err
}

var codeReviewEdited = diag.Source.Declare("review-mismatch",
	"A record in dsh-reviews.json says what the source does not.",
	"A review reads those values from the source, so the record was edited, or an earlier dshlock read the",
	"source differently. Reviewing the commit again keeps its notes, budgets and stated rules.")

var codeProbe = diag.Source.Declare("probe-mismatch",
	"A capability's probe finds something else in the source than the audit says.",
	"The built-in facts are model-compiled and were not recomputed from their commits, so the source wins. A",
	"review records the correction, which contracts and audits then use. It is an error where a generated",
	"contract carries the disproved fact.")

// edited returns the finding for a record that says what the source does not.
func (g gate) edited(record *reviews.Record, cause string, keys ...string) diag.Finding {
	f := diag.Errorf(codeReviewEdited, record.PlaceOf(keys...), "%s", cause)
	if record.ImportedFrom != "" {
		f = f.With("the record was imported from " + record.ImportedFrom)
	}
	return f.Fixf("restore %s from git, or run %s", reviews.FileName, g.Reviewing(g.Pin, record.Commit))
}

// checkFacts rechecks the audit's facts against the source.
func (g gate) checkFacts(src Source, p *project.Survey, hasContract bool) {
	switch {
	case g.verdict.Snapshot == nil:
	case src.Surface == nil:
		diag.Skipf(g.report, "capabilities", "%s", g.ofAudit(src.Missing))
	default:
		g.checkCapabilities(src, src.Surface.Facts(), p.Roots, hasContract)
	}
}

// checkCapabilities compares the audit's facts with those probed in the source.
// The source wins. A built-in fact may simply be wrong, but a review's was
// probed there, so one that differs was edited.
func (g gate) checkCapabilities(src Source, probed map[string]ledger.Fact, roots []project.Root, hasContract bool) {
	s := g.verdict.Snapshot
	record := g.Reviews.Find(s.Commit, s.OverlayDigest)
	var findings []diag.Finding
	for _, capability := range ledger.Capabilities() {
		said, actual := s.Facts[capability.ID], probed[capability.ID]
		cause := fmt.Sprintf("the audit has %s as %s, but the source has it as %s", capability.ID, said, actual)
		switch {
		case said.Equal(actual):
		case record != nil && record.Capabilities[capability.ID].State != ledger.Unknown:
			findings = append(findings, g.edited(record, cause, "capabilities", capability.ID))
		case actual.State == ledger.Unknown:
		case said.State == ledger.Unknown && record == nil:
			findings = append(findings, diag.Notef(codeProbe, g.Pin.At, "%s", cause).Fixf("record it with %s", g.Reviewing(g.Pin, s.Commit)))
		case hasContract && said.State != ledger.Unknown:
			findings = append(findings, diag.Errorf(codeProbe, g.Pin.At, "%s, and the generated contract carries the audit's word", cause).
				Fixf("the source wins: record it with %s\ngenerate the contract again", g.Reviewing(g.Pin, s.Commit)))
		default:
			findings = append(findings, diag.Warningf(codeProbe, g.Pin.At, "%s", cause).Fixf("the source wins: record it with %s", g.Reviewing(g.Pin, s.Commit)))
		}
	}
	if record != nil {
		findings = slices.Concat(findings, g.editedRules(src, record), g.editedRemovals(src, record, roots))
	}
	diag.Check(g.report, "capabilities", findings...)
}

// editedRules finds rules that are neither stated nor rest on the files that they name.
func (g gate) editedRules(src Source, record *reviews.Record) []diag.Finding {
	var findings []diag.Finding
	for _, id := range slices.Sorted(maps.Keys(record.Rules)) {
		rule := record.Rules[id]
		if rule.StatedBy != "" {
			continue
		}
		actual := src.Commit.ObjectIDs(slices.Collect(maps.Keys(rule.Evidence)))
		if actual == nil || !maps.Equal(actual, rule.Evidence) {
			findings = append(findings, g.edited(record, fmt.Sprintf("nobody stated the rule %s, and its evidence is not this commit's", id), "rules", string(id)))
		}
	}
	return findings
}

// editedRemovals finds the names that a record says went away, and that the source has.
// Only a name that the project uses can matter, and to look for one takes reading the whole commit.
func (g gate) editedRemovals(src Source, record *reviews.Record, roots []project.Root) (findings []diag.Finding) {
	check := func(noun string, names map[string]string, table func(side string) harness.Table) {
		for _, name := range slices.Sorted(maps.Keys(names)) {
			if slices.ContainsFunc(roots, func(root project.Root) bool { return root.Name == name }) && table("").Get(name).Present() {
				findings = append(findings, g.edited(record, fmt.Sprintf("the audit says that the %s '%s' went away, but the source has it", noun, name), "removed", noun+"s", name))
			}
		}
	}
	check("service", record.Removed.Services, src.Surface.Context)
	check("event", record.Removed.Events, src.Surface.Events)
	return findings
}
