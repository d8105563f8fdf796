package ledger

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

func TestOneSetsWaveChangesOnlyThatSetsPages(t *testing.T) {
	const sites, sets = 1000, 8
	first := &Ledger{}
	for i := range sites * sets {
		set := fmt.Sprint("set", i%sets)
		path := fmt.Sprintf("site-%04d/%s", i/sets, set)
		first.Folders = append(first.Folders, &Folder{Path: path, Lock: &lock.Stamp{Package: path}, Record: Record{Set: set}})
	}
	second := &Ledger{Folders: slices.Clone(first.Folders)}
	for i := 3; i < sites*sets; i += 2 * sets {
		second.Folders[i] = new(*first.Folders[i])
		second.Folders[i].Files = "changed"
	}

	var scanner Scanner
	var read []*Ledger
	stores := []blob.Set{{}, {}}
	for i, want := range []*Ledger{first, second} {
		digest, got := scanner.Add(want, stores[i]), &Ledger{}
		if _, err := got.Decode(stores[i][digest], stores[i].Over(nil), read); err != nil || !reflect.DeepEqual(got.Folders, want.Folders) {
			t.Fatalf("ledger %d reads as another: %v", i, err)
		}
		read = append(read, got)
	}
	maps.DeleteFunc(stores[1], func(digest string, _ []byte) bool { return stores[0][digest] != nil })
	if len(stores[1]) > len(stores[0])/4 {
		t.Errorf("%d of %d blobs are new", len(stores[1]), len(stores[0]))
	}
	if touched := len(Touched(read[0], read[1])); touched != sites {
		t.Errorf("%d folders have changed, and the two ledgers have %d that the other lacks", sites/2, touched)
	}
	if read[0].Folders[0] != read[1].Folders[0] {
		t.Error("the two ledgers do not share a folder of another set")
	}
}

func TestAFileThatLooksLikeALedgerRefersToNothing(t *testing.T) {
	if got := (&Page{Items: []*Folder{nil}}).References(); got != nil {
		t.Errorf("got %q", got)
	}
}
