// Package apis says which of its own kinds each version of Kubernetes serves.
package apis

import (
	"math"
	"slices"
	"strings"
)

// The minor versions of Kubernetes that builtIn describes. Any other gets the nearest one's APIs.
const (
	Oldest = 18
	Newest = 37
)

// Still stands for the last minor version of an API that has not been removed.
const Still = math.MaxInt

// builtIn are the kinds that kube-apiserver's discovery lists with default flags, from the first
// to the last minor version. As in Helm, the kinds of subresources count. No library has this:
// k8s.io/api drops removed kinds, and does not say which are off by default.
var builtIn = []struct {
	groupVersion string
	first, last  int
	kinds        string
}{
	{"v1", 18, Still, "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume"},
	{"v1", 18, Still, "PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount"},
	{"v1", 18, Still, "Eviction NodeProxyOptions PodAttachOptions PodExecOptions PodPortForwardOptions PodProxyOptions"},
	{"v1", 18, Still, "Scale ServiceProxyOptions"},
	{"v1", 20, Still, "TokenRequest"},
	{"admissionregistration.k8s.io/v1", 18, Still, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"},
	{"admissionregistration.k8s.io/v1", 30, Still, "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"},
	{"admissionregistration.k8s.io/v1", 36, Still, "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"},
	{"admissionregistration.k8s.io/v1beta1", 18, 21, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"},
	{"apiextensions.k8s.io/v1", 18, Still, "CustomResourceDefinition"},
	{"apiextensions.k8s.io/v1beta1", 18, 21, "CustomResourceDefinition"},
	{"apiregistration.k8s.io/v1", 18, Still, "APIService"},
	{"apiregistration.k8s.io/v1beta1", 18, 21, "APIService"},
	{"apps/v1", 18, Still, "ControllerRevision DaemonSet Deployment ReplicaSet Scale StatefulSet"},
	{"authentication.k8s.io/v1", 18, Still, "TokenReview"},
	{"authentication.k8s.io/v1", 28, Still, "SelfSubjectReview"},
	{"authentication.k8s.io/v1beta1", 18, 21, "TokenReview"},
	{"authorization.k8s.io/v1", 18, Still, "LocalSubjectAccessReview SelfSubjectAccessReview"},
	{"authorization.k8s.io/v1", 18, Still, "SelfSubjectRulesReview SubjectAccessReview"},
	{"authorization.k8s.io/v1beta1", 18, 21, "LocalSubjectAccessReview SelfSubjectAccessReview"},
	{"authorization.k8s.io/v1beta1", 18, 21, "SelfSubjectRulesReview SubjectAccessReview"},
	{"autoscaling/v2", 23, Still, "HorizontalPodAutoscaler"},
	{"autoscaling/v1", 18, Still, "HorizontalPodAutoscaler"},
	{"autoscaling/v2beta1", 18, 24, "HorizontalPodAutoscaler"},
	{"autoscaling/v2beta2", 18, 25, "HorizontalPodAutoscaler"},
	{"batch/v1", 18, Still, "Job"},
	{"batch/v1", 21, Still, "CronJob"},
	{"batch/v1beta1", 18, 24, "CronJob"},
	{"certificates.k8s.io/v1", 19, Still, "CertificateSigningRequest"},
	{"certificates.k8s.io/v1", 37, Still, "ClusterTrustBundle PodCertificateRequest"},
	{"certificates.k8s.io/v1beta1", 18, 21, "CertificateSigningRequest"},
	{"coordination.k8s.io/v1", 18, Still, "Lease"},
	{"coordination.k8s.io/v1beta1", 18, 21, "Lease"},
	{"discovery.k8s.io/v1", 21, Still, "EndpointSlice"},
	{"discovery.k8s.io/v1beta1", 18, 24, "EndpointSlice"},
	{"events.k8s.io/v1", 19, Still, "Event"},
	{"events.k8s.io/v1beta1", 18, 24, "Event"},
	{"extensions/v1beta1", 18, 21, "Ingress"},
	{"flowcontrol.apiserver.k8s.io/v1", 29, Still, "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta1", 20, 25, "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta2", 23, 28, "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta3", 26, 31, "FlowSchema PriorityLevelConfiguration"},
	{"networking.k8s.io/v1", 18, Still, "NetworkPolicy"},
	{"networking.k8s.io/v1", 19, Still, "Ingress IngressClass"},
	{"networking.k8s.io/v1", 33, Still, "IPAddress ServiceCIDR"},
	{"networking.k8s.io/v1beta1", 18, 21, "Ingress IngressClass"},
	{"node.k8s.io/v1", 20, Still, "RuntimeClass"},
	{"node.k8s.io/v1beta1", 18, 24, "RuntimeClass"},
	{"policy/v1", 21, Still, "PodDisruptionBudget"},
	{"policy/v1beta1", 18, 24, "PodDisruptionBudget PodSecurityPolicy"},
	{"rbac.authorization.k8s.io/v1", 18, Still, "ClusterRole ClusterRoleBinding Role RoleBinding"},
	{"rbac.authorization.k8s.io/v1beta1", 18, 21, "ClusterRole ClusterRoleBinding Role RoleBinding"},
	{"resource.k8s.io/v1", 34, Still, "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"},
	{"resource.k8s.io/v1", 37, Still, "DeviceTaintRule"},
	{"scheduling.k8s.io/v1", 18, Still, "PriorityClass"},
	{"scheduling.k8s.io/v1beta1", 18, 21, "PriorityClass"},
	{"storage.k8s.io/v1", 18, Still, "CSIDriver CSINode StorageClass VolumeAttachment"},
	{"storage.k8s.io/v1", 24, Still, "CSIStorageCapacity"},
	{"storage.k8s.io/v1", 34, Still, "VolumeAttributesClass"},
	{"storage.k8s.io/v1beta1", 18, 21, "CSIDriver CSINode StorageClass VolumeAttachment"},
	{"storage.k8s.io/v1beta1", 21, 26, "CSIStorageCapacity"},
	{"storagemigration.k8s.io/v1", 37, Still, "StorageVersionMigration"},
}

// Served returns the "group/version" and "group/version/Kind" of all that Kubernetes 1.minor serves.
func Served(minor int) (apis []string) {
	minor = min(max(minor, Oldest), Newest)
	for _, api := range builtIn {
		if minor < api.first || minor > api.last {
			continue
		}
		apis = append(apis, api.groupVersion)
		for kind := range strings.FieldsSeq(api.kinds) {
			apis = append(apis, api.groupVersion+"/"+kind)
		}
	}
	return apis
}

// Span returns the first and the last minor version that serve a kind. ok is false if none does by default.
func Span(groupVersion, kind string) (first, last int, ok bool) {
	for _, api := range builtIn {
		if api.groupVersion == groupVersion && slices.Contains(strings.Fields(api.kinds), kind) {
			return api.first, api.last, true
		}
	}
	return 0, 0, false
}

// VersionOf returns a "group/version" in which Kubernetes 1.minor serves a kind, or "". It prefers the most stable.
func VersionOf(kind string, minor int) string {
	minor = min(max(minor, Oldest), Newest)
	for _, api := range builtIn {
		if minor >= api.first && minor <= api.last && slices.Contains(strings.Fields(api.kinds), kind) {
			return api.groupVersion
		}
	}
	return ""
}
