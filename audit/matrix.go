package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/waiver"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/source"
)

// Matrix is [Project.Compat] against every release tag at hand. It gives a
// verdict for each, and the peer range of those that passed; the project's
// present ranges do not count, as they are what it is there to work out.
func (p *Project) Matrix(ctx context.Context, options CompatOptions) (*report.Report, error) {
	if err := p.needFrom(ctx, options); err != nil {
		return nil, err
	}
	releases, err := p.releases(ctx)
	if err != nil {
		return nil, err
	}
	o := p.compatOptions(options)
	if err := p.setFrom(ctx, &o, options.From, false); err != nil {
		return nil, err
	}
	waivers, err := waiver.Read(ctx, p.Dir)
	if err != nil {
		return nil, err
	}
	verdicts, err := compat.Matrix(ctx, o, releases, func(r *report.Report) { waivers.Apply(r) })
	if err != nil {
		return nil, err
	}
	return matrixReport(verdicts), nil
}

// releases returns the release tags at hand, oldest first.
func (p *Project) releases(ctx context.Context) ([]compat.Release, error) {
	repos, err := p.repositories(ctx, p.pin, false)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, repo := range repos {
		tags, err := repo.Tags()
		if err != nil {
			return nil, err
		}
		for _, tag := range tags {
			if version, ok := strings.CutPrefix(tag, source.ReleasePrefix); ok && npm.IsVersion(version) {
				versions = append(versions, version)
			}
		}
	}
	if len(versions) == 0 {
		root, by := p.namedRoot(p.pin)
		return nil, &notFetchedError{"any release", root, by, p.fetchCommand(p.pin, "--all")}
	}
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(npm.CompareVersions(a, b), cmp.Compare(a, b)) })
	var releases []compat.Release
	for _, version := range slices.Compact(versions) {
		commit, err := p.lookUp(ctx, p.pin, releaseRef(version))
		if err != nil {
			return nil, err
		}
		releases = append(releases, compat.Release{Version: version, Commit: commit})
	}
	return releases, nil
}

// matrixReport fails only if the run did or no release is left: that some
// releases break a project is what a matrix is for.
func matrixReport(verdicts *compat.Verdicts) *report.Report {
	r := &report.Report{}
	var lines []string
	width, incomplete := 0, 0
	for _, row := range verdicts.Rows {
		width = max(width, len(row.Version))
	}
	for _, row := range verdicts.Rows {
		lines = append(lines, fmt.Sprintf("%-*s  %-10s  %s", width, row.Version, row.Status, row.Cause))
		if row.Status == report.Incomplete {
			incomplete++
		}
	}
	findings, skip := verdicts.Findings, ""
	if verdicts.Newest == "" {
		last := verdicts.Rows[len(verdicts.Rows)-1].Report
		findings = append(findings, slices.DeleteFunc(last.Findings, func(f report.Finding) bool { return f.Severity != report.Error })...)
	}
	if incomplete > 0 {
		skip = fmt.Sprintf("%d of %d rows are incomplete, for the reasons that they give", incomplete, len(verdicts.Rows))
	}
	r.CheckOrSkip("matrix", skip, findings...)
	r.Section("Releases", lines...)
	r.Section("Newest release with no break found", cmp.Or(verdicts.Newest, "none"))
	r.Section("Peer range of the releases that passed", cmp.Or(verdicts.PeerRange, "none"))
	r.Field("rows", verdicts.Rows)
	r.Field("newest", orNil(verdicts.Newest))
	r.Field("peerRange", orNil(verdicts.PeerRange))
	return r
}

func orNil(text string) any {
	if text == "" {
		return nil
	}
	return text
}
