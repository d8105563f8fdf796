package manifest

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// references lists, by kind, the mappings in which kustomize looks for the name
// of another object. A scalar on the way to one, as in
// "imagePullSecrets: [registry]", fails the build.
var references = map[string][][]string{
	"Pod":                            podReferences("spec"),
	"PodTemplate":                    podReferences("template.spec"),
	"CronJob":                        podReferences("spec.jobTemplate.spec.template.spec"),
	"DaemonSet":                      podReferences("spec.template.spec"),
	"Deployment":                     podReferences("spec.template.spec"),
	"Job":                            podReferences("spec.template.spec"),
	"ReplicaSet":                     podReferences("spec.template.spec"),
	"ReplicationController":          podReferences("spec.template.spec"),
	"StatefulSet":                    append(podReferences("spec.template.spec"), paths("", "spec.volumeClaimTemplates.spec")...),
	"Ingress":                        paths("spec.", "tls backend defaultBackend.service rules.http.paths.backend.service"),
	"Role":                           paths("", "rules"),
	"ClusterRole":                    paths("", "rules"),
	"RoleBinding":                    paths("", "roleRef subjects"),
	"ClusterRoleBinding":             paths("", "roleRef subjects"),
	"ServiceAccount":                 paths("", "imagePullSecrets"),
	"HorizontalPodAutoscaler":        paths("", "spec.scaleTargetRef"),
	"APIService":                     paths("", "spec.service"),
	"MutatingWebhookConfiguration":   paths("", "webhooks.clientConfig"),
	"ValidatingWebhookConfiguration": paths("", "webhooks.clientConfig"),
	"PersistentVolume":               paths("", "spec.azureFile"),
	"PersistentVolumeClaim":          paths("", "spec"),
	"StorageClass":                   paths("", "parameters"),
}

func podReferences(spec string) [][]string {
	const container = "env.valueFrom.configMapKeyRef env.valueFrom.secretKeyRef envFrom.configMapRef envFrom.secretRef"
	all := paths(spec+".", "imagePullSecrets volumes.configMap volumes.secret volumes.persistentVolumeClaim "+
		"volumes.projected.sources.configMap volumes.projected.sources.secret")
	all = append(all, paths(spec+".containers.", container)...)
	return append(all, paths(spec+".initContainers.", container)...)
}

func paths(prefix, list string) [][]string {
	var all [][]string
	for path := range strings.FieldsSeq(list) {
		all = append(all, strings.Split(prefix+path, "."))
	}
	return all
}

func checkReferences(o *Object) error {
	if _, builtIn := Scope(o.Group(), o.Kind()); !builtIn {
		return nil
	}
	for _, path := range references[o.Kind()] {
		if node, depth := scalarOnPath(o.Node, path, 0); node != nil {
			return o.errorAt(node, "%s holds a single value where Kubernetes expects fields", strings.Join(path[:depth], "."))
		}
	}
	if !strings.HasSuffix(o.Kind(), "RoleBinding") {
		return nil
	}
	for _, subject := range Items(Get(o.Node, "subjects")) {
		namespace := Get(subject, "namespace")
		switch {
		case Text(subject, "name") == "" || Text(subject, "kind") == "":
			return o.errorAt(subject, "a subject needs a kind and a name")
		case o.Kind() == "RoleBinding" && Text(subject, "kind") == "ServiceAccount" && namespace != nil && !isText(namespace):
			return o.errorAt(namespace, "a subject's namespace must be a string")
		}
	}
	return nil
}

// scalarOnPath returns the first scalar on a path that runs through lists, and
// how many of the path's keys lead to it.
func scalarOnPath(node *yaml.Node, path []string, depth int) (*yaml.Node, int) {
	switch {
	case IsNull(node):
		return nil, 0
	case node.Kind == yaml.ScalarNode:
		return node, depth
	case node.Kind == yaml.MappingNode && depth < len(path):
		return scalarOnPath(Get(node, path[depth]), path, depth+1)
	}
	for _, item := range Items(node) {
		if found, at := scalarOnPath(item, path, depth); found != nil {
			return found, at
		}
	}
	return nil, 0
}
