package builtin

import (
	"strings"
	"testing"
)

const (
	toNew    = "{namespace: new}"
	old      = "«old→new»"
	inOld    = ", namespace: " + old
	webhooks = "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration "
)

func definition(kind, scope string) string {
	return object("apiextensions.k8s.io/v1 CustomResourceDefinition "+strings.ToLower(kind)+"s.example.com",
		"spec: {group: example.com, scope: "+scope+", names: {kind: "+kind+"}}")
}

func TestSetNamespaceTakesScopeFromCRDs(t *testing.T) {
	for _, image := range []string{"set-namespace", "set-namespace:v0.2"} {
		result := check(t, image, configMap(toNew),
			object("example.com/v1 Cell a«→, namespace: new»"), definition("Cell", "Namespaced"),
			object("example.com/v1 Region a"), definition("Region", "Cluster"),
			object("example.com/v1 Unknown a"+inOld))
		if len(result.Warnings) > 0 {
			t.Error(image, result.Warnings)
		}
	}
	result := check(t, "set-namespace", configMap(toNew),
		object("example.com/v1 Cell a"), object("example.com/v1 Cell b"),
		object("kpt.dev/v1 Kptfile a"), object("fn.kpt.dev/v1alpha1 StarlarkRun a"),
		object("example.com/v1 Local a, annotations: {config.kubernetes.io/local-config: 'true'}"))
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "the scope of Cell.example.com, so") {
		t.Error(result.Warnings)
	}
}

func TestSetNamespaceMovesReferences(t *testing.T) {
	const selector = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + old + "}}"
	for _, image := range []string{"set-namespace", "set-namespace:v0.2"} {
		check(t, image, configMap(toNew),
			object("v1 Namespace "+old+", labels: {kubernetes.io/metadata.name: "+old+"}"),
			object("v1 Service web"+inOld+", annotations: {config.kubernetes.io/depends-on: /Namespace/"+old+"}"),
			object("v1 Service alias"+inOld, "spec: {externalName: web."+old+".svc.cluster.local}"),
			object("apps/v1 StatefulSet web"+inOld, "spec:",
				"  volumeClaimTemplates: [{metadata: {name: data"+inOld+"}}]",
				"  template:",
				"    metadata: {namespace: "+old+", annotations: {k8s.v1.cni.cncf.io/networks: 'n3, "+old+"/n6@net1, other/n4'}}",
				"    spec: {affinity: {podAffinity: {required: [{topologyKey: a, namespaces: ["+old+", other]}]}}}"),
			object("batch/v1 CronJob a«→, namespace: new»",
				"spec: {jobTemplate: {metadata: {namespace: "+old+"}, spec: {template: {metadata: {namespace: «any→new»}}}}}"),
			object(webhooks+"a, annotations: {cert-manager.io/inject-ca-from: "+old+"/tls}", "webhooks:",
				"- clientConfig: {service: {name: web"+inOld+"}}",
				"  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, values: [kube-system, "+old+"]}]}",
				"- clientConfig: {service: {name: made-by-an-operator"+inOld+"}}",
				"- clientConfig: {url: 'https://web."+old+".svc:8443/old'}"),
			object("apiextensions.k8s.io/v1 CustomResourceDefinition a, annotations: {cert-manager.io/inject-ca-from-secret: "+old+"/tls}",
				"spec: {conversion: {webhook: {clientConfig: {service: {name: web"+inOld+"}}}}}"),
			object("apiregistration.k8s.io/v1 APIService a", "spec: {service: {name: web"+inOld+"}}"),
			object("cert-manager.io/v1 Certificate tls"+inOld,
				"spec: {dnsNames: [web, web."+old+", web."+old+".svc, '*.web."+old+".svc.cluster.local', www.old]}"),
			object("rbac.authorization.k8s.io/v1 ClusterRoleBinding a", "subjects:",
				"- {kind: User, name: 'system:serviceaccount:"+old+":web'}",
				"- {kind: Group, name: 'system:serviceaccounts:"+old+"'}",
				"- {kind: Group, name: 'system:serviceaccounts:other'}"),
			object("rbac.authorization.k8s.io/v1 ClusterRole a", "rules:",
				"- {resources: [namespaces], resourceNames: ["+old+"]}", "- {resources: [secrets], resourceNames: [old]}"),
			object("networking.k8s.io/v1 NetworkPolicy a"+inOld, "spec: {ingress: [{from: [{"+selector+"}]}]}"),
			object("v1 PersistentVolume a", "spec: {claimRef: {name: data"+inOld+"}, csi: {nodeStageSecretRef: {name: a"+inOld+"}}}"),
			object("storage.k8s.io/v1 StorageClass a", "parameters: {csi.storage.k8s.io/provisioner-secret-namespace: "+old+"}"),
			object("admissionregistration.k8s.io/v1 ValidatingAdmissionPolicyBinding a", "spec: {paramRef: {namespace: "+old+"}}"),
			object("monitoring.coreos.com/v1 ServiceMonitor a"+inOld, "spec: {namespaceSelector: {matchNames: ["+old+"]}}"),
			object("gateway.networking.k8s.io/v1 ReferenceGrant a"+inOld, "spec: {from: [{kind: HTTPRoute"+inOld+"}]}"),
			object("gateway.networking.k8s.io/v1 HTTPRoute a"+inOld, "spec: {rules: [{backendRefs: [{name: web"+inOld+"}]}]}"))
	}
}

func TestSetNamespaceLeavesReferencesToOthers(t *testing.T) {
	check(t, "set-namespace", configMap(toNew),
		object("apps/v1 DaemonSet agent, namespace: «kube-system→new»"),
		object("v1 Service web"+inOld+", labels: {name: web, namespace: old}", "spec: {selector: {name: web, namespace: old}}"),
		object("v1 ConfigMap board, namespace: «monitoring→new»", "data: {name: web, namespace: old, host: web.old.svc}"),
		object("networking.k8s.io/v1 NetworkPolicy a"+inOld,
			"spec: {egress: [{to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}},",
			"  {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]}]}"),
		object(webhooks+"a, annotations: {cert-manager.io/inject-ca-from: other/tls}",
			"webhooks: [{clientConfig: {service: {name: web, namespace: other}}}, {clientConfig: {url: 'https://web.other.svc'}}]"),
		object("example.com/v1 App a"+inOld,
			"spec: {sourceRef: {kind: GitRepository, name: web, namespace: old}, template: {metadata: {namespace: other}}}"))
	check(t, "set-namespace", configMap("{namespace: new, namespaceMatcher: old}"),
		object("apps/v1 Deployment a, namespace: other", "spec: {template: {metadata: {namespace: other}}}"),
		object("v1 Service web, namespace: other"),
		object(webhooks+"a",
			"webhooks: [{clientConfig: {service: {name: web, namespace: other}}}, {clientConfig: {service: {name: web"+inOld+"}}}]"))
}

func TestSetNamespaceMovesOnlyThePackagesSubjects(t *testing.T) {
	binding := func(accounts ...string) string {
		return object("rbac.authorization.k8s.io/v1 ClusterRoleBinding a",
			"subjects: [{kind: ServiceAccount, name: "+strings.Join(accounts, "}, {kind: ServiceAccount, name: ")+"}]")
	}
	const system = ", namespace: «kube-system→new»"
	check(t, "set-namespace", configMap(toNew),
		object("v1 Service web"+inOld), object("v1 ServiceAccount web"+inOld),
		object("v1 ConfigMap board, namespace: «monitoring→new»"),
		object("apps/v1 DaemonSet agent"+system, "spec: {template: {spec: {serviceAccountName: agent}}}"),
		binding("web"+inOld, "made-by-an-operator"+inOld, "agent"+system,
			"prometheus, namespace: monitoring", "web, namespace: other", "coredns, namespace: kube-system"))
	check(t, "set-namespace", configMap(toNew),
		object("v1 ServiceAccount web«→, namespace: new»"), object("v1 Pod a«→, namespace: new»"),
		binding("web, namespace: «example→new»", "default, namespace: «default→new»", "default, namespace: monitoring"))
}
