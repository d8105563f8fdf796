package packagevariantset

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/notify"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// notifier turns the changes of a set's status into events and webhook messages.
type notifier struct {
	recorder events.EventRecorder
	sender   *notify.Sender
	// sets holds each set's *notified by its key.
	sets sync.Map
}

// notified is touched only by its set's passes, which never overlap.
type notified struct {
	uid types.UID
	// drafts are those that wait in the plan being written, if it needs people.
	drafts []string
	// told is nil until a status is stored.
	told *notify.Told
}

// setUp has n listen to the statuses that w stores.
func (n *notifier) setUp(mgr manager.Manager, w *conditions.Writer) error {
	n.recorder = mgr.GetEventRecorder(conditions.Reporter)
	n.sender = notify.NewSender(mgr.GetAPIReader(), n.recorder)
	w.Stored = n.stored
	return mgr.Add(n.sender)
}

func (n *notifier) notifiedOf(set *v1alpha1.PackageVariantSet) *notified {
	key := client.ObjectKeyFromObject(set)
	stored, _ := n.sets.Load(key)
	a, _ := stored.(*notified)
	if a == nil || a.uid != set.UID {
		a = &notified{uid: set.UID}
		n.sets.Store(key, a)
	}
	return a
}

// observe notes what the status that is about to be written will not show.
func (n *notifier) observe(set *v1alpha1.PackageVariantSet, summary *fleet.Summary, needsPeople bool) {
	a := n.notifiedOf(set)
	a.drafts = nil
	if needsPeople && set.Status.Plan != nil {
		for _, site := range summary.Waiting {
			a.drafts = append(a.drafts, site.Child.Status.Draft.Digest)
		}
	}
}

func (n *notifier) stored(before, after conditions.Object) {
	was, _ := before.(*v1alpha1.PackageVariantSet)
	set, _ := after.(*v1alpha1.PackageVariantSet)
	a := n.notifiedOf(set)
	if a.told == nil {
		a.told = new(notify.Assume(&was.Status))
	}
	news, told := notify.Changes(&was.Status, &set.Status, a.drafts, *a.told)
	a.told, a.drafts = &told, nil
	for _, e := range news {
		e.Record(n.recorder, set)
		n.sender.Send(set, e)
	}
}

func (n *notifier) forget(key client.ObjectKey) { n.sets.Delete(key) }
