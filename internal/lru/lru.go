// Package lru keeps the values that were used last, up to a total size.
package lru

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache is safe for concurrent use.
type Cache[V any] struct {
	mu     sync.Mutex
	values *simplelru.LRU[string, sized[V]]
	room   int
	least  int
}

type sized[V any] struct {
	value V
	size  int
}

// New returns a Cache whose sizes add up to budget at most, except that it keeps
// least values whatever their size.
func New[V any](budget, least int) *Cache[V] {
	c := &Cache[V]{room: budget, least: least}
	c.values, _ = simplelru.NewLRU(math.MaxInt, func(_ string, v sized[V]) { c.room += v.size })
	return c
}

// Get returns a value, which then counts as the last one used.
func (c *Cache[V]) Get(key string) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, ok := c.values.Get(key)
	return v.value, ok
}

// Values returns all values, and counts none as used.
func (c *Cache[V]) Values() (values []V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, v := range c.values.Values() {
		values = append(values, v.value)
	}
	return values
}

// Add adds or replaces a value, and drops the oldest to make room.
func (c *Cache[V]) Add(key string, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values.Remove(key)
	c.values.Add(key, sized[V]{value, size})
	c.room -= size
	for c.room < 0 && c.values.Len() > c.least {
		c.values.RemoveOldest()
	}
}
