package project

import "strings"

// Supplies is what a project offers to the plugins that run beside it.
type Supplies map[owned]bool

// Supplies returns the services that the project provides, the events that it
// emits and the slots that it declares. It keeps nothing else of the project in memory.
func (o Own) Supplies() Supplies {
	supplies := Supplies{}
	for own := range o {
		if own.kind == ownService || own.kind == ownEmitted || own.kind == ownSlot {
			supplies[owned{kind: own.kind, name: strings.Clone(own.name)}] = true
		}
	}
	return supplies
}

// Meets reports whether s has what a ref with that op and name asks for.
func (s Supplies) Meets(op Op, name string) bool {
	switch op {
	case Inject, Service, Lookup:
		return s[owned{kind: ownService, name: name}]
	case Listen:
		return s[owned{kind: ownEmitted, name: name}]
	}
	return op == Slot && s[owned{kind: ownSlot, name: name}]
}

// Services returns the services that are provided. The name "" stands for those that are computed.
func (s Supplies) Services() (names []string) {
	for own := range s {
		if own.kind == ownService {
			names = append(names, own.name)
		}
	}
	return names
}
