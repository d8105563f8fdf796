package cli

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/report/status"
)

// probeInterval is how often a watch checks that the API server and the manager answer.
const probeInterval = 5 * time.Second

// subjectsByNamespace holds, for each namespace that is shown, the objects whose verdicts are needed.
type subjectsByNamespace map[string][]client.Object

// add notes an object that is shown. single is set if it is the only one.
func (s subjectsByNamespace) add(o client.Object, single bool) {
	subjects := s[o.GetNamespace()]
	switch o := o.(type) {
	case *v1alpha1.PackageVariantSet:
		if status.NeedsVerdicts(o) {
			subjects = append(subjects, o)
		}
	case *v1alpha1.Hydration:
		// Only its set knows if its target has failed.
		if o.Waiting() || o.OwningSet() != "" && single {
			subjects = append(subjects, o)
		}
	}
	s[o.GetNamespace()] = subjects
}

// consult adds the manager's verdicts to a report, or a notice where it gives none.
func (s subjectsByNamespace) consult(ctx context.Context, files *serve.Client, r *status.Report) {
	var (
		asking sync.WaitGroup
		mu     sync.Mutex
	)
	notices := map[string]bool{}
	for namespace, subjects := range s {
		asking.Go(func() {
			all, err := askVerdicts(ctx, files.Verdicts, namespace, subjects...)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				notices[staleNotice(err)] = true
				return
			}
			for i, verdicts := range all {
				r.AddVerdicts(subjects[i].(status.Object), verdicts, time.Now())
			}
		})
	}
	asking.Wait()
	r.Notices = slices.Sorted(maps.Keys(notices))
}

// probe has the display say when the states that it shows may be old, until ctx ends. A watch
// is as silent while the manager is down, or the API server hangs, as while nothing changes.
func (w *watcher) probe(ctx context.Context, files *serve.Client) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(probeInterval):
		}
		w.probeOnce(ctx, files)
	}
}

func (w *watcher) probeOnce(ctx context.Context, files *serve.Client) {
	namespaces := subjectsByNamespace{}
	for _, namespace := range w.display.namespaces() {
		namespaces[namespace] = nil
	}
	var r status.Report
	if namespaces.consult(ctx, files, &r); ctx.Err() == nil {
		w.display.doubt(r.Notices)
	}
}
