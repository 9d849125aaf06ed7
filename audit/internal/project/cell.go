package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
)

// Bounds on what one cell holds. They keep linking linear in the size of the
// code; a cell that is offered more is taken to hold something unknown too.
const (
	maxRefs   = 8
	maxTexts  = 256
	maxOthers = 8
	// Once a flow holds this many strings in all, as that of a bundled compiler does, a cell takes only
	// maxOthers of them. Values go to the nearest cells first, so the strings that are lost have come far.
	maxAllTexts = 500_000
)

// A cell holds every value that a node, a property or a list may have.
type cell struct {
	values   []*value
	watchers *watcher
	// inlet is set where a type says what the cell holds. What flows in then goes there.
	inlet *cell
	// told counts the values that the watchers have been given.
	told         int32
	refs, others uint8
	doubts       doubts
}

// Doubts say why the values in a cell may not be the whole truth. They pass on
// to the cells that follow from it.
type doubts uint8

const (
	// mixed: something unknown flows there too.
	mixed doubts = 1 << iota
	// untyped: the compiler does not know the value by the Harness's type.
	untyped
	// widened: the value was given a type that could not be read.
	widened
)

// A watcher is given each value of a cell, and has it go to the cell to, by way of do if that is set.
type watcher struct {
	to   *cell
	do   func(*value)
	next *watcher
	// in and node are set in place of do where the cell is that node's operand. Most watchers are such, and they need no closure.
	in   *unit
	node summary.ID
}

// A slab hands out values that are allocated many at a time.
type slab[T any] []T

// one returns a list that holds v, and has no room for more.
func (s *slab[T]) one(v T) []T {
	if len(*s) == 0 {
		*s = make([]T, 128)
	}
	list := (*s)[:1:1]
	list[0], *s = v, (*s)[1:]
	return list
}

// A flow passes values from cell to cell.
type flow struct {
	// changed lists the cells whose watchers have not had all their values.
	changed []*cell
	// extra lists the cells that belong to no node.
	extra []*cell
	texts int
	// apply gives a node one value of its operand.
	apply func(site, *value)

	watchers    slab[watcher]
	firstValues slab[*value]
}

func (f *flow) newCell(values ...*value) *cell {
	c := &cell{values: values, told: int32(len(values))}
	f.extra = append(f.extra, c)
	return c
}

// add puts a value, which may be nil, into a cell.
func (f *flow) add(c *cell, v *value) {
	if c.inlet != nil {
		c = c.inlet
	}
	if v == nil || c.holds(v) {
		return
	}
	switch {
	case v.kind == contextKind:
	case v.kind == textKind && len(c.values) < maxTexts && (f.texts < maxAllTexts || len(c.values) < maxOthers):
		f.texts++
	case v.kind == refKind && c.refs < maxRefs:
		c.refs++
	case v.kind != textKind && v.kind != refKind && c.others < maxOthers:
		c.others++
	default:
		c.doubts |= mixed
		return
	}
	if c.values == nil {
		c.values = f.firstValues.one(v)
	} else {
		c.values = append(c.values, v)
	}
	if int(c.told) == len(c.values)-1 {
		f.changed = append(f.changed, c)
	}
}

// holds reports whether a cell has v, or a value that stands for it as well.
func (c *cell) holds(v *value) bool {
	if v.kind != contextKind && v.kind != refKind {
		return slices.Contains(c.values, v)
	}
	for _, held := range c.values {
		switch {
		case held == v:
			return true
		case held.kind != v.kind:
		case v.kind == contextKind && (held.guess == nil || v.guess != nil):
			return true
		case v.kind == refKind && held.ref.chain == v.ref.chain:
			held.ref.twins = append(held.ref.twins, v.ref)
			return true
		}
	}
	return false
}

// each calls do with every value that from has, or comes to have. The cell to,
// which may be nil, is where do puts what follows from them.
func (f *flow) each(from, to *cell, do func(*value)) { f.watch(from, watcher{to: to, do: do}) }

func (f *flow) watch(from *cell, like watcher) {
	w := &f.watchers.one(like)[0]
	w.next, from.watchers = from.watchers, w
	for _, v := range from.values[:from.told] {
		f.tell(w, v)
	}
}

// eachOf is each for the values of one kind.
func (f *flow) eachOf(k kind, from *cell, do func(*value)) {
	f.each(from, nil, func(v *value) {
		if v.kind == k {
			do(v)
		}
	})
}

// connect has every value of from go to the cell to.
func (f *flow) connect(from, to *cell) { f.each(from, to, nil) }

func (f *flow) tell(w *watcher, v *value) {
	switch {
	case w.in != nil:
		f.apply(w.in.site(w.node), v)
	case w.do != nil:
		w.do(v)
	default:
		f.add(w.to, v)
	}
}

// settle passes values on until no cell changes.
func (f *flow) settle() {
	for i := 0; i < len(f.changed); i++ {
		for c := f.changed[i]; int(c.told) < len(c.values); {
			v := c.values[c.told]
			c.told++
			for w := c.watchers; w != nil; w = w.next {
				f.tell(w, v)
			}
		}
	}
	f.changed = f.changed[:0]
}

// spreadDoubts passes a cell's doubts on, once all values have settled. An empty
// cell stands for something unknown.
func (c *cell) spreadDoubts() {
	if len(c.values) == 0 {
		c.doubts |= mixed
	}
	if c.doubts == 0 || c.watchers == nil {
		return
	}
	for stack := []*cell{c}; len(stack) > 0; {
		from := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		passed := from.doubts
		// Nothing else has the services of a context, so what is read from one is from that.
		if from.has(contextKind) {
			passed &^= mixed
		}
		for w := from.watchers; w != nil; w = w.next {
			if w.to != nil && w.to.inlet == nil && w.to.doubts|passed != w.to.doubts {
				w.to.doubts |= passed
				stack = append(stack, w.to)
			}
		}
	}
}

// only returns a cell's one value, leaving aside the types that describe it; or nil.
func (c *cell) only() (only *value) {
	for _, v := range c.values {
		if v.kind != shapeKind && v.kind != declaredKind {
			if only != nil {
				return nil
			}
			only = v
		}
	}
	return only
}

func (c *cell) has(k kind) bool {
	return slices.ContainsFunc(c.values, func(v *value) bool { return v.kind == k })
}

// isMixed reports whether a cell may hold more than one kind of thing, so that
// what the code does with it may be meant for another.
func (c *cell) isMixed() bool {
	things := 0
	for _, v := range c.values {
		if v.kind != shapeKind && v.kind != contextKind {
			things++
		}
	}
	return things > 1 || c.doubts&mixed != 0 && !c.has(contextKind)
}
