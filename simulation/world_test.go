package simulation

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

const (
	namespace = "fleet"
	setName   = "app"
	// lab is a Hydration that has no set.
	lab = "lab"
	// canary is the site that has the label ring=canary.
	canary = "b"
	soak   = 5 * time.Minute
)

var (
	targets  = []string{"a", "b", "c", "d", "e"}
	allSites = append(slices.Clone(targets), lab)
)

// api is the API server's objects, or a cache of them. A write replaces a kind's value
// and never changes it, so a cache is a copy that lags.
type api struct {
	repo       *repository
	set        *v1alpha1.PackageVariantSet
	hydrations *hydrations
	approvals  *approvals
	inputs     *inputs
}

type (
	hydrations struct {
		byName map[string]*v1alpha1.Hydration
	}
	approvals struct{ all []*v1alpha1.Approval }
)

// repository is a Repository with what its status names.
type repository struct {
	*v1alpha1.Repository
	ledger *ledger.Ledger
}

// inputs are the ConfigMaps, and what the clusters report.
type inputs struct {
	shared     string
	own        map[string]string
	unselected map[string]bool
	reports    map[string]health.Report
}

type world struct {
	api
	rand  *rand.Rand
	now   time.Time
	model *model
	log   []string
	// events are those of this kind of history.
	events []event
	// serial numbers whatever must be new.
	serial int
	// epoch rises when time alone may have changed something.
	epoch int

	// readers are the sites that read the shared ConfigMap.
	readers []string
	// faults holds what a site's render fails with.
	faults map[string]error

	// commits is the branch, the oldest first.
	commits []gittree.Snapshot
	// host is nil unless the history has pull requests.
	host *host
	// outage lets one more push through, and then nothing is read until it ends.
	outage, unreachable bool

	lookup.Reader
	// copies stands for the ControllerRevisions.
	copies  blob.Set
	manager *manager
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pick[T any](w *world, from ...T) T { return from[w.rand.IntN(len(from))] }

func (w *world) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

func (w *world) fresh(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

func (w *world) say(format string, args ...any) {
	w.log = append(w.log, w.now.Format("15:04:05 ")+fmt.Sprintf(format, args...))
}

// violation ends a history.
type violation string

func (w *world) fail(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, UID: types.UID(w.fresh("uid")), Generation: 1,
		CreationTimestamp: metav1.NewTime(w.now.Truncate(time.Second)),
	}
}

func (w *world) loseStore() {
	w.Reader = lookup.Reader{Cache: noNeighbours{}, Store: store.InMemory()}
	w.manager = newManager(w, nil)
}

// putHydration deletes if h is nil.
func (w *world) putHydration(name string, h *v1alpha1.Hydration) {
	byName := maps.Clone(w.hydrations.byName)
	if byName[name] = h; h == nil {
		delete(byName, name)
	}
	w.hydrations = &hydrations{byName}
}

func (w *world) editHydration(name string, edit func(*v1alpha1.HydrationSpec)) {
	if h := w.hydrations.byName[name].DeepCopy(); h != nil {
		edit(&h.Spec)
		h.Generation++
		w.putHydration(name, h)
	}
}

// editSet gives edit the template too, which the set's spec holds in its one target.
func (w *world) editSet(edit func(*v1alpha1.PackageVariantSetSpec, *v1alpha1.Template)) {
	set := w.set.DeepCopy()
	edit(&set.Spec, &set.Spec.Targets[0].Template)
	set.Generation++
	w.set = set
}

func (w *world) editRepository(edit func(*v1alpha1.RepositorySpec)) {
	repo := w.repo.DeepCopy()
	edit(&repo.Spec)
	repo.Generation++
	repo.Status.ObservedGeneration = repo.Generation
	w.repo = &repository{repo, w.repo.ledger}
}

func (w *world) editInputs(edit func(*inputs)) {
	in := inputs{w.inputs.shared, maps.Clone(w.inputs.own), maps.Clone(w.inputs.unselected), maps.Clone(w.inputs.reports)}
	edit(&in)
	w.inputs = &in
}

// putApproval adds next if was is nil, and deletes was if next is.
func (w *world) putApproval(was, next *v1alpha1.Approval) {
	all := slices.Clone(w.approvals.all)
	switch i := slices.Index(all, was); {
	case was == nil:
		all = append(all, next)
	case next == nil:
		all = slices.Delete(all, i, i+1)
	default:
		all[i] = next
	}
	w.approvals = &approvals{all}
}

func folderOf(site string) string { return "clusters/" + site + "/app" }

func (w *world) tip() gittree.Snapshot { return w.commits[len(w.commits)-1] }

// file returns "" if a commit has no such file in a site's folder.
func file(commit gittree.Snapshot, site, name string) string {
	if e, ok := commit.Root.Find(folderOf(site) + "/" + name); ok {
		return string(e.Node.Data())
	}
	return ""
}

func manifest(version, shared, own string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\ndata:\n  version: %s\n  shared: %s\n  own: %s\n"+
		"  note: none\n", version, shared, own)
}

// value returns a key of a manifest's data.
func value(manifest, key string) string {
	_, rest, _ := strings.Cut(manifest, "\n  "+key+": ")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

var dataLine = regexp.MustCompile(`(?m)^  (version|note): .*$`)

func withValue(manifest, key, to string) string {
	return dataLine.ReplaceAllStringFunc(manifest, func(line string) string {
		if strings.HasPrefix(line, "  "+key) {
			return "  " + key + ": " + to
		}
		return line
	})
}

// commit is a person's.
func (w *world) commit(message string, change func(*gittree.Edit) error) {
	before, edit := w.tip(), w.tip().Edit()
	must(0, change(edit))
	w.commits = append(w.commits, must(edit.Commit(message+"\n", gittree.Author{Name: "Someone", When: w.now})).Snapshot)
	w.model.edited(before, w.tip())
}

// noNeighbours is a cache that lists nothing, since a simulated site has one package.
type noNeighbours struct{ client.Reader }

func (noNeighbours) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }
