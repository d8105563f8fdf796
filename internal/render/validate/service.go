package validate

import (
	"cmp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
)

// The default of the API server's --service-node-port-range.
const (
	firstNodePort = 30000
	lastNodePort  = 32767
)

// allocate gives a Service the address and the port that the API server's storage would, before
// the strategy sees it. live is nil for a creation.
func allocate(o, live runtime.Object) {
	svc, ok := o.(*core.Service)
	if !ok {
		return
	}
	spec, was := &svc.Spec, core.ServiceSpec{}
	if live, ok := live.(*core.Service); ok {
		was = live.Spec
	}
	if spec.ClusterIP != was.ClusterIP && slices.Equal(spec.ClusterIPs, was.ClusterIPs) {
		spec.ClusterIPs = nil
	}
	if spec.Type != core.ServiceTypeExternalName && len(spec.ClusterIPs) == 0 {
		spec.ClusterIP = cmp.Or(spec.ClusterIP, was.ClusterIP, someAddress(spec.IPFamilies))
	}
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if service.NeedsHealthCheck(svc) {
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, was.HealthCheckNodePort, lastNodePort)
	}
}

// someAddress returns one that is reserved for documentation, so that no manifest names it.
func someAddress(families []core.IPFamily) string {
	if len(families) > 0 && families[0] == core.IPv6Protocol {
		return "2001:db8::1"
	}
	return "192.0.2.1"
}

// checkAllocations refuses the node ports that a cluster with default flags cannot give.
func checkAllocations(o runtime.Object) (errs field.ErrorList) {
	svc, ok := o.(*core.Service)
	if !ok || svc.Spec.Type != core.ServiceTypeNodePort && svc.Spec.Type != core.ServiceTypeLoadBalancer {
		return nil
	}
	check := func(path *field.Path, port int32) {
		if port != 0 && (port < firstNodePort || port > lastNodePort) {
			errs = append(errs, field.Invalid(path, port, "must be from 30000 to 32767, the default range of node ports"))
		}
	}
	for i, port := range svc.Spec.Ports {
		check(field.NewPath("spec", "ports").Index(i).Child("nodePort"), port.NodePort)
	}
	check(field.NewPath("spec", "healthCheckNodePort"), svc.Spec.HealthCheckNodePort)
	return errs
}

// settle gives a stored object the status that controllers would have given it by the next change.
func settle(live runtime.Object) {
	switch live := live.(type) {
	case *core.PersistentVolumeClaim:
		// Only a bound claim can grow, and it cannot shrink below its capacity.
		live.Status.Phase = core.ClaimBound
		live.Status.Capacity = live.Spec.Resources.Requests
	case *apiextensions.CustomResourceDefinition:
		// The scope and the kind are fixed from then on.
		apiextensions.SetCRDCondition(live, apiextensions.CustomResourceDefinitionCondition{
			Type: apiextensions.Established, Status: apiextensions.ConditionTrue,
		})
		live.Status.AcceptedNames = live.Spec.Names
	}
}
