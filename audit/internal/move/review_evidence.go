package move

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/compare"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/reviews"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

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
	for _, check := range r.Skipped() {
		e.Skipped = append(e.Skipped, check.ID)
	}
	findings := slices.Clone(r.Findings)
	diag.Sort(findings)
	for _, f := range findings[:min(e.Errors, maxBreaks)] {
		e.Breaks = append(e.Breaks, reviews.Break{Code: string(f.Code), Place: f.Place, Message: git.RedactText(f.Message)})
	}
	return e
}
