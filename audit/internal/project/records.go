package project

import (
	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// records is the model of persisted records, which are known by the form of their "type".
type records struct{ *linker }

func (r records) observe(at site, out *cell) {
	n := at.node
	switch _, method := at.method(); {
	case method == "append":
		r.eachOf(textKind, at.argument(0), func(name *value) { r.record(at.part(n.Args[0]), at.argument(0), name, at.site(n.Of)) })
	case n.Kind == summary.TypeTest:
		r.typeTest(at, at.cell(n.Of), at.site(n.With))
	case n.Kind == summary.Object:
		for _, property := range n.Args {
			if property.Name == "type" {
				r.typeTest(at.part(property), at.cell(property.Node), at.site(summary.Unknown))
			}
		}
	case n.Kind == summary.Narrow && n.Name == "type" && ts.IsTag(at.Nodes[n.With].Name):
		// What has the type of a record is one, wherever it comes from.
		record := r.start(at, Record, at.Nodes[n.With].Name)
		record.implied = true
		r.add(out, r.step(at, nil, record, Ref{Op: Narrow, Field: n.Name, Name: record.Name, doubt: Ambiguous}))
	}
}

// typeTest lists the record types among the strings of a cell, and of the lists in it.
func (r records) typeTest(at site, from *cell, subject site) {
	r.each(from, nil, func(v *value) {
		switch v.kind {
		case textKind:
			r.record(at, from, v, subject)
		case listKind:
			r.eachOf(textKind, v.inner, func(name *value) { r.record(name.at, v.inner, name, subject) })
		}
	})
}

// record lists a string of the cell from as a record type, if it has that form.
// The subject is the "type" that it is compared with, or the method that appends it.
func (r records) record(at site, from *cell, name *value, subject site) {
	if !ts.IsTag(name.text) {
		return
	}
	ref := r.start(at, Record, name.text)
	r.locateName(ref, from, name)
	r.eachOf(refKind, subject.cell(subject.id), func(v *value) { ref.Subjects = append(ref.Subjects, v.ref) })
	tested, _ := subject.definition()
	if tested.node.Kind == summary.Member {
		tested, _ = tested.site(tested.node.Of).definition()
	}
	ref.Index = int(tested.id)
}
