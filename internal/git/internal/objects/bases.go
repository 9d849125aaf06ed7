package objects

import "sync"

// A place is where an object starts in a pack.
type place struct {
	pack   *pack
	offset int64
}

// A baseCache keeps the objects that deltas were lately applied to, in two
// generations: when the young one is full, the old one is dropped.
type baseCache struct {
	mu         sync.Mutex
	young, old map[place]Object
	size       int
}

func (c *baseCache) get(at place) (Object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	object, ok := c.young[at]
	if !ok {
		object, ok = c.old[at]
	}
	return object, ok
}

func (c *baseCache) put(at place, object Object) {
	const generationSize = 4 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.young[at]; ok {
		return
	}
	if c.size += len(object.Data); c.young == nil || c.size > generationSize {
		c.old, c.young, c.size = c.young, map[place]Object{}, len(object.Data)
	}
	c.young[at] = object
}
