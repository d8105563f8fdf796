//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

// Each folder of releasedDir holds all that one release had stored. TestFreezeRelease
// writes one, and none is ever changed.
const releasedDir = "testdata/released"

// frozen is a world whose Repositories have the same addresses in every run. They
// reach the Git server as their proxy.
type frozen struct {
	*world
	dir     string
	remotes map[string]*gitserver.Repo
}

func runFrozen(t *testing.T, dir string, test func(*frozen)) {
	t.Helper()
	run(t, 0, func(w *world) {
		f := &frozen{world: w, remotes: map[string]*gitserver.Repo{}}
		var err error
		f.dir, err = filepath.Abs(dir)
		w.must(err)
		for _, name := range []string{"catalog", "sites"} {
			f.remotes[name], err = w.Git.Create(name)
			w.must(err)
		}
		w.Blueprints, w.Deployments = f.remotes["catalog"], f.remotes["sites"]
		w.must(w.Client.DeleteAllOf(w.ctx, &v1alpha1.Repository{}, client.InNamespace(testbed.Namespace)))
		w.apply("{apiVersion: v1, kind: Secret, metadata: {name: proxy}, stringData: {address: '" +
			strings.TrimSuffix(w.Deployments.URL, "/sites.git") + "'}}")
		test(f)
	})
}

func (f *frozen) read(name string) []byte {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	f.must(err)
	return data
}

func (f *frozen) objects() []*unstructured.Unstructured {
	return f.decode(string(f.read("objects.yaml")))
}

func (f *frozen) thawGit() {
	for name, remote := range f.remotes {
		_, err := remote.Git("fetch", filepath.Join(f.dir, name+".bundle"), "refs/*:refs/*")
		f.must(err)
	}
}

// thawCluster also checks that today's CRDs keep and accept every field.
func (f *frozen) thawCluster() {
	for _, o := range f.objects() {
		if o.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
			f.must(f.Client.Create(f.ctx, o))
			continue
		}
		// An upgrade keeps the admission policy, and only Approvals made after it count.
		o.SetCreationTimestamp(metav1.Now())
		f.must(f.Plant(f.ctx, o))
		served := o.DeepCopy()
		f.must(f.Client.Get(f.ctx, client.ObjectKeyFromObject(o), served))
		typed, err := f.Client.Scheme().New(o.GroupVersionKind())
		f.must(err)
		f.must(f.Client.Get(f.ctx, client.ObjectKeyFromObject(o), typed.(client.Object)))
		f.must(f.Client.Update(f.ctx, typed.(client.Object), client.DryRunAll))
		f.must(f.Client.Status().Update(f.ctx, typed.(client.Object), client.DryRunAll))
		for _, part := range []string{"spec", "status"} {
			f.wantKept(o.GetKind()+" "+o.GetName()+", as served,", o.Object[part], served.Object[part])
		}
		f.wantKept(o.GetKind()+" "+o.GetName()+", in Go,", map[string]any{"spec": o.Object["spec"], "status": o.Object["status"]}, typed)
	}
}

// wantKept allows further fields, such as a new one's default.
func (f *frozen) wantKept(what string, was, is any) {
	f.t.Helper()
	var plain [2]any
	for i, value := range []any{was, is} {
		data, err := json.Marshal(value)
		f.must(err)
		f.must(json.Unmarshal(data, &plain[i]))
	}
	if d := cmp.Diff(plain[0], project(plain[1], plain[0])); d != "" {
		f.t.Errorf("%s has changed (-released +now):\n%s", what, d)
	}
}

// settle starts a manager, which must find everything published but the plan of upf.
func (f *frozen) settle() {
	f.t.Helper()
	_, err := f.manager().AwaitIdle(f.ctx)
	f.must(err)
	f.must(f.AwaitPlan(f.ctx, "upf", frozenSites-1))
	f.must(f.AwaitReady(f.ctx, "web", frozenSites))
	f.admin("wait", "--for=condition=Ready", "--timeout=1m", "hydration/company-upf", "hydration/overlay")
	for name, remote := range f.remotes {
		if n := remote.Pushes(); n != 0 {
			f.t.Fatalf("%s has had %d pushes", name, n)
		}
	}
}

// wantStatusesMigrated checks that each Hydration was written once, to gain the fields
// that its release lacked, and has all the rest as it was. One that a person has pinned
// is written once more, to gain the owner that lets it outlive its set.
func (f *frozen) wantStatusesMigrated(writes testbed.Writes) {
	f.t.Helper()
	lacking, kept := 0, 0
	for _, o := range f.objects() {
		if o.GetKind() != v1alpha1.HydrationKind {
			continue
		}
		if _, found, _ := unstructured.NestedString(o.Object, "status", "phase"); !found {
			lacking++
		}
		served := o.DeepCopy()
		f.must(f.Client.Get(f.ctx, client.ObjectKeyFromObject(o), served))
		f.wantKept("Hydration "+o.GetName(), map[string]any{"spec": o.Object["spec"], "status": o.Object["status"]}, served.Object)
		owners := len(o.GetOwnerReferences())
		if _, pinned, _ := unstructured.NestedMap(o.Object, "spec", "rollback"); pinned && owners == 1 {
			owners, kept = 2, kept+1
		}
		if got := served.GetOwnerReferences(); len(got) != owners {
			f.t.Errorf("%s has the owners %v, want %d", o.GetName(), got, owners)
		}
	}
	if got := writes.Hydrations - writes.Conflicts; got != lacking+kept {
		f.t.Errorf("Hydrations were written %d times, want %d", got, lacking+kept)
	}
	// Only those have two writers. The loser may try again before its cache has the winner's write.
	if writes.Conflicts > 2*kept {
		f.t.Errorf("%d writes were refused, where %d Hydrations have two writers", writes.Conflicts, kept)
	}
}

func (f *frozen) wantLocksWhole() {
	files, err := f.Deployments.Files("main", "")
	f.must(err)
	locks := 0
	for name, data := range files {
		if path.Base(name) == lock.FileName {
			l, err := lock.Decode(data)
			f.must(err)
			f.wantKept(name, json.RawMessage(data), l)
			locks++
		}
	}
	if want := 2*frozenSites + 2; locks != want {
		f.t.Errorf("found %d locks, want %d", locks, want)
	}
}

// finish gives the waiting plan its second approver.
func (f *frozen) finish() {
	f.t.Helper()
	f.approveAs("bob", "set/upf")
	f.must(f.AwaitReady(f.ctx, "upf", frozenSites))
	files, err := f.Deployments.Files("main", testbed.SiteFolder(0)+"/upf")
	f.must(err)
	if got := files["deployment.yaml"]; !bytes.Contains(got, []byte(":3.0.0")) || !bytes.Contains(got, []byte(frozenEdit)) {
		f.t.Errorf("the edited site lacks the new image or its edit:\n%s", got)
	}
	if n := f.Deployments.Pushes(); n != 1 {
		f.t.Errorf("got %d pushes, want 1", n)
	}
}

func TestWhatReleasesStoredOpensAndCausesNoCommit(t *testing.T) {
	t.Parallel()
	releases, err := os.ReadDir(releasedDir)
	if err != nil || len(releases) == 0 {
		t.Fatalf("found no release: %v", err)
	}
	for _, release := range releases {
		for name, test := range map[string]func(*frozen){
			"upgraded in place": func(f *frozen) {
				f.wantLocksWhole()
				f.thawCluster()
				f.must(os.WriteFile(f.Store(), f.read("store.db"), 0o600))
				before := f.writes()
				f.settle()
				f.wantStatusesMigrated(f.writes().Since(before))
				f.finish()
			},
			"with the store lost": func(f *frozen) {
				f.thawCluster()
				f.settle()
				f.finish()
			},
			"in a rebuilt cluster": func(f *frozen) {
				for _, o := range f.objects() {
					if o.GetKind() != v1alpha1.ApprovalKind {
						o.SetOwnerReferences(nil)
						f.must(f.Client.Create(f.ctx, o))
					}
				}
				f.settle()
				f.approveAs("carol", "set/upf")
				f.finish()
			},
		} {
			t.Run(release.Name()+"/"+name, func(t *testing.T) {
				runFrozen(t, filepath.Join(releasedDir, release.Name()), func(f *frozen) {
					f.thawGit()
					test(f)
				})
			})
		}
	}
}
