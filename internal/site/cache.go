package site

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/sluice-gitops/sluice/internal/manifest"
)

// parsedBudget counts files and objects alike, and comes to about 30 MiB.
const parsedBudget = 150_000

// parsed serves the whole process, so that a release parses nothing that its
// drafts already have.
var parsed = newCache(parsedBudget)

// cache holds the objects of the files that were used last, by digest.
type cache struct {
	mu    sync.Mutex
	files *simplelru.LRU[string, []manifest.ID]
	room  int
}

func newCache(budget int) *cache {
	c := &cache{room: budget}
	c.files, _ = simplelru.NewLRU(math.MaxInt, func(_ string, ids []manifest.ID) { c.room += 1 + len(ids) })
	return c
}

func (c *cache) get(digest string) ([]manifest.ID, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.files.Get(digest)
}

func (c *cache) add(digest string, ids []manifest.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.files.Remove(digest)
	c.files.Add(digest, ids)
	for c.room -= 1 + len(ids); c.room < 0; {
		c.files.RemoveOldest()
	}
}
