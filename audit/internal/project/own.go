package project

import (
	"slices"

	"github.com/dshlock/dshlock/internal/npm"
)

// Own is what a project supplies itself, so that the Harness need not.
type Own map[owned]bool

type owned struct {
	kind ownKind
	// module is set for an export, and is the class for an addition.
	module, name string
}

type ownKind uint8

const (
	ownPackage  ownKind = iota // a package.json of the project has that name
	ownRedirect                // the package comes from a path, a URL or an alias
	ownService                 // the project provides the service
	ownEvent                   // it declares the event
	ownEmitted                 // it emits the event
	ownHeard                   // it listens to the event
	ownTag                     // it gives something of its own that "type"
	ownSlot                    // it declares the slot
	ownRow                     // one of its cordis files adds a row with that id
	ownModule                  // it has a "declare module" that stands in for the module
	ownMember                  // it adds a member of that name to an interface of the Harness
	ownExport                  // it declares that export in a "declare module"
	ownAlias                   // the config of a tool has another file stand in for the module
	ownAddition                // its subclass of a Harness class has that member
	ownTyped                   // it gives the service a type of its own in a "declare module"
)

// Covers reports whether ref's chain starts at something that the project
// supplies: a package of its own, a service that it provides, an event that it
// declares and emits, or a cordis row that it adds.
func (o Own) Covers(ref *Ref) bool {
	switch root := ref.Root(); root.Op {
	case Module, Row, Dependency:
		return o[owned{kind: ownPackage, name: npm.PackageOf(root.Name)}]
	case Inject, Service, Lookup:
		return o[owned{kind: ownService, name: root.Name}]
	case Listen, Emit:
		return o[owned{kind: ownEvent, name: root.Name}] && o[owned{kind: ownEmitted, name: root.Name}]
	case Patch:
		return o[owned{kind: ownRow, name: root.Name}]
	}
	return false
}

// Redirects reports whether the project takes a package from a path, a URL or
// an alias, so that its name says nothing of where it comes from.
func (o Own) Redirects(pkg string) bool { return o[owned{kind: ownRedirect, name: pkg}] }

// Declares reports whether the project itself declares what ref names, or is the
// other end of its event. That may only be a copy of the Harness's declaration.
func (o Own) Declares(ref *Ref) bool {
	has := func(kinds ...ownKind) bool {
		return slices.ContainsFunc(kinds, func(kind ownKind) bool { return o[owned{kind: kind, name: ref.Name}] })
	}
	switch {
	case ref.IsImport():
		return o[owned{ownExport, ref.Of.Name, ref.Name}]
	case ref.Op == Listen:
		return has(ownEvent, ownEmitted)
	case ref.Op == Emit:
		return has(ownEvent, ownHeard)
	case ref.Op == Record:
		return has(ownMember, ownTag)
	case ref.Op == Slot:
		return has(ownMember, ownSlot)
	}
	return ref.Op == Member && has(ownMember) || ref.Op == Module && has(ownModule)
}

// AddsMember reports whether the project adds a member of that name to something of the Harness.
func (o Own) AddsMember(name string) bool { return o[owned{kind: ownMember, name: name}] }

// SubclassAdds reports whether the project has a subclass of a Harness class with
// a member of that name. It may load that subclass in the class's place.
func (o Own) SubclassAdds(class, member string) bool { return o[owned{ownAddition, class, member}] }

// TypedServices returns the services to which the project gives types of its own, in no order.
func (o Own) TypedServices() []string { return namesOf(o, ownTyped) }

func namesOf(set map[owned]bool, kind ownKind) (names []string) {
	for own := range set {
		if own.kind == kind {
			names = append(names, own.name)
		}
	}
	return names
}

// Scopes returns what the names of the project's own packages start with; see [npm.ScopeOf].
func (o Own) Scopes() map[string]bool {
	scopes := map[string]bool{}
	for _, name := range namesOf(o, ownPackage) {
		scopes[npm.ScopeOf(name)] = true
	}
	return scopes
}

// Meets reports whether the project offers what another plugin's ref with that op and name asks for.
func (o Own) Meets(op Op, name string) bool {
	switch op {
	case Inject, Service, Lookup:
		return o[owned{kind: ownService, name: name}]
	case Listen:
		return o[owned{kind: ownEmitted, name: name}]
	}
	return op == Slot && o[owned{kind: ownSlot, name: name}]
}

// Services returns the services that are provided. The name "" stands for those that are computed.
func (o Own) Services() []string { return namesOf(o, ownService) }
