package explain

import "strings"

// shortNames are kubectl's for the kinds of Kubernetes itself. Only a cluster knows those of others.
var shortNames = map[string]string{
	"cj": "cronjob", "cm": "configmap", "crd": "customresourcedefinition", "crds": "customresourcedefinition",
	"csr": "certificatesigningrequest", "deploy": "deployment", "ds": "daemonset", "ep": "endpoints", "ev": "event",
	"hpa": "horizontalpodautoscaler", "ing": "ingress", "limits": "limitrange", "netpol": "networkpolicy", "no": "node",
	"ns": "namespace", "pc": "priorityclass", "pdb": "poddisruptionbudget", "po": "pod", "pv": "persistentvolume",
	"pvc": "persistentvolumeclaim", "quota": "resourcequota", "rc": "replicationcontroller", "rs": "replicaset",
	"sa": "serviceaccount", "sc": "storageclass", "sts": "statefulset", "svc": "service",
}

// kindOf returns the kind that a spelling stands for in any step, or else the
// spelling. A kind's own name wins over another's short name or plural.
func (t *tracing) kindOf(spelling string) string {
	found := spelling
	for _, s := range t.steps {
		for _, o := range s.objects {
			if kind := o.Kind(); strings.EqualFold(kind, spelling) {
				return kind
			} else if isAlias(strings.ToLower(spelling), strings.ToLower(kind)) {
				found = kind
			}
		}
	}
	return found
}

// SpellsKind reports whether a word is a kind as kubectl takes it.
func SpellsKind(word, kind string) bool {
	return strings.EqualFold(word, kind) || isAlias(strings.ToLower(word), strings.ToLower(kind))
}

// isAlias reports whether a word is a kind's short name or plural.
func isAlias(word, kind string) bool {
	return shortNames[word] == kind || word == kind+"s" || word == kind+"es" || word == strings.TrimSuffix(kind, "y")+"ies"
}
