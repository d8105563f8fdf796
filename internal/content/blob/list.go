package blob

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"reflect"
	"slices"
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

// Outside returns the Items that are in no page of another list. Both must have been Read.
func (l List[T]) Outside(other List[T]) (items []T) {
	if len(l.paged.Pages) == 0 {
		return l.Items
	}
	for _, digest := range l.paged.Pages {
		if _, shared := other.parts[digest]; !shared {
			items = append(items, l.parts[digest]...)
		}
	}
	return items
}

// Page returns the Items of one of them, once they are Read.
func (l List[T]) Page(digest string) []T { return l.parts[digest] }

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

// Pager cuts one version of a list after another into pages, and adds only those that have changed.
// The pages depend on nothing but the list. The zero value is ready.
type Pager[T any] struct {
	// items are those of the last version, and pages are parts of that slice. known is set once there is a version.
	items []T
	pages []encodedPage[T]
	known bool
}

type encodedPage[T any] struct {
	items  []T
	digest string
	size   int
}

// Pages returns the digests of the last version's pages, which p takes for stored.
func (p *Pager[T]) Pages() (digests []string) {
	for _, page := range p.pages {
		digests = append(digests, page.digest)
	}
	return digests
}

// Add adds the pages of items that the last version did not have to blobs. The caller must not change items afterwards.
func (p *Pager[T]) Add(blobs Set, items []T, key func(*T) string) List[T] {
	last := make(map[string]encodedPage[T], len(p.pages))
	for _, page := range p.pages {
		last[key(&page.items[0])] = page
	}
	*p = Pager[T]{items: items, known: true}
	for rest := items; len(items) > PageItems && len(rest) > 0; {
		page := last[key(&rest[0])]
		if !page.begins(rest, key) {
			page = addPage(blobs, rest[:pageLength(rest, key)])
		}
		page.items, rest = rest[:len(page.items)], rest[len(page.items):]
		p.pages = append(p.pages, page)
	}
	list, _ := p.Last()
	return list
}

// Last returns the last version, if there is one. Its Items last until the next Replace.
func (p *Pager[T]) Last() (List[T], bool) {
	list := List[T]{Items: p.items}
	for _, page := range p.pages {
		list.paged.Pages = append(list.paged.Pages, page.digest)
		list.paged.Bytes += page.size
	}
	return list, p.known
}

// Replace makes a version in which the items at some positions are others with the same keys. It reads only their pages.
func (p *Pager[T]) Replace(blobs Set, items map[int]T) {
	for i, item := range items {
		p.items[i] = item
	}
	positions, end := slices.Sorted(maps.Keys(items)), 0
	for n, page := range p.pages {
		end += len(page.items)
		if inside, _ := slices.BinarySearch(positions, end); inside > 0 {
			p.pages[n], positions = addPage(blobs, page.items), positions[inside:]
		}
	}
}

func addPage[T any](blobs Set, items []T) encodedPage[T] {
	data := encode(Page[T]{items})
	return encodedPage[T]{items, blobs.Add(data), len(data)}
}

// endsPage lets an item's key choose, so that a new item moves no other page.
func endsPage(key string) bool { return crc32.ChecksumIEEE([]byte(key))%PageItems == 0 }

func pageLength[T any](items []T, key func(*T) string) int {
	for i := range items {
		if endsPage(key(&items[i])) {
			return i + 1
		}
	}
	return len(items)
}

// begins reports whether p is the first page of items.
func (p encodedPage[T]) begins(items []T, key func(*T) string) bool {
	n := len(p.items)
	if n == 0 || n > len(items) || n < len(items) && !endsPage(key(&items[n-1])) {
		return false
	}
	// To compare the slices at once would allocate a note of each pointer in them.
	return slices.EqualFunc(p.items, items[:n], func(a, b T) bool { return reflect.DeepEqual(a, b) })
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
