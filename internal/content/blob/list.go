package blob

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
)

// PageItems is the average length of a page. A list that is no longer has no pages.
const PageItems = 256

// List is the stored form of a sorted list with an item for each site. A long one lies in pages,
// which are blobs of their own, so that a change to one site writes and reads one page.
//
// In JSON a short list is an array, and a long one is an object. So a reader that knows
// nothing of pages fails on them, and does not take the list for empty.
type List[T any] struct {
	Items []T
	paged pagedList
	// parts holds the Items of each page, by its digest.
	parts map[string][]T
}

type pagedList struct {
	Pages []string `json:"pages"`
	Bytes int      `json:"bytes"`
}

// Page is the blob that holds a part of a List.
type Page[T any] struct {
	Items []T `json:"items"`
}

// Pages returns the digests of the list's pages, if it has any.
func (l List[T]) Pages() []string { return l.paged.Pages }

// Bytes returns the size of those pages.
func (l List[T]) Bytes() int { return l.paged.Bytes }

// MarshalJSON implements json.Marshaler.
func (l List[T]) MarshalJSON() ([]byte, error) {
	if len(l.paged.Pages) > 0 {
		return json.Marshal(l.paged)
	}
	return json.Marshal(l.Items)
}

// UnmarshalJSON leaves the Items of a long list to Read.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, &l.paged)
	}
	return json.Unmarshal(data, &l.Items)
}

// Read fills in the Items of a long list. It decodes only the pages that no earlier list has.
func (l *List[T]) Read(get Getter, earlier []List[T]) error {
	if len(l.paged.Pages) == 0 {
		return nil
	}
	parts, total := make([][]T, len(l.paged.Pages)), 0
	for i, digest := range l.paged.Pages {
		var err error
		if parts[i], err = readPage(get, digest, earlier); err != nil {
			return err
		}
		total += len(parts[i])
	}
	l.Items, l.parts = make([]T, 0, total), make(map[string][]T, len(parts))
	for i, digest := range l.paged.Pages {
		start := len(l.Items)
		l.Items = append(l.Items, parts[i]...)
		l.parts[digest] = l.Items[start:]
	}
	return nil
}

func readPage[T any](get Getter, digest string, earlier []List[T]) ([]T, error) {
	for _, l := range earlier {
		if items, ok := l.parts[digest]; ok {
			return items, nil
		}
	}
	data, err := get(digest)
	if err != nil {
		return nil, err
	}
	var page Page[T]
	if err := json.Unmarshal(data, &page); err != nil {
		return nil, fmt.Errorf("decode page %s: %w", digest, err)
	}
	return page.Items, nil
}

// Pager cuts one version of a list after another into pages, and encodes only those that have changed.
// The pages depend on nothing but the list. The zero value is ready.
type Pager[T any] struct {
	// last holds the pages of the last version, by the key of their last item.
	last map[string]encodedPage[T]
}

type encodedPage[T any] struct {
	items  []T
	digest string
	data   []byte
}

// Add adds the pages of items to blobs. The caller must not change items afterwards.
func (p *Pager[T]) Add(blobs Set, items []T, key func(*T) string) List[T] {
	list, last := List[T]{Items: items}, p.last
	p.last = map[string]encodedPage[T]{}
	if len(items) <= PageItems {
		return list
	}
	start := 0
	for i := range items {
		// A page ends at an item that its key chooses, so a new item moves no other page.
		name := key(&items[i])
		if i+1 < len(items) && crc32.ChecksumIEEE([]byte(name))%PageItems != 0 {
			continue
		}
		page, part := last[name], items[start:i+1]
		if !reflect.DeepEqual(page.items, part) {
			page.data = encode(Page[T]{part})
			page.digest = Sum(page.data)
		}
		page.items, start = part, i+1
		p.last[name], blobs[page.digest] = page, page.data
		list.paged.Pages = append(list.paged.Pages, page.digest)
		list.paged.Bytes += len(page.data)
	}
	return list
}

// Paged is implemented by a pointer to a T whose stored form has Lists.
type Paged[T any] interface {
	// Decode returns the size of the pages. It shares what it can with the earlier values.
	Decode(data []byte, get Getter, earlier []*T) (pageBytes int, err error)
}

// Decode fills in v from a blob's data, and from its pages if it has any.
func Decode[T any](v *T, data []byte, get Getter, earlier []*T) (size int, err error) {
	paged, ok := any(v).(Paged[T])
	if !ok {
		return len(data), json.Unmarshal(data, v)
	}
	size, err = paged.Decode(data, get, earlier)
	return size + len(data), err
}
