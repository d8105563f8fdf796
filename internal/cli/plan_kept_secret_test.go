package cli

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

func TestRemovalEncryptsAKeptSecret(t *testing.T) {
	s := newSecretSite(t)
	kept := strings.Replace(secretText("hunter2"), "name: db", "name: db, annotations: {helm.sh/resource-policy: keep}", 1)
	s.blueprints = planFiles(t, t.TempDir(), "db/db.yaml", kept)
	s.publish("").is(0)

	settings := "deployment: true, encryption: {secretRef: {name: age}, recipients: [" + sopscli.NewKey(t).Recipient + "]}"
	config := strings.Replace(planRepos, "deployment: true", settings, 1) + fmt.Sprintf(`
{apiVersion: v1, kind: Secret, metadata: {name: age}, data: {a.agekey: %s}}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: db}
spec: {state: Absent, upstream: {repo: blueprints, package: db, revision: main}, downstream: {repo: fleet, package: site/db}}
`, base64.StdEncoding.EncodeToString([]byte(s.own.Identity)))
	out := t.TempDir()
	runPlan(t, config, "-f", "-", "--repo", "blueprints="+s.blueprints, "--repo", "fleet="+s.fleet, "--write", out).is(0)

	files, err := filepath.Glob(filepath.Join(out, "fleet", "site", "db", "kept.sluice", "*"))
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	data, err := os.ReadFile(files[0])
	if err != nil || strings.Contains(string(data), "hunter2") || !strings.Contains(string(data), "Prune=false") {
		t.Errorf("got %s, %v", data, err)
	}
}
