package advice

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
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

// renaming returns the edit that has u use a new name, and keeps any variable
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

// certainHome returns the specifier to which a lost import can be moved with no
// other change, or "". Several will do if they export one and the same declaration.
func certainHome(pass *analysis.Pass, name *project.Ref) string {
	before := pass.From.Resolve(name)
	if len(before.Declarations()) == 0 || !pass.To.Resolve(name).Missing() && !pass.To.Resolve(name.Of).Missing() || name.Optional || pass.Project.Own.Declares(name) {
		return ""
	}
	home, declared := "", textfile.Place{}
	for _, specifier := range MovedTo(pass, name) {
		now := pass.To.Export(specifier, name.Name)
		if !slices.Equal(now.Signatures(), before.Signatures()) {
			continue
		}
		at := now.Decls[0].Place()
		if home != "" && at != declared {
			return ""
		}
		if p, _ := pass.To.Package(specifier); home == "" || strings.HasPrefix(at.File, p.Dir+"/") && npm.PackageOf(home) != p.Name {
			home, declared = specifier, at
		}
	}
	return home
}

// MovingImports returns the edits that take the names of one import statement
// from where they are now, and list those packages in the manifest. The names
// that have no certain home stay.
func MovingImports(pass *analysis.Pass, module *project.Ref) (edits []report.Edit) {
	s := sourceOf(pass, module.File)
	span, _, ok := s.spanOf(module.At, module.Name)
	if !ok || s.tokens == nil {
		return nil
	}
	at := slices.IndexFunc(s.imports, func(i ts.Import) bool { return i.Token == s.tokenAt(span.Start) })
	if at < 0 {
		return nil
	}
	statement, homes, moving := s.imports[at], []string{}, map[string][]ts.Binding{}
	var leaving []ts.Binding
	for _, name := range pass.Steps(module) {
		of, binding := s.bindingAt(s.tokenAt(name.At.Span.Start))
		home := certainHome(pass, name)
		if of != &s.imports[at] || home == "" || slices.Contains(moving[home], binding) {
			continue
		}
		rows, ok := listing(pass, module, home)
		if !ok {
			continue
		}
		if moving[home] == nil {
			homes, edits = append(homes, home), append(edits, rows...)
		}
		moving[home], leaving = append(moving[home], binding), append(leaving, binding)
	}
	if len(leaving) > 0 && len(leaving) == len(statement.Names) {
		leaving = slices.DeleteFunc(leaving, func(b ts.Binding) bool { return slices.Contains(moving[homes[0]], b) })
		edits, homes = append(edits, s.Replace(span, homes[0])), homes[1:]
	}
	for _, home := range homes {
		edits = append(edits, s.splitting(statement, moving[home], leaving, home)...)
	}
	return edits
}

// splitting returns the edits that take some names out of an import statement, into a new
// one above it. leaving holds these names, and those that go to other statements.
func (s *source) splitting(statement ts.Import, names, leaving []ts.Binding, specifier string) (edits []report.Edit) {
	f := s.tokens
	first := f.Match(statement.Token-2) - 1 // the braces end before "from"
	for first > 0 && !f.Is(first, "import") && !f.Is(first, "export") {
		first--
	}
	// The last names of a plain list take the comma before them, so that none is left at its end.
	last, closing := len(statement.Names), statement.Token-2
	if list := s.Text[f.Tokens[f.Match(closing)].Start:f.Tokens[closing].Start]; !bytes.ContainsAny(list, "/\n") && !f.Is(closing-1, ",") {
		for last > 0 && slices.Contains(leaving, statement.Names[last-1]) {
			last--
		}
	}
	var entries []string
	for _, name := range names {
		start, end := name.Token, name.Token
		if f.Is(start-1, "type") {
			start--
		}
		if f.Is(end+1, "as") {
			end += 2
		}
		span := textfile.Span{Start: int(f.Tokens[start].Start), End: int(f.Tokens[end].End)}
		entries = append(entries, string(s.Text[span.Start:span.End]))
		switch {
		case slices.Contains(statement.Names[last:], name) && f.Is(start-1, ",") && statement.Names[last-1].Token > f.Match(closing):
			span.Start = int(f.Tokens[start-1].Start)
		case f.Is(end+1, ","):
			span = s.withItsSpace(textfile.Span{Start: span.Start, End: int(f.Tokens[end+1].End)})
		default:
			span = s.withItsSpace(span)
		}
		edits = append(edits, s.Replace(span, ""))
	}
	head, quote := f.Text(first), f.Text(statement.Token)[:1]
	if f.Is(first+1, "type") && f.Is(first+2, "{") {
		head += " type"
	}
	text := head + " { " + strings.Join(entries, ", ") + " } from " + quote + specifier + quote
	if f.Is(statement.Token+1, ";") || first > 0 && !f.Tokens[first].Newline {
		text += ";"
	}
	return append(edits, s.InsertBefore(int(f.Tokens[first].Start), text))
}

// withItsSpace widens a span to its whole line if it is alone there, and else over the blanks after it.
func (s *source) withItsSpace(span textfile.Span) textfile.Span {
	before, after := bytes.TrimRight(s.Text[:span.Start], " \t"), bytes.TrimLeft(s.Text[span.End:], " \t")
	if rest, endsLine := bytes.CutPrefix(bytes.TrimPrefix(after, []byte("\r")), []byte("\n")); endsLine && bytes.HasSuffix(before, []byte("\n")) {
		return textfile.Span{Start: len(before), End: len(s.Text) - len(rest)}
	}
	return textfile.Span{Start: span.Start, End: len(s.Text) - len(after)}
}

// listing returns the edits that add a specifier's package to each section of
// the manifest that lists the package of an import. It reports false if they cannot be made safely.
func listing(pass *analysis.Pass, module *project.Ref, specifier string) (edits []report.Edit, ok bool) {
	p, _ := pass.To.Package(specifier)
	for _, row := range pass.Named(project.Dependency, npm.PackageOf(module.Name)) {
		beside := func(other *project.Ref) bool { return other.File == row.File && other.Field == row.Field }
		if row.File.Package != module.File.Package || strings.HasPrefix(row.Field, "dsh.") || slices.ContainsFunc(pass.Named(project.Dependency, p.Name), beside) {
			continue
		}
		s := sourceOf(pass, row.File)
		installs := row.Field == npm.Dependencies || row.Field == npm.OptionalDependencies
		if s == nil || pass.To.Name != p.Version || pass.Project.Own.Redirects(row.Name) || installs && loader.IsPeer(pass.To, p) {
			return nil, false
		}
		// Every import that moves to the package gives the same edit, so the row is added once.
		manifest, _ := jsondoc.ParseLenient(s.Name, s.Text) // it was read before
		var before *jsondoc.Value
		for _, before = range manifest.Get(row.Field).Members() {
			if before.Key > p.Name {
				break
			}
		}
		if before == nil {
			return nil, false
		}
		edits = append(edits, s.InsertBefore(int(before.Start), strconv.Quote(p.Name)+": "+strconv.Quote(p.Version)+","))
	}
	return edits, true
}
