// Package move changes what a project is pinned to: it writes a first lock,
// records reviews, switches a channel, attests it and promotes it.
package move

import (
	"context"
	"time"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/lock"
)

// update makes the writes that plan returns, all or none. No other dshlock process writes
// meanwhile, and plan is given the pins and reviews as freshly read.
func update(ctx context.Context, s *standing.Standing, plan func(*standing.Standing) (txn.Files, error)) ([]txn.Change, error) {
	return txn.Update(ctx, s.Dir, func() (txn.Files, error) {
		now, err := s.Reload(ctx)
		if err != nil {
			return nil, err
		}
		return plan(now)
	})
}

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
	e.Move(channel, standing.IdentityOfOutline(baseline.Outline), evidence.Path(channel, lock.CatalogKey), time.Now())
	e.setReport(channel, lock.RegistryKey, jsondoc.From(evidence.BlankRegistry(channel, digest)))
	e.setReport(channel, lock.VerificationKey, evidence.BlankVerification(channel, digest))
	return baseline.Write(e.files, channel, old)
}
