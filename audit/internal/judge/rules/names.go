package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

var codeEventRemoved = diag.Uses.Declare("event-removed",
	"The project listens to, or emits, an event that the commit does not declare, or that it does not forward to `ctx.remote.$on`.",
	"Nothing fails when the code runs: the listener is never called. Only names in the Harness's own",
	"namespaces are checked, such as `session/…`. To support two commits, listen to both names in the same",
	"file, which makes this a warning.")

var codeRecordRemoved = diag.Uses.Declare("record-removed",
	"The project tests for, or writes, a type of Session record that the commit does not have.",
	"Code that folds such records finds none, and gives empty results without an error. Keep the line, with a",
	"waiver, if it must go on reading Sessions that an older Harness wrote.")

var codeSlotRemoved = diag.Uses.Declare("slot-removed",
	"The project fills or draws a slot of the browser's interface that the commit does not declare.",
	"`slots.inject` waits for the slot to be declared, so the component never appears.")

func missingEvent(pass *analysis.Pass, u analysis.Use) {
	switch {
	case isUndeclared(pass, u) && u.Op == project.Listen:
		d := missing(pass, u, codeEventRemoved, "event", "this listener falls silent")
		if !d.Held && !u.Lost() && len(u.Args) > 0 && realListeners(pass)[u.Args[0].At] {
			d.Unknown = "its listener hears one of the Harness's events too, so it may be a guess beside the real one"
		}
		pass.Report(d)
	case isUndeclared(pass, u):
		d := missing(pass, u, codeEventRemoved, "event", "nothing in the Harness hears it")
		if !d.Held && !u.Lost() {
			d.Unknown = "it may be meant for other plugins"
		}
		pass.Report(d)
	case strings.HasPrefix(u.Field, "$") && u.After.Found() && isWithheld(pass, u.Name):
		f := diag.Findingf(codeEventRemoved, u.At, "%s does not forward the event '%s' to the browser, so this listener is never called", pass.To.Name, u.Name).
			Fixf("listen on the Host, and pass on what the browser needs; API_REMOTE_FORWARDED_EVENTS lists what is forwarded")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Ignored, Held: true})
	}
}

// realListeners returns where the functions are written that listen to an event of the commit.
func realListeners(pass *analysis.Pass) map[textfile.Site]bool {
	type key struct{}
	return analysis.Cached(pass, key{}, func() map[textfile.Site]bool {
		sites := map[textfile.Site]bool{}
		for _, ref := range pass.Project.Refs {
			if ref.Op == project.Listen && len(ref.Args) > 0 && pass.To.Resolve(ref).Found() {
				sites[ref.Args[0].At] = true
			}
		}
		return sites
	})
}

// isWithheld reports whether the Host is known to keep one of its events from the browser.
func isWithheld(pass *analysis.Pass, event string) bool {
	forwarded := pass.To.API().Events
	return forwarded != nil && !slices.ContainsFunc(forwarded, func(e wire.Event) bool { return e.Name == event })
}

// missingRecord reports a string only if it is known to be meant for a record. Other
// things have a "type" of this form, such as files and the frames of a connection.
func missingRecord(pass *analysis.Pass, u analysis.Use) {
	if !isUndeclared(pass, u) {
		return
	}
	proved := u.Lost() || slices.ContainsFunc(u.Subjects, func(subject *project.Ref) bool { return takesRecordTypes(pass, subject) })
	if !proved && !isAmongRecords(pass, u) {
		return
	}
	consequence, mayBeOwn := "new Sessions never hold one", !pass.To.Spells(u.Name) || isListed(pass.To, u.Name)
	if slices.ContainsFunc(u.Subjects, func(subject *project.Ref) bool { return subject.Name == "append" }) {
		// The Harness loads only the types in that set, to which a plugin may add.
		consequence, mayBeOwn = "it may refuse to load a Session that holds one", len(pass.Named(project.Member, "KNOWN_SESSION_EVENT_TYPES")) > 0
	}
	d := missing(pass, u, codeRecordRemoved, "record type", consequence)
	if !proved {
		d.Unknown = "the value is tested for other record types, but is not seen to come from the Harness"
	} else if !d.Held && !u.Lost() && mayBeOwn {
		d.Unknown = "the Harness is not seen ever to have had it, so it may be a plugin's, or a guess beside the real ones"
	}
	pass.Report(d)
}

// takesRecordTypes reports whether ref is the "type" of what has the envelope of a record, or a method of a Session.
func takesRecordTypes(pass *analysis.Pass, ref *project.Ref) bool {
	t := pass.To.Resolve(ref)
	return t.Found() && ref.Doubt().Settles() &&
		(ref.Name == "type" && t.Among().Get("seq").Present() && t.Among().Get("data").Present() || slices.Contains(t.Among().Types, "Session"))
}

// isAmongRecords reports whether u's string is compared with a value that is also compared with a declared record type.
func isAmongRecords(pass *analysis.Pass, u analysis.Use) bool {
	type subject struct {
		file  *project.File
		index int
	}
	return u.Index != 0 && analysis.Grouped(pass, func(ref *project.Ref) (key subject) {
		if ref.Op == project.Record && pass.To.Resolve(ref).Found() {
			key = subject{ref.File, ref.Index}
		}
		return key
	})[subject{u.File, u.Index}] != nil
}

func missingSlot(pass *analysis.Pass, u analysis.Use) {
	switch {
	case u.Field != project.RegisterFactory && isUndeclared(pass, u):
		d := missing(pass, u, codeSlotRemoved, "slot", "what fills it is never drawn")
		if !d.Held && !u.Lost() {
			d.Unknown = "another plugin may declare it"
		}
		pass.Report(d)
	case u.Lost() || misspelt(pass, u) != "": // any other name makes a factory of the project's own
		pass.Report(missing(pass, u, codeSlotRemoved, "component factory", "the Harness never draws this one"))
	}
}

// isUndeclared reports whether the commit lacks an event, a record type or a slot that only the Harness would
// declare: the earlier commit did, or the name is in one of the Harness's namespaces or misspells one of its own.
func isUndeclared(pass *analysis.Pass, u analysis.Use) bool {
	end := strings.IndexAny(u.Name, "/.")
	return u.Lost() || misspelt(pass, u) != "" || u.After.Missing() && end > 0 &&
		slices.ContainsFunc(u.After.Among().Symbols, func(s harness.Symbol) bool { return strings.HasPrefix(s.Name, u.Name[:end+1]) })
}

// missing returns the diagnostic for a name that the commit lacks.
func missing(pass *analysis.Pass, u analysis.Use, code report.Code, noun, consequence string) analysis.Diagnostic {
	f := diag.Findingf(code, u.At, "%s has no %s '%s', so %s", pass.To.Name, noun, u.Name, consequence)
	if u.Lost() {
		f = diag.Findingf(code, u.At, "the %s '%s' is gone in %s, so %s", noun, u.Name, pass.To.Name, consequence).
			Quoting(pass.From.Quote("was", u.Before.Decls)...)
	}
	d := replaced(pass, u, f)
	if meant := misspelt(pass, u); meant != "" {
		// To use the right name too is no way to serve several commits: the wrong one still waits or throws.
		if d.Held, d.Finding = true, d.Fixf("check the name; the nearest that %s has is %s", pass.To.Name, meant); u.Op != project.Listen {
			d.Alternative = nil
		}
	}
	return d
}

// replaced returns the diagnostic, with its next step, for a finding about a name that the commit lacks.
func replaced(pass *analysis.Pass, u analysis.Use, f diag.Finding) analysis.Diagnostic {
	d := analysis.Diagnostic{Finding: f, Effect: analysis.Ignored}
	if u.Op == project.Inject || u.Op == project.Service {
		d.Effect = analysis.Fails
	}
	if pass.To == nil {
		return d
	}
	kind := map[project.Op]string{project.Listen: "event", project.Emit: "event", project.Record: "record", project.Slot: "slot"}[u.Op]
	return advice.Replace(pass, u, d, report.Textf("do without it; %s lists what there is", report.ListKind.With(pass.To.Name, cmp.Or(kind, "service"))))
}

var codeServiceRemoved = diag.Uses.Declare("service-removed",
	"The project injects or reads a service that the commit does not have on that side.",
	"A plugin that injects a missing service waits for ever; `ctx.name` throws, and `ctx.get('name')` gives",
	"`undefined`. Another plugin may provide the service, so this is an error only where the other commit of",
	"a comparison has it, or its name is one slip from a real one, and the project does not test for it. A service that the project provides itself is",
	"not checked.")

var codeInjectGrouped = diag.Uses.Declare("inject-grouped",
	"A plugin's `inject` has the form `{required: […], optional: […]}`, which the Harness's cordis does not know.",
	"Each key of the object names a service, so the plugin never starts.")

func missingService(pass *analysis.Pass, u analysis.Use) {
	consequence := map[project.Op]string{project.Service: "reading it throws", project.Inject: "what injects it waits for ever", project.Lookup: "this gives undefined"}[u.Op]
	switch {
	case !u.After.Missing():
	case u.Op == project.Inject && u.Field != "":
		f := diag.Findingf(codeInjectGrouped, u.At, "cordis takes the key %s of inject for a service, and waits for it for ever", u.Name).
			Fixf("list only what the plugin needs; for a service that it can do without, call ctx.inject or ctx.get")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Fails})
	case u.Lost() || misspelt(pass, u) != "" && u.Doubt().Settles() && !mayMount(pass, resolve.NamespaceOf(u.Ref)):
		pass.Report(missing(pass, u, codeServiceRemoved, "service", consequence))
	case u.Op == project.Service && !project.IsObjectMember(u.Name) && injectsOnlyOthers(pass, u.Name):
		d := missing(pass, u, codeServiceRemoved, "service", consequence)
		d.Unknown = "another plugin may add it to every context"
		pass.Report(d)
	case u.Op == project.Inject && !mayMount(pass, resolve.NamespaceOf(u.Ref)):
		// Other plugins provide services too. So it is enough to say this once, where the plugin waits.
		f := diag.Findingf(codeServiceRemoved, u.At, "%s has no service '%s', so %s, unless another plugin provides it", pass.To.Name, u.Name, consequence)
		pass.Report(advice.Replace(pass, u, analysis.Diagnostic{Finding: f, Effect: analysis.Advisory},
			report.Textf("install the plugin that provides it, or do without it; %s lists the services", report.ListKind.With(pass.To.Name, "service"))))
	}
}

// injectsOnlyOthers reports whether the project injects services, but not that one. One that injects none leaves it to its callers.
func injectsOnlyOthers(pass *analysis.Pass, service string) bool {
	type injects bool
	return len(pass.Named(project.Inject, service)) == 0 &&
		len(analysis.Grouped(pass, func(ref *project.Ref) injects { return ref.Op == project.Inject })) > 0
}

// mayMount reports whether the project may supply a Remote namespace itself.
func mayMount(pass *analysis.Pass, namespace string) bool {
	return namespace != "" && (pass.Project.Own.Covers(&project.Ref{Op: project.Service, Name: namespace}) || len(pass.Named(project.Member, "$mount")) > 0)
}

// minTelling is the length from which two names that differ by one slip are hardly ever both meant.
const minTelling = 5

// misspelt returns the name of the Harness's that u's own is one slip away from, or "".
// A name that the earlier commit, the project or another table of the Harness has is no slip.
func misspelt(pass *analysis.Pass, u analysis.Use) string {
	if !u.After.Missing() || u.Lost() || isListed(pass.To, u.Name) || pass.Project.Own.Declares(u.Ref) {
		return ""
	}
	return lists.Find(u.After.Among().Symbols, func(symbol harness.Symbol) bool {
		return len(symbol.Name) >= minTelling && isSlip(u.Name, symbol.Name) && !resolve.IsPrivate(symbol.Decls) &&
			(!resolve.NamesService(u.Ref) || pass.To.Services("").Get(symbol.Name).Present())
	}).Name
}

// isSlip reports whether one name becomes another by adding, dropping or changing a letter, or by swapping two neighbours.
func isSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

var codeMemberRemoved = diag.Uses.Declare("member-removed",
	"A property or method that the project uses is not in its class or interface, or is private.",
	"The line may be in an interface of your own: where a Harness value is cast to one, each member that it",
	"declares counts as used. It is a warning where the project tests for the member or declares it optional.")

func missingMember(pass *analysis.Pass, u analysis.Use) {
	d := analysis.Diagnostic{Effect: analysis.Fails, Held: u.Before.Found()}
	switch {
	case u.IsImport():
		return
	case u.Lost():
		d.Finding = diag.Findingf(codeMemberRemoved, u.At, "%s is gone in %s", u, pass.To.Name).Quoting(pass.From.Quote("was", u.Before.Decls)...)
	case resolve.IsPrivate(u.After.Declarations()) && !resolve.IsPrivate(u.Before.Declarations()):
		d.Effect = analysis.Harmless
		d.Finding = diag.Findingf(codeMemberRemoved, u.At, "%s is private in %s", u, pass.To.Name).Quoting(pass.WasAndNow(u.Before.Declarations(), u.After.Decls)...)
	case u.After.Missing() && !pass.MayBeAdded(u):
		d.Finding = diag.Findingf(codeMemberRemoved, u.At, "%s has no member %s in %s", u.Of, u.Name, pass.To.Name)
		called := lists.Find(pass.Steps(u.Ref), resolve.IsCall) != nil
		d.Held = misspelt(pass, u) != "" && (called || u.Doubt() == project.Proved && !u.Optional)
		if !called && u.Fate != project.Opened && (!d.Held || !analysis.IsCompiled(u.Ref)) {
			d.Effect = analysis.Harmless // it gives undefined, or what the Harness does not declare
		}
	default:
		return
	}
	otherwise := report.Textf("do without it; the members that are left are %s", publicNames(u.After.Among()))
	if meant := misspelt(pass, u); meant != "" {
		otherwise = report.Textf("check the name; the nearest that %s has is %s", pass.To.Name, meant)
	}
	pass.Report(advice.Replace(pass, u, d, otherwise))
}

// publicNames lists the first few names of a table that a project may use.
func publicNames(table harness.Table) string {
	var names []string
	for _, symbol := range table.Symbols {
		if symbol.Name != "" && !resolve.IsPrivate(symbol.Decls) && !strings.HasPrefix(symbol.Name, "[") {
			names = append(names, symbol.Name)
		}
	}
	return cmp.Or(diag.Some(names, 12), "none")
}

var codeUseUnknown = diag.Uses.Declare("use-unknown",
	"The commit's source does not say whether it has what this line uses.",
	"A file may be missing from the clone or fail to parse, or a name may come from outside the workspace;",
	"the check is then incomplete. For an entry point that only a build makes, such as `./typert`, this is a",
	"note, as no commit has its source.")

func useUnknown(pass *analysis.Pass, u analysis.Use) {
	if u.After == nil || u.After.Found() || u.After.Missing() || !analysis.IsImport(u.Ref) && !u.Before.Found() {
		return
	}
	what := u.String()
	if u.IsImport() {
		what = "the export " + u.Name
	}
	f := diag.Findingf(codeUseUnknown, u.At, "it is unknown whether %s has %s: %s", pass.To.Name, what, u.After.Reason)
	if !u.Before.Found() && pass.To.Entry(u.Root().Name).Built {
		// No commit has the source of such an entry point, so no run could say more.
		pass.Report(analysis.Diagnostic{Finding: f.Fixf("check it against the published package"), Effect: analysis.Note})
		return
	}
	pass.Undecided("")
	f = f.Fixf("check it in the Harness source; if objects are missing from the clone, run %s", report.Fetch)
	pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Advisory, Held: u.Before.Found()})
}
