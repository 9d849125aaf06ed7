package resolve

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
)

// A Direction says which way a value goes.
type Direction bool

const (
	Given Direction = true  // by the project to the Harness
	Taken Direction = false // by the project from the Harness
)

// maxRenames is how many renamed types a comparison looks through, one inside the other.
const maxRenames = 3

// A Comparison says whether code that suited a type of the declaration old still suits one of now.
// It reads the two as they are written, and does not look into a name that both use.
type Comparison struct {
	from, to *Release
	old, now harness.Decl
	renames  int
}

// Compare returns the comparison of a declaration of from with one of to.
func Compare(from, to *Release, old, now harness.Decl) Comparison {
	return Comparison{from, to, old, now, 0}
}

// Declaration compares two properties, variables, aliases or functions.
func (c Comparison) Declaration(old, now *ts.Decl, way Direction) bool {
	switch {
	case way == Taken && now.Has(ts.Optional) && !old.Has(ts.Optional):
		return false
	case old.Has(ts.Callable) && now.Has(ts.Callable):
		return c.Signature(old, now, way)
	}
	return c.texts(old.Type, now.Type, way)
}

// Signature compares two functions. The arguments go the other way than the function does.
func (c Comparison) Signature(old, now *ts.Decl, way Direction) bool {
	wasLeast, _ := old.Arity()
	least, _ := now.Arity()
	return (way == Given || least <= wasLeast) && c.parameters(old.Params, now.Params, !way) && c.texts(old.Returns, now.Returns, way)
}

func (c Comparison) parameters(old, now []ts.Param, way Direction) bool {
	return len(old) <= len(now) && slices.EqualFunc(old, now[:len(old)], func(a, b ts.Param) bool { return c.texts(a.Type, b.Type, way) })
}

// texts compares two types. One that is not written says nothing.
func (c Comparison) texts(old, now string, way Direction) bool {
	return old == now || old == "" || now == "" || c.types(c.from.parse(old), c.to.parse(now), way)
}

func (c Comparison) types(old, now ts.Type, way Direction) bool {
	old, now = unwrapped(old), unwrapped(now)
	was, wasList := old.Element()
	is, isList := now.Element()
	switch {
	case old.Text == now.Text, now.Text == "any", way == Given && now.Text == "unknown",
		way == Taken && (old.Text == "void" || old.Text == "unknown"):
		return true
	case old.Kind == ts.UnionType || now.Kind == ts.UnionType:
		return c.alternatives(old.Parts(), now.Parts(), way) || c.renamed(old, now, way)
	case wasList && isList:
		return c.types(was, is, way)
	case old.Kind == ts.ObjectType && now.Kind == ts.ObjectType:
		return c.members(old.Members, now.Members, way)
	case old.Kind == ts.FunctionType && now.Kind == ts.FunctionType:
		return c.Signature(&old.Members[0], &now.Members[0], way)
	case old.Kind == now.Kind && old.Name == now.Name && (old.Kind == ts.NamedType || len(old.Args) > 0 && len(old.Args) == len(now.Args)):
		n := min(len(old.Args), len(now.Args))
		return slices.EqualFunc(old.Args[:n], now.Args[:n], func(a, b ts.Type) bool { return c.types(a, b, way) })
	}
	return c.renamed(old, now, way)
}

// unwrapped returns t without the wrappers that leave its values as they are.
func unwrapped(t ts.Type) ts.Type {
	for t.Kind == ts.NamedType && len(t.Args) == 1 && (t.Name == "Readonly" || t.Name == "NoInfer") {
		t = t.Args[0]
	}
	return t
}

// alternatives compares two unions. A new alternative does no harm, unless code that reads the value may now get nothing.
func (c Comparison) alternatives(old, now []ts.Type, way Direction) bool {
	if way == Taken && slices.ContainsFunc(now, ts.Type.IsNothing) && !slices.ContainsFunc(old, ts.Type.IsNothing) {
		return false
	}
	return !slices.ContainsFunc(old, func(was ts.Type) bool {
		return (way == Given || !was.IsNothing()) && !slices.ContainsFunc(now, func(is ts.Type) bool { return c.types(was, is, way) })
	})
}

// members compares two object types.
func (c Comparison) members(old, now []ts.Decl, way Direction) bool {
	for i := range old {
		if !slices.ContainsFunc(now, func(is ts.Decl) bool { return is.Name == old[i].Name && c.Declaration(&old[i], &is, way) }) {
			return false
		}
	}
	return way == Taken || !slices.ContainsFunc(now, func(is ts.Decl) bool {
		return !is.Has(ts.Optional) && !slices.ContainsFunc(old, func(was ts.Decl) bool { return was.Name == is.Name && !was.Has(ts.Optional) })
	})
}

// renamed compares two types that are spelled differently by what their names stand for.
func (c Comparison) renamed(old, now ts.Type, way Direction) bool {
	var oldNamed, nowNamed bool
	c.old, old, oldNamed = c.from.expand(c.old, old)
	c.now, now, nowNamed = c.to.expand(c.now, now)
	c.renames++
	return (oldNamed || nowNamed) && c.renames <= maxRenames && c.types(old, now, way)
}

// expand returns what a named type stands for, and the declaration that writes that. It returns any other type as it is.
func (r *Release) expand(in harness.Decl, t ts.Type) (harness.Decl, ts.Type, bool) {
	if t.Kind != ts.NamedType {
		return in, t, false
	}
	symbol := r.ResolveType(in, t)
	for _, d := range symbol.Decls {
		switch d.Kind {
		case ts.Alias:
			return d, r.parse(d.Type), true
		case ts.Interface:
			object := ts.Type{Kind: ts.ObjectType, Text: t.Text}
			for _, member := range r.Members(symbol).Symbols {
				object.Members = append(object.Members, *member.Decls[0].Decl)
			}
			return d, object, true
		}
	}
	return in, t, false
}

// Call reports whether the arguments that a call passes, and the result if it uses that, are as good as they were.
func (c Comparison) Call(ref *project.Ref) bool {
	passed := c.old.Params
	if !ref.Spread {
		passed = passed[:min(len(passed), len(ref.Args))]
	}
	old, now := c.old.Returns, c.now.Returns
	if ref.Fate == project.Awaited {
		old, now = awaitedText(old), awaitedText(now)
	}
	return c.parameters(passed, c.now.Params, Given) && (ref.Fate == project.Dropped || c.texts(old, now, Taken))
}

// awaitedText returns the type that awaiting a value of a type gives.
func awaitedText(text string) string {
	if t := ts.ParseType(text); t.Kind == ts.NamedType && t.Name == "Promise" && len(t.Args) == 1 {
		return t.Args[0].Text
	}
	return text
}

// Slot compares two declarations of a slot, apart from its kind.
func (c Comparison) Slot() bool {
	was := slices.DeleteFunc(slices.Clone(c.from.parse(c.old.Type).Members), func(d ts.Decl) bool { return d.Name == "kind" })
	is := c.to.parse(c.now.Type)
	return is.Kind != ts.ObjectType || c.members(was, is.Members, Taken)
}
