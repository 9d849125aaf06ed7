package mention

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/payload"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen/shape"
	"github.com/dshlock/dshlock/internal/files/textfile"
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
