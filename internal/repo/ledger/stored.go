package ledger

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// Stored is a ledger as the store has it.
type Stored struct {
	*Ledger
	Folders blob.List[*Folder] `json:"folders"`
	Foreign blob.List[string]  `json:"foreign"`
}

// Page holds some folders of a long ledger.
type Page blob.Page[*Folder]

// Add adds a ledger that s has scanned to blobs, and returns its digest. l must not change afterwards.
func (s *Scanner) Add(l *Ledger, blobs blob.Set) string {
	return blobs.AddJSON(Stored{
		Ledger:  l,
		Folders: s.folderPages.Add(blobs, storedOrder(l.Folders), func(f **Folder) string { return (*f).Path }),
		Foreign: s.foreignPages.Add(blobs, l.Foreign, func(name *string) string { return *name }),
	})
}

// storedOrder keeps each set's folders together in a ledger that has pages. By path, a site's packages would
// share a page, and one wave of one set would change most pages. The first release reads a short ledger, by path.
func storedOrder(folders []*Folder) (ordered []*Folder) {
	if len(folders) <= blob.PageItems {
		return folders
	}
	bySet := map[string][]*Folder{}
	for _, f := range folders {
		bySet[f.Record.Set] = append(bySet[f.Record.Set], f)
	}
	for _, set := range slices.Sorted(maps.Keys(bySet)) {
		ordered = append(ordered, bySet[set]...)
	}
	return ordered
}

// Decode implements blob.Paged.
func (l *Ledger) Decode(data []byte, get blob.Getter, earlier []*Ledger) (pageBytes int, _ error) {
	stored := Stored{Ledger: l}
	if err := json.Unmarshal(data, &stored); err != nil {
		return 0, err
	}
	var folders []blob.List[*Folder]
	var foreign []blob.List[string]
	for _, other := range earlier {
		folders, foreign = append(folders, other.folderList), append(foreign, other.foreignList)
	}
	err := errors.Join(stored.Folders.Read(get, folders), stored.Foreign.Read(get, foreign))
	l.Folders, l.folderList = slices.Clone(stored.Folders.Items), stored.Folders
	slices.SortFunc(l.Folders, func(a, b *Folder) int { return strings.Compare(a.Path, b.Path) })
	l.Foreign, l.foreignList = stored.Foreign.Items, stored.Foreign
	return stored.Folders.Bytes() + stored.Foreign.Bytes(), err
}

// Touched returns the owners of the folders that differ in any way between two decoded ledgers. It reads no page that they share.
func Touched(a, b *Ledger) (owners []lock.Owner) {
	for _, pair := range [][2]*Ledger{{a, b}, {b, a}} {
		this, other := pair[0], pair[1]
		for _, f := range this.folderList.Outside(other.folderList) {
			if f.Lock != nil && !reflect.DeepEqual(f, other.Folder(f.Path)) {
				owners = append(owners, f.Lock.Owner)
			}
		}
	}
	return owners
}

// References returns the digests of the blobs that s needs.
func (s *Stored) References() []string {
	digests := slices.Concat(s.Folders.Pages(), s.Foreign.Pages(), (&Page{s.Folders.Items}).References())
	if s.Ledger == nil {
		return digests
	}
	return append(slices.AppendSeq(digests, maps.Values(s.Past)), s.Rules.CRDs.Files, s.Rules.Policies.Files, s.Recalled)
}

// References returns the digests of the blobs that p's folders need.
func (p *Page) References() (digests []string) {
	for _, f := range p.Items {
		if f == nil {
			continue // Any JSON file of a site is read as a page too.
		}
		digests = append(digests, f.Files, f.LockFile)
		if f.Lock != nil {
			digests = append(digests, f.Lock.Output, f.Lock.Render, f.Lock.Previous.Files)
		}
	}
	return digests
}
