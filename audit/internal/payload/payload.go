// Package payload works out the shapes of what a commit of the Harness persists and sends.
//
// A type that is not data, that needs inference, or that comes from outside the workspace is opaque,
// with the reason.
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
	c, sent := newConverter(s), wire.Read(s)
	if doubt := cmp.Or(sent.Incomplete, s.Records().Incomplete); doubt != "" {
		return nil, fmt.Errorf("the types of %.12s cannot be listed in full: %s", s.Commit.ID, doubt)
	}
	api := &shape.API{Header: c.exported(headerName), Records: c.records()}
	for _, m := range sent.Requests {
		part := func(key string) *shape.Shape {
			return c.written(wire.Type{Text: "(" + m.Type.Text + ")['" + key + "']", At: m.Type.At})
		}
		api.Requests = append(api.Requests, shape.Message{Name: m.Name, File: m.Type.At.File, Input: part("params"), Result: part("result")})
	}
	for _, m := range sent.Notifications {
		api.Notifications = append(api.Notifications, shape.Message{Name: m.Name, File: m.Type.At.File, Input: c.written(m.Type)})
	}
	for _, e := range sent.Endpoints {
		args := &shape.Shape{Kind: shape.Object}
		for _, arg := range e.Args {
			args.Fields = append(args.Fields, &shape.Field{Name: arg.Name, Optional: arg.Optional, Shape: c.written(arg.Type)})
		}
		api.Endpoints = append(api.Endpoints, shape.Message{Name: e.Name, File: e.At.File, Input: args, Result: c.written(e.Result), Stream: e.Stream})
	}
	c.finish()
	return api, nil
}

// Records returns the outline of the data of each type of Session record. The result is cached.
func Records(s *harness.Surface) map[string]shape.Outline {
	return harness.Remember(s, "record outlines", func() (map[string]shape.Outline, bool) {
		c, outlines := newConverter(s), map[string]shape.Outline{}
		records := c.records()
		c.finish()
		for _, record := range records {
			outlines[record.Name] = record.Input.Outline()
		}
		return outlines, s.Records().Incomplete == ""
	})
}

// Of returns the shape of a type that the source writes, such as an endpoint's argument.
func Of(s *harness.Surface, t wire.Type) *shape.Shape {
	c := newConverter(s)
	defer c.finish()
	return c.written(t)
}

func (c *converter) records() []shape.Message {
	var records []shape.Message
	for _, record := range c.Records().Symbols {
		d := record.Decls[0]
		records = append(records, shape.Message{Name: record.Name, File: d.File, Input: c.shapeOf(d.Held())})
	}
	return records
}

func (c *converter) written(t wire.Type) *shape.Shape {
	d, ok := c.DeclAt(t.At)
	if !ok {
		return opaque("its type is not declared")
	}
	return c.shapeOf(c.Types().Eval(d, t.Text))
}

// exported returns the shape of the type with that name that the records' own module knows, or else
// of the first that any file exports.
func (c *converter) exported(name string) *shape.Shape {
	for _, record := range c.Records().Symbols {
		if symbol := c.Resolve(record.Decls[0], name); len(symbol.Decls) > 0 {
			return c.shapeOf(c.TypeOf(symbol))
		}
	}
	files, _ := c.SourcesWith(name)
	for i, module := range c.Modules(files) {
		if at := slices.IndexFunc(module.Decls, func(d ts.Decl) bool { return d.Name == name && d.Has(ts.Exported) }); at >= 0 {
			return c.written(wire.Type{Text: name, At: textfile.Place{File: files[i], Line: module.Decls[at].Line}})
		}
	}
	return opaque("no package declares %s", name)
}
