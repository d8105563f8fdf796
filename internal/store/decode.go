package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/lru"
)

// ErrMalformed says that a blob is not of the type asked for.
var ErrMalformed = errors.New("is not of the expected type")

// Read returns the value whose JSON digest names.
func Read[T any](ctx context.Context, s *Store, digest string) (*T, error) {
	v, _, err := read[T](ctx, s, digest, nil)
	return v, err
}

func read[T any](ctx context.Context, s *Store, digest string, earlier []*T) (*T, int, error) {
	data, err := s.Get(ctx, digest)
	if err != nil {
		return nil, 0, err
	}
	var errPage error
	getPage := func(digest string) ([]byte, error) {
		page, err := s.Get(ctx, digest)
		errPage = cmp.Or(errPage, err)
		return page, err
	}
	v := new(T)
	size, err := blob.Decode(v, data, getPage, earlier)
	if errPage != nil {
		return nil, 0, errPage
	} else if err != nil {
		return nil, 0, fmt.Errorf("%s %w: %w", digest, ErrMalformed, err)
	}
	return v, size, nil
}

// Shared is Read for the large blobs that every site consults, such as a
// ledger. It decodes each once, so callers must not change the value.
func Shared[T any](ctx context.Context, s *Store, digest string) (*T, error) {
	if v, ok := s.decoded.get(digest).(*T); ok {
		return v, nil
	}
	v, err, _ := s.decoding.Do(fmt.Sprintf("%T %s", (*T)(nil), digest), func() (any, error) {
		if v, ok := s.decoded.get(digest).(*T); ok {
			return v, nil
		}
		v, size, err := read(ctx, s, digest, earlier[T](s.decoded))
		if err == nil {
			s.decoded.add(digest, v, size)
		}
		return v, err
	})
	value, _ := v.(*T)
	return value, err
}

// Sizes are counted in encoded bytes.
const (
	smallBudget = 24 << 20
	// A large value would evict all others, so a few of them stay whatever their size.
	largeValue  = 6 << 20
	largeValues = 4
)

// decodedValues holds the values that were used last, by their digests.
type decodedValues struct{ small, large *lru.Cache[any] }

func newDecodedValues() decodedValues {
	return decodedValues{lru.New[any](smallBudget, 0), lru.New[any](0, largeValues)}
}

// get returns nil for a value that is not there.
func (d decodedValues) get(digest string) any {
	if v, ok := d.large.Get(digest); ok {
		return v
	}
	v, _ := d.small.Get(digest)
	return v
}

func (d decodedValues) add(digest string, v any, size int) {
	if size < largeValue {
		d.small.Add(digest, v, size)
	} else {
		d.large.Add(digest, v, size)
	}
}

// earlier returns the values whose pages a new T may share.
func earlier[T any](d decodedValues) (values []*T) {
	if _, paged := any(new(T)).(blob.Paged[T]); !paged {
		return nil
	}
	for _, v := range append(d.large.Values(), d.small.Values()...) {
		if typed, ok := v.(*T); ok {
			values = append(values, typed)
		}
	}
	return values
}
