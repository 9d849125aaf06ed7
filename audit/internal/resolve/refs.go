package resolve

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/project"
)

// IsCall reports whether ref calls or constructs something.
func IsCall(ref *project.Ref) bool { return ref.Op == project.Call || ref.Op == project.New }

// NamesService reports whether ref injects or reads a service.
func NamesService(ref *project.Ref) bool {
	return ref.Op == project.Inject || ref.Op == project.Service || ref.Op == project.Lookup
}

// KeyOf returns a property of an object literal, or nil.
func KeyOf(object project.Arg, name string) *project.Key {
	for i, key := range slices.Backward(object.Keys) {
		if key.Name == name {
			return &object.Keys[i]
		}
	}
	return nil
}
