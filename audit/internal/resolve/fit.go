package resolve

import (
	"cmp"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Demand is one thing that must hold for a value of the project's to suit a type.
type Demand struct {
	Kind DemandKind
	At   textfile.Site
	// Path leads to the value from the argument, such as ".output.render()".
	Path string
	// Name is the property or the string in question.
	Name string
	// made is where the value is written, which tells apart those that may flow to one place.
	made textfile.Site
}

// A DemandKind says what a demand asks.
type DemandKind uint8

// The kinds of demand.
const (
	HasRequired DemandKind = iota // the object has all that is required or, with a name, that property
	KeyExists                     // the type has the property that the object sets
	TextAllowed                   // the type allows the string
	FormAllowed                   // the type allows that form of value
	TakesParams                   // the function is given the parameters that it reads
)

// An Outcome says how a demand fares on one commit.
type Outcome struct {
	Demand
	Met bool
	// Doubtful says that something around the value may not be what goes to the Harness.
	Doubtful bool
	// Indirect says that the value, or something around it, is not written in place.
	Indirect bool
	// Arg is the value, and Key the property in question, if any.
	Arg *project.Arg
	Key *project.Key
	// Want is the type that the value must have, and Decls declare the part in question.
	Want  *types.Type
	Decls []harness.Decl
	// members are those of the object type, for a demand about an object's keys.
	members *harness.Table
}

// A Fit holds the outcomes of the demands that the commit's source can answer.
type Fit []Outcome

// Faults counts the demands that are not met.
func (f Fit) Faults() (count int) {
	for _, o := range f {
		if !o.Met {
			count++
		}
	}
	return count
}

// A position is where a value goes.
type position struct {
	path   string
	want   *types.Type
	owners []harness.Decl
	// result is set inside what a function returns, and is where that function is given.
	result textfile.Site
}

// fit appends to f how everything that a value may be fares against a type.
func (r *Release) fit(f Fit, arg *project.Arg, to position) Fit {
	first := len(f)
	f = r.fitValue(f, arg, to)
	for i := first; i < len(f); i++ {
		f[i].Doubtful = f[i].Doubtful || arg.Doubt != project.Proved
		f[i].Indirect = f[i].Indirect || arg.Form != "" && !arg.Fresh
	}
	return f
}

func (r *Release) fitValue(f Fit, arg *project.Arg, to position) Fit {
	if arg.Form == "" && arg.Texts == nil && arg.Others == nil {
		return f // nothing is known of it
	}
	if !slices.ContainsFunc(to.want.Parts(), func(part *types.Type) bool { return !hasAnyForm(part) }) {
		return r.fitDictionary(f, arg, to)
	}
	for i := range arg.Others {
		f = r.fit(f, &arg.Others[i], to)
	}
	note := func(kind DemandKind, name string, met bool) {
		f = append(f, Outcome{Demand: Demand{kind, arg.Given, to.path, name, arg.At}, Met: met, Arg: arg, Want: to.want, Decls: to.owners})
	}
	forms, known := FormsOf(to.want)
	for _, text := range arg.Texts {
		if allowed := Allows(to.want, text); allowed || slices.Contains(forms, project.StringForm) {
			note(TextAllowed, text, allowed)
		}
	}
	if form := arg.Form; known && form != "" && len(forms) > 0 {
		// A list and a function are objects too, of a type that requires nothing that they lack.
		isObject := (form == project.ListForm || form == project.FunctionForm) && slices.ContainsFunc(to.want.Parts(), func(part *types.Type) bool {
			return formOf(part) == project.ObjectForm && (form == project.FunctionForm || !slices.ContainsFunc(r.MembersOf(part).Symbols, func(member harness.Symbol) bool {
				return member.Name != "length" && isRequired(member, arg)
			}))
		})
		note(FormAllowed, "", slices.Contains(forms, form) || isObject || arg.IsObject && (!arg.Closed || arg.Instance))
	}
	switch arg.Form {
	case project.ObjectForm:
		return r.fitObject(f, arg, to)
	case project.ListForm:
		return r.fit(f, arg.Inner, position{to.path + "[]", r.ValueOf(r.element(to.want)), to.owners, to.result})
	case project.FunctionForm:
		return r.fitFunction(f, arg, to)
	}
	return f
}

// fitDictionary checks the values of an object against the index signature of a type that has no other members.
func (r *Release) fitDictionary(f Fit, arg *project.Arg, to position) Fit {
	if parts := to.want.Parts(); len(parts) == 1 && parts[0].Kind == types.Object && parts[0].Members().Index != nil {
		for i, key := range arg.Keys {
			f = r.fit(f, &arg.Keys[i].Value, position{to.path + "." + key.Name, parts[0].Members().Index.Type(), to.owners, to.result})
		}
	}
	return f
}

func (r *Release) fitFunction(f Fit, arg *project.Arg, to position) Fit {
	signature, ok := r.onlySignature(to.want)
	if !ok {
		return f
	}
	_, most := signature.Arity()
	met := most < 0 || most >= arg.Reads
	f = append(f, Outcome{Demand: Demand{TakesParams, arg.Given, to.path, "", arg.At}, Met: met, Arg: arg, Decls: []harness.Decl{signature}})
	// A function may return anything where nothing is wanted.
	if result := signature.Overload().Result(); arg.Inner != nil && result != types.Void {
		f = r.fit(f, arg.Inner, position{to.path + "()", result.Awaited(), []harness.Decl{signature}, arg.Given})
	}
	return f
}

// maxCandidates is the most parts of a union, left after the tags have spoken, that an object is tried against.
const maxCandidates = 8

// fitObject checks an object against the part of a union that suits it best.
func (r *Release) fitObject(f Fit, arg *project.Arg, to position) Fit {
	if slices.ContainsFunc(to.want.Parts(), hasAnyForm) {
		return f
	}
	candidates := r.Types().Filter(to.want, func(part *types.Type) bool { return formOf(part) == project.ObjectForm })
	for i := range arg.Keys {
		key := &arg.Keys[i]
		if len(candidates.Parts()) < 2 || len(key.Value.Texts) != 1 || key.Value.Doubt != project.Proved {
			continue
		}
		// A property that every part has as a literal says which is meant. A part
		// without it is out of the question if it requires what the object lacks.
		possible := r.Types().Filter(candidates, func(part *types.Type) bool {
			return part.Members().Get(key.Name) != nil || !slices.ContainsFunc(r.MembersOf(part).Symbols, func(m harness.Symbol) bool {
				return arg.Closed && isRequired(m, arg) && KeyOf(*arg, m.Name) == nil
			})
		})
		tags := r.property(possible, key.Name)
		if len(possible.Parts()) == 0 || slices.ContainsFunc(tags.Parts(), func(tag *types.Type) bool { return !tag.Literal }) ||
			slices.ContainsFunc(possible.Parts(), func(part *types.Type) bool { return part.Members().Get(key.Name) == nil }) {
			continue
		}
		left := r.narrow(possible, key.Name, key.Value.Texts[0])
		if len(left.Parts()) == 0 {
			return r.fit(f, &key.Value, position{to.path + "." + key.Name, r.Types().Union(candidates.Flags, tags), to.owners, to.result})
		}
		candidates = left
	}
	if len(candidates.Parts()) > maxCandidates {
		return f
	}
	return appendBest(f, candidates.Parts(), func(f Fit, part *types.Type) Fit { return r.fitPart(f, arg, part, r.MembersOf(candidates), to) })
}

// appendBest appends to f what try does for the first of the candidates with the fewest faults.
func appendBest[T any](f Fit, candidates []T, try func(Fit, T) Fit) Fit {
	first := len(f)
	for i, candidate := range candidates {
		end := len(f)
		if f = try(f, candidate); i > 0 && f[end:].Faults() < f[first:end].Faults() {
			f = slices.Delete(f, first, end)
		} else if i > 0 {
			f = f[:end]
		}
		if f[first:].Faults() == 0 {
			break
		}
	}
	return f
}

// fitPart checks an object against one part of a union. It may set any property that the table has.
func (r *Release) fitPart(f Fit, arg *project.Arg, part *types.Type, table harness.Table, to position) Fit {
	members := r.MembersOf(r.Types().Union(to.want.Flags&types.Subtype, part))
	whole := Demand{Kind: HasRequired, At: arg.Given, Path: to.path, made: arg.At}
	if to.result.Line > 0 {
		whole.At = to.result
	}
	for _, member := range members.Symbols {
		if whole.Name = member.Name; arg.Closed && KeyOf(*arg, member.Name) == nil && (isRequired(member, arg) || members.Incomplete != "") {
			f = append(f, Outcome{Demand: whole, Met: !isRequired(member, arg), Arg: arg, Decls: member.Decls})
		}
	}
	if whole.Name = ""; members.Incomplete == "" {
		f = append(f, Outcome{Demand: whole, Met: true, Arg: arg, members: &members})
	}
	for i := range arg.Keys {
		key := &arg.Keys[i]
		if member := table.Get(key.Name); member.Present() || member.Absent() {
			f = append(f, Outcome{Demand: Demand{KeyExists, key.At, to.path, key.Name, arg.At}, Met: member.Present(), Arg: arg, Key: key, members: &table, Decls: member.Decls})
		}
		if own := members.Get(key.Name); own.Present() && !IsPrivate(own.Decls) {
			f = r.fit(f, &key.Value, position{to.path + "." + key.Name, r.property(part, key.Name), own.Decls, to.result})
		}
	}
	return f
}

// isRequired reports whether an object must have a member itself. A subclass needs only the abstract ones.
func isRequired(member harness.Symbol, arg *project.Arg) bool {
	return !project.IsObjectMember(member.Name) && slices.ContainsFunc(member.Decls, func(d harness.Decl) bool {
		return !d.Has(ts.Optional|ts.Computed|ts.Private) && (!arg.Extends || d.Has(ts.Abstract))
	})
}

// FitArguments checks what a ref hands to the Harness. Of several overloads, the one that suits best counts.
func (r *Release) FitArguments(ref *project.Ref) Fit {
	if r == nil || len(ref.Args) == 0 {
		return nil
	}
	if !IsCall(ref) {
		return r.fit(nil, &ref.Args[0], position{want: r.ValueOf(r.Resolve(ref)), owners: r.Resolve(ref).Declarations()})
	}
	return appendBest(nil, r.Fitting(ref), func(f Fit, d harness.Decl) Fit {
		for i := range ref.Args {
			f = r.fit(f, &ref.Args[i], position{want: r.ArgumentType(ref, d, i), owners: []harness.Decl{d}})
		}
		return f
	})
}

// Table returns the members of the object type that o is about.
func (o Outcome) Table() harness.Table { return *cmp.Or(o.members, &harness.Table{}) }
