package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/txn"
)

// ReviewOptions say what a reviewer records.
type ReviewOptions struct {
	// CompatOptions choose the evidence. To is the commit under review.
	CompatOptions
	// By is the reviewer's name.
	By    string
	Notes []string
	// Rules are the ids of behaviours that the reviewer states to hold.
	Rules []string
	// Budgets are agreed acceptance budgets, by the id of their item.
	Budgets map[string]string
}

// A Draft is a review that has not been recorded.
type Draft struct {
	// Evidence is the companion's report, and what the review would record.
	Evidence *report.Report
	Record   *reviews.Record
}

// DraftReview gathers the evidence on a commit, and probes every capability
// there. It writes nothing. If the selected pin has an overlay on that commit,
// the review is of both together.
func (p *Project) DraftReview(ctx context.Context, options ReviewOptions) (*Draft, error) {
	if options.By = strings.TrimSpace(options.By); options.By == "" {
		return nil, errors.New("a review needs the reviewer's name: pass --by NAME")
	}
	to, err := p.side(ctx, options.To)
	if err != nil {
		return nil, err
	}
	record, err := p.probe(ctx, to)
	if err != nil {
		return nil, err
	}
	record.ReviewedBy, record.Notes, record.Budgets = options.By, options.Notes, options.Budgets
	isBuiltin := slices.ContainsFunc(ledger.Builtin(), func(s *ledger.Snapshot) bool { return s.Commit == to.base.ID })
	if isBuiltin && record.OverlayDigest == "" {
		if len(options.Rules) > 0 {
			return nil, errors.New("a review of a built-in snapshot takes its facts from the source alone, and states no rule")
		}
	} else {
		p.carryRules(ctx, record, to.commit)
	}
	for _, id := range options.Rules {
		if _, known := ledger.BehaviourByID(contracts.Rule(id)); !known {
			return nil, fmt.Errorf("unknown rule %q; `dshlock explain` lists them", id)
		}
		record.Rules[contracts.Rule(id)] = reviews.Rule{StatedBy: options.By}
	}
	record.Keep(p.reviews.Find(record.Commit, record.OverlayDigest))
	evidence, err := p.compare(ctx, to, options.CompatOptions, true)
	if err != nil {
		return nil, err
	}
	describeRecord(evidence, record, !isBuiltin || record.OverlayDigest != "")
	return &Draft{evidence, record}, nil
}

// probe returns a record with all that the source says of a commit.
func (p *Project) probe(ctx context.Context, to *side) (*reviews.Record, error) {
	tag, err := catalog.ReleaseTag(to.base)
	if err != nil {
		return nil, err
	}
	outline, err := catalog.ScanOutline(ctx, p.options.Cache, to.base, originFor(to.pin, tag))
	if err != nil {
		return nil, err
	}
	surface, err := p.openSurface(ctx, to.commit)
	if err != nil {
		return nil, err
	}
	u, counts := outline.Upstream, outline.Summary
	return &reviews.Record{
		Repository: u.Repository, Commit: u.Commit, Tree: to.base.Tree.String(), OverlayDigest: to.overlayDigest, Version: u.Version, Tag: u.Tag,
		DocsDigest: u.DocsDigest, CatalogDigest: outline.Digest, Node: u.Node, PackageManager: u.PackageManager,
		PackageCount: counts.PackageCount, SkillCount: counts.SkillCount, ProductSkillCount: counts.ProductSkillCount,
		Capabilities: surface.Facts(), Rules: map[contracts.Rule]reviews.Rule{},
	}, ctx.Err()
}

// carryRules gives the record each rule of another snapshot whose evidence
// files are identical in commit. That takes the other snapshot's source.
func (p *Project) carryRules(ctx context.Context, record *reviews.Record, commit *source.Commit) {
	for _, s := range p.snapshots {
		other, err := p.lookUp(ctx, p.pin, s.Commit)
		if err != nil || s.OverlayDigest != "" || s.Commit == commit.ID {
			continue
		}
		for _, rule := range s.Rules {
			paths := rule.Evidence
			if len(paths) == 0 {
				paths = evidenceOf(rule.ID)
			}
			here := objectIDs(commit, paths)
			if _, has := record.Rules[rule.ID]; !has && here != nil && maps.Equal(here, objectIDs(other, paths)) {
				record.Rules[rule.ID] = reviews.Rule{CarriedFrom: s.Commit, Evidence: here}
			}
		}
	}
}

// evidenceOf returns every file that the ledger knows to implement a behaviour.
func evidenceOf(id contracts.Rule) []string {
	var paths []string
	for _, s := range ledger.Builtin() {
		for _, rule := range s.Rules {
			if rule.ID == id {
				paths = append(paths, rule.Evidence...)
			}
		}
	}
	return paths
}

// objectIDs returns the id of what is at each path, or nil unless all are there.
func objectIDs(commit *source.Commit, paths []string) map[string]string {
	if len(paths) == 0 {
		return nil
	}
	ids := map[string]string{}
	for _, path := range paths {
		entry, err := commit.Entry(strings.TrimSuffix(path, "/"))
		if err != nil {
			return nil
		}
		ids[path] = entry.ID.String()
	}
	return ids
}

func describeRecord(r *report.Report, record *reviews.Record, withRules bool) {
	var facts, rules []string
	for _, capability := range ledger.Capabilities() {
		facts = append(facts, fmt.Sprintf("%s: %s", capability.ID, record.Capabilities[capability.ID]))
	}
	r.Section("Capabilities, as probed at this commit", facts...)
	for _, behaviour := range ledger.Behaviours() {
		basis := "unknown"
		if rule, holds := record.Rules[behaviour.ID]; holds && rule.StatedBy != "" {
			basis = "stated by " + rule.StatedBy
		} else if holds {
			basis = "carried from " + rule.CarriedFrom
		}
		rules = append(rules, fmt.Sprintf("%s: %s", behaviour.ID, basis))
	}
	if withRules {
		r.Section("Rules (state one that you have checked with --rule ID)", rules...)
	}
}

// RecordReview adds a draft to dsh-reviews.json, which makes its commit audited.
func (p *Project) RecordReview(ctx context.Context, draft *Draft) (*report.Report, error) {
	record := draft.Record
	record.ReviewedAt = time.Now().UTC().Format(time.RFC3339)
	changes, err := p.update(ctx, func() (txn.Files, error) {
		record.Keep(p.reviews.Find(record.Commit, record.OverlayDigest))
		return txn.Files{reviews.FileName: p.reviews.With(record)}, nil
	})
	if err != nil {
		return nil, err
	}
	snapshot := p.snapshot(record.Commit, record.OverlayDigest)
	r := (&standing{commit: record.Commit, snapshot: snapshot}).report()
	r.Field("review", record)
	r.Field("evidence", map[string]any{"status": draft.Evidence.Status(), "checks": draft.Evidence.Checks, "findings": draft.Evidence.Findings})
	showChanges(r, changes, false)
	next := p.command("switch", snapshotName(snapshot))
	if p.pin == nil {
		next = p.command("init", snapshotName(snapshot))
	} else if s, err := p.selected(ctx); err == nil && s.snapshot == snapshot {
		next = p.command(append([]string{"verify"}, p.on(p.pin)...)...)
	}
	r.Section("Next", next)
	return r, nil
}
