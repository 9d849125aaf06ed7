package harness

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// maxValueSteps bounds the work of putting constants in place of their names in one value.
const maxValueSteps = 10_000

// Value returns the value of a constant, with the values of other constants in place of their names
// and spreads. What cannot be worked out stays as it is written.
func (s *Surface) Value(d Decl) ts.Value {
	return s.evaluate(d, *cmp.Or(d.Value, &ts.Value{}), new(maxValueSteps))
}

func (s *Surface) evaluate(d Decl, v ts.Value, steps *int) ts.Value {
	if *steps--; *steps < 0 {
		return ts.Value{}
	}
	switch {
	case v.Kind == ts.NameValue:
		for _, constant := range s.Resolve(d, v.Text).Decls {
			if constant.Value != nil {
				return s.evaluate(constant, *constant.Value, steps)
			}
		}
	case v.Kind == ts.CallValue && v.Text == "Object.freeze" && len(v.Items) == 1:
		return s.evaluate(d, v.Items[0], steps)
	}
	items := make([]ts.Value, 0, len(v.Items))
	for _, item := range v.Items {
		value := s.evaluate(d, item, steps)
		if value.Key = item.Key; value.Kind == ts.SpreadValue && value.Items[0].Kind == v.Kind && v.Kind < ts.CallValue {
			items = append(items, value.Items[0].Items...)
		} else {
			items = append(items, value)
		}
	}
	v.Items = items
	return v
}

// argument returns a property of the object that a call takes first.
func argument(call ts.Value, key string) (ts.Value, Status) {
	if call.Kind == ts.CallValue && len(call.Items) > 0 {
		call = call.Items[0]
	}
	if call.Kind != ts.ObjectValue {
		return ts.Value{}, unknownf("it is not set from an object literal")
	}
	for _, item := range slices.Backward(call.Items) {
		switch item.Key {
		case key:
			return item, present
		case "":
			return ts.Value{}, unknownf("a spread or computed key may set %s", key)
		}
	}
	return ts.Value{}, absent
}

// integers returns the whole number that v is, or those of the array that it is.
func integers(v ts.Value) ([]int, bool) {
	items := []ts.Value{v}
	if v.Kind == ts.ArrayValue {
		items = v.Items
	}
	numbers := make([]int, len(items))
	for i, item := range items {
		var err error
		if numbers[i], err = strconv.Atoi(item.Text); err != nil || item.Kind != ts.NumberValue {
			return nil, false
		}
	}
	return numbers, true
}

// SharedModules returns the modules that the browser shell gives to every Client bundle. Each symbol's
// declaration is the list that names it: PLATFORM_MODULES, or PRELOADED_CLIENT_EXTERNALS.
func (s *Surface) SharedModules() Table { return Cached(s, "shared modules", s.readSharedModules) }

func (s *Surface) readSharedModules() Table {
	var b builder
	lists := s.constants(platformName, "packages/client/web/src/platform.ts")
	if len(lists) == 0 {
		b.doubt(cmp.Or(s.whole().doubt, "no package declares "+platformName))
	}
	for _, list := range lists {
		for _, d := range append(s.Resolve(list, "PRELOADED_CLIENT_EXTERNALS").Decls, list) {
			value := s.Value(d)
			if value.Kind != ts.ArrayValue || !value.IsLiteral() {
				b.doubt(d.Place().String() + ": " + d.Name + " is not a list of literals")
			}
			for _, name := range stringsIn(value) {
				b.add(Symbol{Status: present, Name: name, Decls: []Decl{d}})
			}
		}
	}
	return b.table()
}

// constants returns the top-level variables with that name: those of the file that usually has it,
// or else those of any file that an entry point reaches.
func (s *Surface) constants(name, usual string) []Decl {
	keep := func(d *ts.Decl) bool { return d.Kind == ts.Variable && d.Name == name }
	if decls := (&program{files: []*file{s.file(usual)}}).declaredAs(keep); decls != nil {
		return decls
	}
	return s.whole().declaredAs(keep)
}

// A Version is the version of stored data: the Session format's, or a storage domain's.
type Version struct {
	// Status is unknown if Number cannot be read.
	Status
	// Name is a domain's name, or [SessionFormat].
	Name   string `json:"name"`
	Number int    `json:"number"`
	// Accepts are the older versions that a domain still reads.
	Accepts []int `json:"accepts,omitempty"`
	textfile.Place
}

// SessionFormat is the name of the [Version] that SESSION_FORMAT_VERSION sets.
const SessionFormat = "session format"

// Versions returns the Session format's version and then, by name, those of the domains that
// defineDomain declares. It also says why domains may be missing.
func (s *Surface) Versions() (versions []Version, incomplete string) {
	p := s.whole()
	for _, d := range p.declaredAs(isDomain) {
		spec := s.Value(d)
		number, _ := argument(spec, "version")
		version := newVersion(d, number)
		if name, _ := argument(spec, "name"); name.Kind == ts.StringValue {
			version.Name = name.Text
		}
		if older, status := argument(spec, "compatibleVersions"); !status.Absent() {
			var ok bool
			if version.Accepts, ok = integers(older); !ok {
				version.Reason = cmp.Or(version.Reason, "the older versions that it reads are not literal numbers")
			}
		}
		versions = append(versions, version)
	}
	slices.SortStableFunc(versions, func(a, b Version) int { return strings.Compare(a.Name, b.Name) })
	format := Version{Status: unknownf("%s", cmp.Or(p.doubt, "no package declares "+formatName))}
	if decls := s.constants(formatName, "packages/core/session/src/types.ts"); decls != nil {
		format = newVersion(decls[0], s.Value(decls[0]))
	}
	format.Name = SessionFormat
	return append([]Version{format}, versions...), p.doubt
}

func newVersion(d Decl, number ts.Value) Version {
	version := Version{Status: unknownf("its version is not a literal number"), Name: d.Name, Place: d.Place()}
	if numbers, ok := integers(number); ok && number.Kind == ts.NumberValue {
		version.Status, version.Number = present, numbers[0]
	}
	return version
}

func stringsIn(list ts.Value) (texts []string) {
	for _, item := range list.Items {
		if item.Kind == ts.StringValue {
			texts = append(texts, item.Text)
		}
	}
	return texts
}
