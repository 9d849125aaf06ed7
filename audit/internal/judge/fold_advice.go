package judge

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/typecheck"
	"github.com/dshlock/dshlock/audit/report"
)

var (
	// The compiler puts the types of a message in single quotes.
	quotedText  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'`) })
	capitalised = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[A-Z]\w+`) })
	notAKeyOf   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'("[^"]+")' .* 'keyof (\w+)'`) })
)

// merge is [merge] with a next step, for each of the compiler's own errors, that names the Harness's types in it.
func (t *trial) merge(diagnostics []typecheck.Diagnostic, own ...[]report.Finding) []report.Finding {
	rest := merge(diagnostics, t.to.Name, own...)
	for i, f := range rest {
		if step := t.stepFor(strings.Join(append([]string{f.Message}, f.Details...), "\n")); !step.IsZero() {
			rest[i].Fix = step
		}
		if strings.Contains(f.Message, noOverload) {
			rest[i] = t.withOverloads(rest[i])
		}
	}
	return rest
}

// noOverload is the compiler's code for a call that fits no overload. It then explains only the last one.
const noOverload = "TS2769"

// withOverloads quotes every signature of the Harness's function that is called on f's line.
func (t *trial) withOverloads(f report.Finding) report.Finding {
	for _, ref := range t.project.Refs {
		if !resolve.IsCall(ref) || ref.Place() != f.Place {
			continue
		}
		if all := t.to.Signatures(ref); len(all) > 1 {
			return f.Quoting(t.to.Quote("now", all)...).Fixf("make the arguments fit one of these signatures; the compiler explains only the last")
		}
	}
	return f
}

// stepFor returns the next step for a message of the compiler, or the empty text if it names no type of the Harness.
func (t *trial) stepFor(message string) report.Text {
	if m := notAKeyOf().FindStringSubmatch(message); m != nil && len(t.exportersOf(m[2])) > 0 &&
		slices.ContainsFunc(t.to.Augmented(), func(s harness.Symbol) bool { return s.Name == m[2] }) {
		return report.Textf("if %s is your own, add it to the interface %s in a `declare module '%s'` block; %s shows the keys that it has",
			m[1], m[2], t.declaring(m[2]), report.ShowAPI.With(t.to.Name, m[2]))
	}
	var names []string
	for _, name := range capitalised().FindAllString(strings.Join(quotedText().FindAllString(message, -1), " "), -1) {
		if len(t.exportersOf(name)) > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return report.Text{}
	}
	// The type that is asked for comes last in a message.
	names = names[max(0, len(names)-maxSuggestions):]
	return report.Textf("make it fit the new type, which %s shows", report.ShowAPI.With(append([]string{t.to.Name}, names...)...))
}

// declaring returns the specifier whose own file declares an exported name, or else the first that exports it.
func (t *trial) declaring(name string) string {
	specifiers := t.exportersOf(name)
	return specifiers[max(0, slices.IndexFunc(specifiers, func(specifier string) bool {
		decls := t.to.Export(specifier, name).Decls
		return len(decls) > 0 && decls[0].File == t.to.Entry(specifier).File
	}))]
}
