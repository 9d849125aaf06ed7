package project

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// An Arg is what is known of one argument of a call, or of a part of one.
type Arg struct {
	// Given is where it is handed over: the argument, or the name of the property.
	Given textfile.Site
	// Name is that of the variable or the property from which it is taken, or "".
	Name string
	// Texts are the strings that it may be.
	Texts []string
	// Form is set where it is known what kind of value is written At.
	Form Form
	At   textfile.Site
	// IsObject says that it is an object with those Keys. Closed says that it has no others.
	IsObject, Closed bool
	Keys             []Key
	// Instance says that the object is made by a class. Extends says that this
	// class inherits from the type that is expected.
	Instance, Extends bool
	// Inner is what a list holds, a promise gives, or a function returns; or nil.
	Inner *Arg
	// Reads counts a function's parameters up to the last that it reads, and Needs
	// up to the last that it reads without allowing for its absence.
	Reads, Needs int
	// Others are the further objects, lists and functions that it may be.
	Others []Arg
	// Fresh says that the literal is written in place, and does not come by way of a variable.
	Fresh bool
	// Doubt says why the Harness may get something else than is described.
	Doubt Doubt
}

// A Key is a property of an object.
type Key struct {
	Name string
	At   textfile.Site
	// Spread says that the object gets it from a spread, or from a later assignment.
	Spread bool
	Value  Arg
}

// A Form is a broad kind of value, such as code can tell when it runs. Its text names it, with an article.
type Form string

// The forms.
const (
	StringForm   Form = "a string"
	NumberForm   Form = "a number"
	BooleanForm  Form = "a boolean"
	ObjectForm   Form = "an object"
	ListForm     Form = "a list"
	FunctionForm Form = "a function"
	PromiseForm  Form = "a promise"
	NoForm       Form = "nothing"
)

// Bounds on what is said of the arguments of one call: the size of the largest
// object whose keys are listed, how deep values nest, and how many there are in all.
const (
	maxKeys      = 256
	maxArgDepth  = 6
	maxArgValues = 512
	// minArgValues is left for each call once as many values were described as the project has nodes.
	minArgValues = 16
)

// A describer says what is known of the values of one call. It copies the names, which would keep the text of their files.
type describer struct{ left int }

// describeArguments gives ref the arguments of a call from first on, once all values are known.
func (l *linker) describeArguments(at site, ref *Ref, first int) {
	l.afterwards = append(l.afterwards, func() {
		operands := at.node.Args[min(first, len(at.node.Args)):]
		if spread := slices.IndexFunc(operands, isSpread); spread >= 0 {
			operands, ref.Spread = operands[:spread], true
		}
		if len(operands) == 0 {
			return
		}
		// One call may be of several things.
		key := &operands[0]
		if l.described[key] == nil {
			l.describe(func(d *describer) {
				l.described[key] = lists.Map(operands, func(operand summary.Operand) Arg { return d.operand(at, operand, 0) })
			})
			if props := &l.described[key][0]; props.IsObject && at.node.Flags.Has(summary.HasChildren) {
				props.Keys = append(props.Keys, Key{Name: "children", At: props.At, Spread: true})
			}
		}
		ref.Args = l.described[key]
	})
}

// describe runs a describer within the bounds on one call, and on the whole project.
func (l *linker) describe(do func(*describer)) {
	allowed := max(minArgValues, min(maxArgValues, l.describable))
	d := describer{allowed}
	do(&d)
	l.describable -= allowed - d.left
}

// operand describes an argument or a property of the node at a site.
func (d *describer) operand(at site, operand summary.Operand, depth int) Arg {
	arg := d.cell(at.part(operand), at.cell(operand.Node), &at.Nodes[operand.Node], depth)
	if n := &at.Nodes[operand.Node]; n.Kind == summary.Variable || n.Kind == summary.Member {
		arg.Name = strings.Clone(n.Name)
	}
	switch flags := operand.Flags; {
	case flags.Has(summary.IsString):
		arg.Form = StringForm
	case flags.Has(summary.IsNumber):
		arg.Form = NumberForm
	case flags.Has(summary.IsBoolean):
		arg.Form = BooleanForm
	default:
		return arg
	}
	arg.At, arg.Fresh, arg.Doubt = arg.Given, true, Proved
	return arg
}

// cell describes the values of a cell, which the node written, if not nil, has.
func (d *describer) cell(given site, c *cell, written *summary.Node, depth int) Arg {
	var all []Arg
	var texts []string
	for _, v := range c.values {
		if v.kind == textKind {
			texts = append(texts, strings.Clone(v.text))
		} else if d.left--; d.left >= 0 && depth <= maxArgDepth {
			if arg := d.value(v, written, depth); arg.Form != "" {
				arg.Given = given.locate()
				arg.Doubt.raise(Ambiguous, c.isMixed())
				all = append(all, arg)
			}
		}
	}
	var arg Arg
	arg.Doubt.raise(Ambiguous, c.doubts&mixed != 0)
	if len(all) == 1 {
		arg = all[0]
	} else {
		arg.Others = all
	}
	arg.Given, arg.Texts = given.locate(), texts
	return arg
}

func (d *describer) value(v *value, written *summary.Node, depth int) (arg Arg) {
	inner := func(at site, c *cell) *Arg {
		described := d.cell(at, c, nil, depth+1)
		return &described
	}
	switch {
	case v.kind == objectKind && v.object.at.node != nil:
		arg = d.object(v.object, depth)
		arg.Fresh = v.object.at.node == written
	case v.kind == listKind && v.at.node != nil:
		arg = Arg{Form: ListForm, At: v.at.locate(), Fresh: v.at.node == written, Inner: &Arg{}}
		// Each element that is written in the list is told apart, and what is added later is not.
		for _, element := range v.at.node.Args {
			if d.left--; d.left < 0 {
				break
			} else if !isSpread(element) {
				arg.Inner.Others = append(arg.Inner.Others, d.operand(v.at, element, depth+1))
			}
		}
		if len(v.at.node.Args) == 0 {
			arg.Inner = inner(v.at, v.inner)
		}
	case v.kind == functionKind:
		arg = Arg{Form: FunctionForm, At: v.at.locate(), Fresh: v.at.node == written}
		for i, p := range v.at.node.Args {
			if !v.reads(i) {
				continue
			}
			if arg.Reads = i + 1; !(v.at.Nodes[p.Node].Flags | p.Flags).Has(summary.Tested) {
				arg.Needs = i + 1
			}
		}
		if !v.at.node.Flags.Has(summary.Generator) {
			arg.Inner = inner(v.at, v.at.cell(v.at.node.With))
		}
	}
	return arg
}

// object lists the keys of an object, with those of its spreads, its base classes and later assignments.
func (d *describer) object(whole *object, depth int) Arg {
	arg := Arg{Form: ObjectForm, IsObject: true, Closed: true, At: whole.at.locate(), Instance: whole.inherits != nil}
	arg.Doubt.raise(Widened, whole.cast)
	add := func(o *object, at site, part summary.Operand) {
		key := Key{Name: strings.Clone(part.Name), At: at.part(part).locate(), Spread: o != whole || at.node.Kind == summary.Store}
		// What a spread gives may be replaced by another part, or be one of several.
		if first := slices.IndexFunc(arg.Keys, func(k Key) bool { return k.Name == key.Name }); first < 0 {
			key.Value = d.operand(at, part, depth+1)
			key.Value.Doubt.raise(Ambiguous, key.Spread && !arg.Closed)
		} else if arg.Keys[first].Spread {
			arg.Keys[first].Value.Doubt.raise(Ambiguous, true)
		}
		arg.Keys = append(arg.Keys, key)
	}
	for objects, i := []*object{whole}, 0; i < len(objects); i++ {
		o := objects[i]
		if len(objects) > maxOthers*maxOthers || len(arg.Keys)+len(o.parts)+len(o.stored) > maxKeys || len(o.parts)+len(o.stored) > d.left {
			return Arg{}
		}
		d.left -= len(o.parts) + len(o.stored)
		arg.Closed = arg.Closed && !o.open && o.at.node != nil && (o == whole || !o.cast)
		for _, part := range o.parts {
			if part.Flags.Has(summary.Computed) {
				arg.Closed = false
			} else if !isSpread(part) && part.Name != "constructor" {
				add(o, o.at, part)
			}
		}
		for _, store := range o.stored {
			add(o, store, summary.Operand{Name: store.node.Name, Node: store.node.With, At: store.span})
		}
		for _, source := range o.spreads() {
			arg.Closed = arg.Closed && source.doubts&mixed == 0
			for _, v := range source.values {
				if v.kind != objectKind && v.kind != classKind {
					arg.Closed = false
				} else if !slices.Contains(objects, v.object) {
					objects = append(objects, v.object)
				}
			}
		}
	}
	return arg
}

// spreads returns the cells of what is spread into an object, assigned to it whole, or extended by its class.
func (o *object) spreads() []*cell {
	cells := slices.Clone(o.assigned)
	if o.inherits != nil && o.at.node.Of != summary.Nothing {
		cells = append(cells, o.at.cell(o.at.node.Of))
	}
	for _, part := range o.parts {
		if isSpread(part) {
			cells = append(cells, o.at.cell(part.Node))
		}
	}
	return cells
}

// expect makes the Literal for a value, and has adjust complete what is said of that.
func (l *linker) expect(at site, expected *Ref, v *value, adjust func(*Arg)) {
	literal := l.step(at, nil, expected, Ref{Op: Literal})
	if literal == nil {
		return
	}
	given := l.newCell(v)
	l.callbacks(literal.ref, 0, "", given)
	l.afterwards = append(l.afterwards, func() {
		var arg Arg
		l.describe(func(d *describer) { arg = d.cell(at, given, nil, 0) })
		adjust(&arg)
		literal.ref.Args = []Arg{arg}
	})
}
