package report

import (
	"path"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/reviews"
)

// A Result is what an operation gives besides its checks and findings. Each
// part is nil or empty unless that operation sets it. The tags are the keys of
// a report's JSON form.
type Result struct {
	// Outcome is what becomes of a profile. Of several, it is the worst.
	Outcome Outcome `json:"outcome,omitempty"`
	Read    *Read   `json:"read,omitzero"`
	// Latest is the version that the name "latest" stood for.
	Latest string `json:"latest,omitempty"`
	// Freshness says where that came from, and when the cache last looked for a newer one.
	Freshness Text `json:"freshness,omitzero"`
	// From is the other commit of a comparison.
	From       string      `json:"from,omitempty"`
	Pinned     *Pinned     `json:",embed"`
	Comparison *Comparison `json:",embed"`
	Matrix     *Matrix     `json:",embed"`
	Several    *Several    `json:",embed"`
	Audited    *Audited    `json:",embed"`
	Reviewed   *Reviewed   `json:",embed"`
	Switched   *Switched   `json:",embed"`
	Changes    *Changes    `json:",embed"`
	Fixed      *Fixed      `json:"fixed,omitzero"`
	Imported   *Imported   `json:"imported,omitzero"`
	// File is the generated contract.
	File string `json:"file,omitempty"`
	// Registry is "ready" or "blocked".
	Registry string    `json:"registry,omitempty"`
	Fetched  []Fetched `json:"fetched,omitempty"`
	// Next is what usually follows the operation.
	Next []Action `json:"-"`
}

// Read says how much of the project was read.
type Read struct {
	// Files counts the code files, manifests and cordis files.
	Files int `json:"files"`
	// Uses counts the places at which they reach into the Harness.
	Uses int `json:"uses"`
	// Unfollowed are the places past which the uses of a context or a service were not checked.
	Unfollowed []Unfollowed `json:"unfollowed"`
}

// An Unfollowed is a place where a value of the Harness leaves sight.
type Unfollowed struct {
	Place
	What string `json:"what"`
}

// Add adds to r what was read in one of its folders.
func (r *Read) Add(folder string, inner *Read) {
	r.Files, r.Uses = r.Files+inner.Files, r.Uses+inner.Uses
	for _, u := range inner.Unfollowed {
		u.File = path.Join(folder, u.File)
		r.Unfollowed = append(r.Unfollowed, u)
	}
}

// Pinned says where a pin comes from.
type Pinned struct {
	Repository string `json:"repository"`
	At         Place  `json:"pin"`
	// Derived says that the pin gives a version, whose tag gave the commit.
	Derived bool `json:"derived"`
}

// Audited is what the ledger says of a switch.
type Audited struct {
	// Left is the snapshot that the switch leaves.
	Left *ledger.Snapshot `json:"-"`
	ledger.Comparison
}

// Reviewed is a review that was recorded.
type Reviewed struct {
	Record   *reviews.Record `json:"review"`
	Evidence Evidence        `json:"evidence"`
}

// Evidence is what the reviewer was shown.
type Evidence struct {
	Status   Status    `json:"status"`
	Checks   []Check   `json:"checks"`
	Findings []Finding `json:"findings"`
}

// Switched is what is left to do after a switch.
type Switched struct {
	// PinFile is the pin's file if dshlock only reads it, and Edits then say how to change it.
	PinFile string `json:"-"`
	Edits   []Text `json:"edits,omitzero"`
	// Stale names what does not follow the switch yet.
	Stale []Text `json:"stale"`
}

// Changes are the files that an operation wrote or, in a dry run, would write.
type Changes struct {
	Written []string `json:"written"`
	Deleted []string `json:"deleted"`
	DryRun  bool     `json:"dryRun,omitzero"`
	// LockDiff shows, for a dry run, how the lock would change.
	LockDiff []string `json:"-"`
}

// Fetched is a commit that is now in the cache.
type Fetched struct {
	Repository string `json:"-"`
	// Ref is the name that was asked for, or a release's tag.
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
	// Tags are the release tags that point at it.
	Tags []string `json:"tags"`
	// New marks a release that the cache did not have before.
	New bool `json:"new,omitzero"`
}

// Since is what a review compared its commit with.
type Since struct {
	// Why says why it is that commit or, if there is none, how to get one.
	Why Text
	// Capabilities are those that both commits answer for, and differently.
	Capabilities []ledger.Change
}

// Imported is what an import of reviews found in another project's file.
type Imported struct {
	// From is the file's URL without credentials, or its path from the project root.
	From    string           `json:"from"`
	Reviews []ImportedReview `json:"reviews"`
}

// An ImportedReview is one record of that file, and what the import does with it.
type ImportedReview struct {
	Outcome       ImportOutcome `json:"outcome"`
	Commit        string        `json:"commit"`
	Version       string        `json:"version"`
	OverlayDigest string        `json:"overlayDigest,omitempty"`
	ReviewedBy    string        `json:"reviewedBy"`
	ReviewedAt    string        `json:"reviewedAt"`
}

// An ImportOutcome is what an import does with one record.
type ImportOutcome string

// Only a new and an updated record are written.
const (
	ImportNew ImportOutcome = "new"
	// ImportUpdated replaces a copy that came from the same file.
	ImportUpdated ImportOutcome = "updated"
	// ImportKnown is of a commit of which the project has a record that agrees.
	ImportKnown ImportOutcome = "known"
	// ImportIndirect is one that the other project has only imported.
	ImportIndirect ImportOutcome = "indirect"
	ImportRefused  ImportOutcome = "refused"
)

// Writes reports whether a record with this outcome is copied.
func (o ImportOutcome) Writes() bool { return o == ImportNew || o == ImportUpdated }
