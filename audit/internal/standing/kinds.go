package standing

import "github.com/dshlock/dshlock/internal/diag"

var codeUnaudited = diag.Pins.Declare("commit-unaudited",
	"The project is on a commit or a release that nobody has audited, so dshlock refuses to say what holds there.",
	"Only a full commit id identifies an API, because a commit can declare one release's version and hold another's",
	"code. Check what breaks on the commit, and then review it to record your audit. No option",
	"or waiver lifts a refusal.")

var codeUnknown = diag.Pins.Declare("commit-unknown",
	"The project is on a release that is not audited, and whose commit is not known yet.",
	"A release from the registry stands for its tag, `dsh-vVERSION`. Fetching brings the tag, and its commit",
	"can then be checked and reviewed. After the review, the version resolves offline. A release with no tag is",
	"covered by the review of a commit that declares its version.")

var codePatched = diag.Pins.Declare("commit-patched",
	"The project runs other code than a commit holds, so no audit covers it.",
	"An overlay, a vendored Harness that differs from its pin, and a package's patch or tarball in the project",
	"are audited once a review has recorded their digest. Without a lock, an aliased, linked, tarball or git",
	"copy of a package stands for no commit at all: use the registry's release, or write a lock that says",
	"which commit is behind the copy.")

var codeMixed = diag.Pins.Declare("versions-mixed",
	"The project's packages are on several DSH versions at once, so no one commit describes it.",
	"This mostly comes from ranges that resolved at different times. Ask for one exact version of every DSH",
	"package, and install again.")

var codeHistorical = diag.Pins.Declare("snapshot-historical",
	"The commit is kept for history, and is no base for new work.",
	"Its APIs and its Session format are not the baseline's. A file with one pin may name it, with a warning;",
	"a channel may not select it.")

var codeSuperseded = diag.Pins.Declare("snapshot-superseded",
	"The commit is audited, and a later snapshot is the baseline.",
	"Nothing is wrong. To see what a move to the baseline would change, audit that switch.")

var codeDerived = diag.Pins.Declare("commit-derived",
	"The commit was derived from the version of an unpatched release from the registry.",
	"dshlock takes it that the registry's packages were built from the tag `dsh-vVERSION`. It does not",
	"compare their content.")

var codeRuntime = diag.Pins.Declare("runtime-differs",
	"The pin takes its source from one release and its packages from another.",
	"Both must be audited. The project's dependencies and code are checked against the release of the packages.")
