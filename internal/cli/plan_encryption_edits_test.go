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

// secretSite publishes one Secret again and again, with Git alone to go by.
type secretSite struct {
	t                 *testing.T
	own               sopscli.Key
	blueprints, fleet string
}

func secretText(password string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: db} # a comment\nstringData: {password: '" + password + "'}\n"
}

// publish encrypts for sites, unless that is "".
func (s *secretSite) publish(sites string) planned {
	s.t.Helper()
	settings := "refusePlainSecrets: false"
	if sites != "" {
		settings = "encryption: {secretRef: {name: age}, sites: {" + sites + "}}"
	}
	config := strings.Replace(planRepos, "deployment: true", "deployment: true, "+settings, 1) + fmt.Sprintf(`
{apiVersion: v1, kind: Secret, metadata: {name: age}, data: {a.agekey: %s}}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: db}
spec: {upstream: {repo: blueprints, package: db, revision: main}, downstream: {repo: fleet, package: site/db}}
`, base64.StdEncoding.EncodeToString([]byte(s.own.Identity)))
	out := s.t.TempDir()
	result := runPlan(s.t, config, "-f", "-", "--repo", "blueprints="+s.blueprints, "--repo", "fleet="+s.fleet, "--write", out)
	if _, err := os.Stat(filepath.Join(out, "fleet", "site")); err == nil {
		s.fleet = filepath.Join(out, "fleet")
	}
	return result
}

func newSecretSite(t *testing.T) *secretSite {
	return &secretSite{
		t: t, own: sopscli.NewKey(t),
		blueprints: planFiles(t, t.TempDir(), "db/db.yaml", secretText("one")), fleet: planFiles(t, t.TempDir(), "README.md", "fleet"),
	}
}

func TestMalformedSiteHoldsItsFolders(t *testing.T) {
	s := newSecretSite(t)
	cluster, admin := sopscli.NewKey(t).Recipient, sopscli.NewKey(t).Recipient
	sites := func(key string) string { return fmt.Sprintf("site/db: [%s], '%s': [%s]", admin, key, cluster) }
	s.publish(sites("site")).is(0)
	for _, key := range []string{"site/", "/site", "./site", "site//db", `site\db`, "."} {
		s.publish(sites(key)).is(4, "InvalidRecipients", fmt.Sprintf("%q in sites", key), "!loses access")
	}
	s.publish(sites("sit/")).is(0, cluster+" loses access")
}
