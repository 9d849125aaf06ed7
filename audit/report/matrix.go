package report

// A Matrix is the verdict on each release.
type Matrix struct {
	// Rows are oldest first.
	Rows []Row `json:"rows"`
	// Newest is the last release in which no break was found, or nil. Its row may be incomplete.
	Newest *string `json:"newest"`
	// PeerRange is the npm range of exactly the releases that passed, or that only the present range keeps out. It is nil if there are none.
	PeerRange *string `json:"peerRange"`
}

// A Row is the verdict on one release.
type Row struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	// Status is passed, incomplete or failed.
	Status   Status `json:"status"`
	Errors   int    `json:"errors"`
	Warnings int    `json:"warnings"`
	// Cause is the first error with its place, or why the row is incomplete.
	Cause Text `json:"cause,omitzero"`
	// Report holds every check and finding of the row.
	Report *Report `json:"-"`
}
