package project

import (
	"math"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Stray is an object that may come from the Harness, or go to it, by a way that
// was not followed. All that is known of it is the names that the code uses on it.
type Stray struct {
	File *File
	// Name is that of the variable or the property that holds it, or "".
	Name string
	// Written says that it is a literal, and Traits are its keys. Closed says that it has no others.
	Written, Closed bool
	Traits          []Trait

	start summary.Span
}

// A Trait is a property that the code reads or sets. With a Text, it is one that
// the code compares with that string, or sets to it.
type Trait struct {
	Property, Text string
	// Called says that the trait is a call of the property, with that many arguments.
	Called bool
	Args   uint8
	// Optional says that the code tests for the property. Own says that the project both sets and reads it.
	Optional, Own bool

	span summary.Span
}

// At returns where a trait is written, or for nil where the object starts.
func (s *Stray) At(t *Trait) textfile.Site {
	if t == nil {
		return s.File.locate(s.start)
	}
	return s.File.locate(t.span)
}

// strays lists the objects of a file that are not known to be the project's own.
func (l *linker) strays(u *unit) (all []*Stray) {
	type step struct {
		of   summary.ID
		name string
	}
	// same maps each node to the first that spells the same chain of properties.
	same, first, read := make([]summary.ID, len(u.Nodes)), map[step]summary.ID{}, map[summary.ID]*Stray{}
	note := func(member *summary.Node, trait Trait) {
		if !l.mayBeStray(u, member) {
			return
		}
		owner := same[member.Of]
		if read[owner] == nil || owner == summary.Unknown {
			read[owner] = &Stray{File: u.file, Name: u.Nodes[owner].Name}
			all = append(all, read[owner])
		}
		read[owner].Traits = append(read[owner].Traits, trait)
	}
	for i := range u.Nodes {
		id, n := summary.ID(i), &u.Nodes[i]
		switch same[id] = id; n.Kind {
		case summary.Narrow:
			same[id] = same[n.Of]
		case summary.Member:
			if at := (step{same[n.Of], n.Name}); first[at] != 0 && n.Of != summary.Unknown {
				same[id] = first[at]
			} else {
				first[at] = id
			}
			note(n, Trait{Property: n.Name, Optional: n.Flags.Has(summary.Tested), span: n.At})
		case summary.Compare:
			if member := &u.Nodes[n.Of]; member.Kind == summary.Member {
				note(member, Trait{Property: member.Name, Text: n.Name, span: n.At})
			}
		case summary.Call:
			if method := &u.Nodes[n.Of]; method.Kind == summary.Member && len(n.Args) <= math.MaxUint8 && !slices.ContainsFunc(n.Args, isSpread) {
				note(method, Trait{Property: method.Name, Called: true, Args: uint8(len(n.Args)), span: method.At})
			}
		case summary.Object:
			if literal := strayLiteral(u, id); literal != nil {
				all = append(all, literal)
			}
		}
	}
	for _, s := range all {
		s.Traits = slices.Clone(s.Traits) // they stay in memory, and need no room to grow
	}
	return all
}

// mayBeStray reports whether a property is read from something that may be the Harness's.
func (l *linker) mayBeStray(u *unit, member *summary.Node) bool {
	root := member
	for range maxChain {
		if root.Kind == summary.Member {
			root = &u.Nodes[root.Of]
		}
	}
	from := u.cell(member.Of)
	isOwn := func(v *value) bool {
		switch v.kind {
		case refKind:
			return v.ref.Op == Module
		case objectKind:
			return v.object.defines(l, member.Name) || from.doubts&mixed == 0
		case shapeKind:
			return v.shape.byName[member.Name] != nil
		}
		return v.kind == contextKind || from.doubts&mixed == 0
	}
	return root.Kind != summary.Global && root.Kind != summary.Module && !slices.ContainsFunc(from.values, isOwn)
}

func strayLiteral(u *unit, id summary.ID) *Stray {
	n, values := &u.Nodes[id], u.cell(id).values
	if len(n.Args) == 0 || len(n.Args) > maxKeys || len(values) == 0 || values[0].kind != objectKind {
		return nil
	}
	o := values[0].object
	s := &Stray{File: u.file, Written: true, Closed: !o.open && len(o.stored)+len(o.assigned) == 0, start: n.At}
	for _, part := range n.Args {
		if part.Name == "" {
			s.Closed = false
			continue
		}
		trait := Trait{Property: part.Name, Own: o.fields[part.Name] != nil && o.fields[part.Name].watchers != nil, span: part.At}
		if s.Traits = append(s.Traits, trait); u.Nodes[part.Node].Kind == summary.Text {
			trait.Text = u.Nodes[part.Node].Name
			s.Traits = append(s.Traits, trait)
		}
	}
	return s
}
