package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

// A Description is a surface, or some of its entry points, as plain data.
type Description struct {
	Commit      string       `json:"commit"`
	Packages    []*Package   `json:"packages"`
	EntryPoints []EntryPoint `json:"entryPoints"`
	// Incomplete says why packages, augmentations or storage domains may be missing.
	Incomplete string `json:"incomplete,omitempty"`

	// The rest is set only in the description of a whole surface, or of a name.

	HostServices   List      `json:"hostServices,omitzero"`
	ClientServices List      `json:"clientServices,omitzero"`
	Events         List      `json:"events,omitzero"`
	Records        List      `json:"records,omitzero"`
	Slots          List      `json:"slots,omitzero"`
	Remote         List      `json:"remote,omitzero"`
	Augmented      List      `json:"augmented,omitzero"`
	SharedModules  List      `json:"sharedModules,omitzero"`
	Versions       []Version `json:"versions,omitempty"`

	// isIndex has the text give only the first sentence of each doc comment.
	isIndex bool
}

// An EntryPoint is what one import specifier exports.
type EntryPoint struct {
	Specifier string `json:"specifier"`
	File      string `json:"file,omitempty"`
	Exports   List   `json:"exports"`
}

// A List describes a [Table].
type List struct {
	Items []Item `json:"items"`
	// Incomplete says why there may be more.
	Incomplete string `json:"incomplete,omitempty"`
}

// An Item describes a [Symbol].
type Item struct {
	Name         string        `json:"name"`
	Declarations []Declaration `json:"declarations,omitempty"`
	// Unknown says why there are no declarations.
	Unknown string `json:"unknown,omitempty"`
	// TypeOnly is set for an export that is not there at run time, whatever it declares.
	TypeOnly bool `json:"typeOnly,omitzero"`
	// Members and Statics leave out what is private.
	Members List `json:"members,omitzero"`
	Statics List `json:"statics,omitzero"`
}

// A Declaration describes a [Decl].
type Declaration struct {
	Kind      string `json:"kind"`
	Signature string `json:"signature"`
	textfile.Place
	Optional bool `json:"optional,omitzero"`
	// Async is set if a call returns a promise.
	Async bool   `json:"async,omitzero"`
	Arity *Arity `json:"arity,omitempty"`
	// Value is a constant's literal, as source text.
	Value string `json:"value,omitempty"`
	// Doc is the text of its doc comment.
	Doc string `json:"doc,omitempty"`
	// Aliased are the overloads behind a type that only names a function, such as "Core['register']".
	Aliased []Declaration `json:"aliased,omitempty"`

	exportedAs string // if not under its own name
}

// An Arity is how many arguments a call takes. Max is -1 if there is no limit.
type Arity struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// choose checks that the commit has the specifiers, and returns them in byte order. With none, it
// returns all that packages list, but for files that are not code.
func (s *Surface) choose(specifiers []string) ([]string, error) {
	for _, specifier := range specifiers {
		if !s.Entry(specifier).Absent() {
			continue
		}
		if p, _ := s.Package(specifier); p != nil {
			return nil, fmt.Errorf("%s is not exported at commit %.12s; the package has: %s", specifier, s.Commit.ID, strings.Join(p.Specifiers(), ", "))
		}
		return nil, fmt.Errorf("commit %.12s has no package for %s", s.Commit.ID, specifier)
	}
	if len(specifiers) == 0 {
		for _, p := range s.packages {
			specifiers = append(specifiers, slices.DeleteFunc(p.Specifiers(), func(specifier string) bool {
				_, subpath := npm.SplitSpecifier(specifier)
				r, _ := p.match(subpath)
				return !slices.ContainsFunc(r.targets, mayBeCode)
			})...)
		}
	}
	s.whole()
	return slices.Compact(slices.Sorted(slices.Values(specifiers))), nil
}

// Names returns a "SPECIFIER<tab>NAME" line, in byte order, for each name that the specifiers export,
// or that any entry point does if none is given. It also returns a line for each specifier whose names
// are not all known. A specifier that the commit lacks is an error.
func (s *Surface) Names(specifiers ...string) (names, unknown []string, err error) {
	if len(specifiers) == 0 && s.doubt != "" {
		unknown = append(unknown, "packages may be missing: "+s.doubt)
	}
	if specifiers, err = s.choose(specifiers); err != nil {
		return nil, nil, err
	}
	for i, table := range inParallel(specifiers, s.Exports) {
		for _, symbol := range table.Symbols {
			names = append(names, specifiers[i]+"\t"+symbol.Name)
		}
		if table.Incomplete != "" {
			unknown = append(unknown, specifiers[i]+": "+table.Incomplete)
		}
	}
	return names, unknown, s.ctx.Err()
}

// Describe describes those entry points, or the whole surface if none is given. A specifier that the
// commit lacks is an error.
func (s *Surface) Describe(specifiers ...string) (*Description, error) {
	chosen, err := s.choose(specifiers)
	if err != nil {
		return nil, err
	}
	d := &Description{Commit: s.Commit.ID, Incomplete: s.whole().doubt}
	d.EntryPoints = inParallel(chosen, func(specifier string) EntryPoint {
		return EntryPoint{specifier, s.Entry(specifier).File, s.list(s.Exports(specifier), true)}
	})
	if len(specifiers) > 0 {
		for _, specifier := range chosen {
			if p, _ := s.Package(specifier); p != nil && !slices.Contains(d.Packages, p) {
				d.Packages = append(d.Packages, p)
			}
		}
		return d, s.ctx.Err()
	}
	d.Packages, d.isIndex = s.packages, true
	d.HostServices, d.ClientServices = s.list(s.Services(ledger.Host), false), s.list(s.Services(ledger.Client), false)
	d.Events, d.Records, d.Slots = s.list(s.Events(""), false), s.list(s.Records(), false), s.list(s.Slots(), false)
	d.Augmented = s.list(Table{Symbols: s.Augmented()}.filter(func(symbol Symbol) bool {
		return !slices.Contains([]string{"Context", "Events", recordsName, slotsName}, symbol.Name)
	}), true)
	shared := s.SharedModules()
	d.SharedModules.Incomplete = shared.Incomplete
	for _, module := range shared.Symbols {
		listed := Declaration{Kind: "module", Signature: ts.Quote(module.Name), Place: module.Decls[0].Place()}
		d.SharedModules.Items = append(d.SharedModules.Items, Item{Name: module.Name, Declarations: []Declaration{listed}})
	}
	d.Versions, _ = s.Versions()
	return d, s.ctx.Err()
}

func (s *Surface) list(t Table, withMembers bool) List {
	l := List{Incomplete: t.Incomplete}
	for _, symbol := range t.Symbols {
		item := Item{Name: symbol.Name, Unknown: symbol.Reason, TypeOnly: symbol.TypeOnly}
		var hasMembers, hasStatics bool
		for _, d := range symbol.Decls {
			if d.Has(ts.Private) {
				continue
			}
			item.Declarations = append(item.Declarations, s.declaration(d, symbol.Name))
			hasMembers = hasMembers || d.Kind == ts.Class || d.Kind == ts.Interface || d.Kind == ts.Alias && (d.Members != nil || d.Held().Kind == types.Object && !d.Held().IsFunction())
			hasStatics = hasStatics || d.Kind == ts.Class || d.Kind == ts.Enum || d.Kind == ts.Namespace
		}
		if symbol.Module != "" {
			item.Declarations = []Declaration{{Kind: "module", Signature: "* as " + symbol.Name, Place: textfile.Place{File: symbol.Module}}}
		} else if len(item.Declarations) == 0 && item.Unknown == "" {
			continue
		}
		if withMembers && hasMembers {
			item.Members = s.list(s.Members(symbol), false)
		}
		if withMembers && (hasStatics || symbol.Module != "") {
			item.Statics = s.list(s.Statics(symbol), false)
		}
		l.Items = append(l.Items, item)
	}
	return l
}

func (s *Surface) declaration(d Decl, name string) Declaration {
	out := Declaration{Kind: d.Kind.String(), Signature: d.Signature(), Place: d.Place(), Optional: d.Has(ts.Optional), Doc: s.Doc(d)}
	if d.Name != name {
		out.exportedAs = name
	}
	if d.Has(ts.Callable) {
		out.Async, out.Arity = d.ReturnsPromise() == types.Yes, &Arity{}
		out.Arity.Min, out.Arity.Max = d.Arity()
	}
	if value := s.Value(d); value.IsLiteral() {
		out.Value = value.String()
	}
	if !d.Has(ts.Callable) && d.Type != "" && d.Members == nil && d.Held().IsFunction() {
		for _, overload := range d.Held().Members().Get("").Signatures {
			// A function type that is written in place says all there is.
			if behind := overload.Decl().(Decl); behind.Place() != d.Place() {
				out.Aliased = append(out.Aliased, s.declaration(behind, behind.Name))
			}
		}
	}
	return out
}

// Lines returns the description as plain text. The lines hold the commit's own text: whoever prints
// them escapes control characters.
func (d *Description) Lines() []string {
	out := lines{brief: d.isIndex}
	out.addf("commit %s", d.Commit)
	out.unknown("", d.Incomplete)
	if len(d.Packages) > 0 {
		out.title("Packages")
	}
	for _, p := range d.Packages {
		out.addf("  %s  // %s", strings.TrimSpace(p.Name+" "+p.Version), p.Dir)
	}
	for _, entry := range d.EntryPoints {
		out.title(strings.TrimSuffix(entry.Specifier+"  // "+entry.File, "  // "))
		out.list("  ", entry.Exports)
	}
	out.section("Host services", d.HostServices)
	out.section("Client services", d.ClientServices)
	out.section("Events", d.Events)
	out.section("Persisted record types", d.Records)
	out.section("Slots", d.Slots)
	out.section("Remote endpoints", d.Remote)
	out.section("Other augmented interfaces", d.Augmented)
	out.section("Shared browser modules", d.SharedModules)
	if len(d.Versions) > 0 {
		out.title("Versions of stored data")
	}
	for _, v := range d.Versions {
		switch {
		case !v.Present():
			out.addf("  %s: unknown: %s", v.Name, v.Reason)
		case len(v.Accepts) > 0:
			out.addf("  %s: %d, also reads %v  // %s", v.Name, v.Number, v.Accepts, v.Place)
		default:
			out.addf("  %s: %d  // %s", v.Name, v.Number, v.Place)
		}
	}
	if len(out.text) == 1 {
		out.title("Nothing matches.")
	}
	return out.text
}

type lines struct {
	text []string
	// brief cuts each doc comment after its first sentence.
	brief bool
}

func (out *lines) addf(format string, args ...any) {
	out.text = append(out.text, fmt.Sprintf(format, args...))
}

func (out *lines) title(title string) { out.text = append(out.text, "", title) }

// declaration adds a declaration, its doc comment, and the overloads behind it.
func (out *lines) declaration(indent, lead string, d Declaration) {
	if d.exportedAs != "" {
		d.Signature += " (as " + d.exportedAs + ")"
	}
	out.addf("%s%s%s  // %s", indent, lead, d.Signature, d.Place)
	if out.brief {
		d.Doc = strings.Join(strings.Fields(d.Doc[:len(d.Doc)-len(afterSummary.FindString(d.Doc))]), " ")
	}
	for line := range strings.Lines(d.Doc) {
		out.addf("%s", strings.TrimRight(indent+"  | "+line, " \n"))
	}
	for _, behind := range d.Aliased {
		out.declaration(indent+"  ", "= ", behind)
	}
}

// afterSummary matches all that follows the first sentence of a doc comment.
var afterSummary = regexp.MustCompile(`(?s)(\.\s+[^a-z\s]|\n\n|\n@).*`)

func (out *lines) unknown(indent, reason string) {
	if reason != "" {
		out.addf("%s? more is unknown: %s", indent, reason)
	}
}

func (out *lines) section(title string, l List) {
	if len(l.Items) > 0 || l.Incomplete != "" {
		out.title(title)
		out.list("  ", l)
	}
}

func (out *lines) list(indent string, l List) {
	for _, item := range l.Items {
		if item.Unknown != "" {
			out.addf("%s%s  // declaration unknown: %s", indent, item.Name, item.Unknown)
		}
		// An interface goes last, next to its members.
		last := func(d Declaration) int { return strings.Count(d.Kind, "interface") }
		for _, d := range slices.SortedStableFunc(slices.Values(item.Declarations), func(a, b Declaration) int { return last(a) - last(b) }) {
			out.declaration(indent, "", d)
		}
		out.list(indent+"  ", item.Statics)
		out.list(indent+"  ", item.Members)
	}
	out.unknown(indent, l.Incomplete)
}
