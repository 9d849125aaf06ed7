package usage

import "strings"

// maxChain is the most steps of one chain that are followed.
const maxChain = 32

// A value is what is known of an expression. The nil *value is one of which
// nothing is known.
type value struct {
	kind kind
	ref  *Ref
	// guess is set on a context that is known by its name alone.
	guess *guess
	shape *shape
	// inner is what a list holds, a promise gives, or a function returns.
	inner *value
	// text is a string's content, and at its token. Of a ref, it is empty.
	text string
	at   int
	// entries are the properties of an object, or the strings of an array.
	entries []entry
	// open says that an object may have more properties than its entries.
	open bool
}

type kind uint8

const (
	contextKind kind = iota // a cordis Context
	reflectKind             // its "reflect"
	refKind                 // something of the Harness
	shapeKind               // an object whose type the project declares
	textKind
	arrayKind
	objectKind
	listKind
	promiseKind
	functionKind
)

type entry struct {
	key   string
	at    int
	value *value
}

func (v *value) is(k kind) bool { return v != nil && v.kind == k }

// get returns the entry of an object literal with that key, or nil.
func (v *value) get(key string) *entry {
	if v.is(objectKind) {
		for i := range v.entries {
			if v.entries[i].key == key {
				return &v.entries[i]
			}
		}
	}
	return nil
}

// test notes that the code asks whether v exists.
func (v *value) test() {
	if v.is(refKind) {
		for ref := v.ref; ref != nil; ref = ref.cast {
			if ref.Optional = true; ref.Op == Await {
				ref.Of.Optional = true
			}
		}
	}
}

// meet notes what becomes of v, if it is the result of a call.
func (v *value) meet(fate Fate) {
	if v.is(refKind) {
		for ref := v.ref; ref != nil; ref = ref.cast {
			ref.Fate = max(ref.Fate, fate)
		}
	}
}

func wrap(k kind, inner *value) *value {
	if inner == nil {
		return nil
	}
	return &value{kind: k, inner: inner}
}

func either(a, b *value) *value {
	if a.is(refKind) || a.is(contextKind) || a.is(shapeKind) {
		return a
	}
	if b.is(refKind) || b.is(contextKind) || b.is(shapeKind) {
		return b
	}
	return nil
}

// A guess is the evidence on a variable that is named like a context.
type guess struct {
	// confirmed: a method that only cordis has is called on it.
	confirmed bool
	// refuted: it is used as a canvas's or a web framework's context is.
	refuted bool
}

func namedLikeContext(name string) bool {
	name = strings.TrimLeft(name, "_#")
	return name == "ctx" || name == "context" || strings.HasSuffix(name, "Ctx") || strings.HasSuffix(name, "Context")
}

// presume returns a context in doubt if name is like one, and else nil.
func presume(name string) *value {
	if !namedLikeContext(name) {
		return nil
	}
	return &value{kind: contextKind, guess: &guess{}}
}
