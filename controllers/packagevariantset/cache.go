package packagevariantset

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// expansionCache keeps the fan-out of one generation of a set between passes, so that a
// pass costs what has changed. Events touch only its journal. It can be dropped at any time.
type expansionCache struct {
	key        client.ObjectKey
	uid        types.UID
	generation int64
	program    *fanout.Program
	// policy is nil if the set has no rollout, and rollback if it has no rollback.
	policy   *rollout.Policy
	rollback labels.Selector
	// wants is a digest of the upstream and the targets.
	wants string

	journal journal
	// expanded is what expansion was expanded from. It is nil while table lacks the variants that the set wants.
	expanded  *expansionInputs
	expansion fanout.Expansion
	table     table
	// repos and answers are those of the last pass. answers is nil unless that has described all awake sites.
	repos   map[string]*v1alpha1.Repository
	answers *inputSnapshot
	writer  gate.PlanWriter

	// rollBack holds the publications that the last schedule would restore, by
	// Hydration, and next is when that schedule ends.
	rollBack map[string]string
	next     time.Time
	// schedule is the last one, or nil.
	schedule *rollout.Schedule
	// outOfTurn is set if that found a site which went out of turn.
	outOfTurn bool
	barrier   fleet.Barrier

	// writes holds the writes that the cache has yet to show, by name.
	writes map[string]write
	// unwritten is set if the last pass has left writes to the next.
	unwritten bool
}

type write struct {
	// applied is the AppliedAnnotation that was sent.
	applied string
	at      time.Time
	err     error
}

func (r *reconciler) cacheFor(set *v1alpha1.PackageVariantSet) (*expansionCache, error) {
	key := client.ObjectKeyFromObject(set)
	previous := r.cacheOf(key)
	if previous != nil && previous.uid == set.UID && previous.generation == set.Generation {
		return previous, nil
	}
	program, err := fanout.Compile(set.DeepCopy())
	if err != nil {
		return nil, err
	}
	cache := &expansionCache{key: key, uid: set.UID, generation: set.Generation, program: program, writes: map[string]write{}}
	cache.table = newTable(r.inputs, set.Namespace)
	cache.wants = blob.SumJSON([]any{set.Spec.Upstream, set.Spec.Targets})
	if spec := set.Spec.Rollout; spec != nil {
		if cache.policy, err = rollout.Compile(*spec.DeepCopy()); err != nil {
			return nil, err
		}
	}
	if spec := set.Spec.Rollback; spec != nil {
		if cache.rollback, err = spec.Selector.AsSelector(); err != nil {
			return nil, problem.Stall(v1alpha1.InvalidTemplateReason, "rollback.selector: %w", err)
		}
	}
	if previous != nil && previous.uid == set.UID {
		cache.writes = previous.writes
	}
	r.caches.Store(labelKey(key), cache)
	return cache, nil
}

func (r *reconciler) cacheOf(key client.ObjectKey) *expansionCache {
	stored, _ := r.caches.Load(labelKey(key))
	cache, _ := stored.(*expansionCache)
	return cache
}

// labelKey names a set as its label does, which is all that a Hydration without an owner has.
func labelKey(key client.ObjectKey) client.ObjectKey {
	return client.ObjectKey{Namespace: key.Namespace, Name: fanout.SetLabel(key.Name)}
}
