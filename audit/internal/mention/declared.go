package mention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/payload"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen/shape"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
)

// wireChanges finds the endpoints, routes and SDK methods that are gone, and
// those that a request which used to fit no longer does.
func (m *Move) wireChanges() (changes []change, doubt error) {
	before, after := wire.Read(m.from.Surface), wire.Read(m.to.Surface)
	if reason := cmp.Or(after.Incomplete, before.Incomplete); reason != "" {
		doubt = errors.New(reason)
	}
	// The two protocols may share a name, so each is compared with itself.
	complete := after.Incomplete == ""
	return slices.Concat(
		m.answerChanges(webAnswers(m.from, before), webAnswers(m.to, after), complete),
		m.answerChanges(sdkAnswers(m.from, before), sdkAnswers(m.to, after), complete),
	), doubt
}

// answerChanges compares the answers of one protocol. Unless after is complete, no name is known to be gone.
func (m *Move) answerChanges(before, after map[string]answer, complete bool) (changes []change) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		old := before[name]
		c := change{Kind: endpoint, Name: name, Quotes: []report.Related{quote(m.from, "was", old.at, old.text)}}
		switch now, kept := after[name]; {
		case !strings.ContainsAny(name, "./"): // one word is no distinctive name
		case kept && old.arguments != nil && now.arguments != nil:
			c.How, c.Effect = "takes other arguments", "a request with the old ones may be rejected"
			c.Quotes = append(c.Quotes, quote(m.to, "now", now.at, now.text))
			if c.Fields = fieldsOf(old.arguments.Changes(now.arguments), sender); c.Fields != nil {
				changes = append(changes, c)
			}
		case !kept && complete:
			remote := strings.Replace(name, ".", "/", 1)
			if successor, ok := after[remote]; ok {
				c.Quotes, c.Fix = append(c.Quotes, quote(m.to, "new", successor.at, successor.text)), "see whether "+remote+" does the job"
			}
			changes = append(changes, c)
		}
	}
	return changes
}

// An answer is the declaration of a name that a commit answers to.
type answer struct {
	at   textfile.Place
	text string
	// arguments is the outline of the object that a request sends. It is nil where that is not read.
	arguments shape.Outline
}

// webAnswers returns a commit's routes and Remote endpoints by name.
func webAnswers(r *resolve.Release, api *wire.API) map[string]answer {
	all := map[string]answer{}
	for _, route := range api.Routes {
		all[route.Name] = answer{at: route.At, text: "/api/" + route.Name}
	}
	for _, e := range api.Endpoints {
		args := &shape.Shape{Kind: shape.Object}
		for _, arg := range e.Args {
			args.Fields = append(args.Fields, &shape.Field{Name: arg.Name, Optional: arg.Optional, Shape: payload.Of(r.Surface, arg.Type)})
		}
		all[e.Name] = answer{e.At, e.Signature(), args.Outline()}
	}
	return all
}

// sdkAnswers returns the methods of a commit's SDK protocol by name.
func sdkAnswers(r *resolve.Release, api *wire.API) map[string]answer {
	all := map[string]answer{}
	for _, method := range api.Notifications {
		all[method.Name] = answer{at: method.Type.At, text: "the SDK's notification " + method.Name}
	}
	for _, method := range api.Requests {
		a := answer{at: method.Type.At, text: "the SDK's request " + method.Name}
		if params := payload.Of(r.Surface, method.Type).Field("params"); params != nil {
			a.arguments = params.Shape.Outline()
		}
		all[method.Name] = a
	}
	return all
}

func quote(r *resolve.Release, role string, at textfile.Place, text string) report.Related {
	return report.Related{Role: role, Commit: r.Commit.ID, Place: at, Text: text}
}

// recordChanges finds the record types that are gone, and those whose data has
// another shape. It also lists all whose shape changed in any way while the
// Session format kept its number.
func (m *Move) recordChanges() (changes []change, unannounced map[string][]string) {
	unannounced = map[string][]string{}
	old, oldKnown := versionOf(m.from.Surface, harness.SessionFormat)
	now, nowKnown := versionOf(m.to.Surface, harness.SessionFormat)
	sameFormat := oldKnown && nowKnown && old.Number == now.Number
	records, events := m.to.Records(), m.to.Events("")
	shapesBefore, shapesAfter := payload.Records(m.from.Surface), payload.Records(m.to.Surface)
	for _, before := range m.from.Records().Symbols {
		if len(before.Decls) == 0 {
			continue
		}
		c := change{Kind: record, Name: before.Name, Quotes: []report.Related{quote(m.from, "was", before.Decls[0].Place(), before.Name)}}
		switch after := records.Get(c.Name); {
		case after.Absent() && !events.Get(c.Name).Present():
			changes = append(changes, c)
		case len(after.Decls) > 0:
			differences := shapesBefore[c.Name].Changes(shapesAfter[c.Name])
			c.How, c.Fix = "has another shape", "read and write both shapes, since stored Sessions keep the old one"
			c.Effect, c.Quotes = "code for the old one may misread it", []report.Related{quote(m.to, "now", after.Decls[0].Place(), c.Name)}
			if sameFormat && differences != nil {
				c.Effect += ", and the format's number gives no sign"
				unannounced[c.Name] = append(unannounced[c.Name], lists.Map(differences, describe)...)
			}
			if c.Fields = fieldsOf(differences, reader); c.Fields != nil {
				changes = append(changes, c)
			}
		}
	}
	return changes, unannounced
}

// eventChanges finds the events that are gone. One that was a record type too is told as that.
func (m *Move) eventChanges() (changes []change) {
	events, records, oldRecords := m.to.Events(""), m.to.Records(), m.from.Records()
	for _, before := range m.from.Events("").Symbols {
		if name := before.Name; len(before.Decls) > 0 && ts.IsTag(name) && events.Get(name).Absent() && !records.Get(name).Present() && !oldRecords.Get(name).Present() {
			changes = append(changes, change{Kind: event, Name: name, Quotes: []report.Related{quote(m.from, "was", before.Decls[0].Place(), name)}})
		}
	}
	return changes
}

// versionChanges returns the version that the move leaves, if it leaves one.
func (m *Move) versionChanges() []change {
	left, _ := catalog.Version(m.from.Commit) // other checks say so if one cannot be read
	reached, _ := catalog.Version(m.to.Commit)
	if left == "" || reached == "" || left == reached {
		return nil
	}
	return []change{{
		Kind: version, Name: left, How: "is left behind",
		Effect: "this line may still install it, or admit only it", Fix: "name " + reached + " here too, or in its place",
		Fields: []field{{Word: reached, Needed: true, Text: "the Harness is at " + reached}},
	}}
}

// folderChanges finds the outermost folders that are gone, and where a file of each went.
// A path of fewer than three parts is too likely to be a project's own, so it is never one of them.
func (m *Move) folderChanges(ctx context.Context) (changes []change, err error) {
	files, err := git.Diff(ctx, m.from.Commit, m.to.Commit, ".")
	added := map[git.ID]string{}
	for _, file := range files {
		if !file.From.Mode.IsRegular() {
			added[file.To.ID] = file.Path
		}
	}
	for _, file := range files {
		parts := strings.Split(file.Path, "/")
		for n := 3; n < len(parts) && !file.To.Mode.IsRegular() && !project.IsTest(file.Path); n++ {
			name := path.Join(parts[:n]...)
			if _, err := m.to.Commit.Entry(name); !errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if len(changes) == 0 || changes[len(changes)-1].Name != name {
				changes = append(changes, change{Kind: folder, Name: name, Fix: "see where its files went"})
			}
			if now := added[file.From.ID]; now != "" {
				changes[len(changes)-1].Fix = "follow its files: " + file.Path + " is now " + now
			}
			break
		}
	}
	return changes, err
}

// A role is what a project does with a value.
type role bool

const (
	sender role = true
	reader role = false
)

// A field is a place in a record or a request that changed in a way that can hurt.
type field struct {
	// Word is what a program spells to use it, and Way what it spells to get there.
	Word string
	Way  []string
	// Needed is set if a sender must now write it. Otherwise it is not what it was.
	Needed bool
	// Text says what happened.
	Text string
}

// step matches one step of a path in a [shape.Outline]: a field, or the first value of a variant's tag.
var step = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.([^.(\[]+)|\([^=]*=([^|)]*)[^)]*\)`) })

// fieldsOf returns the differences that can hurt one in that role. An added
// optional field, variant or string never does.
func fieldsOf(differences []shape.Change, as role) (fields []field) {
	for _, d := range differences {
		var way []string
		for _, match := range step().FindAllStringSubmatch(d.Path, -1) {
			if word := match[1] + match[2]; word != "*" {
				way = append(way, word)
			}
		}
		at := field{Text: describe(d)}
		if n := len(way); n > 0 {
			at.Way, at.Word = way[:n-1], way[n-1]
		}
		needed := at
		needed.Needed = true
		before, after := strings.Split(d.Before, " | "), strings.Split(d.After, " | ")
		dropped, added := without(before, after), without(after, before)
		switch {
		case d.After == "":
			fields = append(fields, at)
		case d.Before == "":
			if isRequired(d) {
				fields = append(fields, needed)
			}
		case slices.Contains(slices.Concat(before, after), shape.Any.String()):
		case as == reader && slices.ContainsFunc(added, isOtherType), as == sender && slices.ContainsFunc(without(dropped, []string{"undefined"}), isOtherType):
			fields = append(fields, at)
		case slices.Contains(dropped, "undefined"):
			fields = append(fields, needed)
		case !slices.Contains(after, "string"):
			for _, value := range slices.DeleteFunc(dropped, isOtherType) {
				fields = append(fields, field{Word: strings.Trim(value, `"`), Way: way, Text: at.Text})
			}
		}
	}
	return fields
}

// isRequired reports whether a new place is a field that must be there, and not a variant or an optional one.
func isRequired(d shape.Change) bool {
	return !strings.HasSuffix(d.Path, ")") && !strings.HasSuffix(d.Path, "*") && !slices.Contains(strings.Split(d.After, " | "), "undefined")
}

func describe(d shape.Change) string {
	place := cmp.Or(strings.TrimPrefix(d.Path, "."), "the value")
	switch {
	case d.After == "":
		return place + " is gone"
	case d.Before == "" && !isRequired(d):
		return place + " is new"
	case d.Before == "":
		return place + " is new and required"
	}
	return fmt.Sprintf("%s was %s and is %s", place, d.Before, d.After)
}

// isOtherType reports whether an alternative is anything but one string.
func isOtherType(value string) bool { return !strings.HasPrefix(value, `"`) }

func without(values, others []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return slices.Contains(others, v) })
}

// How many bytes from its name the fields of a request, and those of a record, are looked for.
const (
	requestReach = 400
	recordReach  = 1500
)

// writing matches what stands before the type of a record that is being made.
var writing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[Tt]ype["']?\s*:|append\()\s*["']$`) })

// hurts reports whether the text around a name of that kind uses the field in
// its old form, or lacks one that it must now write.
func (f field) hurts(kind string, h spelled.Hit) bool {
	reach := requestReach
	if kind == record {
		reach = recordReach
	}
	// In other languages, a type that is declared elsewhere in the file often gives the fields.
	if !ts.IsCode(h.File) && (kind == record || len(f.Way) > 0) {
		reach = len(h.Text)
	}
	reached := !slices.ContainsFunc(f.Way, func(word string) bool { return !h.Near(word, reach) })
	switch {
	case !f.Needed:
		return reached && (f.Word == "" || h.Near(f.Word, reach))
	case kind == record && !writing().Match(h.Before(40)):
		return false
	}
	return reached && !h.Near(f.Word, reach)
}

// advice says what a request must do about the field.
func (f field) advice() string {
	if f.Needed {
		return "send " + f.Word
	}
	return "change or drop " + f.Word
}
