package manifest

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// clusterScoped lists every API group of Kubernetes itself, with its kinds that
// have no namespace. kyaml knows less (its table ends at Kubernetes 1.21), and
// keeps it in a schema that is global to the process.
var clusterScoped = map[string][]string{
	"": {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"apps":                         nil,
	"authentication.k8s.io":        {"SelfSubjectReview", "TokenReview"},
	"authorization.k8s.io":         {"SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"},
	"autoscaling":                  nil,
	"batch":                        nil,
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"coordination.k8s.io":          nil,
	"discovery.k8s.io":             nil,
	"events.k8s.io":                nil,
	"extensions":                   {"PodSecurityPolicy"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"internal.apiserver.k8s.io":    {"StorageVersion"},
	"lifecycle.k8s.io":             nil,
	"networking.k8s.io":            {"IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"policy":                       {"PodSecurityPolicy"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"storagemigration.k8s.io":      {"StorageVersionMigration"},
}

// Scope reports whether a kind lives in a namespace. That is known only for
// the kinds of Kubernetes itself.
func Scope(group, kind string) (namespaced, known bool) {
	kinds, known := clusterScoped[group]
	return known && !slices.Contains(kinds, kind), known
}

// IsClusterScoped reports whether the kind is known to have no namespace.
func (id ID) IsClusterScoped() bool { return slices.Contains(clusterScoped[id.Group], id.Kind) }

// CRD is what a CustomResourceDefinition adds to a cluster's discovery.
type CRD struct {
	Group, Kind string
	Namespaced  bool
	// Versions are those that it serves, and Scalable those of them with a scale subresource.
	Versions, Scalable []string
}

// CRDs are the custom kinds of a package or a site.
type CRDs []CRD

// IsCRD reports whether the object is a CustomResourceDefinition.
func (o *Object) IsCRD() bool {
	return o.Kind() == "CustomResourceDefinition" && o.Group() == "apiextensions.k8s.io"
}

// CRDsIn returns the kinds that objects define once they are deployed.
func CRDsIn(objects []*Object) (crds CRDs) {
	for _, o := range objects {
		if o.IsCRD() && !o.IsLocalConfig() {
			crds = append(crds, readCRD(Get(o.Node, "spec")))
		}
	}
	return crds
}

// readCRD also reads v1beta1, which can state one version, and the subresources of all, at the top.
func readCRD(spec *yaml.Node) CRD {
	crd := CRD{Group: Text(spec, "group"), Kind: Text(spec, "names", "kind"), Namespaced: Text(spec, "scope") != "Cluster"}
	serve := func(name string, version *yaml.Node) {
		crd.Versions = append(crd.Versions, name)
		if !IsNull(Get(version, "subresources", "scale")) || !IsNull(Get(spec, "subresources", "scale")) {
			crd.Scalable = append(crd.Scalable, name)
		}
	}
	versions := Items(Get(spec, "versions"))
	for _, version := range versions {
		// Kubernetes reads YAML 1.1, which has more words for true.
		if slices.Contains([]string{"true", "yes", "y", "on"}, strings.ToLower(Text(version, "served"))) {
			serve(Text(version, "name"), version)
		}
	}
	if name := Text(spec, "version"); name != "" && len(versions) == 0 {
		serve(name, nil)
	}
	return crd
}

// Scope reports whether a kind lives in a namespace, if it is one of crds or of Kubernetes itself.
func (crds CRDs) Scope(group, kind string) (namespaced, known bool) {
	for _, crd := range crds {
		if crd.Group == group && crd.Kind == kind {
			return crd.Namespaced, true
		}
	}
	return Scope(group, kind)
}
