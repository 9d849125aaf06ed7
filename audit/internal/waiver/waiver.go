// Package waiver lets a project accept one finding, in place and with a reason.
//
// In TypeScript, JavaScript and YAML, a waiver is a comment on the finding's
// line, or alone on a line above it:
//
//	// dshlock-ignore member-removed: only called on 0.1.0
//
// JSON and lockfiles keep no comments, so a package.json waives findings in
// itself and in the lockfile beside it by a text that their line holds:
//
//	"dshlock": {"ignore": [{"code": "host-dependency", "on": "dsh-llm", "reason": "bundled"}]}
package waiver

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

var codeInvalid = diag.Waivers.Declare("waiver-invalid",
	"A waiver gives no reason, or names a finding that does not exist or cannot be waived.",
	"Only findings in a project's own code and dependencies can be waived. A refusal never can.")

var codeUnused = diag.Waivers.Declare("waiver-unused",
	"A waiver matches no finding of this run.",
	"Delete it, unless it is for a release of DSH that this run did not look at.")

// retired is a kind of finding that no longer exists. A stored waiver may still name it, and fails nothing.
const retired report.Code = "shape-changed"

// A Waiver accepts the findings of one kind on some lines.
type Waiver struct {
	Code   report.Code
	Reason string
	// At is where the waiver stands.
	At textfile.Place
	// Covers are the lines whose findings it accepts.
	Covers []textfile.Place
}

// A Set is the waivers of a project.
type Set []Waiver

// Apply turns the findings of r that are waived into notes. It returns which
// of the waivers were used.
func (s Set) Apply(r *report.Report) (used []bool) {
	type target struct {
		code report.Code
		at   textfile.Place
	}
	waivers := map[target]int{}
	for i, w := range slices.Backward(s) {
		if _, invalid := w.fault(); !invalid {
			for _, at := range w.Covers {
				waivers[target{w.Code, at}] = i
			}
		}
	}
	used = make([]bool, len(s))
	diag.Revise(r, func(f diag.Finding) []diag.Finding {
		if i, ok := waivers[target{f.Code, f.Place}]; ok {
			used[i], f.Severity, f.Waived = true, report.Note, s[i].Reason
		}
		return []diag.Finding{f}
	})
	return used
}

// Check is [Set.Apply], and then reports the waivers that are wrong or unused.
func (s Set) Check(r *report.Report) {
	if len(s) == 0 {
		return
	}
	var findings []diag.Finding
	for i, used := range s.Apply(r) {
		if fault, invalid := s[i].fault(); invalid {
			findings = append(findings, fault)
		} else if !used {
			findings = append(findings, diag.Warningf(codeUnused, s[i].At, "this waiver of %s matches no finding of this run", s[i].Code).
				Fixf("delete it, unless it is for another release of DSH"))
		}
	}
	diag.Check(r, "waivers", findings...)
}

func (w Waiver) fault() (f diag.Finding, invalid bool) {
	switch kind, known := diag.KindOf(w.Code); {
	case w.Code == retired:
		return diag.Warningf(codeUnused, w.At, "%s is no longer reported", w.Code).Fixf("delete this waiver"), true
	case !known:
		return diag.Errorf(codeInvalid, w.At, "%q is not the code of a finding", w.Code).Fixf("use the code in brackets after the finding; %s lists them", report.Explain), true
	case !kind.Waivable:
		return diag.Errorf(codeInvalid, w.At, "%s cannot be waived", w.Code).Fixf("delete the waiver; %s says what to do", report.Explain.With(string(w.Code))), true
	case w.Reason == "":
		return diag.Errorf(codeInvalid, w.At, "this waiver of %s gives no reason", w.Code).Fixf("say why the finding does not matter, as in `dshlock-ignore %s: REASON`", w.Code), true
	}
	return f, false
}

const marker = "dshlock-ignore"

var comment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s;{}(),])(?://+|/\*+|#+|\*)\s*` + marker + `(?:\s+([^\s:*]*):?(.*))?$`)
})

// InComments finds the waivers in the comments of code or YAML.
func InComments(name string, text []byte) Set {
	if !bytes.Contains(text, []byte(marker)) {
		return nil
	}
	var waivers Set
	placed, number := 0, 0 // the waivers from placed on wait for their line
	for line := range strings.Lines(string(text)) {
		number++
		at := textfile.Place{File: name, Line: number}
		line = strings.TrimSpace(line)
		if strings.Contains(line, marker) {
			// Any kind of space will do, as pasted text may have one that does not break.
			if match := comment().FindStringSubmatch(strings.Join(strings.Fields(line), " ")); match != nil {
				reason, _, _ := strings.Cut(match[2], "*/")
				waivers = append(waivers, Waiver{Code: report.Code(match[1]), Reason: strings.TrimSpace(reason), At: at})
			}
		}
		if !isAllComment(line) {
			for ; placed < len(waivers); placed++ {
				waivers[placed].Covers = []textfile.Place{at}
			}
		}
	}
	return waivers
}

func isAllComment(line string) bool {
	if _, after, closed := strings.Cut(line, "*/"); closed && !strings.HasPrefix(line, "//") && strings.Trim(after, " }") != "" {
		return false
	}
	return slices.ContainsFunc([]string{"//", "/*", "{/*", "*", "# ", "#" + marker}, func(start string) bool { return strings.HasPrefix(line, start) })
}

// InManifest finds the waivers of a package.json.
func InManifest(dir *confined.Dir, manifest *npm.Manifest) (Set, error) {
	rows := manifest.Doc.Get("dshlock", "ignore")
	if rows == nil {
		return nil, nil
	}
	const form = `"ignore" must be a list of {"code", "on", "reason"}`
	if !rows.Is(jsondoc.Array) {
		return nil, rows.Place.Errorf(form)
	}
	texts := map[string][]byte{}
	for _, name := range append(npm.LockfileNames(), npm.ManifestFile) {
		name = path.Join(manifest.Folder, name)
		var err error
		if texts[name], err = dir.ReadText(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	var waivers Set
	for _, row := range rows.Items {
		on := row.Get("on").Str()
		if on == "" {
			return nil, row.Place.Errorf(form)
		}
		waiver := Waiver{Code: report.Code(row.Get("code").Str()), Reason: strings.TrimSpace(row.Get("reason").Str()), At: row.Place}
		for file, text := range texts {
			waiver.Covers = append(waiver.Covers, linesNaming(file, text, on)...)
		}
		waivers = append(waivers, waiver)
	}
	return waivers, nil
}

// linesNaming finds the lines that hold name, and not as the start of a longer one.
func linesNaming(file string, text []byte, name string) []textfile.Place {
	pattern := regexp.MustCompile(regexp.QuoteMeta(name) + `(?:[^\w-]|$)`)
	lines := textfile.StartsOf(text)
	var places []textfile.Place
	for _, match := range pattern.FindAllIndex(text, -1) {
		places = append(places, textfile.Place{File: file, Line: lines.At(match[0])})
	}
	return places
}
