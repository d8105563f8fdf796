package cli

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/bootstrap"
)

func TestBootstrapCountsTheRepositorysSitesUnlessItIsTold(t *testing.T) {
	repo := &v1alpha1.Repository{}
	repo.Status.Ledger = &v1alpha1.LedgerStatus{Folders: 30000, Sites: 10000}
	for given, want := range map[int]int{0: 10000, 50: 50} {
		if s, err := withSource(bootstrap.Sync{Sites: given}, repo); err != nil || s.Sites != want {
			t.Errorf("with --sites %d, it counts %d, want %d: %v", given, s.Sites, want, err)
		}
	}
}

func TestBootstrapFromFlags(t *testing.T) {
	const web, ssh = " --url https://git.example.com/fleet.git", " --url ssh://git@git.example.com:2222/fleet.git"
	const oci = " --url oci://registry.example.com/fleet/"
	const health = " --health-url https://sluice.example.com/hooks/ --health-name fleet/edge"
	for _, c := range []struct{ args, prints, refuses string }{
		{args: "flux --path ./clusters/a/" + web,
			prints: "  deletionPolicy: Orphan\n  interval: 10m\n  path: ./clusters/a\n  prune: true\n"},
		{args: "flux --path ." + web, prints: "path: ./\n"},
		{args: "flux --path a --branch 1.10 --name no" + web,
			prints: "  name: \"no\"\n  namespace: flux-system\nspec:\n  interval: 1m\n  ref:\n    branch: \"1.10\"\n"},
		{args: "flux --path a --secret reader" + ssh, prints: "  secretRef:\n    name: reader\n"},
		{args: "flux --path a --verify-secret keys" + web, prints: "  verify:\n    mode: HEAD\n    secretRef:\n      name: keys\n"},
		{args: "flux --path a --wait" + web, prints: "  wait: true\n"},
		{args: "argocd --path a --sync-namespace cd" + web, prints: "  namespace: cd\nspec:\n"},
		{args: "argocd --path a" + ssh, prints: "    directory:\n      recurse: true\n    path: a\n"},
		{args: "argocd --path a --verify-key 4aee18f83afdeb23" + web, prints: "  signatureKeys:\n  - keyID: 4AEE18F83AFDEB23\n"},
		{args: "argocd --path a --verify-key 4aee18f83afdeb23" + web, prints: "  project: sluice\n"},
		{args: "argocd --path a --verify-key 4aee18f83afdeb23 --source-integrity" + web,
			prints: "    server: https://kubernetes.default.svc\n  sourceIntegrity:\n    git:\n      policies:\n      - gpg:\n" +
				"          keys:\n          - 4AEE18F83AFDEB23\n          mode: head\n        repos:\n        - url: '*'\n"},
		{args: "flux --path a --secret app --github-app" + web, prints: "  provider: github\n"},
		{args: "flux --path a --decryption-secret age" + web,
			prints: "  decryption:\n    provider: sops\n    secretRef:\n      name: age\n"},
		{args: "flux --path a" + web + health, prints: "  address: https://sluice.example.com/hooks/flux/fleet/edge\n"},
		{args: "flux --path a" + web + health, prints: "  wait: true\n"},
		{args: "argocd --path a --name slack" + web + health, prints: "    notifications.argoproj.io/subscribe.sluice-slack: \"\"\n"},
		{args: "argocd --path a --notifications-patch" + web + health, prints: "url: https://sluice.example.com/hooks/argocd/fleet/edge\n"},
		{args: "flux --path a --sites 600" + web, prints: "spec:\n  interval: 1m\n  ref:"},
		{args: "flux --path a --sites 10000" + web, prints: "spec:\n  interval: 17m\n  ref:"},
		{args: "flux --path ./clusters/a/ --branch release/1" + oci,
			prints: "  interval: 1m\n  ref:\n    tag: release-1\n  url: oci://registry.example.com/fleet/clusters/a\n"},
		{args: "flux --path a" + oci, prints: "  path: ./\n  prune: true\n  retryInterval: 1m\n  sourceRef:\n    kind: OCIRepository\n"},
		{args: "flux --path . --verify-secret keys" + oci,
			prints: "  url: oci://registry.example.com/fleet\n  verify:\n    provider: cosign\n    secretRef:\n      name: keys\n"},
		{args: "flux --path a --insecure --cert-secret ca" + oci, prints: "  certSecretRef:\n    name: ca\n  insecure: true\n"},
		{args: "argocd --path a" + oci, prints: "    path: .\n    repoURL: oci://registry.example.com/fleet/a\n    targetRevision: main\n"},
		{args: "argocd --path a --insecure" + oci, prints: "  insecureOCIForceHttp: \"true\"\n"},

		{args: "flux --path Shop" + oci, refuses: "lower-case"},
		{args: "flux --path a --url oci://me:hunter2@registry.example.com/fleet", refuses: "no credentials"},
		{args: "flux --path a --url oci://registry.example.com/fleet:main", refuses: "or tag"},
		{args: "flux --path a --sites 9" + oci, refuses: "--sites"},
		{args: "flux --path a --secret app --github-app" + oci, refuses: "Docker config"},
		{args: "flux --path a --insecure" + web, refuses: "http://"},
		{args: "flux --path a --cert-secret ca" + web, refuses: "ca.crt"},
		{args: "argocd --path a --verify-key 4aee18f83afdeb23" + oci, refuses: "verifies no artifact"},
		{args: "flux --path a --github-app" + web, refuses: "--secret"},
		{args: "flux --path a --secret app --github-app" + ssh, refuses: "over SSH"},
		{args: "flux --path a --decryption-secret AGE-hunter2" + web, refuses: "Secret is not valid"},
		{args: "flux --path a --health-url https://sluice.example.com" + web, refuses: "--health-name"},
		{args: "flux --path a --health-name fleet/edge" + web, refuses: "--health-url"},
		{args: "flux --path a" + web + health + "/more", refuses: "NAMESPACE/NAME"},
		{args: "flux --path a" + web + health + " --health-url sluice.example.com", refuses: "https://HOST"},
		{args: "flux --path a" + web + health + " --health-url https://me:hunter2@sluice.example.com", refuses: "no credentials"},
		{args: "argocd --path a" + web + health + " --health-url http://sluice.example.com", refuses: "https://"},
		{args: "argocd --path a" + web + health + " --health-url https://sluice.example.com/$hunter2", refuses: "$"},
		{args: "argocd --path a --name " + strings.Repeat("n", 47) + web + health, refuses: "46 characters"},
		{args: "argocd --path a --notifications-patch" + web, refuses: "--health-url"},
		{args: "argocd --path a --source-integrity" + web, refuses: "--verify-key"},
		{args: "flux", refuses: "--url"},
		{args: "flux" + web, refuses: "--path"},
		{args: "flux --path a" + ssh, refuses: "--secret"},
		{args: "flux --path a/../.." + web, refuses: `".."`},
		{args: "flux --path /" + web, refuses: "is empty"},
		{args: "flux --path a --branch a..b" + web, refuses: "branch"},
		{args: "flux --path a --name A" + web, refuses: "name is not valid"},
		{args: "flux --path a -n cd" + web, refuses: "--sync-namespace"},
		{args: "flux --path a --secret ghp_hunter2" + web, refuses: "Secret is not valid"},
		{args: "flux --path a --url git@git.example.com:fleet.git", refuses: "ssh://USER@HOST/PATH"},
		{args: "flux --path a --url file:///fleet.git", refuses: "https://HOST/PATH"},
		{args: "flux --path a --url https://me:hunter2@git.example.com/fleet.git", refuses: "no credentials"},
		{args: "flux --path a --url https://me:hunter2/x@git.example.com/fleet.git", refuses: "https://HOST/PATH"},
		{args: "argocd --path a --url https://hunter2@git.example.com/fleet.git", refuses: "no credentials"},
		{args: "argocd --path a --url ssh://me:hunter2@git.example.com/fleet.git", refuses: "no credentials"},
		{args: "argocd --path a --url https://git.example.com/fleet.git?token=hunter2", refuses: "no credentials"},
		{args: "argocd --path a --verify-key hunter2" + web, refuses: "16 hex digits"},
		{args: "argocd --path a --name default --verify-key 4aee18f83afdeb23" + web, refuses: "default project"},
	} {
		var out strings.Builder
		cmd := NewCommand()
		cmd.SetArgs(strings.Fields("bootstrap " + c.args + " --kubeconfig=/none"))
		cmd.SetOut(&out)
		switch err := cmd.ExecuteContext(t.Context()); {
		case c.refuses == "" && (err != nil || !strings.Contains(out.String(), c.prints)):
			t.Errorf("%s: got %v, and want %q in\n%s", c.args, err, c.prints, &out)
		case c.refuses != "" && (err == nil || out.Len() > 0 || !strings.Contains(err.Error(), c.refuses) ||
			strings.Contains(err.Error(), "hunter2")):
			t.Errorf("%s: got %v and %q, want an error with %q", c.args, err, &out, c.refuses)
		}
	}
}
