package ledger

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// Stored is a ledger as the store has it.
type Stored struct {
	*Ledger
	Folders blob.List[Folder] `json:"folders"`
	Foreign blob.List[string] `json:"foreign"`
}

// Page holds some folders of a long ledger.
type Page blob.Page[Folder]

// Add adds a ledger that s has scanned to blobs, and returns its digest. l must not change afterwards.
func (s *Scanner) Add(l *Ledger, blobs blob.Set) string {
	return blobs.AddJSON(Stored{
		Ledger:  l,
		Folders: s.folderPages.Add(blobs, l.Folders, func(f *Folder) string { return f.Path }),
		Foreign: s.foreignPages.Add(blobs, l.Foreign, func(name *string) string { return *name }),
	})
}

// Decode implements blob.Paged.
func (l *Ledger) Decode(data []byte, get blob.Getter, earlier []*Ledger) (pageBytes int, _ error) {
	stored := Stored{Ledger: l}
	if err := json.Unmarshal(data, &stored); err != nil {
		return 0, err
	}
	var folders []blob.List[Folder]
	var foreign []blob.List[string]
	for _, other := range earlier {
		folders, foreign = append(folders, other.folderList), append(foreign, other.foreignList)
	}
	err := errors.Join(stored.Folders.Read(get, folders), stored.Foreign.Read(get, foreign))
	l.Folders, l.folderList = stored.Folders.Items, stored.Folders
	l.Foreign, l.foreignList = stored.Foreign.Items, stored.Foreign
	return stored.Folders.Bytes() + stored.Foreign.Bytes(), err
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
	for i := range p.Items {
		f := &p.Items[i]
		digests = append(digests, f.Files, f.LockFile)
		if f.Lock != nil {
			digests = append(digests, f.Lock.Output, f.Lock.Render, f.Lock.Previous.Files)
		}
	}
	return digests
}
