package judge

import (
	"github.com/dshlock/dshlock/audit/internal/edit"
	"github.com/dshlock/dshlock/audit/internal/project"
)

// A refIndex spares the rules a walk through all of a project's refs for each use.
type refIndex struct {
	// named lists the refs with one op and name, in order of place. A call
	// through the gateway is listed under the name of its endpoint.
	named map[namedRef][]*project.Ref
	// valued holds the refs that the project takes a step from when it runs.
	valued map[*project.Ref]bool
	// mended is filled in by [trial.mendedTypes].
	mended map[string]bool
	// files and sources hold what has been read in order to edit it.
	files   *edit.Files
	sources map[*project.File]*source
}

type namedRef struct {
	op   project.Op
	name string
}

// named returns the project's refs with an op and a name.
func (t *trial) named(op project.Op, name string) []*project.Ref {
	return t.indexed().named[namedRef{op, name}]
}

func (t *trial) indexed() *refIndex {
	if t.index == nil {
		t.index = newRefIndex(t.project.Refs)
	}
	return t.index
}

func newRefIndex(refs []*project.Ref) *refIndex {
	x := &refIndex{named: map[namedRef][]*project.Ref{}, valued: map[*project.Ref]bool{}}
	for _, ref := range refs {
		key := namedRef{ref.Op, ref.Name}
		if ref.Op == project.Call {
			key.name, _ = gatewayCall(ref)
		}
		if key.name != "" {
			x.named[key] = append(x.named[key], ref)
		}
		if ref.Of != nil && ref.Op != project.Instance {
			x.valued[ref.Of] = true
		}
	}
	return x
}
