package controllers_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestLongIntegersAndOptionalKeysReachAChart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.releaseChart("v1", `{{ .Values.imsi }} {{ kindOf .Values.imsi }} {{ .Values.a }}`)
	w.createSites(1)
	const values = "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {%s: 'a: own'}}"
	const set = `
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: chart, revision: v1}
  targets:
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
      template:
        downstream: {repo: fleet, packageExpr: target.name + "/app"}
        helm:
          valuesFrom: [{name: values, valuesKey: app.yaml, optional: true}]
          valuesExpr: '{"imsi": %d}'
`
	const file = "site-00000/app/templates/app.yaml"
	w.apply(values, "other.yaml")
	w.apply(set, 9007199254740992)
	w.awaitFile(file, "value: 9007199254740992 int64 chart")

	// As a float, this is the same number.
	w.apply(set, 9007199254740993)
	w.awaitFile(file, "value: 9007199254740993 int64 chart")

	w.apply(values, "app.yaml")
	w.awaitFile(file, "value: 9007199254740993 int64 own")
	w.awaitPublished(1)
	w.apply(values, "misspelt.yaml")
	await(w, w.child(0), v1alpha1.AwaitingApprovalReason, needsPerson, "values/app.yaml")
}

func TestOverlayUpgradesAChartOfItsRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	overlay := func(version, size string) {
		w.release("overlay", version, files(
			"charts/app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n",
			"charts/app/templates/app.yaml", configMap("app", "{{ .Values.size }} {{ .Release.Revision }}"),
			"overlay/kustomization.yaml",
			"helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: app, valuesInline: {size: "+size+"}}]\n"))
		w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: app}
spec:
  upstream: {repo: blueprints, package: overlay, revision: %s}
  downstream: {repo: fleet, package: site/app}
`, version)
	}
	overlay("v1", "small")
	w.awaitFile("site/app/charts/app/templates/app.yaml", "value: small 1")
	overlay("v2", "large")
	w.awaitFile("site/app/charts/app/templates/app.yaml", "value: large 2")
}
