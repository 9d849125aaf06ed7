package report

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
