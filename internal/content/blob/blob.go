// Package blob names content by its SHA-256 digest.
package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
)

const prefix = "sha256:"

// ErrMissing says that a store does not hold a digest. The reconciler that stored the blob
// rebuilds it under the same digest, so no watch reports its return.
var ErrMissing = problem.Poll("not in the store")

// ErrUnavailable says that a store is full or cannot be reached, which is no fault of any site.
var ErrUnavailable = errors.New("the store")

// Sum returns the digest of data.
func Sum(data []byte) string {
	sum := sha256.Sum256(data)
	return prefix + hex.EncodeToString(sum[:])
}

// SumJSON returns the digest of v's JSON.
func SumJSON(v any) string { return Sum(encode(v)) }

// Short returns the first n hex digits of a digest or commit hash.
func Short(digest string, n int) string {
	digits := strings.TrimPrefix(digest, prefix)
	return digits[:min(n, len(digits))]
}

// Listing is the stored form of a folder: each file's path and digest.
type Listing map[string]string

// References returns the digests of the blobs that l needs.
func (l Listing) References() []string { return slices.Collect(maps.Values(l)) }

// Set collects blobs by digest, so that they are stored together or not at all.
type Set map[string][]byte

// Add adds data and returns its digest.
func (s Set) Add(data []byte) string {
	digest := Sum(data)
	s[digest] = data
	return digest
}

// AddJSON adds v's JSON and returns its digest.
func (s Set) AddJSON(v any) string { return s.Add(encode(v)) }

// AddFiles adds each file and their Listing, and returns the Listing's digest.
func (s Set) AddFiles(files tree.Files) string {
	listing := make(Listing, len(files))
	for path, data := range files {
		listing[path] = s.Add(data)
	}
	return s.AddJSON(listing)
}

// Getter returns a blob, or an error that wraps ErrMissing.
type Getter func(digest string) ([]byte, error)

// Listing returns the Listing that digest names.
func (get Getter) Listing(digest string) (Listing, error) {
	data, err := get(digest)
	if err != nil {
		return nil, err
	}
	var listing Listing
	if err := json.Unmarshal(data, &listing); err != nil {
		return nil, fmt.Errorf("decode listing %s: %w", digest, err)
	}
	return listing, nil
}

// Files is the inverse of Set.AddFiles.
func (get Getter) Files(digest string) (tree.Files, error) {
	listing, err := get.Listing(digest)
	if err != nil {
		return nil, err
	}
	files := make(tree.Files, len(listing))
	for path, file := range listing {
		if files[path], err = get(file); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Over returns a Getter that looks in s before it asks next.
func (s Set) Over(next Getter) Getter {
	return func(digest string) ([]byte, error) {
		if data, ok := s[digest]; ok {
			return data, nil
		}
		return next(digest)
	}
}

// Remember returns a Getter that looks in s first, and adds to s what it gets from next. It is not safe for concurrent use.
func (s Set) Remember(next Getter) Getter {
	return s.Over(func(digest string) ([]byte, error) {
		data, err := next(digest)
		if err == nil {
			s[digest] = data
		}
		return data, err
	})
}

// encode panics on a value that JSON cannot hold: callers pass plain data.
func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", v, err))
	}
	return data
}
