package diff

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// Omit is the Op of a field that an added object lacks, and the last group's has.
const Omit compare.Op = "omit"

// maxDetails bounds the fields shown of an object that an update adds.
const maxDetails = 40

// Groups sorts drafts by what they change. It calls get from several goroutines,
// for their listings and for the files that differ between those.
func Groups(drafts []*draft.Draft, get blob.Getter) ([]Group, error) {
	sites, err := readSites(drafts, get)
	if err != nil || len(sites) == 0 {
		return nil, err
	}
	var tables []*table
	for _, alike := range partition(sites, func(n int) uint64 { return sites[n].shape() }) {
		tables = append(tables, newTable(alike).split()...)
	}
	rank := map[bool]int{false: 1}
	slices.SortFunc(tables, func(a, b *table) int {
		return cmp.Or(cmp.Compare(rank[a.removes()], rank[b.removes()]),
			cmp.Compare(len(a.sites), len(b.sites)), strings.Compare(a.sites[0].name, b.sites[0].name))
	})
	last := tables[len(tables)-1]
	usual := last.byKey()
	groups := make([]Group, len(tables))
	for i, t := range tables {
		groups[i] = Group{Action: t.sites[0].action, Deletions: t.sites[0].deletions}
		for _, s := range t.sites {
			groups[i].Sites = append(groups[i].Sites, s.name)
		}
		// A group that deletes is read before a main change that does not, so it cannot build on that.
		if t == last || t.sites[0].action != last.sites[0].action || t.sites[0].deletions && !last.sites[0].deletions {
			groups[i].Changes, groups[i].Shared = t.changes(nil, false)
			continue
		}
		own := t.byKey()
		differs := func(r row) bool { return !r.detail && !r.covers(own[r.key]) }
		groups[i].Also = len(last.rows) > 0 && !slices.ContainsFunc(last.rows, differs)
		groups[i].Changes, groups[i].Shared = t.changes(usual, groups[i].Also)
		groups[i].Changes = append(groups[i].Changes, last.omittedBy(own)...)
	}
	return groups, nil
}

func readSites(drafts []*draft.Draft, get blob.Getter) ([]*site, error) {
	r := &reader{get: get}
	sites := make([]*site, len(drafts))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() (err error) {
			for i := first; i < len(drafts); i += workers {
				if sites[i], err = r.site(drafts[i]); err != nil {
					return fmt.Errorf("read the draft of %s: %w", drafts[i].Owner.Name, err)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	hideOwnWords(sites, drafts)
	slices.SortFunc(sites, func(a, b *site) int { return strings.Compare(a.name, b.name) })
	return sites, nil
}

func (s *site) shape() uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, s.action)
	maphash.WriteComparable(&h, s.deletions)
	for _, p := range s.parts {
		maphash.WriteComparable(&h, p.shape)
	}
	return h.Sum64()
}

// changes returns the rows that tell a reader of usual something. Of the fields
// of a new folder's objects, those are the ones that vary or are not as usual.
func (t *table) changes(usual map[rowKey]*row, also bool) ([]Change, []Shared) {
	var changes []Change
	var shown []*row
	// object is the index of the last change of a whole object.
	object := 0
	for i := range t.rows {
		r := &t.rows[i]
		counterpart := usual[r.key]
		varies := r.columns[afterColumn].varies()
		show := true
		switch {
		case r.detail && usual[r.key.wholeObject()] != nil:
			show = counterpart == nil || !counterpart.columns[afterColumn].covers(&r.columns[afterColumn]) || !also && varies
		case r.detail && !varies && t.sites[0].action == "add":
			show = false
		case r.detail && !varies && len(changes)-object > maxDetails:
			show = false
			changes[object].More++
		case also && !r.detail:
			show = counterpart == nil || !counterpart.covers(r)
		}
		if !show {
			continue
		}
		changes = append(changes, r.change())
		shown = append(shown, r)
		if !r.detail {
			object = len(changes) - 1
		}
	}
	t.foldSchemas(shown, changes, usual)
	shared := t.foldShared(shown, changes)
	return changes, shared
}

// omittedBy returns the fields of t's added objects that another table's lack.
func (t *table) omittedBy(other map[rowKey]*row) []Change {
	var changes []Change
	for i := range t.rows {
		r := &t.rows[i]
		if object := other[r.key.wholeObject()]; r.detail && other[r.key] == nil && object != nil {
			changes = append(changes, Change{Op: Omit, Kind: r.key.object.kind, Name: object.change().Name, Field: r.change().Field})
		}
	}
	return changes
}

// wholeObject returns the key of the row that adds k's object.
func (k rowKey) wholeObject() rowKey { return rowKey{object: k.object, op: compare.Add, nth: 1} }
