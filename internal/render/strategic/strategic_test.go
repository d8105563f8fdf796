package strategic_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/strategic"
)

const (
	service = "apiVersion: v1\nkind: Service\nmetadata: {name: a, namespace: edge}\n"
	pod     = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
	release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\n"
)

// patched returns the text of a patched object.
func patched(object, patch string) (string, error) {
	file, err := manifest.Read("a.yaml", []byte(object))
	if err != nil {
		return "", err
	}
	document, err := manifest.ParseValue("patch", patch)
	if err != nil {
		return "", err
	}
	node, err := strategic.Merge(file.Objects[0], document)
	if err != nil {
		return "", err
	}
	text, err := manifest.Encode(file.Objects[0].With(node))
	return string(text), err
}

func checkData(t *testing.T, object, patch, want string) {
	t.Helper()
	got, err := patched(object, patch)
	if err != nil {
		t.Fatal(patch, err)
	}
	if diff := cmp.Diff(asKubernetes(t, want), asKubernetes(t, got)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", patch, diff)
	}
}

func TestPortsAreToldApartByProtocol(t *testing.T) {
	const tcp, udp = "{name: tcp, port: 53}", "{name: udp, port: 53, protocol: UDP}"
	for _, c := range []struct{ old, patch, want string }{
		{"{port: 80, protocol: TCP}", "{port: 80, nodePort: 30080}", "{port: 80, protocol: TCP, nodePort: 30080}"},
		{"{port: 80}", "{port: 80, protocol: TCP, name: web}", "{port: 80, protocol: TCP, name: web}"},
		{udp, "{port: 53, nodePort: 1}", "{name: udp, port: 53, protocol: UDP, nodePort: 1}"},
		{tcp, udp, udp + "," + tcp},
		{tcp, tcp + "," + udp, tcp + "," + udp},
		{"", tcp + "," + udp, tcp + "," + udp},
		{tcp, "{name: tcp, port: 53, protocol: UDP}", "{name: tcp, port: 53, protocol: UDP}"},
		{tcp, "{port: 53, protocol: UDP}", "{name: tcp, port: 53, protocol: UDP}"},
		{tcp + "," + udp, "{port: 53, protocol: UDP, nodePort: 1}", tcp + ",{name: udp, port: 53, protocol: UDP, nodePort: 1}"},
		{tcp + "," + udp, "{port: 53, name: udp, nodePort: 1}", tcp + ",{name: udp, port: 53, protocol: UDP, nodePort: 1}"},
		{udp + "," + tcp, "{port: 53, nodePort: 1}", udp + ",{name: tcp, port: 53, nodePort: 1}"},
		{tcp + ",{port: 80}," + udp, "{port: 80, name: web}", tcp + ",{port: 80, name: web}," + udp},
		{tcp + "," + udp, "{port: 53, protocol: TCP, $patch: delete}", udp},
		{tcp + "," + udp, "{port: 53, $patch: delete}", ""},
		{udp, udp + "," + tcp, udp + "," + tcp},
		{udp, tcp + "," + udp, tcp + "," + udp},
		{"", udp + "," + tcp, udp + "," + tcp},
	} {
		ports := func(list string) string { return "spec: {ports: [" + list + "]}" }
		checkData(t, service+ports(c.old), ports(c.patch), service+ports(c.want))
	}
	ports := func(list string) string { return "spec: {containers: [{name: a, ports: [" + list + "]}]}" }
	checkData(t, pod+ports("{containerPort: 53}"), ports("{containerPort: 53, protocol: UDP}"),
		pod+ports("{containerPort: 53, protocol: UDP}, {containerPort: 53}"))
}

func TestPatchChangesOnlyTheLinesThatItNames(t *testing.T) {
	for _, c := range []struct{ object, patch, old, next string }{
		{release + "spec:\n  interval: 5m # often\n  values:\n    spelled: null\n    tilde: ~\n    blank:\n    ssl: on\n    mode: 0644\n",
			"spec: {interval: 1m}", "5m", "1m"},
		{service + "spec:\n  ports:\n  # The web.\n  - port: 80 # plain\n  # The rest.\n  - port: 443 # safe\n",
			"spec: {ports: [{port: 22}]}", "  ports:\n", "  ports:\n  - port: 22\n"},
		{service + "spec:\n  ports:\n  - port: 80 # plain\n  - port: 443 # safe\n",
			"spec: {ports: [{port: 80, $patch: delete}]}", "  - port: 80 # plain\n", ""},
		{service + "spec:\n  selector: {}\n\n  ports:   []\n", "spec: {selector: {}, ports: []}", "", ""},
	} {
		got, err := patched(c.object, c.patch)
		if diff := cmp.Diff(strings.Replace(c.object, c.old, c.next, 1), got); err != nil || diff != "" {
			t.Error(c.patch, err, diff)
		}
	}
}

// These are patches that kubectl's library refuses, or for which it drops or leaves a part of the patch.
func TestDirectivesWorkEverywhere(t *testing.T) {
	for _, c := range []struct{ head, old, patch, want string }{
		{pod, "affinity: {a: b}", "affinity: {$patch: delete}", ""},
		{pod, "", "nodeSelector: {$patch: replace, a: b}", "nodeSelector: {a: b}"},
		{pod, "volumes: [{name: a}]", "volumes: [{$patch: delete}]", ""},
		{pod, "volumes: [{name: a, emptyDir: {}}, {name: b}]", "volumes: [{name: a, $patch: replace, secret: {}}]",
			"volumes: [{name: a, secret: {}}, {name: b}]"},
		{pod, "containers: [{name: a}]", "containers: [{name: b, image: null, env: [{name: A, $patch: delete}]}]",
			"containers: [{name: b, env: []}, {name: a}]"},
		{pod, "tolerations: [{key: a}]", "tolerations: [{key: b}, {$patch: replace}]", "tolerations: [{key: b}]"},
		{pod, "future: {a: 1, list: [1]}", "future: {b: 2, list: [2]}", "future: {a: 1, b: 2, list: [2]}"},
		{pod, "", "hostPID: yes, hostname: no", "hostPID: true, hostname: 'no'"},
		{release, "values: {a: 1}", "values: {$patch: replace, b: null}", "values: {b: null}"},
	} {
		checkData(t, c.head+"spec: {"+c.old+"}", "spec: {"+c.patch+"}", c.head+"spec: {"+c.want+"}")
	}
	checkData(t, service+"spec: {type: NodePort}", "{$patch: replace, metadata: {name: b, namespace: b}}", service)
}

func TestPatchThatCannotApplyIsRefused(t *testing.T) {
	for _, c := range []struct{ object, patch, want string }{
		{release, "spec: {links: [{name: hunter2, $patch: delete}]}", "spec: links: element 1: this value is replaced whole"},
		{pod, "spec: {tolerations: [{key: hunter2, $patch: delete}]}", "spec: tolerations: element 1: this value is replaced whole"},
		{pod, "spec: {tolerations: [{$patch: merge}]}", "this value is replaced whole"},
		{pod, "spec: {volumes: [{name: a}, {$patch: delete}]}", "say which element"},
		{pod, "spec: {$patch: hunter2}", "spec: $patch must be merge, replace or delete"},
		{pod, "spec: {containers: {name: hunter2}}", "spec: containers: must be a list"},
		{pod, "spec: {containers: [hunter2]}", `element 1 needs "name"`},
		{pod, "spec: {containers: [null]}", `element 1 needs "name"`},
		{pod, "spec: {hostname: [hunter2]}", "hostname: must be a single value"},
		{pod, "spec: hunter2", "spec: must be a mapping"},
		{pod, "metadata: hunter2", "metadata: must be a mapping"},
		{pod, "metadata: {finalizers: [{a: hunter2}]}", "element 1 must be a single value"},
		{pod, "spec: {$retainKeys: [a], hostname: hunter2}", "must list hostname"},
		{pod, "spec: {$setElementOrder/volumes: hunter2}", "must be a list"},
		{pod + "spec: {volumes: [{name: a}]}", "spec: {$deleteFromPrimitiveList/volumes: [a]}", "not single values"},
	} {
		_, err := patched(c.object, c.patch)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", c.patch, err, c.want)
		}
	}
}
