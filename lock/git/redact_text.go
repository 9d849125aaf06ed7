package git

import (
	"regexp"
	"strings"
	"sync"
)

var urlInText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("[A-Za-z][A-Za-z0-9+.-]*://[^\\s\"`<>]*[^\\s\"`<>'.,;:)]")
})

// RedactText applies [Redact] to every URL in text that has a user or a query.
func RedactText(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlInText().ReplaceAllStringFunc(text, func(url string) string {
		if !strings.ContainsAny(url, "@?") {
			return url
		}
		return Redact(url)
	})
}
