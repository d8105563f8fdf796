package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// ErrMalformed says that a blob is not of the type asked for.
var ErrMalformed = errors.New("is not of the expected type")

// Read returns the value whose JSON digest names.
func Read[T any](ctx context.Context, s *Store, digest string) (*T, error) {
	v, _, err := read[T](ctx, s, digest)
	return v, err
}

func read[T any](ctx context.Context, s *Store, digest string) (*T, int, error) {
	data, err := s.Get(ctx, digest)
	if err != nil {
		return nil, 0, err
	}
	v := new(T)
	if err := json.Unmarshal(data, v); err != nil {
		return nil, 0, fmt.Errorf("%s %w: %w", digest, ErrMalformed, err)
	}
	return v, len(data), nil
}

// Shared is Read for the large blobs that every site consults, such as a
// ledger. It decodes each once, so callers must not change the value.
func Shared[T any](ctx context.Context, s *Store, digest string) (*T, error) {
	key := fmt.Sprintf("%T %s", (*T)(nil), digest)
	v, err, _ := s.decoding.Do(key, func() (any, error) {
		if v, ok := s.decoded.Get(key); ok {
			return v, nil
		}
		v, size, err := read[T](ctx, s, digest)
		if err == nil {
			s.decoded.Add(key, v, size)
		}
		return v, err
	})
	value, _ := v.(*T)
	return value, err
}

const (
	// decodedBudget is counted in encoded bytes.
	decodedBudget = 24 << 20
	// decodedFloor values stay whatever their size, so that the blobs of one
	// very large rollout do not evict each other.
	decodedFloor = 6
)
