package namespace

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

// address is how a reference names an object, apart from its kind.
type address struct{ namespace, name string }

// resident is an object at an address.
type resident struct {
	kind  string
	moved bool
}

// moves is what one run has moved, and so which references must follow.
type moves struct {
	to        string
	residents map[address][]resident
	// vacated are the namespaces that the package had as its own.
	vacated map[string]bool
	// accounts are the ServiceAccounts that moved, or that moved workloads run as. The namespace may be "".
	accounts map[address]bool
}

// newMoves takes all objects as they were, and the ones of them that get another namespace or name.
func newMoves(s setter, all []*manifest.Object, moved map[*manifest.Object]bool) moves {
	m := moves{to: s.namespace, residents: map[address][]resident{}, vacated: map[string]bool{}, accounts: map[address]bool{}}
	// A package often has single objects in the namespaces of others, such as a dashboard.
	// Its own are those in which it runs something.
	anyLeft := map[string]bool{}
	for _, o := range all {
		if o.IsLocalConfig() {
			continue
		}
		at := address{o.ID().Key().Namespace, o.Name()}
		m.residents[at] = append(m.residents[at], resident{o.Kind(), moved[o]})
		if secret := manifest.Text(o.Node, "spec", "secretName"); o.Group() == "cert-manager.io" && secret != "" {
			at.name = secret
			m.residents[at] = append(m.residents[at], resident{"Secret", moved[o]})
		}
		if account := accountOf(o); account != "" && moved[o] {
			m.accounts[address{o.Namespace(), account}] = true
		}
		_, isWorkload := field.PodTemplate(o.Kind())
		switch {
		case !moved[o]:
		case o.Is("v1", "Namespace"):
			m.vacated[o.Name()] = true
		case o.Namespace() == "":
		case isWorkload, o.Is("v1", "Pod"), o.Is("v1", "Service"):
			m.vacated[o.Namespace()] = true
		default:
			anyLeft[o.Namespace()] = true
		}
	}
	if len(m.vacated) == 0 && len(anyLeft) == 1 {
		m.vacated = anyLeft
	}
	// Kubernetes' own namespaces hold much that is not the package's, such as its DNS.
	for _, namespace := range []string{"default", "kube-system", "kube-public", "kube-node-lease"} {
		delete(m.vacated, namespace)
	}
	if s.matcher != "" {
		m.vacated[s.matcher] = true
	}
	return m
}

// accountOf returns the name of the ServiceAccount that o is or runs as, or "".
func accountOf(o *manifest.Object) string {
	template, isWorkload := field.PodTemplate(o.Kind())
	switch {
	case o.Is("v1", "ServiceAccount"):
		return o.Name()
	case !isWorkload && !o.Is("v1", "Pod"):
		return ""
	}
	spec := manifest.Get(o.Node, strings.Split(path.Join(template, "spec"), "/")...)
	return cmp.Or(manifest.Text(spec, "serviceAccountName"), manifest.Text(spec, "serviceAccount"), "default")
}

// ownsAccount reports whether a ServiceAccount goes with the package. One that had no
// namespace is known by its name alone, since a subject must give some namespace.
func (m moves) ownsAccount(at address) bool {
	// Every namespace has an account called default.
	byName := m.accounts[address{"", at.name}] && (at.name != "default" || at.namespace == "default")
	return byName || m.accounts[at] || m.object("ServiceAccount", at) == m.to
}

// lookup reports whether the package has an object, and whether that has moved. The kind may be "".
func (m moves) lookup(kind string, at address) (moved, found bool) {
	for _, r := range m.residents[at] {
		if kind == "" || r.kind == kind {
			moved = moved || r.moved
			found = true
		}
	}
	return moved, found
}

// object returns the namespace in which an object is now. One that the package
// lacks is taken to go with its namespace, since a controller may make it.
func (m moves) object(kind string, at address) string {
	switch moved, found := m.lookup(kind, at); {
	case moved:
		return m.to
	case found:
		return at.namespace
	}
	return m.namespace(at.namespace)
}

// namespace returns what a namespace is now called.
func (m moves) namespace(name string) string {
	if m.vacated[name] {
		return m.to
	}
	return name
}

// dependency follows an entry of depends-on.
func (m moves) dependency(id manifest.ID) manifest.ID {
	if id.Group == "" && id.Kind == "Namespace" {
		if moved, _ := m.lookup(id.Kind, address{id.Key().Namespace, id.Name}); moved {
			id.Name = m.to
		}
	} else if moved, _ := m.lookup(id.Kind, address{id.Namespace, id.Name}); moved {
		id.Namespace = m.to
	}
	return id
}

// qualified follows a list of references such as "edge/tls". Multus adds an interface, as in "edge/n6@net1".
func (m moves) qualified(kind, text string) string {
	entries := strings.Split(text, ",")
	for i, entry := range entries {
		if namespace, rest, ok := strings.Cut(strings.TrimSpace(entry), "/"); ok {
			name, _, _ := strings.Cut(rest, "@")
			entries[i] = strings.Replace(entry, namespace, m.object(kind, address{namespace, name}), 1)
		}
	}
	return strings.Join(entries, ",")
}

// host follows a Service's name in DNS, alone or in a URL: web.edge, or web.edge.svc and its longer forms.
func (m moves) host(text string) string {
	start := 0
	if i := strings.Index(text, "://"); i >= 0 {
		start = i + len("://")
	}
	end := start + strings.IndexAny(text[start:]+"/", ":/")
	labels := strings.Split(text[start:end], ".")
	if i := slices.Index(labels, "svc"); i >= 2 {
		labels[i-1] = m.object("Service", address{labels[i-1], labels[i-2]})
	} else if len(labels) == 2 {
		// This could as well be a name on the internet, so the Service must be the package's.
		if moved, _ := m.lookup("Service", address{labels[1], labels[0]}); moved {
			labels[1] = m.to
		}
	}
	return text[:start] + strings.Join(labels, ".") + text[end:]
}

// principal follows the user name of a ServiceAccount, and the group of all in a namespace.
func (m moves) principal(name string) string {
	switch parts := strings.Split(name, ":"); {
	case len(parts) == 4 && strings.HasPrefix(name, "system:serviceaccount:"):
		return "system:serviceaccount:" + m.object("ServiceAccount", address{parts[2], parts[3]}) + ":" + parts[3]
	case len(parts) == 3 && strings.HasPrefix(name, "system:serviceaccounts:"):
		return "system:serviceaccounts:" + m.namespace(parts[2])
	}
	return name
}
