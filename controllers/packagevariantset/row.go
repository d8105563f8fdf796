package packagevariantset

import (
	"reflect"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
)

// row is what passes have worked out about one member. It is cleared when that gets another variant or child.
type row struct {
	position int
	// hasFolder is set if Git holds the member's, and former is the other set that its lock names, if any.
	hasFolder bool
	former    string
	// asked is that of its last course.
	asked   []v1alpha1.ResolvedUpstream
	desired desired
	echo    echo
}

// desired is the Hydration that the set wants for a member.
type desired struct {
	// upstream, pin and repo are what that depends on, besides the set and the member.
	upstream v1alpha1.Upstream
	pin      *v1alpha1.FleetRollback
	repo     types.UID
	// applied is its AppliedAnnotation.
	applied string
	// met is set if the member's child has all its fields. child is dropped once no write can need it.
	met   bool
	child *v1alpha1.Hydration
}

func newDesired(want, has *v1alpha1.Hydration) desired {
	return desired{applied: want.Annotations[fanout.AppliedAnnotation], met: fanout.Applied(want, has), child: want}
}

func (d *desired) follows(course fleet.Course) bool {
	return d.upstream == course.Spec().Upstream && reflect.DeepEqual(d.pin, course.Pin)
}

// desire returns the member's Hydration on a course.
func (r *row) desire(set *v1alpha1.PackageVariantSet, member fanout.Member, course fleet.Course, repo *v1alpha1.Repository) *desired {
	d, uid := &r.desired, types.UID("")
	if repo != nil {
		uid = repo.UID
	}
	if d.applied != "" && d.repo == uid && d.follows(course) {
		return d
	}
	member.Variant = course.Variant
	*d = newDesired(fanout.Keep(fanout.Desired(set, member, course.Pin), member.Child, repo), member.Child)
	d.upstream, d.pin, d.repo = course.Spec().Upstream, course.Pin, uid
	return d
}
