// Package payload works out the shapes of what a commit of the Harness persists and sends.
//
// It follows declarations, bases, type arguments and the operators that data is commonly described
// with. It infers nothing: a type that needs inference, or that comes from outside the workspace, is
// opaque, with the reason.
package payload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/wire"
	"github.com/dshlock/dshlock/codegen/shape"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

const headerName = "SessionHeader"

// Read returns the API of a commit. It fails if a part of the commit cannot be read, since a list could then lack something.
func Read(s *harness.Surface) (*shape.API, error) {
	r, sent := newResolver(s), wire.Read(s)
	if doubt := cmp.Or(sent.Incomplete, s.Records().Incomplete); doubt != "" {
		return nil, fmt.Errorf("the types of %.12s cannot be listed in full: %s", s.Commit.ID, doubt)
	}
	api := &shape.API{Header: r.exported(headerName), Records: r.records()}
	for _, m := range sent.Requests {
		both := r.written(m.Type)
		api.Requests = append(api.Requests, shape.Message{
			Name: m.Name, File: m.Type.At.File, Input: r.index(both, literal(shape.String, "params")), Result: r.index(both, literal(shape.String, "result")),
		})
	}
	for _, m := range sent.Notifications {
		api.Notifications = append(api.Notifications, shape.Message{Name: m.Name, File: m.Type.At.File, Input: r.written(m.Type)})
	}
	for _, e := range sent.Endpoints {
		args := &shape.Shape{Kind: shape.Object}
		for _, arg := range e.Args {
			args.Fields = append(args.Fields, &shape.Field{Name: arg.Name, Optional: arg.Optional, Shape: r.written(arg.Type)})
		}
		api.Endpoints = append(api.Endpoints, shape.Message{Name: e.Name, File: e.At.File, Input: args, Result: r.written(e.Result), Stream: e.Stream})
	}
	r.finish()
	return api, nil
}

// Records returns the outline of the data of each type of Session record. The result is cached.
func Records(s *harness.Surface) map[string]shape.Outline {
	return harness.Remember(s, "record outlines", func() (map[string]shape.Outline, bool) {
		r, outlines := newResolver(s), map[string]shape.Outline{}
		records := r.records()
		r.finish()
		for _, record := range records {
			outlines[record.Name] = record.Input.Outline()
		}
		return outlines, s.Records().Incomplete == ""
	})
}

// Of returns the shape of a type that the source writes, such as an endpoint's argument.
func Of(s *harness.Surface, t wire.Type) *shape.Shape {
	r := newResolver(s)
	defer r.finish()
	return r.written(t)
}

func (r *resolver) records() []shape.Message {
	var records []shape.Message
	for _, record := range r.Records().Symbols {
		d := record.Decls[0]
		records = append(records, shape.Message{Name: record.Name, File: d.File, Input: r.text(scope{decl: d}, d.Type)})
	}
	return records
}

func (r *resolver) written(t wire.Type) *shape.Shape {
	d, ok := r.DeclAt(t.At)
	if !ok {
		return opaque("its type is not declared")
	}
	return r.text(scope{decl: d}, t.Text)
}

// exported returns the shape of the type with that name that the records' own module knows, or else
// of the first that any file exports.
func (r *resolver) exported(name string) *shape.Shape {
	for _, record := range r.Records().Symbols {
		if symbol := r.Resolve(record.Decls[0], name); len(symbol.Decls) > 0 {
			return r.declared(symbol, nil, 0)
		}
	}
	files, _ := r.SourcesWith(name)
	for i, module := range r.Modules(files) {
		if at := slices.IndexFunc(module.Decls, func(d ts.Decl) bool { return d.Name == name && d.Has(ts.Exported) }); at >= 0 {
			return r.written(wire.Type{Text: name, At: textfile.Place{File: files[i], Line: module.Decls[at].Line}})
		}
	}
	return opaque("no package declares %s", name)
}
