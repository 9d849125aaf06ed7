// Package reviews reads and writes dsh-reviews.json, in which a project
// records the commits of the Harness that its own people have audited.
package reviews

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/lock"
)

// FileName is the file's name, in the project root.
const FileName = "dsh-reviews.json"

const schemaVersion = "1"

// A Record is one person's audit of one commit, with one overlay or none.
type Record struct {
	lock.Upstream
	Tree          string `json:"tree"`
	OverlayDigest string `json:"overlayDigest,omitempty"`

	// Capabilities are what the probes found, by id. A missing id is unknown.
	Capabilities map[string]ledger.Fact `json:"capabilities"`
	// Rules are the behaviours known to hold. Any other is unknown.
	Rules map[contracts.Rule]Rule `json:"rules"`

	// Patches are the project's own changes to this release's packages that the review covers.
	Patches []Patch `json:"patches,omitempty"`

	// ComparedWith is nil if no other commit was at hand. It and Evidence are nil in a record that does not say.
	ComparedWith *Compared `json:"comparedWith,omitzero"`
	Evidence     *Evidence `json:"evidence,omitzero"`
	Removed      Removed   `json:"removed,omitempty"`

	// ImportedFrom is the file that the record was copied from, or "" for the project's own review.
	ImportedFrom string `json:"importedFrom,omitempty"`

	ReviewedBy string   `json:"reviewedBy"`
	ReviewedAt string   `json:"reviewedAt"`
	Notes      []string `json:"notes"`
	// Budgets are the agreed acceptance budgets, by the id of their item.
	Budgets map[string]string `json:"acceptance"`

	// Unknown keeps the keys that this dshlock does not know.
	Unknown map[string]any `json:",embed"`

	doc *jsondoc.Value
}

// A Rule says why a behaviour is known to hold: a reviewer stated it, or it
// was carried from a snapshot whose evidence files are identical.
type Rule struct {
	StatedBy    string `json:"statedBy,omitempty"`
	CarriedFrom string `json:"carriedFrom,omitempty"`
	// Evidence holds the git object id of each file or folder, by its path.
	Evidence map[string]string `json:"evidence,omitempty"`
}

// PlaceOf returns the line of a key of a record that was read from the file.
func (r *Record) PlaceOf(keys ...string) lock.Place { return r.doc.PlaceOf(keys...) }

// A File is a project's reviews.
type File struct {
	Records []*Record

	doc *jsondoc.Value
}

// Parse reads the text of a dsh-reviews.json. Every error is a [*lock.Error].
func Parse(text []byte) (*File, error) { return ParseNamed(FileName, text) }

// ParseNamed is [Parse] for a file that has another name.
func ParseNamed(name string, text []byte) (*File, error) {
	doc, err := jsondoc.Parse(name, text)
	if err != nil {
		return nil, err
	}
	if v := doc.Get("schemaVersion"); !v.Is(jsondoc.Number) || strings.TrimSpace(string(jsondoc.Stored(v))) != schemaVersion {
		return nil, doc.PlaceOf("schemaVersion").Errorf("missing or unknown schemaVersion; this dshlock reads %s", schemaVersion)
	}
	if !doc.Get("reviews").Is(jsondoc.Array) {
		return nil, doc.PlaceOf("reviews").Errorf(`"reviews" must be an array`)
	}
	file := &File{doc: doc}
	seen := map[string]*Record{}
	for _, v := range doc.Get("reviews").Items {
		record, err := parseRecord(v)
		if err != nil {
			return nil, err
		}
		if first := seen[record.Commit+record.OverlayDigest]; first != nil {
			return nil, record.PlaceOf("commit").Errorf("a second review of this commit; keep it or the one on line %d", first.PlaceOf("commit").Line)
		}
		seen[record.Commit+record.OverlayDigest] = record
		file.Records = append(file.Records, record)
	}
	return file, nil
}

func parseRecord(v *jsondoc.Value) (*Record, error) {
	r := &Record{doc: v}
	if err := json.Unmarshal(jsondoc.Stored(v), r); err != nil {
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
			at, key := v.PlaceOf(slices.Collect(semantic.JSONPointer.Tokens())...), semantic.JSONPointer.LastToken()
			if semantic.Err != nil {
				return nil, at.Errorf("%q cannot have this value: %w", key, semantic.Err)
			}
			return nil, at.Errorf("%q cannot have this value: it is of the wrong type", key)
		}
		return nil, v.Place.Errorf("%w", err)
	}
	if err := r.checkIDs(); err != nil {
		return nil, err
	}
	for _, key := range []string{"repository", "reviewedBy", "reviewedAt"} {
		if strings.TrimSpace(v.Get(key).Str()) == "" {
			return nil, v.PlaceOf(key).Errorf("%q is missing", key)
		}
	}
	if !npm.IsVersion(r.Version) {
		return nil, v.PlaceOf("version").Errorf("%q is not a version", r.Version)
	}
	if r.Tag != "" && r.Tag != git.ReleasePrefix+r.Version {
		return nil, v.PlaceOf("tag").Errorf("%q is not the tag of version %s", r.Tag, r.Version)
	}
	return r, nil
}

// Find returns the record of a commit with that overlay, or nil.
func (f *File) Find(commit, overlayDigest string) *Record {
	return lists.Find(f.Records, func(r *Record) bool { return r.Commit == commit && r.OverlayDigest == overlayDigest })
}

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

// checkIDs checks the commit ids and the digests of a record that was read, and puts them in lower case.
func (r *Record) checkIDs() (err error) {
	hex := func(what string, digits int) func(text string, keys ...string) string {
		return func(text string, keys ...string) string {
			if err == nil && !git.IsHex(text, digits) {
				err = r.PlaceOf(keys...).Errorf("%q must be %s%d hexadecimal digits", keys[len(keys)-1], what, digits)
			}
			return strings.ToLower(text)
		}
	}
	id, digest, commit := hex("", 40), hex("", 64), hex("a commit's ", 40)
	r.Commit, r.Tree = id(r.Commit, "commit"), id(r.Tree, "tree")
	r.DocsDigest, r.CatalogDigest = digest(r.DocsDigest, "docsDigest"), digest(r.CatalogDigest, "catalogDigest")
	if r.doc.Get("overlayDigest") != nil {
		r.OverlayDigest = digest(r.OverlayDigest, "overlayDigest")
	}
	if r.ComparedWith != nil {
		r.ComparedWith.Commit = commit(r.ComparedWith.Commit, "comparedWith", "commit")
	}
	for _, name := range r.doc.Get("removed", "services").Members() {
		r.Removed.Services[name.Key] = commit(name.Str(), "removed", "services", name.Key)
	}
	for _, name := range r.doc.Get("removed", "events").Members() {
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

// With returns the file's text with the records added. Each replaces any earlier record of the
// same commit and overlay. Records are in order of version, then commit.
func (f *File) With(added ...*Record) []byte {
	latest := map[string]*Record{}
	for _, r := range slices.Concat(f.Records, added) {
		latest[r.Commit+r.OverlayDigest] = r
	}
	records := slices.SortedFunc(maps.Values(latest), func(a, b *Record) int {
		return cmp.Or(npm.CompareVersions(a.Version, b.Version), cmp.Compare(a.Commit, b.Commit), cmp.Compare(a.OverlayDigest, b.OverlayDigest))
	})
	doc := jsondoc.From(struct{}{})
	if f.doc != nil {
		doc = f.doc.Clone()
	}
	doc.Set("schemaVersion", &jsondoc.Value{Kind: jsondoc.Number, Text: schemaVersion})
	doc.Set("reviews", []any{}).Items = lists.Map(records, func(r *Record) *jsondoc.Value { return cmp.Or(r.doc, jsondoc.From(r)) })
	return jsondoc.Stored(doc)
}

// Keep adds to r what people said in an earlier record of the same commit,
// which may be nil: its notes, its budgets, and the rules that they stated.
func (r *Record) Keep(earlier *Record) {
	if earlier == nil {
		return
	}
	r.Unknown = earlier.Unknown
	fresh := slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool { return slices.Contains(earlier.Notes, note) })
	r.Notes = slices.Concat(earlier.Notes, fresh)
	budgets := map[string]string{}
	maps.Copy(budgets, earlier.Budgets)
	maps.Copy(budgets, r.Budgets)
	r.Budgets = budgets
	for id, rule := range earlier.Rules {
		if rule.StatedBy != "" && r.Rules[id].StatedBy == "" {
			r.Rules[id] = rule
		}
	}
}
