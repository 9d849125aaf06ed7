package audit

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/evidence"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/txn"
)

// An edit is a change to the lock, and to the files that it binds.
type edit struct {
	*lock.Editor
	files txn.Files
}

func newEdit(editor *lock.Editor) *edit { return &edit{editor, txn.Files{}} }

// done returns every file to write.
func (e *edit) done() txn.Files {
	e.files[lock.FileName] = e.Bytes()
	return e.files
}

// setReport stores a report of a channel, and binds it in the lock.
func (e *edit) setReport(channel, key string, doc *jsondoc.Value) lock.Evidence {
	return e.setReportAt(evidence.Path(channel, key), channel, key, doc)
}

func (e *edit) setReportAt(path, channel, key string, doc *jsondoc.Value) lock.Evidence {
	text, summary := evidence.Store(doc, path)
	e.files[path] = text
	e.SetEvidence(channel, key, summary)
	return summary
}

// setBaseline pins a channel to a baseline, with blank evidence. old is the
// baseline that it had, or nil.
func (e *edit) setBaseline(channel string, baseline, old *evidence.Baseline) error {
	digest := baseline.Outline.Digest
	e.Move(channel, upstreamOfOutline(baseline.Outline), evidence.Path(channel, lock.CatalogKey), time.Now())
	e.setReport(channel, lock.RegistryKey, jsondoc.From(evidence.BlankRegistry(channel, digest)))
	e.setReport(channel, lock.VerificationKey, evidence.BlankVerification(channel, digest))
	return baseline.Write(e.files, channel, old)
}

// storedBaseline returns the catalog that a channel has, or nil if it has no sound one.
func (p *Project) storedBaseline(pin *lock.Pin) *evidence.Baseline {
	if pin == nil || pin.Catalog == nil {
		return nil
	}
	baseline, _, _ := evidence.ReadCatalog(p.Dir, pin)
	return baseline
}

// baselineOf returns the catalog and skills of a commit: from its source, or
// else from a channel that keeps them.
func (p *Project) baselineOf(ctx context.Context, pin *lock.Pin, id string, from catalog.Origin) (*evidence.Baseline, error) {
	commit, err := p.lookUp(ctx, pin, id)
	if err == nil {
		return evidence.Scan(ctx, commit, from)
	}
	if _, missing := notFetched(err); !missing || p.pins.File == nil {
		return nil, err
	}
	for _, other := range p.pins.File.Pins {
		stored := p.storedBaseline(other)
		if stored == nil || stored.Outline.Upstream.Commit != id || stored.Outline.Upstream.Origin != from {
			continue
		}
		if findings, err := stored.ReadSkills(ctx, p.Dir, other); err == nil && report.Count(findings, report.Error) == 0 {
			return stored, nil
		}
	}
	return nil, err
}

// ownsFolder returns an error if writing a channel's folder would change a file
// that another channel binds.
func (p *Project) ownsFolder(channel string) error {
	folder := path.Join(evidence.Folder, channel) + "/"
	for _, pin := range p.pins.File.Pins {
		for _, artifact := range []*lock.Artifact{pin.Catalog, pin.Registry, pin.Verification} {
			if pin.Channel != channel && artifact != nil && strings.HasPrefix(strings.ToLower(artifact.Path.Text), strings.ToLower(folder)) {
				return artifact.Path.At.Errorf("channel %s keeps a file in %s, which is about to be written; move it", pin.Channel, folder)
			}
		}
	}
	return nil
}

// needChannels selects a channel whose evidence can be written: the one that
// the user chose, or else edge.
func (p *Project) needChannels(ctx context.Context, command string) error {
	if err := p.needPin(ctx, ""); err != nil {
		return err
	}
	file := p.pins.File
	switch {
	case file.Kind != lock.Reference:
		return fmt.Errorf("%s needs a lock with channels, and this project is pinned by %s; run `dshlock init`", command, file.Name)
	case !file.HasChannels:
		return fmt.Errorf("%s needs a lock with channels, and %s has one pin; move it away, and run `dshlock init %s`", command, file.Name, p.pin.Commit)
	case p.wanted == "":
		p.wanted = lock.Edge
	}
	return p.load(p.pins)
}

// needCatalog returns an error if the selected channel has no files to attest.
func (p *Project) needCatalog() error {
	if p.pin.Catalog == nil || p.pin.Registry == nil {
		return p.pin.At.Errorf("channel %s has no catalog and evidence files; `%s` writes edge's", p.pin.Channel, p.command("switch", p.pin.Commit))
	}
	return p.ownsFolder(p.pin.Channel)
}
