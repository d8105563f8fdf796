package gate

import (
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// PlanWriter stores one plan of a set after another, and adds only the pages that have changed. The zero value is ready.
type PlanWriter struct {
	// Pager has the entries.
	Pager  blob.Pager[*Entry]
	census Census
}

// Set gives the next plan its entries. It sorts them, and they must not change afterwards.
func (w *PlanWriter) Set(entries []*Entry, blobs blob.Set) {
	slices.SortFunc(entries, byHydration)
	w.Pager.Add(blobs, entries, func(e **Entry) string { return (*e).Hydration })
	w.census = Census{}
	for _, e := range entries {
		w.census.add(e, 1)
	}
}

// Replace gives the next plan the entries of the last, with some others for the same Hydrations.
// It reports false, and does nothing, if it has no such plan.
func (w *PlanWriter) Replace(entries []*Entry, blobs blob.Set) bool {
	last, known := w.Pager.Last()
	changed, census := map[int]*Entry{}, w.census
	for _, e := range entries {
		i, found := slices.BinarySearchFunc(last.Items, e, byHydration)
		if !found {
			return false
		}
		if !reflect.DeepEqual(last.Items[i], e) {
			changed[i] = e
			census.add(last.Items[i], -1)
			census.add(e, 1)
		}
	}
	w.Pager.Replace(blobs, changed)
	w.census = census
	return known
}

// Add adds p to blobs, with w's entries in place of its own, and returns its digest. That covers the pages, since it covers their digests.
func (w *PlanWriter) Add(p Plan, blobs blob.Set) string {
	list, _ := w.Pager.Last()
	if len(list.Pages()) > 0 {
		return blobs.AddJSON(StoredPlan[*Entry]{&p, list, &w.census})
	}
	p.Entries = nil
	for _, e := range list.Items {
		p.Entries = append(p.Entries, *e)
	}
	return blobs.AddJSON(p)
}

func byHydration(a, b *Entry) int { return strings.Compare(a.Hydration, b.Hydration) }
