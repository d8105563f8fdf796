package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/report/status"
	"github.com/sluice-gitops/sluice/internal/text"
)

const reconnectInterval = time.Second

// watcher follows one subject, or else the sets of a namespace. A set's status
// has its counts, so a watch costs the same whatever the number of sites.
type watcher struct {
	api     client.WithWatch
	subject *subjectClient
	list    client.ObjectList
	filter  []client.ListOption
	display *display
	// objects is nil until the first list.
	objects map[client.ObjectKey]conditions.Object
}

// endError carries the outcome of a watch past the retries. It may be a success.
type endError struct{ outcome error }

func (endError) Error() string { return "the watch is over" }

func (o *statusOptions) follow(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	api, namespace, err := o.cluster.connect()
	if err != nil {
		return err
	}
	w := &watcher{
		api: api, list: &v1alpha1.PackageVariantSetList{}, filter: []client.ListOption{client.InNamespace(namespace)},
		display: newDisplay(cmd, &o.output, o.style(cmd.OutOrStdout())),
	}
	if len(args) > 0 {
		if w.subject, err = o.cluster.openAny(args[0]); err != nil {
			return err
		} else if _, err := w.subject.get(ctx); err != nil {
			return err
		}
		w.filter = append(w.filter, client.MatchingFields{"metadata.name": w.subject.Name})
		switch w.subject.Kind {
		case v1alpha1.HydrationKind:
			w.list = &v1alpha1.HydrationList{}
		case v1alpha1.RepositoryKind:
			w.list = &v1alpha1.RepositoryList{}
		}
	}
	limited := ctx
	if o.timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	files, err := o.cluster.files(api, verdictTimeout)
	if err != nil {
		return err
	}
	probing, stop := context.WithCancel(limited)
	var prober sync.WaitGroup
	prober.Go(func() { w.probe(probing, files) })
	defer prober.Wait()
	defer stop()
	switch err := w.run(limited); {
	case err == nil:
		w.probeOnce(limited, files) // An object looks done, too, while no manager has seen its latest inputs.
		return nil
	case !errors.Is(err, limited.Err()), w.objects == nil:
		return err
	case w.subject == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted before %s was ready", w.subject)
	}
	return fmt.Errorf("%s is not done after %s: see %s", w.subject, o.timeout, w.subject.Command("status"))
}

// run reconnects after a restart of the API server, but gives up on a cluster that has never answered.
func (w *watcher) run(ctx context.Context) error {
	for {
		err := w.stream(ctx)
		end, over := errors.AsType[endError](err)
		switch {
		case over:
			return end.outcome
		case ctx.Err() != nil:
			return ctx.Err()
		case w.objects == nil, apierrors.IsForbidden(err), apierrors.IsUnauthorized(err), apierrors.IsNotFound(err):
			return err
		case err != nil:
			w.display.note("Lost the cluster, and trying again: " + text.Line(err.Error(), maxMessage))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(reconnectInterval):
		}
	}
}

// stream lists, and then shows each change until the server ends the watch.
func (w *watcher) stream(ctx context.Context) error {
	// Decoding into a used list would keep the fields that have gone.
	list, _ := w.list.DeepCopyObject().(client.ObjectList)
	if err := w.api.List(ctx, list, w.filter...); err != nil {
		return err
	}
	w.objects = map[client.ObjectKey]conditions.Object{}
	if err := meta.EachListItem(list, func(o runtime.Object) error { w.apply(watch.Added, o); return nil }); err != nil {
		return err
	}
	if err := w.show(); err != nil {
		return err
	}
	from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}}
	events, err := w.api.Watch(ctx, list, append([]client.ListOption{from}, w.filter...)...)
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return nil // Most often the version is too old. The next list reports anything worse.
		}
		w.apply(event.Type, event.Object)
		if err := w.show(); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) apply(change watch.EventType, object runtime.Object) {
	if o, ok := object.(conditions.Object); ok && change == watch.Deleted {
		delete(w.objects, client.ObjectKeyFromObject(o))
	} else if ok {
		w.objects[client.ObjectKeyFromObject(o)] = o
	}
}

// show returns an endError once there is nothing more to wait for.
func (w *watcher) show() error {
	objects := slices.SortedFunc(maps.Values(w.objects), func(a, b conditions.Object) int {
		return cmp.Or(strings.Compare(a.GetNamespace(), b.GetNamespace()), strings.Compare(a.GetName(), b.GetName()))
	})
	if w.subject != nil && len(objects) == 0 {
		return endError{fmt.Errorf("%s was deleted", w.subject)}
	}
	if err := w.display.show(objects); err != nil {
		return endError{err}
	} else if w.subject == nil {
		return nil
	}
	switch state := status.StateOf(objects[0]); {
	case state.Stalled:
		reason := text.Line(state.Reason, maxMessage)
		return endError{fmt.Errorf("%s is stalled with %s: see %s", w.subject, reason, w.subject.Command("status"))}
	case state.Phase == status.Ready && (!w.subject.IsSet() || status.Of(objects...).Sets[0].Done()):
		return endError{}
	}
	return nil
}
