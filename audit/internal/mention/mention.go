// Package mention warns where a project spells, as mere text, a name that a
// move between two commits takes away or changes: an endpoint, a record type, a
// flag, a browser global, an environment variable, a CSS class or token, a
// stored file, an event, a folder of the Harness, or its version.
//
// One rule serves every kind and every language. Text proves no use, so each
// finding is a warning. What changed is worked out once for a pair of commits,
// from the files that differ between them.
package mention

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/memo"
	"github.com/dshlock/dshlock/lock/files/cache"
)

var codeRemoved = diag.Uses.Declare("name-removed",
	"The project spells an endpoint, event, record type, flag, global, variable, CSS name or folder that is gone.",
	"The name is found as text, in any language, so this is a warning: the line may mean something else. It is",
	"reported once for each file, and never in a comment, a test or a document.")

var codeChanged = diag.Uses.Declare("name-changed",
	"The project spells an endpoint with other arguments, a record type with another shape, a stored file with another version, or the version being left.",
	"The name is found as text, in any language, so this is a warning. An endpoint is not reported where",
	"the lines around it already have the new arguments.")

// A change is what a move does to one name.
type change struct {
	// Kind is the noun of one of the kinds.
	Kind, Name string
	// How goes on from the name, as in "takes other arguments". It is empty for a name that is gone.
	How string
	// Effect says what comes of it, and Fix what to do.
	Effect, Fix string
	Quotes      []report.Related
	// Fields are the places inside that changed. If there are any, only text that they hurt is reported.
	Fields []field
}

// differences are what is kept in the cache for a pair of commits.
type differences struct {
	Changes []change
	// Reshaped gives the changed fields of each record type that changed shape while the Session format kept its number.
	Reshaped map[string][]string
}

// A Move holds the names that differ between two commits.
type Move struct {
	from, to *resolve.Release
	store    *cache.Cache
	differences
	// names are all that the later commit has, by their key in the cache. They are read when first needed.
	names memo.Map[cache.Key, []string]
	// doubt says why there may be more.
	doubt error
}

// Between compares two commits. What cannot be read of them makes the check incomplete.
func Between(ctx context.Context, store *cache.Cache, from, to *resolve.Release) *Move {
	m := &Move{from: from, to: to, store: store}
	if from.Commit.Tree == to.Commit.Tree {
		return m
	}
	key := cache.NewKey("names that changed", from.Commit.ID, from.Commit.Tree.String(), to.Commit.ID, to.Commit.Tree.String())
	kept, err := cache.Memo(store, key, func() (differences, error) {
		written, writtenErr := m.writtenChanges(ctx)
		onWire, wireErr := m.wireChanges()
		records, reshaped := m.recordChanges()
		m.differences = differences{slices.Concat(onWire, records, m.formatChanges(), written), reshaped}
		return m.differences, cmp.Or(writtenErr, wireErr, m.unreadable(), ctx.Err())
	})
	if m.doubt = err; err == nil {
		m.differences = kept
	}
	return m
}

func (m *Move) unreadable() error {
	if reason := cmp.Or(m.from.Unreadable(), m.to.Unreadable()); !reason.IsZero() {
		return errors.New(reason.String())
	}
	return nil
}

func (c change) term() spelled.Term { return spelled.Term{Name: c.Name, Form: kindOf(c.Kind).form} }

// Terms returns what to search the project for.
func (m *Move) Terms() []spelled.Term { return lists.Map(m.Changes, change.term) }

// AddTo adds the check "names" to a report, unless no name changed. It leaves
// out what the report says already.
func (m *Move) AddTo(ctx context.Context, r *report.Report, p *project.Survey, found *spelled.Found) {
	if len(m.Changes) == 0 && m.doubt == nil {
		return
	}
	doubt := cmp.Or(m.doubt, errors.Join(found.Unread[:min(1, len(found.Unread))]...))
	said := map[string][]byte{}
	for _, f := range r.Findings {
		said[f.File] = append(said[f.File], f.Message+"\n"...)
	}
	var findings []diag.Finding
	for _, c := range m.Changes {
		hits := slices.DeleteFunc(slices.Clone(found.Hits[c.term()]), func(h spelled.Hit) bool {
			return bytes.Contains(said[h.File], []byte(c.Name)) || !c.concerns(h)
		})
		op, mayBeOwn := map[string]project.Op{record: project.Record, event: project.Listen}[c.Kind]
		if len(hits) == 0 || mayBeOwn && p.Own.Declares(&project.Ref{Op: op, Name: c.Name}) {
			continue
		}
		if c.How == "" {
			still, err := m.stillHas(ctx, c)
			if doubt = cmp.Or(doubt, err); still || err != nil {
				continue
			}
		}
		for _, inFile := range lists.GroupBy(hits, func(h spelled.Hit) string { return h.File }) {
			findings = append(findings, m.finding(c, inFile))
		}
	}
	findings = diag.Unreported(r.Findings, findings)
	diag.Sort(findings)
	var reason report.Text
	if doubt != nil {
		reason = report.Textf("not every name that the project spells could be compared: %v", doubt)
	}
	diag.CheckOrSkip(r, "names", reason, findings...)
}

// finding words a change for the hits of one file.
func (m *Move) finding(c change, hits []spelled.Hit) diag.Finding {
	code, how := codeChanged, c.How
	if how == "" {
		code, how = codeRemoved, "is gone"
	}
	f := diag.Warningf(code, hits[0], "the %s %s %s in %s, so %s", c.Kind, c.Name, how, m.to.Name, cmp.Or(c.Effect, kindOf(c.Kind).effect)).Quoting(c.Quotes...)
	hurting := lists.Filter(c.Fields, func(f field) bool {
		return slices.ContainsFunc(hits, func(h spelled.Hit) bool { return f.hurts(c.Kind, h) })
	})
	f = f.With(slices.Compact(lists.Map(hurting, func(f field) string { return "changed: " + f.Text }))...)
	if lines := lists.Map(hits[1:], func(h spelled.Hit) string { return strconv.Itoa(h.Line) }); lines != nil {
		f = f.With(fmt.Sprintf("also on %s of this file: %s", diag.Counted(len(lines), "more line"), diag.Some(lines, 10)))
	}
	advice := strings.Join(lists.Unique(lists.Map(hurting, field.advice)), "; ")
	return f.Fixf("%s", cmp.Or(c.Fix, advice, "do without it, or see what took its place in the Harness's file above"))
}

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
	return lists.Find(kinds(), func(k kind) bool { return k.noun == noun })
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
