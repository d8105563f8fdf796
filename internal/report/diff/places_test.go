package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/report/diff"
)

// placesOf gives the fleet's sites their downstreams, in order.
func placesOf(downstreams ...v1alpha1.Downstream) diff.Places {
	places := diff.Places{}
	for i, to := range downstreams {
		h := &v1alpha1.Hydration{Spec: v1alpha1.HydrationSpec{Downstream: to}}
		h.Name = fmt.Sprintf("s%05d", i)
		places.Add(h)
	}
	return places
}

func TestSitesAndPackagesAreCountedApart(t *testing.T) {
	r := new(fleet).add(2, deployment, with("1.0.0", "2.0.0", "replicas: 2", "replicas: 3")).
		add(2, deployment, with("1.0.0", "2.0.0", "replicas: 2", "replicas: 4")).review(t)
	r.Unchanged, r.Failed = 3, 1
	r.Failures = []v1alpha1.Failure{{Reason: "RenderFailed", Message: "no", Count: 1, Targets: []string{"c"}}}
	r.CountSites(placesOf(
		v1alpha1.Downstream{Package: "a/dns"}, v1alpha1.Downstream{Package: "a/upf"},
		v1alpha1.Downstream{Package: "b/infra/dns", Site: "b"}, v1alpha1.Downstream{Package: "b/core/upf", Site: "b"}))
	want := `set/upf: 2 sites change (4 packages), 1 package fails, 3 packages unchanged

1 package fails (c)
  ! RenderFailed: no

2 sites (4 packages): update (s00000, s00001, s00002 and 1 more)
    Deployment upf
  ~   spec.containers[name=upf].image: upf:1.0.0 to upf:2.0.0
  ~   spec.replicas: 2 to 3 (2 packages), 2 to 4 (2 packages)
`
	if d := cmp.Diff(want, printed(r)); d != "" {
		t.Error(d)
	}
}

func TestPackagesOfTheirOwnSitesAreCalledSites(t *testing.T) {
	for name, places := range map[string]diff.Places{
		"two repositories":  placesOf(v1alpha1.Downstream{Repo: "a", Package: "upf"}, v1alpha1.Downstream{Repo: "b", Package: "upf"}),
		"each its own site": placesOf(v1alpha1.Downstream{Package: "c/a", Site: "c/a"}, v1alpha1.Downstream{Package: "c/b", Site: "c/b"}),
		"an older manager":  nil,
	} {
		r := new(fleet).add(2, "", deployment).review(t)
		r.Unchanged = 1
		r.CountSites(places)
		if got := printed(r); !strings.HasPrefix(got, "set/upf: 2 sites change, 1 unchanged\n\n2 sites: add") {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestPackagesWithoutAHydrationAreNoSites(t *testing.T) {
	r := &diff.Report{Failed: 2, Failures: []v1alpha1.Failure{{Count: 2, Targets: []string{"a/dns", "a/upf"}}}}
	r.CountSites(nil)
	if got := printed(r); !strings.Contains(got, "\n2 packages fail (a/dns, a/upf)") {
		t.Error(got)
	}
}

func TestGroupThatDeletesComesFirstAndStandsAlone(t *testing.T) {
	const claim = "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n"
	f := new(fleet).add(2, deployment, with("1.0.0", "2.0.0")).add(1, deployment+claim, with("1.0.0", "2.0.0"))
	f.drafts[2].Needs = v1alpha1.NeedsAllowDeletions
	wantPrinted(t, f.review(t), `1 site: update, which takes --allow-deletions (s00002)
  - PersistentVolumeClaim data
    Deployment upf
  ~   spec.containers[name=upf].image: upf:1.0.0 to upf:2.0.0

2 sites: update (s00000, s00001)
    Deployment upf
  ~   spec.containers[name=upf].image: upf:1.0.0 to upf:2.0.0
`)
}
