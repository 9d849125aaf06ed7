package project

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project/summary"
	"github.com/dshlock/dshlock/internal/lists"
)

// A Test is a condition of the code, as far as it asks what the Harness has.
// The nil *Test is one that no commit decides, such as a test of the project's config.
type Test struct {
	// Probe is set if there are no parts.
	Probe
	// Otherwise the test is true if all its parts are or, where some is set, if one is.
	parts []*Test
	some  bool
	// negated reverses the outcome.
	negated bool
}

// A Probe asks about one thing of the Harness: a Member, a Service, a Lookup, a Slot or a Module.
type Probe struct {
	Ref  *Ref
	Asks Question
}

// A Question is what a probe asks of a value.
type Question uint8

// The questions.
const (
	// IsTruthy is asked by "if (a.b)".
	IsTruthy Question = iota
	// IsDefined is asked by "a.b !== undefined", "'b' in a", "a.b?.c" and "a.b ?? c".
	IsDefined
	// IsFunction is asked by "typeof a.b === 'function'".
	IsFunction
)

// A Truth is the outcome of a test on one commit.
type Truth int8

// The outcomes. Their order makes "and" the least of two, and "or" the greatest.
const (
	No Truth = iota - 1
	Maybe
	Yes
)

// A Decider decides tests against one commit. It is not safe for concurrent use.
type Decider struct {
	answer  func(Probe) Truth
	decided map[*Test]Truth
}

// NewDecider returns a decider that has answer say what the commit makes of each probe.
func NewDecider(answer func(Probe) Truth) *Decider { return &Decider{answer, map[*Test]Truth{}} }

// Skips reports whether ref stands in a branch that is not taken on the commit.
func (d *Decider) Skips(ref *Ref) bool { return d.decide(ref.Guard) == No }

func (d *Decider) decide(t *Test) Truth {
	truth, known := d.decided[t]
	if t == nil || known {
		return truth
	}
	if truth = Yes; t.parts == nil {
		truth = d.answer(t.Probe)
	}
	for i, part := range t.parts {
		if t.some && i > 0 {
			truth = max(truth, d.decide(part))
		} else {
			truth = min(truth, d.decide(part))
		}
	}
	if t.negated {
		truth = -truth
	}
	d.decided[t] = truth
	return truth
}

// combine returns t, or nil if no commit decides any of its parts.
func combine(t Test) *Test {
	if !slices.ContainsFunc(t.parts, func(part *Test) bool { return part != nil }) {
		return nil
	}
	return &t
}

// guards turns the conditions of the summaries into tests, once all values are known.
type guards struct {
	*linker
	tests map[testKey]*Test
}

type testKey struct {
	node *summary.Node
	asks Question
	// isGuard tells the guard of a function's body from a test of its result, which has the same node.
	isGuard bool
}

// once returns the test for a key. One that depends on itself is undecided there.
func (g guards) once(key testKey, build func() *Test) *Test {
	if _, known := g.tests[key]; !known {
		g.tests[key] = nil
		g.tests[key] = build()
	}
	return g.tests[key]
}

// of returns the test under which the node at a site runs.
func (g guards) of(at site) *Test {
	if at.node == nil || at.node.Guard == summary.Unknown {
		return nil
	}
	guard := at.site(at.node.Guard)
	return g.once(testKey{node: guard.node, isGuard: true}, func() *Test {
		if guard.node.Kind == summary.Guard {
			return combine(Test{parts: []*Test{g.of(guard), g.test(at.site(guard.node.Of), IsTruthy)}})
		}
		// The body of a function runs if one of its calls does.
		calls := Test{some: true, parts: lists.Map(g.callers[guard.node], g.of)}
		if guard.node.Flags.Has(summary.Escapes) || slices.Contains(calls.parts, nil) {
			return g.of(guard)
		}
		return combine(Test{parts: []*Test{g.of(guard), combine(calls)}})
	})
}

// test returns the test that asks a question of the node at a site.
func (g guards) test(at site, asks Question) *Test {
	at = at.source()
	return g.once(testKey{node: at.node, asks: asks}, func() *Test {
		switch n, of := at.node, at.site(at.node.Of); {
		case n.Kind == summary.Or, n.Kind == summary.And:
			return combine(Test{some: n.Kind == summary.Or, parts: []*Test{g.test(of, asks), g.test(at.site(n.With), asks)}})
		case n.Kind == summary.Not && asks == IsTruthy:
			return combine(Test{negated: true, parts: []*Test{g.test(of, IsTruthy)}})
		case n.Kind == summary.Defined && asks == IsTruthy:
			return g.test(of, IsDefined)
		case n.Kind == summary.Callable && asks == IsTruthy:
			return g.test(of, IsFunction)
		case n.Kind == summary.Call && len(n.Args) == 1 && of.node.Kind == summary.Global && of.node.Name == "Boolean":
			return g.test(at.site(n.Args[0].Node), IsTruthy)
		case n.Kind == summary.Guard:
			return g.within(at, g.test(of, IsTruthy))
		case n.Kind == summary.Variable && n.Flags.Has(summary.Returned) && asks == IsTruthy:
			return g.predicate(at)
		}
		return g.probe(at, asks)
	})
}

// predicate returns the test that a function gives something true: that it reaches a return statement that does.
func (g guards) predicate(result site) *Test {
	t := Test{some: true}
	for at := range result.body {
		if at.node.Kind != summary.Flow || at.node.With != result.id || !at.node.Flags.Has(summary.Returned) {
			continue
		}
		if guard := at.site(at.node.Guard); at.node.Flags.Has(summary.IsBoolean) && guard.node.Kind == summary.Guard {
			t.parts = append(t.parts, g.test(guard, IsTruthy))
		} else {
			t.parts = append(t.parts, g.within(at, g.test(at.site(at.node.Of), IsTruthy)))
		}
	}
	return combine(t)
}

// within returns the test that t holds and that a node is reached, once its function is called.
func (g guards) within(at site, t *Test) *Test {
	if guard := at.site(at.node.Guard); guard.node.Kind == summary.Guard {
		return combine(Test{parts: []*Test{g.test(guard, IsTruthy), t}})
	}
	return t
}

// probe returns the test of the one thing of the Harness that a node may be, or nil.
func (g guards) probe(at site, asks Question) *Test {
	c := at.cell(at.id)
	if promise := c.only(); promise.is(promiseKind) && at.node.Kind == summary.Import {
		c = promise.inner
	}
	if asked := g.asks[at.node]; asked != nil {
		c = asked
	}
	v := c.only()
	if !v.is(refKind) || v.ref.implied || !slices.Contains([]Op{Member, Service, Lookup, Slot, Module}, v.ref.Op) {
		return nil
	}
	probe := &Test{Probe: Probe{v.ref, asks}}
	if at.readsHarness() {
		return probe
	}
	// A variable or a property of the project's may not have been set yet.
	return &Test{parts: []*Test{probe, nil}}
}

// source is [site.definition], but also looks into properties that are set once, and functions with one result.
func (s site) source() site {
	for range maxChain {
		s, _ = s.definition()
		switch of := s.cell(s.node.Of).only(); {
		case s.node.Kind == summary.Call && of.is(functionKind) && !of.at.node.Flags.Has(summary.Async|summary.Generator):
			s = of.at.site(of.at.node.With)
		case s.node.Kind == summary.Member && of.is(objectKind):
			part, ok := of.object.constant(s.node.Name)
			if !ok {
				return s
			}
			s = part
		default:
			return s
		}
	}
	return s
}
