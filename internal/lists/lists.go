// Package lists has the operations on slices that the standard library lacks. None changes its
// argument, and each returns nil where its result has no items.
package lists

import (
	"cmp"
	"slices"
)

// Map returns convert(item) for each item, in order.
func Map[In, Out any](items []In, convert func(In) Out) []Out {
	converted := slices.Grow([]Out(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Filter returns the items for which keep is true, in order.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches, or else the zero value.
func Find[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return found
}

// GroupBy gathers the items that have the same key, in order of first appearance.
func GroupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		i, ok := index[key(item)]
		if !ok {
			i, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// FirstOfEach returns the first item that has each key, in order.
func FirstOfEach[T any, K comparable](items []T, key func(T) K) []T {
	return Map(GroupBy(items, key), func(group []T) T { return group[0] })
}

// Unique returns each item once, in order of first appearance.
func Unique[T comparable](items []T) []T { return FirstOfEach(items, func(item T) T { return item }) }

// SortedSet returns each item once, in ascending order.
func SortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
