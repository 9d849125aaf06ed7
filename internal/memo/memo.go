// Package memo remembers the results of a function, by its argument.
package memo

import (
	"iter"
	"maps"
	"sync"
)

// A Map computes the value for each key once, however many goroutines ask for it.
// The zero Map is empty and ready for use.
type Map[K comparable, V any] struct {
	mu    sync.Mutex
	cells map[K]*cell[V]
}

type cell[V any] struct {
	once  sync.Once
	value V
	err   error
}

// Get returns the value for key. The function compute may ask for other keys, but not for the same one.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	value, _ := m.Try(key, func() (V, error) { return compute(), nil })
	return value
}

// Try is [Map.Get] for work that can fail. An error is remembered too.
func (m *Map[K, V]) Try(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	c := m.cells[key]
	if c == nil {
		if m.cells == nil {
			m.cells = map[K]*cell[V]{}
		}
		c = new(cell[V])
		m.cells[key] = c
	}
	m.mu.Unlock()
	c.once.Do(func() { c.value, c.err = compute() })
	return c.value, c.err
}

// All yields the values that were computed without an error. No other call on m may be under way.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for key, c := range m.cells {
			if c.err == nil && !yield(key, c.value) {
				return
			}
		}
	}
}

// DeleteFunc forgets the keys for which del returns true. No other call on m may be under way.
func (m *Map[K, V]) DeleteFunc(del func(K) bool) {
	maps.DeleteFunc(m.cells, func(key K, _ *cell[V]) bool { return del(key) })
}
