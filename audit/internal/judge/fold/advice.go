package fold

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
)

var (
	// The compiler puts the types of a message in single quotes.
	quotedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'`) })
	notAKeyOf  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'("[^"]+")' .* 'keyof (\w+)'`) })
)

// withNextStep gives the finding for one of the compiler's errors a next step that names the Harness's types in it.
func withNextStep(pass *analysis.Pass, f diag.Finding, d typecheck.Diagnostic) diag.Finding {
	const noOverload = 2769 // the compiler then explains only the last overload
	for _, ref := range pass.Project.Refs {
		if d.Code == noOverload && resolve.IsCall(ref) && ref.Place() == d.Place && len(pass.To.Signatures(ref)) > 1 {
			return f.Quoting(pass.To.Quote("now", pass.To.Signatures(ref))...).Fixf("make the arguments fit one of these signatures; the compiler explains only the last")
		}
	}
	f.Fix = stepFor(pass, strings.Join(append([]string{d.Message}, d.Details...), "\n"))
	return f
}

// stepFor returns the next step for a message of the compiler.
func stepFor(pass *analysis.Pass, message string) report.Text {
	if m := notAKeyOf().FindStringSubmatch(message); m != nil && len(advice.ExportersOf(pass, m[2])) > 0 &&
		slices.ContainsFunc(pass.To.Augmented(), func(s harness.Symbol) bool { return s.Name == m[2] }) {
		return report.Textf("if %s is your own, add it to the interface %s in a `declare module '%s'` block; %s shows the keys that it has",
			m[1], m[2], declaring(pass, m[2]), report.ShowAPI.With(pass.To.Name, m[2]))
	}
	var names []string
	for _, name := range advice.TypeNames(strings.Join(quotedText().FindAllString(message, -1), " ")) {
		if len(advice.ExportersOf(pass, name)) > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return report.Textf("make it fit the new type")
	}
	// The type that is asked for comes last in a message.
	names = names[max(0, len(names)-advice.MaxSuggestions):]
	return report.Textf("make it fit the new type, which %s shows", report.ShowAPI.With(append([]string{pass.To.Name}, names...)...))
}

// declaring returns the specifier whose own file declares an exported name, or else the first that exports it.
func declaring(pass *analysis.Pass, name string) string {
	specifiers := advice.ExportersOf(pass, name)
	return specifiers[max(0, slices.IndexFunc(specifiers, func(specifier string) bool {
		decls := pass.To.Export(specifier, name).Decls
		return len(decls) > 0 && decls[0].File == pass.To.Entry(specifier).File
	}))]
}
