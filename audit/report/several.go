package report

// Several is the result of checking several projects in one run. The report
// that holds it has the findings of them all, each file under its project's path.
type Several struct {
	// Projects are in the order given, and those of a profile in the order in which the Harness composes them.
	Projects []Project `json:"projects"`
	// Patch holds the lines of a Cordis patch that turns off the rows that broke a real boot.
	Patch []string `json:"patch,omitempty"`
	// Lines holds the text of the lines that have findings, since a tarball's cannot be read from disk.
	Lines map[Place]string `json:"-"`
}

// A Verdict says in a word or three what a release does to a project.
type Verdict string

// The verdicts.
const (
	Breaks       Verdict = "breaks"         // there is an error
	CouldNotTell Verdict = "could not tell" // a check did not run
	MayBreak     Verdict = "may break"      // there is a warning
	Fine         Verdict = "fine"
)

// An Outcome says what becomes of a profile when the Harness starts.
type Outcome string

// The outcomes, from best to worst. Their names sort in that order.
const (
	Boots    Outcome = "boots"
	Degraded Outcome = "degraded" // a row or a bundle is lost
	Stops    Outcome = "stops"    // no turn is answered
)

// An Effect says what the errors of one project do to a profile.
type Effect string

// The effects.
const (
	WillNotBoot  Effect = "will not boot"
	LeftOut      Effect = "is left out"
	LosesFeature Effect = "loses a feature"
	AlreadySo    Effect = "already so on the installed release"
)

// A Project is the verdict on one of several projects. In a matrix, it is that on the newest release.
type Project struct {
	// Name and Version are those of its package.json. Without one, Name is that of its file or folder.
	Name    string `json:"name"`
	Version string `json:"version"`
	// Path is as it was given, with slashes. For a profile's plugin, it starts with the profile's.
	Path string `json:"path"`
	// Kind is "folder", "tarball", "profile", "plugin" for one that a profile has installed, or "home" for the patches of DSH's home.
	Kind    string  `json:"kind"`
	Status  Status  `json:"status"`
	Verdict Verdict `json:"verdict"`
	// State is what a real boot made of it: "loaded", "disabled", "failed", "refused" or "waiting".
	State string `json:"state,omitempty"`
	// Effect is set for a part of a profile whose verdict is Breaks.
	Effect Effect `json:"effect,omitempty"`
	// Cause is the first reason for a verdict other than Fine.
	Cause Text `json:"cause,omitzero"`
	// From is the commit that it was compared with, or "".
	From   string  `json:"from,omitempty"`
	Read   *Read   `json:"read,omitzero"`
	Checks []Check `json:"checks"`
	// Findings name files from the project's root.
	Findings []Finding `json:"findings"`
	// Matrix is set in a matrix, and holds this project's verdict on each release.
	Matrix *Matrix `json:",embed"`
}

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
