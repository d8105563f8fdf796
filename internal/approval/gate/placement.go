package gate

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/window"
)

// PlacementAnnotation on a Hydration holds the labels and the time zone that its set last
// gave it, as JSON. They outlast the target that they came from.
const PlacementAnnotation = "sluice.dev/site"

type placement struct {
	Labels labels.Set `json:"labels,omitempty"`
	// Zone is absent for UTC.
	Zone string `json:"zone,omitempty"`
}

// EncodePlacement returns a value for PlacementAnnotation. zone may be nil.
func EncodePlacement(siteLabels labels.Set, zone *time.Location) string {
	p := placement{Labels: siteLabels}
	if zone != nil && zone != time.UTC {
		p.Zone = zone.String()
	}
	data, _ := json.Marshal(p) // Strings always encode.
	return string(data)
}

// PlacementOf returns the labels that select h for waves and Approvals, and the time zone
// of its windows. rollout may be nil. If it has one zone for all sites, that zone is h's.
func PlacementOf(h *v1alpha1.Hydration, rollout *v1alpha1.Rollout) (labels.Set, *time.Location) {
	var p placement
	if json.Unmarshal([]byte(h.Annotations[PlacementAnnotation]), &p) != nil {
		p = placement{Labels: h.Labels}
	}
	if rollout != nil && rollout.TimeZoneExpr == "" {
		p.Zone = rollout.TimeZone
	}
	zone, _ := window.Zone(p.Zone) // A failed target has no zone either.
	return p.Labels, zone
}
