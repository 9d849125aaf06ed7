package move

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/internal/compare"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gitcmd"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeEvidenceFailed = diag.Pins.Declare("evidence-failed",
	"A review was recorded although the check of the project against its commit found errors.",
	"The commit is audited all the same, and the record lists the errors. Mend them before you rely on it.")

// CompatOptions gives its name to a field of [ReviewOptions].
type CompatOptions = compare.Options

// ReviewOptions say what a reviewer records.
type ReviewOptions struct {
	// CompatOptions choose the evidence. To is the commit under review, or "" for the selected pin.
	CompatOptions
	// By is the reviewer's name. It defaults to git's user.name.
	By    string
	Notes []string
	// Rules are the ids of behaviours that the reviewer states to hold.
	Rules []string
	// Budgets are agreed acceptance budgets, by the id of their item.
	Budgets map[string]string
}

// A Draft is a review that has not been recorded.
type Draft struct {
	// Evidence is the report on what breaks in the project, and Record what the review would add.
	Evidence *report.Report
	Record   *reviews.Record
	// Since says what the record was compared with.
	Since report.Since
	// Differing are the files of the Harness that the project's overlay or vendored tree changes.
	Differing []string
}

// DraftReview gathers the evidence on a commit, and probes every capability
// there. It writes nothing. The review also covers what the project changes of
// that commit: an overlay, a vendored tree, and patches of its packages.
func DraftReview(ctx context.Context, s *standing.Standing, options ReviewOptions) (*Draft, error) {
	if options.By == "" {
		name, _ := gitcmd.Output(ctx, s.Dir.Path, "config", "user.name") // it fails if there is none
		options.By = string(name)
	}
	if options.By = strings.TrimSpace(options.By); options.By == "" {
		return nil, diag.NewError("a review must say who made it: pass %s, or set git's user.name", report.Reviewer)
	}
	if options.To == "" {
		if err := s.NeedPin(ctx, report.Textf(", or name the commit to review")); err != nil {
			return nil, err
		}
	}
	to, err := s.Tree(ctx, options.To)
	if err != nil {
		return nil, err
	}
	record, err := probe(ctx, s, to)
	if err != nil {
		return nil, err
	}
	if record.Patches, err = s.PatchesOf(ctx, record.Version); err != nil {
		return nil, err
	}
	record.ReviewedBy, record.Notes, record.Budgets = options.By, options.Notes, options.Budgets
	if !record.CorrectsBuiltin() {
		carryRules(ctx, s, record, to.Commit)
	} else if len(options.Rules) > 0 {
		return nil, errors.New("a review of a built-in snapshot takes its facts from the source alone, and states no rule")
	}
	for _, id := range options.Rules {
		if _, known := ledger.BehaviourByID(contracts.Rule(id)); !known {
			return nil, diag.NewError("unknown rule %q; %s lists them", id, report.Explain)
		}
		record.Rules[contracts.Rule(id)] = reviews.Rule{StatedBy: options.By}
	}
	record.Keep(s.Reviews.Find(record.Commit, record.OverlayDigest))
	draft := &Draft{Record: record}
	if err := draft.gather(ctx, s, to, options.CompatOptions); err != nil {
		return nil, err
	}
	changes, err := git.Diff(ctx, to.Base, to.Commit, "")
	draft.Differing = lists.Map(changes, func(c git.Change) string { return path.Join(to.Vendored, c.Path) })
	return draft, err
}

// probe returns a record with all that the source says of a commit.
func probe(ctx context.Context, s *standing.Standing, to *standing.Tree) (*reviews.Record, error) {
	tag, err := catalog.ReleaseTag(to.Base)
	if err != nil {
		return nil, err
	}
	outline, err := catalog.ScanOutline(ctx, s.Sources.Cache, to.Base, standing.Origin(to.Pin, tag))
	if err != nil {
		return nil, err
	}
	surface, err := s.Sources.Surface(ctx, to.Commit)
	if err != nil {
		return nil, err
	}
	return &reviews.Record{
		Upstream: outline.Upstream, Tree: to.Base.Tree.String(), OverlayDigest: to.OverlayDigest,
		Capabilities: surface.Facts(), Rules: map[contracts.Rule]reviews.Rule{},
	}, ctx.Err()
}

// carryRules copies to the record each rule of another snapshot whose evidence files are
// identical in commit. It can do so only if that snapshot's source is here.
func carryRules(ctx context.Context, s *standing.Standing, record *reviews.Record, commit *git.Commit) {
	for _, snapshot := range s.Snapshots {
		other, err := s.LookUp(ctx, s.Pin, snapshot.Commit)
		if err != nil || snapshot.OverlayDigest != "" || snapshot.Commit == commit.ID {
			continue
		}
		for _, rule := range snapshot.Rules {
			paths := rule.Evidence
			if len(paths) == 0 {
				paths = evidenceOf(rule.ID)
			}
			here := commit.ObjectIDs(paths)
			if _, has := record.Rules[rule.ID]; !has && here != nil && maps.Equal(here, other.ObjectIDs(paths)) {
				record.Rules[rule.ID] = reviews.Rule{CarriedFrom: snapshot.Commit, Evidence: here}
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

// RecordReview adds a draft to dsh-reviews.json, which makes its commit audited.
func RecordReview(ctx context.Context, s *standing.Standing, draft *Draft) (*report.Report, error) {
	record := draft.Record
	record.ReviewedAt = time.Now().UTC().Format(time.RFC3339)
	changes, err := update(ctx, s, func(s *standing.Standing) (txn.Files, error) {
		record.Keep(s.Reviews.Find(record.Commit, record.OverlayDigest))
		return txn.Files{reviews.FileName: s.Reviews.With(record)}, nil
	})
	if err == nil {
		s, err = s.Reload(context.WithoutCancel(ctx))
	}
	if err != nil {
		return nil, err
	}
	snapshot := s.Snapshot(record.Commit, record.OverlayDigest)
	r := (&standing.Verdict{Commit: record.Commit, Snapshot: snapshot}).Report()
	shown := draft.Evidence
	r.Reviewed = &report.Reviewed{Record: record, Evidence: report.Evidence{Status: shown.Status(), Checks: shown.Checks, Findings: shown.Findings}}
	if count := report.Count(shown.Findings, report.Error); count > 0 {
		diag.Add(r, diag.Warningf(codeEvidenceFailed, s.Reviews.Find(record.Commit, record.OverlayDigest).PlaceOf("evidence"),
			"the review is recorded with %s in its evidence", diag.Counted(count, "error")).Fixf("mend what %s shows", report.Compat.With(record.Commit)))
	}
	next := report.Switch.With(standing.SnapshotName(snapshot))
	if s.Pin == nil {
		next.Verb = report.Init
	} else if v, err := s.Selected(ctx); err == nil && v.Snapshot == snapshot {
		next = s.On(s.Pin, report.Verify.With())
	}
	r.Changes, r.Next = diag.ChangesOf(changes), []report.Action{next}
	return r, nil
}

// maxBreaks is the most errors that a record lists. It counts them all.
const maxBreaks = 20

// gather compares the tree under review with an earlier one, checks the project
// against it, and puts what that finds in the draft.
func (d *Draft) gather(ctx context.Context, s *standing.Standing, to *standing.Tree, options compare.Options) error {
	from, err := d.chooseEarlier(ctx, s, to, options.From)
	if err != nil {
		return err
	}
	if d.Evidence, err = compare.Evidence(ctx, s, from, to, options); err != nil {
		return err
	}
	now, err := s.Sources.Surface(ctx, to.Commit)
	if err != nil {
		return err
	}
	// A name that went away long ago stays away, whatever this review is compared with.
	once := reviews.Removed{Services: map[string]string{}, Events: map[string]string{}}
	for _, earlier := range s.Reviews.Records {
		before := npm.CompareVersions(earlier.Version, d.Record.Version) <= 0 && git.Canonical(earlier.Repository) == git.Canonical(d.Record.Repository)
		if before && earlier.OverlayDigest == "" || earlier.Commit == to.Base.ID {
			maps.Copy(once.Services, earlier.Removed.Services)
			maps.Copy(once.Events, earlier.Removed.Events)
		}
	}
	var had []*git.Commit // never an overlaid tree: what the project adds was not the Harness's
	if to.OverlayDigest != "" {
		had = append(had, to.Base)
	}
	if from == nil {
		diag.Skipf(d.Evidence, "comparison", "%s", d.Since.Why)
	} else {
		had = append(had, from.Base)
		if err := d.compareWith(ctx, s, from); err != nil {
			return err
		}
	}
	for _, commit := range had {
		if err := addNames(ctx, s, commit, once); err != nil {
			return err
		}
	}
	d.Record.Removed = reviews.Removed{Services: absentIn(now.Context(""), once.Services), Events: absentIn(now.Events(""), once.Events)}
	d.Record.Evidence = summarize(d.Evidence)
	return ctx.Err()
}

// chooseEarlier returns the tree that the user named, else the pin that the
// project would leave, else the nearest commit at hand. It may be nil.
func (d *Draft) chooseEarlier(ctx context.Context, s *standing.Standing, to *standing.Tree, name string) (*standing.Tree, error) {
	if name != "" {
		d.Since.Why = report.Textf("which you named")
		return s.Tree(ctx, name)
	}
	d.Since.Why = report.Textf("no earlier release is at hand to show what changed; if there is one, %s brings it; or pass %s", s.On(to.Pin, report.FetchAll.With()), report.From)
	if root, _ := s.NamedRoot(to.Pin); root != "" {
		d.Since.Why = report.Textf("%s has no earlier release to show what changed; pass %s", root, report.From)
	}
	if s.Pin != nil {
		pinned, err := s.Tree(ctx, "")
		if _, missing := standing.NotFetched(err); err != nil && !missing && !errors.Is(err, standing.ErrNoOneRelease) {
			return nil, err
		} else if err == nil && pinned.Base.ID != to.Base.ID {
			d.Since.Why = report.Textf("the project's pin")
			return pinned, nil
		}
	}
	commit, why := s.Nearest(ctx, to, d.Record.Version)
	if commit == nil {
		return nil, nil
	}
	d.Since.Why = report.Textf("%s", why)
	return &standing.Tree{Base: commit, Commit: commit, Pin: to.Pin}, nil
}

// compareWith records the earlier tree and how its capabilities differ.
func (d *Draft) compareWith(ctx context.Context, s *standing.Standing, from *standing.Tree) error {
	version, err := catalog.Version(from.Base)
	if err != nil {
		return err
	}
	d.Record.ComparedWith = &reviews.Compared{Commit: from.Base.ID, Version: version}
	then, err := s.Sources.Surface(ctx, from.Commit)
	if err != nil {
		return err
	}
	c := ledger.Compare(&ledger.Snapshot{Facts: then.Facts()}, d.Record.Snapshot())
	d.Since.Capabilities = slices.Concat(c.Lost, c.Changed, c.Gained)
	return nil
}

// addNames adds a commit's services and events to once.
func addNames(ctx context.Context, s *standing.Standing, commit *git.Commit, once reviews.Removed) error {
	then, err := s.Sources.Surface(ctx, commit)
	if err != nil {
		return err
	}
	for _, service := range then.Services("").Symbols {
		once.Services[service.Name] = commit.ID
	}
	for _, event := range then.Events("").Symbols {
		once.Events[event.Name] = commit.ID
	}
	return nil
}

// absentIn keeps the names that a table is known to lack.
func absentIn(table harness.Table, names map[string]string) map[string]string {
	maps.DeleteFunc(names, func(name, _ string) bool { return !table.Get(name).Absent() })
	return names
}

// summarize returns what a record keeps of its evidence.
func summarize(r *report.Report) *reviews.Evidence {
	e := &reviews.Evidence{Status: string(r.Status()), Errors: report.Count(r.Findings, report.Error), Warnings: report.Count(r.Findings, report.Warning)}
	e.Skipped = lists.Map(r.Skipped(), func(c report.Check) string { return c.ID })
	findings := slices.Clone(r.Findings)
	diag.Sort(findings)
	for _, f := range findings[:min(e.Errors, maxBreaks)] {
		e.Breaks = append(e.Breaks, reviews.Break{Code: string(f.Code), Place: f.Place, Message: git.RedactText(f.Message)})
	}
	return e
}
