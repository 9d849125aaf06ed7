package git

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// An address is a repository's URL, in the parts that git sees.
type address struct {
	scheme string // "" for a local path, and for ssh's short form, "user@host:path"
	user   string // with any password
	host   string // with any port; "" for a local path
	path   string
	query  string // from "?" or "#" on
}

// parseAddress accepts any text, as a URL that is malformed may hold a password
// all the same. go-git's parser rejects such a URL, and quotes it in its error.
func parseAddress(text string) address {
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		before, _, hasColon := strings.Cut(text, ":")
		isDrive := len(before) == 1
		if !hasColon || isDrive || strings.ContainsAny(before, `/\`) {
			return address{path: text}
		}
		scheme, rest = "", text
	}
	a := address{scheme: scheme}
	// A password that was not escaped may hold "/", "?" or "#". Then there seems
	// to be a host with a strange port, or a second "@".
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	if hasScheme && (hasStrangePort(authority) || portThenHost().MatchString(rest)) {
		authority = strings.ReplaceAll(rest, "/@", "/-") // but a path may hold an npm scope
		if !strings.Contains(authority, "@") {
			authority = rest
		}
	}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		a.user, rest = rest[:at], rest[at+1:]
	}
	if !hasScheme {
		end := strings.IndexByte(rest+":", ':')
		a.host, a.path = rest[:end], rest[end:]
		return a
	}
	end := strings.IndexAny(rest+"?", "?#")
	rest, a.query = rest[:end], rest[end:]
	end = strings.IndexByte(rest+"/", '/')
	if a.protocol() == "ssh" && hasStrangePort(rest[:end]) { // npm's "git+ssh://git@host:path"
		end = strings.LastIndexByte(rest[:end], ':')
	}
	a.host, a.path = rest[:end], rest[end:]
	return a
}

// portThenHost matches where a password starts like a port, as in "me:12/34@example.com/a".
var portThenHost = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^/:@]*:\d+[/?#].*[^/]@(?:[\w.-]+\.[A-Za-z]+|\d+(?:\.\d+){3}|localhost)(?::\d+)?/`)
})

// hasStrangePort reports whether a colon in host has no number after it.
func hasStrangePort(host string) bool {
	_, port, ok := strings.Cut(host[strings.LastIndexByte(host, ']')+1:], ":")
	return ok && (port == "" || strings.Trim(port, "0123456789") != "")
}

// protocol returns the scheme as git knows it: npm puts "git+" before it.
func (a address) protocol() string {
	if a.scheme == "" && a.host != "" {
		return "ssh"
	}
	return strings.TrimPrefix(strings.ToLower(a.scheme), "git+")
}

func (a address) String() string {
	text := a.host + a.path + a.query
	if a.user != "" {
		text = a.user + "@" + text
	}
	if a.scheme != "" {
		text = a.scheme + "://" + text
	}
	return text
}

// Redact returns a repository's URL without what may be a credential: a
// password, a user name other than ssh's, a query and a fragment. Any other URL
// or path is returned as it is.
func Redact(repository string) string {
	a := parseAddress(repository)
	if a.user == "" && a.query == "" {
		return repository
	}
	if a.user, _, _ = strings.Cut(a.user, ":"); a.protocol() != "ssh" {
		a.user = ""
	}
	a.query = ""
	return a.String()
}

// Canonical returns one name for the ways to spell a repository's URL, such as
// "github.com/deepseek-ai/deepseek-harness". It has no scheme, credentials,
// usual port or ".git". That of a local path is its absolute path.
func Canonical(repository string) string {
	plain := Redact(strings.TrimSpace(repository))
	if a, err := fetchable(plain); err == nil {
		plain = a.String()
	}
	endpoint, err := transport.NewEndpoint(plain)
	if err != nil {
		return plain
	} else if endpoint.Host == "" {
		return filepath.Clean(endpoint.Path)
	}
	host, path := strings.ToLower(endpoint.Host), strings.Trim(endpoint.Path, "/")
	if usual := map[string]int{"https": 443, "http": 80, "ssh": 22, "git": 9418}; endpoint.Port != 0 && endpoint.Port != usual[endpoint.Protocol] {
		host += ":" + strconv.Itoa(endpoint.Port)
	}
	if host == "github.com" {
		path = strings.ToLower(path)
	}
	return host + "/" + strings.TrimSuffix(path, ".git")
}

// HarnessName is the last part of the URL of the Harness's repository.
const HarnessName = "deepseek-harness"

// NamesHarness reports whether a URL or a path ends in [HarnessName].
func NamesHarness(url string) bool {
	name := path.Base(strings.NewReplacer(`\`, "/", ":", "/").Replace(strings.ToLower(url)))
	return strings.TrimSuffix(name, ".git") == HarnessName
}

// fetchable returns the address to give git, or refuses one that could make it
// run a program or take an option.
func fetchable(repository string) (address, error) {
	a := parseAddress(repository)
	var err error
	switch before, _, _ := strings.Cut(repository, "/"); {
	case repository == "":
		return a, errors.New("no repository is named to fetch from")
	case strings.ContainsFunc(repository, unicode.IsControl):
		err = errors.New("it holds a control character")
	case strings.HasPrefix(repository, "-") || strings.HasPrefix(a.user, "-") || strings.HasPrefix(a.host, "-"):
		err = errors.New(`it or its host starts with "-"`)
	case strings.Contains(before, "::") && !strings.Contains(before, "["),
		!slices.Contains([]string{"", "https", "http", "ssh", "git", "file"}, a.protocol()):
		err = errors.New("only https, http, ssh, git and file URLs and local paths are fetched")
	case a.scheme != "" && strings.HasPrefix(a.path, ":"):
		a.scheme, a.query = "", ""
	case a.scheme != "":
		a.scheme = a.protocol()
		a.query, _, _ = strings.Cut(a.query, "#")
	case a.host == "":
		a.path, err = filepath.Abs(a.path)
	}
	if err != nil {
		return a, fmt.Errorf("cannot fetch from %q: %w", Redact(repository), err)
	}
	return a, nil
}

// scrub returns a line that git or a server said, without credentials or
// control characters.
func (a address) scrub(line string) string {
	line = strings.ReplaceAll(line, a.String(), Redact(a.String()))
	line = RedactText(line) // the user's git settings may have put in another URL
	user, password, _ := strings.Cut(a.user, ":")
	if a.protocol() == "ssh" {
		user = ""
	}
	for _, secret := range []string{a.query, password, user} {
		plain, _ := url.PathUnescape(secret)
		for _, spelling := range []string{secret, plain} {
			if len(spelling) > 3 { // shorter ones are parts of any word
				line = strings.ReplaceAll(line, spelling, "***")
			}
		}
	}
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, line))
}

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
