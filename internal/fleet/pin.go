package fleet

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
)

// Pinner decides which rollback a set wants on each of its members.
type Pinner struct {
	Set *v1alpha1.PackageVariantSet
	// Selector is that of the set's rollback, if it has one.
	Selector labels.Selector
	// Wants is a digest of the set's upstream and targets.
	Wants string
	// Fallbacks are those of the sites that a failed rollout restores.
	Fallbacks map[string]string
	// Members are all of the set's.
	Members []fanout.Member

	before map[string]string
}

// Pin returns a member's, or nil. blueprint is the digest of the member's, or ""
// if there is none.
func (p *Pinner) Pin(member fanout.Member, blueprint string) *v1alpha1.FleetRollback {
	var has *v1alpha1.FleetRollback
	if member.Child != nil {
		has = member.Child.Spec.FleetRollback
	}
	automatic := has != nil && has.Rollout != ""
	if spec := p.Set.Spec.Rollback; spec != nil && member.Variant != nil && p.Selector.Matches(member.Variant.SiteLabels) {
		switch {
		case spec.To != v1alpha1.RollbackPrevious:
			return &v1alpha1.FleetRollback{Rollback: spec.Rollback}
		case has != nil && has.To == spec.To && !automatic:
			return has // It is chosen once.
		}
		return &v1alpha1.FleetRollback{Rollback: spec.Rollback, Publication: p.previous(member.Name)}
	}
	fallback, failed := p.Fallbacks[member.Name]
	if !automatic && !failed {
		return nil
	}
	// An automatic pin stands until there is something new to try. A lost site
	// keeps it too, or losing the site would lift the stop.
	attempt := blob.Short(blob.SumJSON([]string{p.Wants, blueprint, p.Set.Annotations[v1alpha1.ReconcileRequestAnnotation]}), 16)
	switch {
	case !automatic:
		return &v1alpha1.FleetRollback{Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackPrevious}, Publication: fallback, Rollout: attempt}
	case has.Rollout == attempt, blueprint == "":
		return has
	}
	return nil
}

func (p *Pinner) previous(name string) string {
	if p.before == nil {
		var children []*v1alpha1.Hydration
		for _, member := range p.Members {
			// A site that is being removed may be the only one that the last change has reached.
			if member.Child != nil {
				children = append(children, member.Child)
			}
		}
		p.before = BeforeLastChange(children)
	}
	return p.before[name]
}
