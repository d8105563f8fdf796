package helm

import (
	"math"
	"strings"
)

// The minor versions of Kubernetes that builtInAPIs describes. Any other gets the nearest one's APIs.
const (
	oldestMinor = 18
	newestMinor = 37
)

// still stands for the last minor version of an API that has not been removed.
const still = math.MaxInt

// builtInAPIs are the kinds that kube-apiserver's discovery lists with default flags, from the first
// to the last minor version. As in Helm, the kinds of subresources count. No library has this:
// k8s.io/api drops removed kinds, and does not say which are off by default.
var builtInAPIs = []struct {
	groupVersion string
	first, last  int
	kinds        string
}{
	{"v1", 18, still, "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume"},
	{"v1", 18, still, "PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount"},
	{"v1", 18, still, "Eviction NodeProxyOptions PodAttachOptions PodExecOptions PodPortForwardOptions PodProxyOptions"},
	{"v1", 18, still, "Scale ServiceProxyOptions"},
	{"v1", 20, still, "TokenRequest"},
	{"admissionregistration.k8s.io/v1", 18, still, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"},
	{"admissionregistration.k8s.io/v1", 30, still, "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"},
	{"admissionregistration.k8s.io/v1", 36, still, "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"},
	{"admissionregistration.k8s.io/v1beta1", 18, 21, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"},
	{"apiextensions.k8s.io/v1", 18, still, "CustomResourceDefinition"},
	{"apiextensions.k8s.io/v1beta1", 18, 21, "CustomResourceDefinition"},
	{"apiregistration.k8s.io/v1", 18, still, "APIService"},
	{"apiregistration.k8s.io/v1beta1", 18, 21, "APIService"},
	{"apps/v1", 18, still, "ControllerRevision DaemonSet Deployment ReplicaSet Scale StatefulSet"},
	{"authentication.k8s.io/v1", 18, still, "TokenReview"},
	{"authentication.k8s.io/v1", 28, still, "SelfSubjectReview"},
	{"authentication.k8s.io/v1beta1", 18, 21, "TokenReview"},
	{"authorization.k8s.io/v1", 18, still, "LocalSubjectAccessReview SelfSubjectAccessReview"},
	{"authorization.k8s.io/v1", 18, still, "SelfSubjectRulesReview SubjectAccessReview"},
	{"authorization.k8s.io/v1beta1", 18, 21, "LocalSubjectAccessReview SelfSubjectAccessReview"},
	{"authorization.k8s.io/v1beta1", 18, 21, "SelfSubjectRulesReview SubjectAccessReview"},
	{"autoscaling/v1", 18, still, "HorizontalPodAutoscaler"},
	{"autoscaling/v2", 23, still, "HorizontalPodAutoscaler"},
	{"autoscaling/v2beta1", 18, 24, "HorizontalPodAutoscaler"},
	{"autoscaling/v2beta2", 18, 25, "HorizontalPodAutoscaler"},
	{"batch/v1", 18, still, "Job"},
	{"batch/v1", 21, still, "CronJob"},
	{"batch/v1beta1", 18, 24, "CronJob"},
	{"certificates.k8s.io/v1", 19, still, "CertificateSigningRequest"},
	{"certificates.k8s.io/v1", 37, still, "ClusterTrustBundle PodCertificateRequest"},
	{"certificates.k8s.io/v1beta1", 18, 21, "CertificateSigningRequest"},
	{"coordination.k8s.io/v1", 18, still, "Lease"},
	{"coordination.k8s.io/v1beta1", 18, 21, "Lease"},
	{"discovery.k8s.io/v1", 21, still, "EndpointSlice"},
	{"discovery.k8s.io/v1beta1", 18, 24, "EndpointSlice"},
	{"events.k8s.io/v1", 19, still, "Event"},
	{"events.k8s.io/v1beta1", 18, 24, "Event"},
	{"extensions/v1beta1", 18, 21, "Ingress"},
	{"flowcontrol.apiserver.k8s.io/v1", 29, still, "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta1", 20, 25, "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta2", 23, 28, "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta3", 26, 31, "FlowSchema PriorityLevelConfiguration"},
	{"networking.k8s.io/v1", 18, still, "NetworkPolicy"},
	{"networking.k8s.io/v1", 19, still, "Ingress IngressClass"},
	{"networking.k8s.io/v1", 33, still, "IPAddress ServiceCIDR"},
	{"networking.k8s.io/v1beta1", 18, 21, "Ingress IngressClass"},
	{"node.k8s.io/v1", 20, still, "RuntimeClass"},
	{"node.k8s.io/v1beta1", 18, 24, "RuntimeClass"},
	{"policy/v1", 21, still, "PodDisruptionBudget"},
	{"policy/v1beta1", 18, 24, "PodDisruptionBudget PodSecurityPolicy"},
	{"rbac.authorization.k8s.io/v1", 18, still, "ClusterRole ClusterRoleBinding Role RoleBinding"},
	{"rbac.authorization.k8s.io/v1beta1", 18, 21, "ClusterRole ClusterRoleBinding Role RoleBinding"},
	{"resource.k8s.io/v1", 34, still, "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"},
	{"resource.k8s.io/v1", 37, still, "DeviceTaintRule"},
	{"scheduling.k8s.io/v1", 18, still, "PriorityClass"},
	{"scheduling.k8s.io/v1beta1", 18, 21, "PriorityClass"},
	{"storage.k8s.io/v1", 18, still, "CSIDriver CSINode StorageClass VolumeAttachment"},
	{"storage.k8s.io/v1", 24, still, "CSIStorageCapacity"},
	{"storage.k8s.io/v1", 34, still, "VolumeAttributesClass"},
	{"storage.k8s.io/v1beta1", 18, 21, "CSIDriver CSINode StorageClass VolumeAttachment"},
	{"storage.k8s.io/v1beta1", 21, 26, "CSIStorageCapacity"},
	{"storagemigration.k8s.io/v1", 37, still, "StorageVersionMigration"},
}

// builtInAPIVersions returns the "group/version" and "group/version/Kind" of all that Kubernetes 1.minor serves.
func builtInAPIVersions(minor int) (apis []string) {
	minor = min(max(minor, oldestMinor), newestMinor)
	for _, api := range builtInAPIs {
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
