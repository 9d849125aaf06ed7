package mention

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// The nouns of the kinds that the code refers to.
const (
	endpoint = "endpoint"
	record   = "record type"
	stored   = "stored file"
	class    = "CSS class"
	token    = "CSS token"
)

// A kind is one sort of name.
type kind struct {
	noun string
	// form is how a project spells it.
	form spelled.Form
	// effect says what comes of spelling one that is gone.
	effect string
	// pattern finds such names, as its first group, in the Harness's files for
	// which in is true. It is nil for a kind that declarations give.
	pattern *regexp.Regexp
	in      func(file string) bool
	// sure tells a match that is such a name from one that only looks so. It may be nil.
	sure func(s source, offset int) bool
}

// Each pattern starts with literal text, which lets the search skip ahead.
var kinds = sync.OnceValue(func() []kind {
	re := regexp.MustCompile
	return []kind{
		{noun: endpoint, form: spelled.Endpoint, effect: "a request for it fails"},
		{noun: record, form: spelled.String, effect: "new Sessions never hold one"},
		{noun: stored, form: spelled.File},
		{"flag", spelled.Flag, "dsh stops at it", re(`ption\(\s*['"](?:-\w, )?(--[a-z][a-z0-9-]+)`), ts.IsCode, nil},
		{"global", spelled.Word, "it is undefined", re(`(__[A-Z]\w+__)\b`), ts.IsCode, nil},
		{"environment variable", spelled.Word, "nothing reads or sets it", re(`(DSH_[A-Z0-9_]*[A-Z0-9])\b`), isCodeOrRows, isVariable},
		{class, spelled.Class, "this selector matches nothing", re(`\.([a-zA-Z][\w-]{3,})`), isModuleCSS, nil},
		{token, spelled.Word, "it has no value, and setting it does nothing", re(`(--[a-z]+(?:-[a-z0-9]+){2,})\b`), isCodeOrCSS, isInCSS},
	}
})

func kindOf(noun string) kind {
	return kinds()[slices.IndexFunc(kinds(), func(k kind) bool { return k.noun == noun })]
}

func isModuleCSS(file string) bool  { return strings.HasSuffix(file, ".module.css") }
func isCodeOrCSS(file string) bool  { return ts.IsCode(file) || path.Ext(file) == ".css" }
func isCodeOrRows(file string) bool { return ts.IsCode(file) || path.Ext(file) == ".yml" }

// isVariable tells env.DSH_A and 'DSH_A' from a constant of that name.
func isVariable(s source, offset int) bool {
	return offset > 0 && strings.IndexByte(".'\"`$", s.text[offset-1]) >= 0
}

// isInCSS tells a token from a long flag.
func isInCSS(s source, _ int) bool { return path.Ext(s.name) == ".css" }

// reach is how many bytes from an endpoint's name its arguments are looked for.
const reach = 400

// concerns reports whether a change may matter to the place that spells its name.
func (c change) concerns(h spelled.Hit) bool {
	near := func(field string) bool { return h.Near(field, reach) }
	lacking := slices.ContainsFunc(c.Needed, func(field string) bool { return !near(field) })
	before := h.Text[max(0, h.Span.Start-80):h.Span.Start]
	switch {
	case c.Kind == token:
		return !contexts().fallback.Match(before)
	case c.Needed == nil && c.Lost == nil:
		return true
	case c.Kind == endpoint:
		return lacking || slices.ContainsFunc(c.Lost, near)
	}
	// A record's fields may be read anywhere in a file of TypeScript and, in
	// other languages, in a type of another file.
	read := func(field string) bool { return !ts.IsCode(h.File) || h.Near(field, len(h.Text)) }
	return slices.ContainsFunc(c.Lost, read) || lacking && contexts().writing.Match(before)
}

// contexts match what stands before a token that is only the fallback for
// another, and before the type of a record that is being made.
var contexts = sync.OnceValue(func() (p struct{ fallback, writing *regexp.Regexp }) {
	p.fallback = regexp.MustCompile(`var\(--[\w-]+,\s*var\($`)
	p.writing = regexp.MustCompile(`(?:[Tt]ype["']?\s*:|append\()\s*["']$`)
	return p
})
