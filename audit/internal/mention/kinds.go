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
	event    = "event"
	folder   = "folder"
	version  = "version"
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
		{noun: event, form: spelled.String, effect: "a listener for it is never called"},
		{noun: folder, form: spelled.Folder, effect: "a path into the Harness's tree leads nowhere"},
		{noun: version, form: spelled.Version},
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

// fallback matches what stands before a token that is used only where another has no value.
var fallback = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`var\(--[\w-]+,\s*var\($`) })

// concerns reports whether a change may matter to the place that spells its name.
func (c change) concerns(h spelled.Hit) bool {
	switch c.Kind {
	case token:
		return !fallback().Match(h.Before(80))
	case version:
		// Manifests, pins and reviews have checks of their own. A plain version is as likely to be another program's.
		isData := path.Ext(h.File) == ".json" || slices.Contains([]string{"pnpm-workspace.yaml", ".yarnrc.yml"}, path.Base(h.File))
		hasNew := h.Near(c.Fields[0].Word, len(h.Text)) || h.Near("dsh-v"+c.Fields[0].Word, len(h.Text))
		return !isData && !hasNew && (strings.Contains(c.Name, "-") || h.Near("dsh", 80))
	}
	return c.Fields == nil || slices.ContainsFunc(c.Fields, func(f field) bool { return f.hurts(c.Kind, h) })
}
