package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// releaseSite publishes one Hydration again and again, each time over the last result.
type releaseSite struct {
	t                 *testing.T
	blueprints, fleet string
}

func newReleaseSite(t *testing.T, templates string, more ...string) *releaseSite {
	job := func(event string) string {
		return "---\napiVersion: batch/v1\nkind: Job\nmetadata: {name: '{{ .Release.Name }}-" + event + "', annotations: {helm.sh/hook: " +
			event + "}}\nspec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}\n"
	}
	return &releaseSite{t: t, blueprints: planFiles(t, t.TempDir(), append(more,
		"charts/db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n",
		"charts/db/templates/hooks.yaml", job("post-install")+job("pre-upgrade"),
		"charts/db/templates/level.yaml",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Release.Name }}-level'}\ndata: {level: 'l{{ .Values.level }}'}\n",
		"charts/db/templates/secret.yaml", templates)...)}
}

func (s *releaseSite) publish(blueprint, helm string) planned {
	s.t.Helper()
	config := strings.Replace(planRepos, "deployment: true", "deployment: true, refusePlainSecrets: false", 1) + `
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: db}
spec:
  upstream: {repo: blueprints, package: ` + blueprint + `, revision: main}
  downstream: {repo: fleet, package: site/db}
  helm: {allowRandom: true, ` + helm + "}\n"
	out := s.t.TempDir()
	args := []string{"-f", "-", "--repo", "blueprints=" + s.blueprints, "--write", out, "--empty", "fleet"}
	if s.fleet != "" {
		args = append(args[:len(args)-2], "--repo", "fleet="+s.fleet)
	}
	result := runPlan(s.t, config, args...)
	if _, err := os.Stat(filepath.Join(out, "fleet", "site")); err == nil {
		s.fleet = filepath.Join(out, "fleet")
	}
	return result
}

func TestInputThatChangesNothingIsNoUpgrade(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db, annotations: {helm.sh/resource-policy: keep}}\n"
	for name, templates := range map[string]string{
		"checksum of a password that is looked up": `{{ define "password" }}` +
			`{{ dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "db") }}{{ end }}` +
			secret + `data: {password: {{ include "password" . }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: pod, annotations: {checksum: c{{ include "password" . | sha256sum }}}}`,
		"certificate":  secret + `data: {key: {{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Key | b64enc }}}`,
		"install only": "{{ if .Release.IsInstall }}" + secret + "data: {password: {{ randAlphaNum 16 | b64enc }}}{{ end }}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newReleaseSite(t, templates)
			s.publish("charts/db", "values: {level: a}").is(0, "post-install")
			s.publish("charts/db", "values: {level: a, unused: 1}, releaseName: db").is(0, "no site changes")
			s.publish("charts/db", "values: {level: a}, createNamespace: true").is(0, "Namespace default", "!Job db-", "!anew")
			s.publish("charts/db", "values: {level: b}").is(0, "db-pre-upgrade")
			s.publish("charts/db", "values: {level: b, unused: 1}").is(0, "no site changes")
		})
	}
}

func TestInputOfADrawnValueIsAnUpgrade(t *testing.T) {
	s := newReleaseSite(t, "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"+
		`data: {cert: {{ (genSelfSignedCertWithKey "db" nil (list .Values.host) 1 (genPrivateKey "ecdsa")).Cert | b64enc }}}`)
	s.publish("charts/db", "values: {host: a}").is(0, "!anew")
	s.publish("charts/db", "values: {host: b}").is(0, "draws values anew: data.cert")
	s.publish("charts/db", "values: {host: b}, releaseName: other").is(0, "draws values anew: data.cert", "other-post-install")
}

func TestEachReleaseOfAnOverlayIsInstalledOnce(t *testing.T) {
	overlay := func(names ...string) string {
		text := "helmGlobals: {chartHome: ../charts}\nhelmCharts:\n"
		for _, name := range names {
			text += "- {name: db, releaseName: " + name + ", namespace: data, valuesInline: {level: b}}\n"
		}
		return text
	}
	s := newReleaseSite(t, "", "one/kustomization.yaml", overlay("db"), "two/kustomization.yaml", overlay("db", "new"),
		"three/kustomization.yaml", overlay("db", "new")+"commonAnnotations: {a: b}\n")
	s.publish("charts/db", "namespace: data, values: {level: a}").is(0, "db-post-install")
	s.publish("charts/db", "namespace: data, values: {level: b}").is(0, "db-pre-upgrade")
	s.publish("one", "").is(0, "!db-post-install")
	s.publish("two", "").is(0, "new-post-install", "!new-pre-upgrade", "!db-post-install", "!hook-installs")
	s.publish("three", "").is(0, "new-pre-upgrade")
}

func TestDrawnValueIsNamedAmongManyWarnings(t *testing.T) {
	s := newReleaseSite(t, `{{ range until 12 }}
---
apiVersion: v1
kind: Secret
metadata: {name: s{{ . }}}
stringData: {password: x{{ randAlphaNum 16 }}}
{{ end }}`)
	s.publish("charts/db", "values: {level: a}").is(0, "!anew")
	s.publish("charts/db", "values: {level: b}").is(0, "draws values anew: stringData.password")
	s.publish("charts/db", "values: {level: b}").is(0, "!anew")
}
