package reviews

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/npm"
)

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
	list := doc.Set("reviews", []any{})
	for _, r := range records {
		list.Items = append(list.Items, cmp.Or(r.doc, jsondoc.From(r)))
	}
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
