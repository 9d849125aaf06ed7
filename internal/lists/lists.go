// Package lists has the two operations on slices that package slices lacks.
package lists

import "slices"

// Find returns the first item that is wanted, or the zero value.
func Find[T any](items []T, wanted func(T) bool) (found T) {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i]
	}
	return found
}

// Map returns what convert makes of each item. It is nil if there are none.
func Map[In, Out any](items []In, convert func(In) Out) (converted []Out) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
