package reviews

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

// A Compared is the commit with which a review compared its own.
type Compared struct {
	Commit  string `json:"commit"`
	Version string `json:"version"`
}

// Evidence is what the check of the reviewer's project against the commit found.
type Evidence struct {
	// Status is "passed", "incomplete" or "failed".
	Status   string `json:"status"`
	Errors   int    `json:"errors"`
	Warnings int    `json:"warnings"`
	// Skipped are the ids of the checks that did not run to their end.
	Skipped []string `json:"skipped,omitempty"`
	// Breaks are the first of the errors.
	Breaks []Break `json:"breaks,omitempty"`
}

// A Break is an error that the reviewer was shown.
type Break struct {
	Code string `json:"code"`
	lock.Place
	Message string `json:"message"`
}

// Removed holds the names that the Harness once had and the reviewed commit lacks, each with a
// commit that had it. Without this list, a check of the reviewed commit could not tell such a
// name from one that another plugin provides.
type Removed struct {
	Services map[string]string `json:"services,omitempty"`
	Events   map[string]string `json:"events,omitempty"`
}

// checkComparison checks the commit ids of a record's comparison, and puts them in lower case.
func (r *Record) checkComparison(v *jsondoc.Value) (err error) {
	commit := func(text string, keys ...string) string {
		if text = strings.ToLower(text); err == nil && !git.IsHex(text, 40) {
			err = v.PlaceOf(keys...).Errorf("%q must be a commit's 40 hexadecimal digits", keys[len(keys)-1])
		}
		return text
	}
	if r.ComparedWith != nil {
		r.ComparedWith.Commit = commit(r.ComparedWith.Commit, "comparedWith", "commit")
	}
	for _, name := range v.Get("removed", "services").Members() {
		r.Removed.Services[name.Key] = commit(name.Str(), "removed", "services", name.Key)
	}
	for _, name := range v.Get("removed", "events").Members() {
		r.Removed.Events[name.Key] = commit(name.Str(), "removed", "events", name.Key)
	}
	return err
}

// A Patch is a file that changes a package, or takes its place. It is identified by the
// package and the digest. File only says where it was at the time of the review.
type Patch struct {
	Package string `json:"package"`
	File    string `json:"file"`
	Digest  string `json:"sha256"`
}

// Covers reports whether the review is of that patch too.
func (r *Record) Covers(patch Patch) bool {
	return slices.ContainsFunc(r.Patches, func(p Patch) bool { return p.Package == patch.Package && strings.EqualFold(p.Digest, patch.Digest) })
}
