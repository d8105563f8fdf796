package namespace

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// nameLabel is on every Namespace, so that selectors can name it.
const nameLabel = "kubernetes.io/metadata.name"

// qualifiedAnnotations hold "namespace/name" of an object of a kind.
var qualifiedAnnotations = map[string]string{
	"cert-manager.io/inject-ca-from":                       "Certificate",
	"cert-manager.io/inject-ca-from-secret":                "Secret",
	"k8s.v1.cni.cncf.io/networks":                          "NetworkAttachmentDefinition",
	"nginx.ingress.kubernetes.io/auth-secret":              "Secret",
	"nginx.ingress.kubernetes.io/auth-tls-secret":          "Secret",
	"nginx.ingress.kubernetes.io/proxy-ssl-secret":         "Secret",
	"nginx.ingress.kubernetes.io/auth-proxy-set-headers":   "ConfigMap",
	"nginx.ingress.kubernetes.io/custom-headers":           "ConfigMap",
	"nginx.ingress.kubernetes.io/fastcgi-params-configmap": "ConfigMap",
}

// follower makes the references of one object follow what has moved. It goes by the
// shapes that Kubernetes' API conventions give them, and so works in custom kinds too.
type follower struct {
	moves
	builtIn bool
	// was and is are the object's own namespace, before and after the move.
	was, is string
}

// follow returns o's node, whose own namespace is already set, with its references changed.
func (m moves) follow(o *manifest.Object, node *yaml.Node) *yaml.Node {
	_, builtIn := manifest.Scope(o.Group(), o.Kind())
	f := follower{moves: m, builtIn: builtIn, was: o.Namespace(), is: manifest.Text(node, "metadata", "namespace")}
	return eachValue(node, func(key string, value *yaml.Node) *yaml.Node {
		switch {
		case key == "metadata":
			return f.fields(key, value)
		case o.Is("v1", "ConfigMap"), o.IsSecret():
			return value // Their data is users' text.
		case builtIn && o.Kind() == "CustomResourceDefinition":
			return eachValue(value, func(key string, inner *yaml.Node) *yaml.Node {
				if key != "conversion" {
					return inner // A schema is large, and refers to nothing.
				}
				return f.value(key, inner)
			})
		}
		return f.value(key, value)
	})
}

// value follows the references in the value of a key, which for an element is its list's.
func (f follower) value(key string, node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode {
		return f.fields(key, f.reference(key, node))
	}
	return eachValue(node, func(_ string, item *yaml.Node) *yaml.Node { return f.value(key, item) })
}

// fields follows the references in the fields of a mapping, which is the value of parent.
func (f follower) fields(parent string, node *yaml.Node) *yaml.Node {
	return eachValue(node, func(key string, value *yaml.Node) *yaml.Node {
		if change := f.textRule(parent, node, key); change != nil {
			value = eachText(value, change)
		}
		return f.value(key, value)
	})
}

// textRule returns how to change the strings under a key of holder, or nil if they are no references.
func (f follower) textRule(parent string, holder *yaml.Node, key string) func(string) string {
	if kind := qualifiedAnnotations[key]; kind != "" {
		return func(text string) string { return f.qualified(kind, text) }
	}
	if key == nameLabel {
		return f.namespace
	}
	if isFreeForm(parent) {
		return nil
	}
	switch key {
	case "dnsNames", "commonName", "externalName", "host", "hosts", "serverName", "url":
		return f.host
	case "name":
		if parent == "subjects" || parent == "user" || parent == "group" {
			return f.principal
		}
	}
	if namesNamespaces(parent, holder, key) {
		return f.namespace
	}
	return nil
}

func namesNamespaces(parent string, holder *yaml.Node, key string) bool {
	switch key {
	case "values":
		return manifest.Text(holder, "key") == nameLabel
	case "namespaces":
		return manifest.Get(holder, "topologyKey") != nil
	case "matchNames":
		return parent == "namespaceSelector"
	case "resourceNames":
		resources := manifest.Items(manifest.Get(holder, "resources"))
		return len(resources) == 1 && resources[0].Value == "namespaces"
	}
	// Volumes and StorageClasses name their Secrets so.
	return key == "secretNamespace" || strings.HasSuffix(key, "SecretNamespace") || strings.HasSuffix(key, "-secret-namespace")
}

// isFreeForm reports whether users choose the keys of the mapping under a key.
func isFreeForm(key string) bool {
	return slices.Contains([]string{"labels", "annotations", "matchLabels", "selector", "nodeSelector", "volumeAttributes", "options"}, key)
}

// reference follows a mapping that has the field namespace, and is the value of key.
func (f follower) reference(key string, node *yaml.Node) *yaml.Node {
	at := address{manifest.Text(node, "namespace"), manifest.Text(node, "name")}
	if at.namespace == "" || isFreeForm(key) {
		return node
	}
	kind := cmp.Or(manifest.Text(node, "kind"), kindUnder(key))
	namespace := at.namespace
	switch moved, _ := f.lookup(kind, at); {
	case key == "metadata":
		// A template is for objects beside its owner, unless that is a custom resource that says otherwise.
		if f.builtIn && f.is == f.to || at.namespace == f.was {
			namespace = f.is
		}
	case moved:
		namespace = f.to
	case f.builtIn && key != "subjects", at.name == "" && manifest.Get(node, "kind") != nil:
		// In a custom kind, a name that the package lacks is mostly another's, such as a Gateway's.
		namespace = f.object(kind, at)
	}
	if namespace == at.namespace {
		return node
	}
	return manifest.SetText(node, namespace, "namespace")
}

// kindUnder returns the kind that a key such as "service" or "tlsSecretRef" implies, or "".
func kindUnder(key string) string {
	key = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(key), "s"), "ref")
	for _, kind := range []string{"Service", "ServiceAccount", "Secret", "ConfigMap"} {
		if strings.HasSuffix(key, strings.ToLower(kind)) {
			return kind
		}
	}
	if key == "claim" {
		return "PersistentVolumeClaim"
	}
	return ""
}

// eachValue returns a mapping or a list with its values edited. An element's key is "".
func eachValue(node *yaml.Node, edit func(key string, value *yaml.Node) *yaml.Node) *yaml.Node {
	var content []*yaml.Node
	for i, value := range node.Content {
		key := ""
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			key = node.Content[i-1].Value
		}
		if edited := edit(key, value); edited != value {
			if content == nil {
				content = slices.Clone(node.Content)
			}
			content[i] = edited
		}
	}
	if content == nil {
		return node
	}
	return manifest.WithContent(node, content)
}

// eachText returns a string, or a list of strings, with each changed.
func eachText(node *yaml.Node, change func(string) string) *yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return eachValue(node, func(_ string, item *yaml.Node) *yaml.Node { return eachText(item, change) })
	}
	if text := change(node.Value); manifest.IsString(node) && text != node.Value {
		return manifest.SetText(node, text)
	}
	return node
}
