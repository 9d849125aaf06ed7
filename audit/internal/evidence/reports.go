package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/progress"
	"github.com/dshlock/dshlock/lock"
)

// The statuses of a Registry report, and of a verification report.
const (
	Unchecked = "unchecked"
	Ready     = "ready"
	Blocked   = "blocked"

	Unverified = "unverified"
	Passed     = "passed"
)

var codeBinding = diag.Stored.Declare("evidence-mismatch",
	"A report is about another catalog, channel, commit or Registry report than the lock's.",
	"Attest the registry again, and then a run of your tests.")

var codeRelease = diag.Stored.Declare("release-not-ready",
	"A release or a promotion lacks ready Registry evidence, or passed and current verification evidence.",
	"Verification is bound to the project's tracked and unignored files, so any change to them needs another",
	"attested run. A release also needs evidence that the registry can deliver the commit, but a channel whose",
	"`delivery.mode` is `source` needs no Registry evidence.")

// timestamp is the form of JavaScript's toISOString.
const timestamp = "2006-01-02T15:04:05.000Z"

// BlankVerification returns the verification report of a channel that has had no run.
func BlankVerification(channel, catalogDigest string) *jsondoc.Value {
	return jsondoc.From(map[string]any{
		"schemaVersion": 1, "channel": channel, "catalogSha256": catalogDigest,
		"status": Unverified, "command": nil, "verifiedAt": nil,
	})
}

// PassedVerification returns the report of a command that passed on the pin,
// with the project at that digest.
func PassedVerification(pin *lock.Pin, command, projectDigest string, now time.Time) *jsondoc.Value {
	return jsondoc.From(map[string]any{
		"schemaVersion": 2, "channel": pin.Channel, "catalogSha256": pin.CatalogDigest.Text,
		"status": Passed, "command": command, "verifiedAt": now.UTC().Format(timestamp),
		"projectDigest": projectDigest, "registrySha256": pin.Registry.Digest.Text, "registryStatus": pin.Registry.Status.Text,
		"upstream": struct {
			Commit string `json:"commit"`
			Tag    string `json:"tag,omitempty"`
		}{pin.Commit, pin.Tag.Text},
	})
}

// Store returns the text of a report, and the entry that binds it in the lock when it is
// written to path.
func Store(doc *jsondoc.Value, path string) ([]byte, lock.Evidence) {
	text := jsondoc.Stored(doc)
	return text, lock.Evidence{Path: path, Digest: jsondoc.Digest(text), Status: doc.Get("status").Str(), CheckedAt: checkedAt(doc)}
}

func checkedAt(doc *jsondoc.Value) string {
	return cmp.Or(doc.Get("checkedAt").Str(), doc.Get("verifiedAt").Str())
}

// Reports are a pin's evidence. Each is nil where the pin binds none, or where
// the file is not the one that it binds.
type Reports struct {
	Registry, Verification *jsondoc.Value

	pin *lock.Pin
	dir *confined.Dir
}

// ReadReports reads a pin's evidence, and checks that it is about that pin.
func ReadReports(dir *confined.Dir, pin *lock.Pin) (*Reports, []diag.Finding, error) {
	r := &Reports{pin: pin, dir: dir}
	var findings, more []diag.Finding
	var err error
	if r.Registry, findings, err = r.read(pin.Registry, r.remakeRegistry()); err != nil {
		return nil, nil, err
	}
	if r.Verification, more, err = r.read(pin.Verification, r.remakeVerification()); err != nil {
		return nil, nil, err
	}
	findings = append(findings, more...)
	if pin.Delivery.Text == lock.FromRegistry && r.Registry != nil && r.Registry.Get("status").Str() != Ready {
		findings = append(findings, diag.Warningf(codeRelease, pin.Delivery.At, "the project is delivered from the Registry, and its report is not ready").
			Fixf("check the Registry again with the tool that made this lock"))
	}
	rows := slices.Concat(r.Registry.Get("packages").Elements(), r.Registry.Get("externalRequirements").Elements())
	if i := slices.IndexFunc(rows, func(row *jsondoc.Value) bool { return !row.Get("available").True() }); i >= 0 && r.Registry.Get("status").Str() == Ready {
		findings = append(findings, diag.Errorf(codeBinding, rows[i].Place, "the report is ready, but %s is not available", rows[i].Get("requirement").Str()).Fixf("%s", r.remakeRegistry()))
	}
	return r, findings, nil
}

// remakeRegistry and remakeVerification are the next steps that make a report afresh.
func (r *Reports) remakeRegistry() report.Text {
	return report.Textf("run %s", report.AttestRegistry.With().On(r.pin.Channel))
}

func (r *Reports) remakeVerification() report.Text {
	return report.Textf("run %s", Testing(r.dir).On(r.pin.Channel))
}

func (r *Reports) read(artifact *lock.Artifact, fix report.Text) (*jsondoc.Value, []diag.Finding, error) {
	if artifact == nil {
		return nil, nil, nil
	}
	text, findings, err := Read(r.dir, artifact, report.Textf("restore it from git, or %s", fix))
	if text == nil {
		return nil, findings, err
	}
	doc, err := jsondoc.Parse(artifact.Path.Text, text)
	if err != nil {
		return nil, nil, err
	}
	agree := func(what, said, want string, at textfile.Place) {
		if want != "" && !strings.EqualFold(said, want) {
			findings = append(findings, diag.Errorf(codeBinding, at, "%s gives %s as %q, and the lock as %q", artifact.Path.Text, what, said, want).Fixf("%s", fix))
		}
	}
	agree("the catalog's digest", doc.Get("catalogSha256").Str(), r.pin.CatalogDigest.Text, doc.PlaceOf("catalogSha256"))
	agree("the channel", doc.Get("channel").Str(), r.pin.Channel, doc.PlaceOf("channel"))
	agree("its status", doc.Get("status").Str(), artifact.Status.Text, artifact.Status.At)
	agree("its time", checkedAt(doc), artifact.CheckedAt.Text, artifact.CheckedAt.At)
	if commit := doc.Get("upstream", "commit"); commit != nil {
		agree("the commit", commit.Str(), r.pin.Commit, commit.Place)
	}
	return doc, findings, nil
}

// checkRegistryBinding returns a finding unless verification names the pin's Registry report.
func (r *Reports) checkRegistryBinding() []diag.Finding {
	if r.pin.Registry == nil || strings.EqualFold(r.Verification.Get("registrySha256").Str(), r.pin.Registry.Digest.Text) {
		return nil
	}
	return []diag.Finding{
		diag.Errorf(codeBinding, r.Verification.PlaceOf("registrySha256"), "verification did not pass on the present Registry report").Fixf("%s", r.remakeVerification()),
	}
}

// Gate returns what keeps the pin from a release or a promotion: the Registry
// must be ready, and verification must have passed on that same report, with
// the project's files as they are now. A project that is delivered from source
// needs nothing of the Registry.
func (r *Reports) Gate(files *Files) []diag.Finding {
	var findings []diag.Finding
	need := func(artifact *lock.Artifact, doc *jsondoc.Value, kind, want string, fix report.Text) bool {
		status := doc.Get("status").Str()
		switch {
		case artifact == nil:
			findings = append(findings, diag.Errorf(codeRelease, r.pin.At, "this pin has no %s evidence", kind).
				Fixf("use a lock with channels, and run %s, %s, %s and %s", report.Switch, report.AttestRegistry, Testing(r.dir), report.Promote))
		case status != want:
			findings = append(findings, diag.Errorf(codeRelease, artifact.Digest.At, "%s evidence is %s, not %s", kind, cmp.Or(status, "unreadable"), want).Fixf("%s", fix))
		}
		return status == want
	}
	run := r.remakeVerification()
	fromRegistry := r.pin.Delivery.Text != lock.FromSource
	if fromRegistry {
		need(r.pin.Registry, r.Registry, "Registry", Ready, r.remakeRegistry())
	}
	if !need(r.pin.Verification, r.Verification, "verification", Passed, run) {
		return findings
	}
	if fromRegistry {
		findings = append(findings, r.checkRegistryBinding()...)
	}
	if attested := strings.ToLower(r.Verification.Get("projectDigest").Str()); attested != files.Digest {
		stale := diag.Errorf(codeRelease, r.Verification.PlaceOf("projectDigest"), "the project's files have changed since verification passed").Fixf("%s", run)
		if attested == files.digestAsStored() {
			stale = stale.With("they differ only by CRLF line ends").Fixf("check them out with LF (`* text=auto eol=lf` in .gitattributes), or %s", run)
		}
		findings = append(findings, stale)
	}
	return findings
}

// ForRegistry checks that these reports are enough for other, a pin whose packages come from
// the Registry. It returns a finding if they are not.
func (r *Reports) ForRegistry(other *lock.Pin) []diag.Finding {
	if r.Registry.Get("status").Str() == Ready {
		return r.checkRegistryBinding()
	}
	return []diag.Finding{
		diag.Errorf(codeRelease, other.Delivery.At, "%s is delivered from the Registry, and %s has no ready Registry evidence", other.Channel, r.pin.Channel).
			Fixf("%s, and attest your tests again", r.remakeRegistry()),
	}
}

// Testing returns the action that attests a run of the project's tests. The action names the
// test command if the project's files show which one that is.
func Testing(dir *confined.Dir) report.Action {
	if manifest, err := npm.ReadManifest(dir, npm.ManifestFile); err == nil && manifest.Doc.Get("scripts", "test") != nil {
		return report.AttestRun.With("npm", "test")
	} else if dir.Exists("go.mod") {
		return report.AttestRun.With("go", "test", "./...")
	}
	return report.AttestRun.With()
}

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
	r := BlankRegistry(channel, outline.CatalogDigest)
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
		if i := slices.IndexFunc(outline.Packages, func(p catalog.Package) bool { return p.Name == name }); i >= 0 {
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
