package boot

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/loader"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/npm"
)

var (
	codeFault = diag.Boot.Declare("boot-fault", "In a real boot, a row or a bundle failed, was refused by the gate or waited for ever, or no turn was answered.",
		"It is a warning where the row started, and only something that it started has failed.")
	codeReleaseFault = diag.Boot.Declare("release-fault", "A row of the Harness does not start even with no plugin, so it was turned off.")
)

// blameLayer gives a finding to the owner of a layer that is kept, or for a negative index to the profile.
func (t *trial) blameLayer(index int, e *event) {
	switch {
	case index < 0:
		t.blame(t.own, report.Place{}, e, "mend the profile's dsh.profile.bundles, as this happens with no plugin and no patch")
	case t.kept[index].bundle != "":
		t.blame(t.kept[index].owner, report.Place{}, e, "update or mend "+t.kept[index].bundle+", or take it out of the profile's dsh.profile.bundles")
	case filepath.Base(t.kept[index].file) == loader.PatchFile:
		t.blame(t.kept[index].owner, report.Place{File: loader.PatchFile}, e, "mend this patch")
	default:
		t.blame(t.own, report.Place{}, e, "remove the copies of the Harness's packages from the profile's node_modules, as they win over its own; a plugin must list them as peers")
	}
}

// fixes has the next step for a row in each state.
var fixes = map[string]string{
	refused:  "update the plugin; its author can widen its range of the Harness's versions",
	waiting:  "add a plugin that provides the service, or take it out of the plugin's inject",
	replaced: "give one of the two rows another id",
}

// blame adds a finding to a subject: at its topmost frame in the event's stack trace, or else at a given place.
func (t *trial) blame(s *subject, at report.Place, e *event, fix string) {
	at.File = cmp.Or(at.File, npm.ManifestFile)
	if s.dir != "" {
		asURL := (&url.URL{Path: filepath.ToSlash(s.dir)}).EscapedPath()
		frames := regexp.MustCompile(`(?:` + regexp.QuoteMeta(s.dir) + `|` + regexp.QuoteMeta(asURL) + `)[/\\]([^:()'"\n]+):(\d+)`)
		for _, m := range slices.Backward(frames.FindAllStringSubmatch(e.Trace, -1)) {
			if name, err := url.PathUnescape(filepath.ToSlash(m[1])); err == nil && !strings.Contains(name, modules+"/") {
				at = report.Place{File: name}
				at.Line, _ = strconv.Atoi(m[2])
			}
		}
	}
	f := diag.Errorf(codeFault, at, "%s", t.describe(e)).Fixf("%s", cmp.Or(fix, fixes[e.State], "update or mend the plugin"))
	if e.State == partial {
		f = f.As(report.Warning)
	} else if s.about.State == "" {
		s.about.State = cmp.Or(map[string]string{refused: refused, waiting: waiting}[e.State], failed)
	}
	s.findings = append(s.findings, f)
}

// describe words an event, with the user's paths in place of the scratch home's.
func (t *trial) describe(e *event) string {
	cause := strings.Join(strings.Fields(strings.TrimPrefix(e.Cause, "dsh: ")), " ")
	for _, s := range t.subjects {
		if s.dir != "" {
			cause = strings.NewReplacer("file://"+s.dir, s.about.Path, s.dir, s.about.Path).Replace(cause)
		}
	}
	cause = strings.ReplaceAll(cause, t.home.Dir, "$DSH_HOME")
	what := "row " + cmp.Or(e.ID, e.Name)
	if e.Bundle != "" {
		what = "bundle " + e.Bundle
	}
	format := map[string]string{
		failed: "%s failed: %.500s", refused: "%s is refused by the gate: %.500s", waiting: "%s waits for ever for the service %s",
		replaced: "%s is lost: %s", partial: "a part of %s failed: %.500s",
	}[e.State]
	return fmt.Sprintf(cmp.Or(format, "the boot stops: %.500[2]s"), what, cause)
}

// report returns the result of a trial that has ended.
func (t *trial) report() *report.Report {
	r := &report.Report{Version: t.version}
	r.Several, r.Outcome = &report.Several{}, report.Boots
	started := map[*subject]bool{}
	for _, e := range t.last.rows {
		if s, row := t.ownerOf(e); s != nil {
			if started[s] = true; e.State == partial {
				t.blame(s, row.At.Place, e, "")
			}
		}
	}
	var findings []diag.Finding
	if len(t.own.findings) > 0 && !slices.Contains(t.subjects, t.own) {
		t.subjects = append(t.subjects, t.own)
	}
	for _, s := range t.subjects {
		isLayer := slices.ContainsFunc(t.layers, func(l layer) bool { return l.owner == s })
		if !isLayer && !started[s] && len(s.findings) == 0 && s.about.Verdict == "" {
			continue // a library, or a plugin that no row loads
		}
		if (len(s.rows) > 0 || s.mustRun) && !started[s] && s.isPlugin() && t.last.stop == nil {
			s.about.State = cmp.Or(s.about.State, disabled)
		}
		row := s.verdict(t.last.stop == nil)
		if r.Several.Projects = append(r.Several.Projects, row); row.Verdict == report.CouldNotTell {
			diag.Skipf(r, "boot of "+row.Name, "%s", row.Cause)
		}
		for _, f := range s.findings {
			f.File = path.Join(s.about.Path, f.File)
			findings = append(findings, f)
		}
	}
	if t.first.stop != nil {
		r.Outcome = report.Stops
	} else if diag.Count(findings, report.Error) > 0 {
		r.Outcome = report.Degraded
	}
	for _, e := range t.baseline.Faults {
		findings = append(findings, diag.Notef(codeReleaseFault, report.Place{}, "with no plugin at all, %s", t.describe(e)))
	}
	diag.Check(r, "boot", findings...)
	for _, id := range t.off {
		r.Several.Patch = append(r.Several.Patch, "- id: "+strconv.Quote(id), "  disabled: true")
	}
	return r
}

// verdict returns the subject's row. Without a fault of its own, it has loaded only if a turn was answered in the end.
func (s *subject) verdict(answered bool) report.Project {
	p, own := s.about, &report.Report{}
	diag.Sort(s.findings)
	diag.Check(own, "boot", s.findings...)
	switch {
	case p.Verdict != "": // it could not be added to the profile
	case own.Stops():
		p.Verdict = report.Breaks
	case !answered:
		p.Verdict, p.Cause = report.CouldNotTell, report.Textf("the Harness stops with or without it")
	case s.mustRun && p.State == disabled:
		p.Verdict, p.Cause = report.CouldNotTell, report.Textf("its patch inserts no row that is on, so its code was not run")
	case len(s.findings) > 0:
		p.Verdict, p.State = report.MayBreak, loaded
	default:
		p.Verdict, p.State = report.Fine, cmp.Or(p.State, loaded)
	}
	if p.Verdict == report.CouldNotTell {
		own.Checks[0].Status, own.Checks[0].Reason = report.Skipped, p.Cause
	} else if len(s.findings) > 0 {
		p.Cause = report.Textf("%s: %s", s.findings[0].Place, s.findings[0].Message)
	}
	p.Status, p.Checks, p.Findings = own.Status(), own.Checks, own.Findings
	return p
}
