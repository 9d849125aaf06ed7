package usage

import "github.com/dshlock/dshlock/lock/npm"

// Own is what a project supplies itself, so that the Harness need not.
type Own map[owned]bool

type owned struct {
	kind ownKind
	// module is set for an export.
	module, name string
}

type ownKind uint8

const (
	ownPackage  ownKind = iota // a package.json of the project has that name
	ownRedirect                // the package comes from a path, a URL or an alias
	ownService                 // the project provides the service
	ownEvent                   // it declares the event
	ownEmitted                 // it emits the event
	ownRow                     // one of its cordis files adds a row with that id
	ownModule                  // it has a "declare module" that stands in for the module
	ownMember                  // it adds a member of that name to an interface of the Harness
	ownExport                  // it declares that export in a "declare module"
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

// Declares reports whether a "declare module" of the project supplies the
// types of an import, or a member. That satisfies the compiler, and loads nothing.
func (o Own) Declares(ref *Ref) bool {
	if ref.IsImport() {
		return o[owned{ownExport, ref.Of.Name, ref.Name}]
	}
	if ref.Op == Member {
		return o[owned{kind: ownMember, name: ref.Name}]
	}
	return ref.Op == Module && o[owned{kind: ownModule, name: ref.Name}]
}
