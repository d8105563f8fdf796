package store

import (
	"fmt"
	"maps"
	"sync"

	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// InMemory returns a store for one command, which leaves no draft on disk. It can
// only be written and read: it is not watched, collected or closed.
func InMemory() *Store {
	return &Store{decoded: newDecodedValues(), memory: &memory{blobs: blob.Set{}}}
}

type memory struct {
	mu    sync.RWMutex
	blobs blob.Set
}

func (m *memory) put(blobs blob.Set) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(m.blobs, blobs)
}

func (m *memory) has(digest string) bool {
	_, err := m.get(digest)
	return err == nil
}

func (m *memory) get(digest string) ([]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if data, ok := m.blobs[digest]; ok {
		return data, nil
	}
	return nil, fmt.Errorf("%s is %w", digest, blob.ErrMissing)
}
