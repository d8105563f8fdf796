package inputs

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=infra.nephio.org,resources=workloadclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=multicluster.x-k8s.io,resources=clusterprofiles,verbs=get;list;watch

// DefaultKinds is the allow-list of a manager that is given none.
var DefaultKinds = []string{
	"ConfigMap", "Repository.sluice.dev", "Cluster.cluster.x-k8s.io", "WorkloadCluster.infra.nephio.org",
	"ClusterProfile.multicluster.x-k8s.io",
}

// Allowed is the kinds that may be selected or injected, and so reach Git.
type Allowed []schema.GroupKind

// ParseAllowed reads kinds in the form Kind.group.
func ParseAllowed(names []string) (Allowed, error) {
	var allowed Allowed
	for _, name := range names {
		kind := schema.ParseGroupKind(strings.TrimSpace(name))
		if kind.Group == "" && strings.EqualFold(kind.Kind, "Secret") {
			return nil, fmt.Errorf("%s cannot be an input: injection would copy it into Git", kind)
		}
		if kind.Kind == "" || kind.Kind[0] < 'A' || kind.Kind[0] > 'Z' || strings.Contains(name, "/") {
			return nil, fmt.Errorf("%q is not of the form Kind.group, such as Cluster.cluster.x-k8s.io", name)
		}
		allowed = append(allowed, kind)
	}
	return allowed, nil
}

// Check fails for a kind that is not allowed.
func (a Allowed) Check(kind schema.GroupKind) error {
	switch {
	case slices.Contains(a, kind):
		return nil
	case kind == schema.GroupKind{Kind: "Secret"}:
		return problem.Stall(v1alpha1.KindNotAllowedReason, "a Secret is never allowed as an input: it would be copied into Git")
	}
	return problem.Stall(v1alpha1.KindNotAllowedReason,
		"the kind %s is not allowed as an input: add it to the manager's --input-kinds", kind)
}
