package ledger

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

func TestHeaderPromisesOnlyVersionsThatItsOwnPackagesHaveReached(t *testing.T) {
	older, commit := strings.Repeat("a", 40), strings.Repeat("b", 40)
	l := &Ledger{Remote: v1alpha1.GitRemote{Directory: "wet"}, Folders: []*Folder{
		{Path: "dns", Lock: &lock.Stamp{PublishedAs: "v10"}}, {Path: "site", Lock: &lock.Stamp{}},
	}}
	snapshot := gittree.Snapshot{Commit: commit, Header: l.Checkpoint(nil, map[string]string{
		"wet/dns/v2": older, "wet/dns/v10": older,
		"wet/dns/v11": older, "wet/gone/v1": older, "wet/site/v1": older,
		"dns/v1": older, "dry/dns/v1": older, "wet/dns/release": older, "wet/x/../dns/v1": older,
		"wet/dns/v3": "main", "wet/dns/v4": "",
	})}
	want := Promise{commit, map[string]string{"wet/dns/v2": older, "wet/dns/v10": older}}
	if diff := cmp.Diff(want, Promise{}.after(snapshot, "wet").standing(l)); diff != "" {
		t.Error(diff)
	}
	other := Promise{older, map[string]string{"dry/web/v1": older}}
	if diff := cmp.Diff(other, other.after(snapshot, "dry")); diff != "" {
		t.Errorf("another Repository's commit has changed the promise: %s", diff)
	}
}
