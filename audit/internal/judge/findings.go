package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// longLine is the column past which a line is taken for minified code.
const longLine = 400

// findings collects what the rules say, and weighs it by where it was found.
type findings struct {
	all []placedFinding
}

type placedFinding struct {
	report.Finding
	file *project.File
}

func (fs *findings) add(ref *project.Ref, said ...report.Finding) {
	for _, f := range said {
		switch {
		case f.Code == "":
			continue
		case ref.Root().Presumed:
			f = soften(f, "nothing injects "+ref.Root().Name+", so this may be another kind of context")
		case ref.Field == "dsh.client.inject":
			f = soften(f, "the browser's loader does not act on this list")
		case ref.Optional && ref.Op != project.Call && ref.Op != project.New:
			f = soften(f, "the project allows for its absence")
		case !isImport(ref) && (ref.File.Test || ref.Root().File.Test) || ref.Op == project.Row && ref.File.Test:
			f = soften(f, "in a test, this may be a mock")
		}
		if f.Severity == report.Error {
			f.Breaks = cmp.Or(f.Breaks, stageOf(ref))
		}
		if ref.Mirror != "" {
			f = f.With("the project's own " + ref.Mirror + " describes it here, which hides the change from the compiler")
		}
		fs.all = append(fs.all, placedFinding{f, ref.File})
	}
}

// list returns each finding once. What build output only repeats of its
// package's source is left out: the next build mends it.
func (fs *findings) list() (list []report.Finding) {
	type key struct {
		where        string
		line, column int
		message      string
	}
	inSource := map[key]bool{}
	for _, f := range fs.all {
		if !f.file.Built && !f.file.Test {
			inSource[key{where: f.file.Package, message: f.Message}] = true
		}
	}
	seen := map[key]int{}
	for _, f := range fs.all {
		if f.file.Built {
			if inSource[key{where: f.file.Package, message: f.Message}] {
				continue
			}
			f.Finding = f.With("this is build output: if its source is already mended, build again")
		}
		at := key{where: f.File, line: f.Line, message: f.Message}
		if f.Column > longLine {
			at.column = f.Column // one line of a minified file holds many places
		}
		i, repeated := seen[at]
		if !repeated {
			seen[at], list = len(list), append(list, f.Finding)
			continue
		}
		edits := list[i].Editing(f.Edits...).Edits
		if f.Severity == report.Error {
			list[i] = f.Finding
		}
		list[i].Edits = edits
	}
	// That a declaration changed is no news on a line with a break.
	broken := map[textfile.Place]bool{}
	for _, f := range list {
		broken[f.Place] = broken[f.Place] || f.Code != codeDeclarationChanged
	}
	list = slices.DeleteFunc(list, func(f report.Finding) bool { return f.Code == codeDeclarationChanged && broken[f.Place] })
	report.Sort(list)
	return list
}

// soften makes an error a warning, and says why.
func soften(f report.Finding, why string) report.Finding {
	if f.Severity != report.Error {
		return f
	}
	f.Breaks = ""
	return f.As(report.Warning).With(excuse + why)
}

const excuse = "not an error: "

// harden makes an error of a finding that the compiler confirms.
func harden(f report.Finding) report.Finding {
	f.Details = slices.DeleteFunc(slices.Clone(f.Details), func(line string) bool { return strings.HasPrefix(line, excuse) })
	f.Breaks = report.Build
	return f.As(report.Error)
}

func (t *trial) wasAndNow(before, after []harness.Decl) []report.Related {
	return slices.Concat(t.from.Quote("was", before), t.to.Quote("now", after))
}
