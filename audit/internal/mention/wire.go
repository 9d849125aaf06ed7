package mention

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/payload"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen/shape"
	"github.com/dshlock/dshlock/lock/files/textfile"
)

// wireChanges finds the endpoints, routes and SDK methods that are gone, and
// the endpoints that a call which used to fit no longer does.
func (m *Move) wireChanges() (changes []change, doubt error) {
	before, after := wire.Read(m.from.Surface), wire.Read(m.to.Surface)
	if reason := cmp.Or(after.Incomplete, before.Incomplete); reason != "" {
		doubt = errors.New(reason)
	}
	now := answered(m.to, "now", after)
	for _, was := range answered(m.from, "was", before) {
		has := func(name string) bool { return slices.ContainsFunc(now, func(a answer) bool { return a.name == name }) }
		c := change{Kind: endpoint, Name: was.name, Quotes: []report.Related{was.Related}}
		switch old, current := before.Endpoint(c.Name), after.Endpoint(c.Name); {
		case old != nil && current != nil:
			if c.Fields = fieldsOf(arguments(m.from, old).Changes(arguments(m.to, current)), sender); c.Fields != nil {
				c.How, c.Effect = "takes other arguments", "a request with the old ones may be rejected"
				c.Quotes = append(c.Quotes, quote(m.to, "now", current.At, current.Signature()))
				changes = append(changes, c)
			}
		case !has(c.Name) && after.Incomplete == "" && strings.ContainsAny(c.Name, "./"): // one word is no distinctive name
			if remote := after.Endpoint(strings.Replace(c.Name, ".", "/", 1)); remote != nil {
				c.Quotes, c.Fix = append(c.Quotes, quote(m.to, "new", remote.At, remote.Signature())), "see whether the Remote endpoint "+remote.Name+" does the job"
			}
			changes = append(changes, c)
		}
	}
	return changes, doubt
}

// An answer is a name that a commit answers to, and its declaration.
type answer struct {
	name string
	report.Related
}

func answered(r *judge.Release, role string, api *wire.API) (all []answer) {
	for _, e := range api.Endpoints {
		all = append(all, answer{e.Name, quote(r, role, e.At, e.Signature())})
	}
	for _, route := range api.Routes {
		all = append(all, answer{route.Name, quote(r, role, route.At, "/api/"+route.Name)})
	}
	for _, method := range slices.Concat(api.Requests, api.Notifications) {
		all = append(all, answer{method.Name, quote(r, role, method.Type.At, "the SDK's "+method.Name)})
	}
	return all
}

func quote(r *judge.Release, role string, at textfile.Place, text string) report.Related {
	return report.Related{Role: role, Commit: r.Commit.ID, Place: at, Text: text}
}

func declared(r *judge.Release, role string, d harness.Decl) report.Related {
	return quote(r, role, d.Place(), d.Signature())
}

// arguments returns the outline of the object that a request sends.
func arguments(r *judge.Release, e *wire.Endpoint) shape.Outline {
	args := &shape.Shape{Kind: shape.Object}
	for _, arg := range e.Args {
		args.Fields = append(args.Fields, &shape.Field{Name: arg.Name, Optional: arg.Optional, Shape: payload.Of(r.Surface, arg.Type)})
	}
	return args.Outline()
}
