//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"path"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// trial is a published fleet that is upgraded again and again, under faults.
type trial struct {
	*world
	// args are the manager's.
	args    []string
	process *testbed.Process
	// version is the last that the set was given. Its image has the tag <version>.0.0.
	version int
	// first is the first rollout's output, which gives every later one's.
	first map[string][]byte
	// approved maps each approved draft to its version.
	approved map[string]int
	audited  map[string]bool
}

func runTrial(t *testing.T, sites int, args []string, test func(*trial)) {
	t.Helper()
	run(t, sites, func(w *world) {
		tr := &trial{world: w, args: args, version: 1, approved: map[string]int{}, audited: map[string]bool{}}
		tr.othersCommit("README.md")
		tr.start()
		w.must(w.CreateSet(w.ctx))
		tr.approve()
		w.must(w.AwaitReady(w.ctx, "upf", sites))
		w.must(w.CheckPublished("main", "v1"))
		tr.first = tr.files("main")
		tr.version = 2 // The blueprint has a v2 of its own.
		test(tr)
	})
}

// fault runs one case, after which the fleet must reach the last version.
func (tr *trial) fault(name string, inject func()) {
	tr.t.Helper()
	outer := tr.t
	if !outer.Run(name, func(t *testing.T) {
		tr.t = t
		defer func() { tr.t = outer }()
		inject()
		tr.must(tr.AwaitReady(tr.ctx, "upf", tr.Sites))
		tr.Deployments.Intercept(nil)
		tr.audit(tr.version)
	}) {
		outer.FailNow()
	}
}

func (tr *trial) start() { tr.process = tr.manager(tr.args...) }

func (tr *trial) files(rev string) map[string][]byte {
	tr.t.Helper()
	files, err := tr.Deployments.Files(rev, "")
	tr.must(err)
	return files
}

func (tr *trial) patchSet(format string, args ...any) {
	tr.t.Helper()
	set := &v1alpha1.PackageVariantSet{ObjectMeta: metav1.ObjectMeta{Namespace: testbed.Namespace, Name: "upf"}}
	tr.must(tr.Client.Patch(tr.ctx, set, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

// upgrade gives the set a new version.
func (tr *trial) upgrade() {
	tr.t.Helper()
	tr.version++
	files, err := testbed.UPF(fmt.Sprintf("%d.0.0", tr.version))
	tr.must(err)
	tr.must(tr.AddBlueprint("upf", fmt.Sprintf("v%d", tr.version), files))
	tr.patchSet(`{"spec":{"upstream":{"revision":"v%d"}}}`, tr.version)
}

func (tr *trial) hydrations() []v1alpha1.Hydration {
	tr.t.Helper()
	var list v1alpha1.HydrationList
	tr.must(tr.Client.List(tr.ctx, &list, client.InNamespace(testbed.Namespace)))
	return list.Items
}

// approve waits for a draft of every site, and approves them.
func (tr *trial) approve() { tr.approveDrafts(tr.Sites) }

func (tr *trial) approveDrafts(n int) {
	tr.t.Helper()
	tr.must(tr.AwaitPlan(tr.ctx, "upf", n))
	for _, h := range tr.hydrations() {
		if h.Waiting() {
			tr.approved[h.Status.Draft.Digest] = tr.version
		}
	}
	_, err := tr.Approve(tr.ctx, "set/upf")
	tr.must(err)
}

// othersCommit is another writer. It is safe to call from the Git server.
func (tr *trial) othersCommit(name string) {
	if _, err := tr.Deployments.Commit("main", "Another's", map[string][]byte{name: []byte("Not Sluice's.\n")}); err != nil {
		tr.t.Error(err)
	}
}

// audit checks all that must hold after any fault, and that Git holds version.
func (tr *trial) audit(version int) {
	tr.t.Helper()
	tr.git("fsck", "--strict")
	commits := strings.Fields(tr.git("rev-list", "--author=^Sluice", "main"))
	if len(commits) == 0 {
		tr.t.Fatal("no commit is Sluice's")
	}
	for _, commit := range commits {
		if !tr.audited[commit] {
			tr.auditCommit(commit)
		}
		tr.audited[commit] = true
	}
	tip := tr.files("main")
	tr.must(testbed.Poll(tr.ctx, "status to agree with Git", func() error {
		for _, h := range tr.hydrations() {
			l, err := lock.Decode(tip[h.Spec.Downstream.Package+"/"+lock.FileName])
			if err != nil {
				return err
			} else if p := h.Status.Published; p == nil || p.Digest != l.Draft || tr.approved[l.Draft] != version {
				return fmt.Errorf("%s says %+v, and Git has draft %s of version %d", h.Name, p, l.Draft, tr.approved[l.Draft])
			}
		}
		return nil
	}))
}

// auditCommit checks that a commit writes approved bytes and nothing else, and
// takes no site back.
func (tr *trial) auditCommit(commit string) {
	tr.t.Helper()
	before, after := tr.files(commit+"~"), tr.files(commit)
	versionIn := func(files map[string][]byte, name string) int {
		l, err := lock.Decode(files[path.Dir(name)+"/"+lock.FileName])
		if err != nil {
			return 0
		}
		return tr.approved[l.Draft]
	}
	for name := range strings.FieldsSeq(tr.git("diff", "--name-only", commit+"~", commit)) {
		version := versionIn(after, name)
		want := bytes.ReplaceAll(tr.first[name], []byte("upf:1.0.0"), fmt.Appendf(nil, "upf:%d.0.0", version))
		switch {
		case version == 0 || want == nil:
			tr.t.Fatalf("commit %s touches %s, which no approved draft has", commit, name)
		case version <= versionIn(before, name):
			tr.t.Fatalf("commit %s writes version %d over %d in %s", commit, version, versionIn(before, name), name)
		case path.Base(name) != lock.FileName && !bytes.Equal(after[name], want):
			tr.t.Fatalf("commit %s has other bytes in %s than were approved:\n%s", commit, name, after[name])
		}
	}
}
