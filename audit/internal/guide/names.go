package guide

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/npm"
)

// A name is something that a guide has in backticks, with the first line that does.
type name struct {
	Text string
	// Row is the number of that line.
	Row int
	// InSteps says that the line is in the Migration section, which mostly names what is new.
	InSteps bool
}

var patterns = sync.OnceValue(func() (p struct{ leading, inner, compound, word *regexp.Regexp }) {
	p.leading = regexp.MustCompile(`^(?:await |new )?([\w$@./-]+)(?:$|[(<=:])`)
	p.inner = regexp.MustCompile(`(?:^| )(--[a-z][\w-]+)|['"]([a-z][\w-]*/[\w/-]+)['"]`)
	p.compound = regexp.MustCompile(`[a-z0-9][A-Z]|\w[_-]\w`)
	p.word = regexp.MustCompile(`^(?:DSH_\w+|__\w+__|--[a-z]+(?:-[a-z0-9]+){2,})$`)
	return p
})

// namesIn returns the names in one span of code: what it starts with, less any
// arguments or value, and the flags and event names inside it.
func namesIn(span string) (names []string) {
	if match := patterns().leading.FindStringSubmatch(span); match != nil {
		names = append(names, match[1])
	}
	for _, match := range patterns().inner.FindAllStringSubmatch(span, -1) {
		names = append(names, match[1]+match[2])
	}
	return names
}

// isCompound reports whether a name is of several words, and so unlikely to mean something else.
func isCompound(text string) bool { return patterns().compound.MatchString(text) }

// term returns how a program in any language would spell a name, if that is distinctive.
func term(text string) (spelled.Term, bool) {
	switch {
	case patterns().word.MatchString(text):
		return spelled.Term{Name: text, Form: spelled.Word}, true
	case strings.HasPrefix(text, "--"):
		return spelled.Term{Name: text, Form: spelled.Flag}, true
	case ts.IsTag(text):
		return spelled.Term{Name: text, Form: spelled.Endpoint}, true
	}
	// The name of a tool, such as job_output.
	return spelled.Term{Name: text, Form: spelled.String}, strings.Contains(text, "_") && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == ""
}

// key returns what a name is looked up by among the project's uses. For a chain
// such as ctx.agents.list, that is its last two steps. It is in lower case, so
// that Session.header finds agent.session.header.
func key(text string) string {
	if steps := strings.Split(text, "."); len(steps) > 1 && !strings.HasPrefix(text, npm.Scope) {
		return strings.ToLower(strings.Join(steps[len(steps)-2:], "."))
	}
	return text
}

// keys returns the keys for a name. A member of several words is known by itself, whatever holds it.
func keys(text string) []string {
	member := text[strings.LastIndexByte(text, '.')+1:]
	if isCompound(member) && !strings.HasPrefix(text, "ctx.") {
		return slices.Compact([]string{key(text), text, member})
	}
	return slices.Compact([]string{key(text), text})
}
