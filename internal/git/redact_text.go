package git

import (
	"regexp"
	"strings"
	"sync"
)

type urlPatterns struct{ scheme, word, quoted, password, short *regexp.Regexp }

// In text a URL ends at a space or a quote, but a password that was not escaped may hold either.
// So a URL is taken to reach as far as any of word, quoted and password does from the end of its scheme.
var patterns = sync.OnceValue(func() urlPatterns {
	const (
		word = "(?:[^\\s\"`<>]*[^\\s\"`<>'.,;:)\\\\])"
		// What follows the colon is no port, so it starts a password.
		noPort = `(?:\d*[^\d\s/?#"'` + "`" + `<>\\.,;:)\]]|\d*[^\d\s/?#"]+\w|\s)`
	)
	p := urlPatterns{
		scheme: regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*:(?://|\\/\\/)`), // JSON may escape a slash
		word:   regexp.MustCompile("^" + word),
		quoted: regexp.MustCompile(`^(?:"(?:\\.|[^"\\])*"|'[^']*'|` + "`[^`]*`)"),
		// What could be a host and a port is a user and a password only if a host and a path follow.
		password: regexp.MustCompile(`^(?:[^\s/:\["']*:` + noPort + `.*@|[^/]*:[^/]*[^/\s"'` + "`" + `(]@[\w.:-]+\\?/)` + word + "?"),
		// ssh's short form, "user:password@host:path". The dot tells a host from npm's "patch:name@npm:1.0.0".
		short: regexp.MustCompile(`((?:^|["'\s=])[\w.-]+):(?:[^"/@\s]|[^"/@\s][^"/@]*[^"/@\s])(@[A-Za-z][\w-]*\.[\w.-]+:[\w~/])`),
	}
	p.password.Longest()
	return p
})

// RedactText applies [Redact] to every URL in text that has a user or a query.
func RedactText(text string) string {
	if !strings.ContainsAny(text, "@?") || !strings.Contains(text, ":") {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		// Most lines of a long text have no URL, and the patterns are slow.
		if strings.Contains(line, "@") && strings.Contains(line, ":") || strings.Contains(line, "?") && strings.Contains(line, ":/") || strings.Contains(line, `:\/`) {
			line = patterns().redactLine(line)
		}
		out.WriteString(line)
	}
	return out.String()
}

func (p urlPatterns) redactLine(line string) string {
	var out strings.Builder
	done := 0
	var schemes [][]int
	after := -1
	for _, scheme := range p.scheme.FindAllStringIndex(line, -1) {
		// What looks like a scheme within the first word of a host is a part of a password.
		if after < 0 || strings.ContainsAny(line[after:scheme[0]], " \t\"'`,/") {
			schemes = append(schemes, scheme)
		}
		after = scheme[1]
	}
	for i, scheme := range schemes {
		start, rest, limit := scheme[0], scheme[1], len(line)
		if i+1 < len(schemes) {
			limit = schemes[i+1][0]
		}
		if start < done {
			continue // it is in the query of the one before
		}
		end := rest + max(len(p.word.FindString(line[rest:limit])), len(p.password.FindString(line[rest:limit])))
		if start > 0 {
			end = max(end, start-len(`""`)+len(p.quoted.FindString(line[start-1:limit])))
		}
		if strings.Contains(line[start:end], "?") {
			end += len(p.word.FindString(line[end:]))
		}
		url := strings.ReplaceAll(line[start:end], `\/`, "/")
		if plain := Redact(url); plain != url && strings.ContainsAny(url, "@?") {
			out.WriteString(line[done:start] + plain)
			done = end
		}
	}
	return p.short.ReplaceAllString(out.String()+line[done:], "$1$2")
}
