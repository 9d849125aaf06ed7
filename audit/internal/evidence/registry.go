package evidence

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/progress"
)

// A RegistryReport says whether the registry has all that a Tool needs.
type RegistryReport struct {
	SchemaVersion int     `json:"schemaVersion"`
	Capability    string  `json:"capability"`
	Channel       string  `json:"channel"`
	CatalogDigest string  `json:"catalogSha256"`
	Status        string  `json:"status"`
	CheckedAt     *string `json:"checkedAt"`
	// Registry is nil where npm's own configuration chose it.
	Registry *string `json:"registry"`
	Packages []Row   `json:"packages"`
	External []Row   `json:"externalRequirements"`
}

// A Row is one package of the Tool's closure, which is the Harness packages that a Tool needs,
// directly or not. Or it is one range that the closure asks of a package outside it.
type Row struct {
	Kind        string         `json:"kind"`
	Name        string         `json:"name"`
	Requirement string         `json:"requirement"`
	Version     string         `json:"version,omitempty"`
	Private     *bool          `json:"private,omitzero"`
	Family      catalog.Family `json:"releaseFamily,omitempty"`
	Range       string         `json:"range,omitempty"`
	Available   bool           `json:"available"`
	// Resolved is the version that matches, or the list if several do.
	Resolved any    `json:"resolved,omitzero"`
	Reason   string `json:"reason,omitempty"`
}

// BlankRegistry returns the Registry report of a channel that has had no check.
func BlankRegistry(channel, catalogDigest string) *RegistryReport {
	return &RegistryReport{SchemaVersion: 1, Capability: "tool", Channel: channel, CatalogDigest: catalogDigest, Status: Unchecked}
}

// Unavailable returns the rows that block the report.
func (r *RegistryReport) Unavailable() []Row {
	return slices.DeleteFunc(slices.Concat(r.Packages, r.External), func(row Row) bool { return row.Available })
}

// npmProcesses is how many npm processes run at once.
const npmProcesses = 6

// CheckRegistry asks the registry for each package of the Tool's closure. The report is
// blocked only if the registry answers that something is not there. Any other failure is an
// error.
func CheckRegistry(ctx context.Context, client npm.Client, channel string, outline *catalog.Outline, now time.Time) (*RegistryReport, error) {
	r := BlankRegistry(channel, outline.Digest)
	r.Packages, r.External = closureRows(outline), externalRows(outline.Tool)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(npmProcesses)
	for _, rows := range [][]Row{r.Packages, r.External} {
		for i := range rows {
			if rows[i].Reason == "" {
				group.Go(func() error { return rows[i].ask(ctx, client) })
			}
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	r.Status, r.CheckedAt = Ready, new(now.UTC().Format(timestamp))
	if len(r.Unavailable()) > 0 {
		r.Status = Blocked
	}
	if client.Registry != "" {
		r.Registry = new(git.Redact(client.Registry))
	}
	return r, nil
}

func closureRows(outline *catalog.Outline) []Row {
	var rows []Row
	for _, name := range slices.Concat(outline.Tool.PublicationClosure, outline.Tool.MissingRoots()) {
		row := Row{Kind: "upstream", Name: name, Requirement: name, Reason: "the commit has no such package"}
		if i := slices.IndexFunc(outline.Packages, func(p catalog.Listing) bool { return p.Name == name }); i >= 0 {
			p := outline.Packages[i]
			row = Row{Kind: "upstream", Name: name, Requirement: name + "@" + p.Version, Version: p.Version, Private: &p.Private, Family: p.Family}
			if p.Private {
				row.Reason = "the package is private"
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func externalRows(tool catalog.Tool) []Row {
	var rows []Row
	for _, requirement := range tool.ExternalRequirements {
		for _, spec := range requirement.Ranges {
			rows = append(rows, Row{Kind: "external", Name: requirement.Name, Requirement: requirement.Name + "@" + spec, Range: spec})
		}
	}
	return rows
}

func (row *Row) ask(ctx context.Context, client npm.Client) error {
	name, spec := npm.Unalias(row.Name, row.Version+row.Range)
	if !npm.IsRange(spec) {
		row.Reason = spec + " is not a range that a registry can resolve"
		return nil
	}
	progress.Stepf(ctx, "asking the registry for %s", row.Requirement)
	versions, err := client.Versions(ctx, name, spec)
	switch row.Available = len(versions) > 0; len(versions) {
	case 0:
		row.Reason = "the registry has no such version"
	case 1:
		row.Resolved = versions[0]
	default:
		row.Resolved = versions
	}
	return err
}
