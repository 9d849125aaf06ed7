// Package analysis defines what a rule is given and what it reports, in the manner of go/analysis.
//
// A rule says only what it found. Whether that is an error, a warning or
// nothing is decided afterwards, for all rules alike, by [Pass.Findings].
package analysis

import (
	"fmt"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Rule finds one kind of break.
type Rule struct {
	// Name identifies the rule. Its doc is that of the kind of finding which is declared beside it.
	Name string
	// Ops are the kinds of use that Run is called with.
	Ops []project.Op
	Run func(*Pass, Use)
}

// WholeRow is the op of a use that stands for a row or a patch of a cordis file.
const WholeRow project.Op = 255

// A Use is a ref with what it leads to in each commit. With one commit, Before is nil.
type Use struct {
	*project.Ref
	Before, After *resolve.Target
	// Row is set if the op is WholeRow.
	Row *project.CordisRow
}

// Lost reports whether the earlier commit has what u names, and the commit being judged does not.
func (u Use) Lost() bool { return u.Before.Found() && u.After.Missing() }

// IsImport reports whether ref loads or names a package, or takes a name from one.
func IsImport(ref *project.Ref) bool {
	return ref.Op == project.Module || ref.Op == project.Row || ref.Op == project.Dependency || ref.IsImport()
}

// IsCompiled reports whether the compiler sees ref with the Harness's own types.
func IsCompiled(ref *project.Ref) bool { return ts.IsTypeScript(ref.File.Name) && !ref.Untyped() }

// A Diagnostic is what a rule found. Its Finding has no severity yet.
type Diagnostic struct {
	diag.Finding
	Effect Effect
	// Unknown says why the commit's answer is unknown. It is empty where the answer is no.
	Unknown string
	// Held says that the code is known to be written for the Harness: it suited another commit,
	// or it spells one of the Harness's own names. A lost use need not say so.
	Held bool
	// Value says how the value that is handed over is known, beyond how the use itself is.
	Value project.Doubt
	// Untyped says that the compiler does not check this, even in a use that it sees.
	Untyped bool
	// Alternative is a use in the same file that does the same in the way that the commit wants.
	Alternative *project.Ref
	// Part tells apart the diagnostics of one kind about one use, such as by a property's name.
	Part string
	// Once is the declaration that this is about, if a file should hear of it only once.
	Once *ts.Decl

	use Use
	// rank is the place of the rule in its list.
	rank int
}

// An Effect is what follows from a diagnostic, if the line runs and the value is the Harness's.
type Effect uint8

const (
	// Hint means that a declaration changed in a way that may matter. It is no news beside a finding of an earlier rule.
	Hint Effect = iota
	// Advisory means that nothing fails, or not yet, but the reader will want to change the line.
	Advisory
	// Note means that the reader can do nothing about it here.
	Note
	// Harmless means that the compiler rejects the line, which still works when it runs.
	Harmless
	// Mistyped means that the compiler rejects the line, and it is not known what happens when it runs.
	Mistyped
	// Ignored means that the line runs, and what it is meant to do silently does not happen.
	Ignored
	// Fails means that the line throws, waits for ever, or goes on with a wrong value.
	Fails
)

// Findingf returns a finding with no severity.
func Findingf(code report.Code, at textfile.Locator, format string, args ...any) diag.Finding {
	return diag.Finding{Code: code, Site: at.Locate(), Message: fmt.Sprintf(format, args...)}
}
