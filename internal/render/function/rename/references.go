package rename

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

// reference is a field that names another object. The mapping that holds it may
// also say the object's namespace.
type reference struct {
	holder field.Path
	key    string
	kind   string // "" if the holder has a field kind
}

// to returns the references at paths to one kind.
func to(kind string, paths ...string) []reference {
	references := make([]reference, len(paths))
	for i, path := range paths {
		references[i] = reference{key: path, kind: kind}
		if cut := strings.LastIndex(strings.ReplaceAll(path, `\/`, "__"), "/"); cut >= 0 {
			references[i].holder = field.Existing(path[:cut])
			references[i].key = strings.ReplaceAll(path[cut+1:], `\/`, "/")
		}
	}
	return references
}

var inPodSpec = slices.Concat(
	to("ConfigMap", "volumes/configMap/name", "volumes/projected/sources/configMap/name",
		"containers/env/valueFrom/configMapKeyRef/name", "containers/envFrom/configMapRef/name",
		"initContainers/env/valueFrom/configMapKeyRef/name", "initContainers/envFrom/configMapRef/name"),
	to("Secret", "volumes/secret/secretName", "volumes/projected/sources/secret/name", "imagePullSecrets/name",
		"containers/env/valueFrom/secretKeyRef/name", "containers/envFrom/secretRef/name",
		"initContainers/env/valueFrom/secretKeyRef/name", "initContainers/envFrom/secretRef/name"),
	to("ServiceAccount", "serviceAccountName"),
	to("PersistentVolumeClaim", "volumes/persistentVolumeClaim/claimName"),
	to("PriorityClass", "priorityClassName"),
)

const nginx = `metadata/annotations/nginx.ingress.kubernetes.io\/`

var inKind = map[string][]reference{
	"APIService":                       to("Service", "spec/service/name"),
	"ClusterRoleBinding":               to("", "roleRef/name", "subjects/name"),
	"CustomResourceDefinition":         to("Service", "spec/conversion/webhook/clientConfig/service/name"),
	"HorizontalPodAutoscaler":          to("", "spec/scaleTargetRef/name"),
	"MutatingWebhookConfiguration":     to("Service", "webhooks/clientConfig/service/name"),
	"Node":                             to("ConfigMap", "spec/configSource/configMap/name"),
	"RoleBinding":                      to("", "roleRef/name", "subjects/name"),
	"ServiceAccount":                   to("Secret", "imagePullSecrets/name", "secrets/name"),
	"ValidatingAdmissionPolicyBinding": to("ValidatingAdmissionPolicy", "spec/policyName"),
	"ValidatingWebhookConfiguration":   to("Service", "webhooks/clientConfig/service/name"),
	"Ingress": slices.Concat(
		to("Service", "spec/rules/http/paths/backend/service/name", "spec/defaultBackend/service/name",
			"spec/rules/http/paths/backend/serviceName", "spec/backend/serviceName"),
		to("Secret", "spec/tls/secretName", nginx+"auth-secret", nginx+"auth-tls-secret",
			`metadata/annotations/ingress.kubernetes.io\/auth-secret`),
		to("ConfigMap", nginx+"fastcgi-params-configmap"),
		to("IngressClass", "spec/ingressClassName")),
	"PersistentVolume":      slices.Concat(to("StorageClass", "spec/storageClassName"), to("Secret", "spec/azureFile/secretName")),
	"PersistentVolumeClaim": slices.Concat(to("StorageClass", "spec/storageClassName"), to("PersistentVolume", "spec/volumeName")),
	"StatefulSet": slices.Concat(
		to("Service", "spec/serviceName"),
		to("StorageClass", "spec/volumeClaimTemplates/spec/storageClassName")),
	"StorageClass": to("Secret",
		"parameters/secretName", "parameters/adminSecretName", "parameters/userSecretName", "parameters/secretRef"),
}

var (
	rules         = field.Existing("rules")
	resourceNames = field.Existing("resourceNames")
	// ruleKinds are the resources whose names are followed in a role's rules.
	ruleKinds = map[string]string{"configmaps": "ConfigMap", "secrets": "Secret", "persistentvolumes": "PersistentVolume"}
)

// anywhere stands for the group or namespace that a reference does not say.
const anywhere = "*"

// follower makes references follow the objects that get a new name.
type follower struct {
	ensure  func(name string) string
	renamed map[manifest.ID]bool
}

func (f follower) add(id manifest.ID) {
	f.renamed[id.Key()] = true
	if id.IsClusterScoped() {
		f.renamed[manifest.ID{Group: anywhere, Kind: id.Kind, Name: id.Name}] = true
	}
	// A reference to a Service means Kubernetes' kind, and not a custom kind of that name.
	_, builtIn := manifest.Scope(id.Group, id.Kind)
	if !builtIn && slices.Contains([]string{"Service", "Secret", "ServiceAccount", "Role"}, id.Kind) {
		return
	}
	for _, namespace := range []string{id.Key().Namespace, anywhere} {
		f.renamed[manifest.ID{Group: anywhere, Kind: id.Kind, Namespace: namespace, Name: id.Name}] = true
	}
}

// name returns what an object of a kind is now called, as seen from a namespace.
func (f follower) name(kind, namespace, name string) string {
	if f.renamed[manifest.ID{Group: anywhere, Kind: kind, Namespace: namespace, Name: name}] ||
		f.renamed[manifest.ID{Group: anywhere, Kind: kind, Name: name}] {
		return f.ensure(name)
	}
	return name
}

func (f follower) follow(o *manifest.Object) (*yaml.Node, error) {
	namespace := o.ID().Key().Namespace
	if o.ID().IsClusterScoped() {
		namespace = anywhere
	}
	node := function.FollowDependencies(o.Node, func(id manifest.ID) manifest.ID {
		if f.renamed[id.Key()] {
			id.Name = f.ensure(id.Name)
		}
		return id
	})
	node, err := field.ApplyAll(field.PodSpecs, node, f.edit(inPodSpec, namespace))
	if err != nil {
		return nil, err
	}
	if o.Kind() == "Role" || o.Kind() == "ClusterRole" {
		return rules.Apply(node, func(rule *yaml.Node) (*yaml.Node, error) { return f.rule(rule, namespace) })
	}
	return f.edit(inKind[o.Kind()], namespace)(node)
}

func (f follower) edit(references []reference, namespace string) field.Edit {
	return func(node *yaml.Node) (_ *yaml.Node, err error) {
		for _, r := range references {
			node, err = r.holder.Apply(node, func(holder *yaml.Node) (*yaml.Node, error) {
				old := manifest.Text(holder, r.key)
				kind := cmp.Or(r.kind, manifest.Text(holder, "kind"))
				if name := f.name(kind, cmp.Or(manifest.Text(holder, "namespace"), namespace), old); name != old {
					return manifest.SetText(holder, name, r.key), nil
				}
				return holder, nil
			})
			if err != nil {
				return nil, err
			}
		}
		return node, nil
	}
}

func (f follower) rule(rule *yaml.Node, namespace string) (*yaml.Node, error) {
	resources := manifest.Items(manifest.Get(rule, "resources"))
	return resourceNames.Apply(rule, field.Text(func(name string) string {
		for _, resource := range resources {
			name = f.name(ruleKinds[resource.Value], namespace, name)
		}
		return name
	}))
}
