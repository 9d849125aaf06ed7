package advice

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A source is a file of the project that may be edited. Only code has tokens.
type source struct {
	*edit.File
	tokens  *ts.File
	imports []ts.Import
}

// sourceOf returns a file to edit, or nil. What a build makes is never edited.
func sourceOf(pass *analysis.Pass, file *project.File) *source {
	type key struct{ file *project.File }
	files := analysis.Cached(pass, key{}, func() *edit.Files { return edit.In(pass.Project.Dir) })
	return analysis.Cached(pass, key{file}, func() *source {
		if file.Built || resolve.IsBundle(file) || files.Open(file.Name) == nil {
			return nil
		}
		s := &source{File: files.Open(file.Name)}
		if ts.IsCode(file.Name) {
			if s.tokens, _ = ts.Tokenize(file.Name, s.Text); s.tokens == nil {
				return nil
			}
			if module, err := s.tokens.Module(); err == nil {
				s.imports = module.Imports
			}
		}
		return s
	})
}

// spanOf returns where a site spells a name, with or without quotes around it.
func (s *source) spanOf(at textfile.Site, name string) (span textfile.Span, quoted, ok bool) {
	span = at.Span
	if s == nil || at.File != s.Name || span.End > len(s.Text) {
		return span, false, false
	}
	if span.End-span.Start == len(name)+2 {
		span.Start, span.End = span.Start+1, span.End-1
	}
	quoted = span.Start > 0 && slices.Contains([]byte("'\"`"), s.Text[span.Start-1])
	return span, quoted, string(s.Text[span.Start:span.End]) == name
}

// tokenAt returns the token that holds the byte at an offset.
func (s *source) tokenAt(offset int) int {
	i, _ := slices.BinarySearchFunc(s.tokens.Tokens, offset, func(token ts.Token, offset int) int { return int(token.End) - 1 - offset })
	return i
}

// bindingAt returns the import statement that has a token as one of its names in braces, and that name.
func (s *source) bindingAt(token int) (*ts.Import, ts.Binding) {
	for i, statement := range s.imports {
		for _, binding := range statement.Names {
			if binding.Token == token && binding.Name != "default" && binding.Name != "*" {
				return &s.imports[i], binding
			}
		}
	}
	return nil, ts.Binding{}
}

// renaming returns the edit that has u analysis.Use a new name, and keeps any variable
// that is named after the old one. There is none where the line may be meant
// for something else, or for both commits.
func renaming(pass *analysis.Pass, u analysis.Use, name string) []report.Edit {
	// Sessions that were written before keep the old type of record.
	if u.Optional || u.Mirror != "" || u.Op == project.Record || u.Doubt() != project.Proved || pass.Project.Own.Declares(u.Ref) {
		return nil
	}
	s := sourceOf(pass, u.File)
	span, quoted, ok := s.spanOf(u.At, u.Name)
	if !ok {
		return nil
	}
	if quoted || s.tokens == nil {
		return []report.Edit{s.Replace(span, name)}
	}
	f, i := s.tokens, s.tokenAt(span.Start)
	statement, _ := s.bindingAt(i)
	startsEntry := f.Is(i-1, "{") || f.Is(i-1, ",")
	switch {
	case statement != nil && !f.Is(i+1, "as"):
		name += " as " + u.Name
	case statement != nil, f.IsProperty(i):
	case u.Op != project.Member && u.Op != project.Literal:
		return nil
	case startsEntry && f.Is(i+1, ":"), (startsEntry || f.Is(i-1, "async")) && f.Is(i+1, "(") && u.Op == project.Literal:
	case startsEntry && (f.Is(i+1, ",") || f.Is(i+1, "}") || f.Is(i+1, "=")):
		name += ": " + u.Name
	default:
		return nil
	}
	return []report.Edit{s.Replace(span, name)}
}
