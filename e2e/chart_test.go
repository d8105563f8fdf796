//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

const (
	shopSite      = "clusters/lab"
	shopNamespace = "shop"
)

// shop is the chart in testdata/shop, at one site.
type shop struct {
	*world
	// runs holds the chart's name for each Job that the cluster has had.
	runs map[types.UID]string
}

// newShop drafts the chart's install. helm has further fields of its settings.
func newShop(w *world, helm string) *shop {
	w.t.Helper()
	files := map[string][]byte{}
	testdata := os.DirFS("testdata")
	w.must(fs.WalkDir(testdata, "shop", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(testdata, name)
		}
		return err
	}))
	s := &shop{world: w, runs: map[types.UID]string{}}
	s.addPackage("shop", files, fmt.Sprintf("helm: {namespace: %s, createNamespace: true, %s}", shopNamespace, helm))
	return s
}

func (s *shop) addPackage(name string, files map[string][]byte, template string) {
	s.t.Helper()
	s.must(s.AddBlueprint(name, "v1", files))
	s.apply(fmt.Sprintf(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: %[1]s}
spec:
  upstream: {repo: blueprints, package: %[1]s, revision: v1}
  targets:
    - repositories: [{name: fleet, packageNames: [%[2]s/%[1]s]}]
      template: {%[3]s}
`, name, shopSite, template))
}

// publishNeighbour makes the site sync for a change that is not the chart's.
func (s *shop) publishNeighbour() {
	s.t.Helper()
	const settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: neighbour, namespace: " + shopNamespace + "}\n"
	s.addPackage("neighbour", map[string][]byte{"neighbour/settings.yaml": []byte(settings)}, "")
	s.release("neighbour", 1, 1)
}

func (s *shop) setValues(values string) {
	s.t.Helper()
	s.kubectl("patch", "packagevariantset", "shop", "--type=json", "-p",
		`[{"op": "add", "path": "/spec/targets/0/template/helm/values", "value": `+values+`}]`)
}

// jobs returns the Jobs in the cluster by name, and notes their runs.
// It lets those go that are being deleted.
func (s *shop) jobs() (map[string]*batchv1.Job, error) {
	var list batchv1.JobList
	if err := s.Client.List(s.ctx, &list, client.InNamespace(shopNamespace)); err != nil {
		return nil, err
	}
	jobs := map[string]*batchv1.Job{}
	for _, job := range list.Items {
		name, _, _ := strings.Cut(job.Name, "-")
		s.runs[job.UID] = name
		switch {
		case job.Spec.TTLSecondsAfterFinished != nil:
			s.t.Fatalf("%s has a TTL, after which it would be created again", job.Name)
		case job.DeletionTimestamp == nil:
			jobs[job.Name] = &job
		case controllerutil.RemoveFinalizer(&job, metav1.FinalizerDeleteDependents):
			if err := s.Client.Update(s.ctx, &job); err != nil {
				return nil, err
			}
		}
	}
	return jobs, nil
}

// awaitRunning waits until these Jobs, and no others, have yet to finish.
func (s *shop) awaitRunning(names ...string) (running []*batchv1.Job) {
	s.t.Helper()
	s.must(testbed.Poll(s.ctx, fmt.Sprintf("the Jobs %q to run", names), func() error {
		jobs, err := s.jobs()
		if err != nil {
			return err
		}
		running = nil
		var got []string
		for _, name := range slices.Sorted(maps.Keys(jobs)) {
			if job := jobs[name]; job.Status.CompletionTime == nil {
				running = append(running, job)
				got = append(got, s.runs[job.UID])
			}
		}
		if i := slices.IndexFunc(got, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
			s.t.Fatalf("%s runs at the time of %q", got[i], names)
		}
		if !slices.Equal(got, names) {
			return fmt.Errorf("%q run", got)
		}
		return nil
	}))
	return running
}

// finish does what the Job controller would, which the test's cluster does not run.
func (s *shop) finish(jobs []*batchv1.Job) {
	s.t.Helper()
	for _, job := range jobs {
		before := job.DeepCopy()
		now := metav1.Now()
		job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1, Conditions: []batchv1.JobCondition{
			{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue},
			{Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
		}}
		s.must(s.Client.Status().Patch(s.ctx, job, client.MergeFrom(before)))
	}
}

// wantRuns checks how often each Job has been created, and how many Jobs are left.
func (s *shop) wantRuns(want map[string]int, left int) {
	s.t.Helper()
	s.must(testbed.Poll(s.ctx, fmt.Sprintf("%d Jobs to be left", left), func() error {
		jobs, err := s.jobs()
		if err == nil && len(jobs) != left {
			return fmt.Errorf("there are %q", slices.Sorted(maps.Keys(jobs)))
		}
		return err
	}))
	got := map[string]int{}
	for _, name := range s.runs {
		got[name]++
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("the runs of the hooks (-want +got):\n%s", diff)
	}
}

// wantVersion takes "" for a shop that is not there yet.
func (s *shop) wantVersion(want string) {
	s.t.Helper()
	var settings corev1.ConfigMap
	s.must(client.IgnoreNotFound(s.Client.Get(s.ctx, client.ObjectKey{Namespace: shopNamespace, Name: "shop"}, &settings)))
	if got := settings.Data["version"]; got != want {
		s.t.Fatalf("the shop is at %q, want %q", got, want)
	}
}

// lasting describes the objects that no sync may replace or change, once the chart is installed.
func (s *shop) lasting() map[string]string {
	s.t.Helper()
	described := map[string]string{}
	printed := s.kubectl("-n", shopNamespace, "get", "-o", "json",
		"secret/db", "secret/db-root", "secret/signing", "serviceaccount/hooks", "configmap/archive")
	for _, o := range s.items(printed) {
		described[o.GetName()] = fmt.Sprint(o.GetUID(), o.Object["data"], o.GetDeletionTimestamp())
	}
	return described
}

func (s *shop) wantLasting(want map[string]string) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.lasting()); diff != "" {
		s.t.Fatalf("(-installed +now):\n%s", diff)
	}
}

// wantPasswordsHidden checks that the cluster has each password, and that no commit shows one.
func (s *shop) wantPasswordsHidden() {
	s.t.Helper()
	history := s.git("cat-file", "--batch-all-objects", "--batch")
	var secrets corev1.SecretList
	s.must(s.Client.List(s.ctx, &secrets, client.InNamespace(shopNamespace)))
	for _, secret := range secrets.Items {
		password := secret.Data["password"]
		if len(password) != 24 || strings.Contains(history, base64.StdEncoding.EncodeToString(password)) {
			s.t.Errorf("%s has the password %q, which is not the chart's or is in Git", secret.Name, password)
		}
	}
}

// published returns the objects that Git holds for the site.
func (s *shop) published() (objects []*unstructured.Unstructured) {
	s.t.Helper()
	files, err := s.Deployments.Files("main", shopSite)
	s.must(err)
	for name, data := range files {
		if strings.HasSuffix(name, ".yaml") {
			objects = append(objects, s.decode(string(data))...)
		}
	}
	return objects
}

// upgrade publishes v2, which has no archive any more, and returns the archive as Git had it.
func (s *shop) upgrade() *unstructured.Unstructured {
	s.t.Helper()
	isArchive := func(o *unstructured.Unstructured) bool { return o.GetName() == "archive" }
	before := s.published()
	s.setValues(`{"version": "v2", "archive": false}`)
	s.must(s.AwaitPlan(s.ctx, "shop", 1))
	review, err := s.Diff(s.ctx, "set/shop")
	s.must(err)
	showsHooks := strings.Contains(review, "migrate-<hash> to migrate-<new hash>") && strings.Contains(review, "Flux starts a hook")
	if !showsHooks || strings.Contains(review, "anew") {
		s.t.Errorf("want a review with the hook's next run and its order, and no value drawn anew:\n%s", review)
	}
	s.release("shop", 1, 1, "--allow-deletions")
	if slices.ContainsFunc(s.published(), isArchive) {
		s.t.Fatal("Git still has the archive")
	}
	return before[slices.IndexFunc(before, isArchive)]
}

func TestChartIsInstalledUpgradedAndRolledBackUnderFlux(t *testing.T) {
	t.Parallel()
	own, site := sopscli.NewKey(t), sopscli.NewKey(t)
	run(t, 0, func(w *world) {
		for name, key := range map[string]sopscli.Key{"sluice-age": own, "site-age": site} {
			w.apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {a.agekey: %s}\n", name, key.Identity))
		}
		w.kubectl("patch", "repository", "fleet", "--type=merge", "-p",
			fmt.Sprintf(`{"spec": {"encryption": {"secretRef": {"name": "sluice-age"}, "sites": {%q: [%q]}}}}`, shopSite, site.Recipient))
		w.manager()
		s := newShop(w, "")
		w.must(w.StartFlux(w.ctx))
		w.release("shop", 1, 1)
		w.bootstrap("flux", "repository/fleet", "--path", shopSite, "--decryption-secret", "site-age")
		sync := func() {
			t.Helper()
			w.kubectl("annotate", "--overwrite", "gitrepository", "sluice", "reconcile.fluxcd.io/requestedAt="+w.git("rev-parse", "main"))
			w.awaitApplied("sluice")
		}
		sync()
		s.finish(s.awaitRunning("migrate", "seed"))
		s.wantVersion("v1")
		installed := s.lasting()

		s.publishNeighbour()
		sync()
		s.wantRuns(map[string]int{"migrate": 1, "seed": 1}, 2)

		s.upgrade()
		sync()
		s.finish(s.awaitRunning("migrate", "snapshot"))
		s.wantVersion("v2")
		upgraded := map[string]int{"migrate": 2, "seed": 1, "snapshot": 1}
		s.wantRuns(upgraded, 2)
		s.wantLasting(installed)

		// As under Helm, a rollback runs neither the hooks of an install nor those of an upgrade.
		w.kubectl("patch", "packagevariantset", "shop", "--type=merge", "-p", `{"spec": {"rollback": {"to": "Previous"}}}`)
		w.release("shop", 1, 1)
		sync()
		s.wantVersion("v1")
		s.wantRuns(upgraded, 0)
		s.wantLasting(installed)
		s.wantPasswordsHidden()
	})
}

func TestChartsHooksRunOnceAndInOrderUnderArgoCD(t *testing.T) {
	t.Parallel()
	runWithArgoCD(t, 0, func(w *world) {
		// Argo CD decrypts nothing.
		w.kubectl("patch", "repository", "fleet", "--type=merge", "-p", `{"spec": {"refusePlainSecrets": false}}`)
		w.manager()
		s := newShop(w, "allowRandom: true")
		step := func(job, version string) {
			t.Helper()
			running := s.awaitRunning(job)
			s.wantVersion(version)
			s.finish(running)
		}
		w.release("shop", 1, 1)
		w.bootstrap("argocd", "repository/fleet", "--path", shopSite)
		step("migrate", "")
		step("seed", "v1")
		w.wantSynced(s.published())
		installed := s.lasting()

		s.publishNeighbour()
		w.wantSynced(s.published())
		s.wantRuns(map[string]int{"migrate": 1, "seed": 1}, 2)

		archive := s.upgrade()
		w.refreshApplication("sluice")
		step("snapshot", "v1")
		step("migrate", "v1")
		w.wantSynced(append(s.published(), archive))
		s.wantVersion("v2")
		s.wantRuns(map[string]int{"migrate": 2, "seed": 1, "snapshot": 1}, 2)
		s.wantLasting(installed)
	})
}
