package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const (
	shopsHeader = "name,id,region,mnc,n3Address,size\n"
	oslo        = "oslo,oslo,north,01,198.18.0.1/30,small\n"
	bergen      = "bergen,bergen,west,02,198.18.0.5/30,medium\n"
	tromso      = "tromso,tromso,north,03,198.18.0.9/30,small\n"
)

// note is a blueprint whose ConfigMap shows the columns mnc and size.
func note(name string) map[string][]byte {
	return files(name+"/Chart.yaml", "{apiVersion: v2, name: "+name+", version: 1.0.0}",
		name+"/templates/note.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "+name+"}\n"+
			"data: {mnc: {{ .Values.mnc | quote }}, size: {{ .Values.size | quote }}, "+
			"kube: {{ .Capabilities.KubeVersion.Version | quote }}}\n")
}

// newShops commits an inventory of Oslo and Bergen.
func newShops(t *testing.T, required int) *world {
	t.Helper()
	w := newWorld(t, required)
	w.setShops(shopsHeader + oslo + bergen)
	return w
}

func (w *world) setShops(text string) {
	w.t.Helper()
	w.commit(w.blueprints, map[string][]byte{"shops.csv": []byte(text)})
}

func (w *world) namedSet(name string) *v1alpha1.PackageVariantSet {
	return &v1alpha1.PackageVariantSet{ObjectMeta: w.meta(name)}
}

// applyShopSet gives each shop a package. spec and template are further fields of those, each after a comma.
func (w *world) applyShopSet(name, pkg, revision, spec, template string) *v1alpha1.PackageVariantSet {
	w.t.Helper()
	w.apply(`{apiVersion: sluice.dev/v1alpha1, kind: PackageVariantSet, metadata: {name: %s}, spec: {
  upstream: {repo: blueprints, package: %s, revision: %s} %s,
  targets: [{file: {repo: blueprints, path: shops.csv, labels: [Region]}, template: {downstream: {repo: fleet, under: clusters} %s}}]}}`,
		name, pkg, revision, spec, template)
	return w.namedSet(name)
}

func (w *world) awaitCounts(set *v1alpha1.PackageVariantSet, reason string, counts v1alpha1.SetCounts, words ...string) {
	w.t.Helper()
	w.eventually(fmt.Sprint("set ", set.Name, " to say ", words), func() error {
		got := await(w, set, reason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Plan != nil && *s.Status.Counts == counts })
		for _, word := range words {
			if message := got.Status.Ready().Message; !strings.Contains(message, word) {
				return fmt.Errorf("it says %s", message)
			}
		}
		return nil
	})
}

func (w *world) awaitBothShops(set *v1alpha1.PackageVariantSet) {
	w.t.Helper()
	w.awaitCounts(set, v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2})
}

func TestARowIsATargetAndChangesOnlyItsSite(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.release("note", "v1", note("note"))
	w.release("point", "v1", files("point/Kptfile", "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: point}}", "point/site.yaml",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: site, annotations: {kpt.dev/config-injection: required}}, data: {size: none}}"))
	chart := w.applyShopSet("note", "note", "v1", "", `, helm: {valuesExpr: '{"mnc": target.data.mnc, "size": target.labels.region}'}`)
	point := w.applyShopSet("point", "point", "v1", "", ", injectors: [{nameExpr: target.name}]")
	w.awaitBothShops(chart)
	w.awaitBothShops(point)
	w.must(w.folderHas("clusters/oslo/note", `"01"`, "north")())
	w.must(w.folderHas("clusters/bergen/point", `"02"`, "medium", "n3address")())
	w.assertPublished(w.planOffline(false))

	// As a spreadsheet saves it, in another order, and with one cell changed that only one set reads.
	w.setShops("\uFEFFAll shops;;;;;\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n", "name", "Name ", "medium", "large").
		Replace(shopsHeader+",,,,,\n"+bergen+oslo))
	w.eventually("the changed cell", w.folderHas("clusters/bergen/point", "large"))
	for _, h := range w.children() {
		if changed := h.Generation > 1; changed != (h.Name == "point-bergen") {
			t.Errorf("%s has the generation %d", h.Name, h.Generation)
		}
	}
}

func TestARowServesABlueprintAsAConfigMapDoes(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.release("note", "v1", note("note"))
	w.setShops("name,id,region,MNC,N3ADDRESS,size,Values\noslo,oslo,north,01,198.18.0.1/30,large,size: huge\n")
	w.applyShopSet("upf", "upf", "v1", "", ", injectors: [{nameExpr: target.name}]")
	w.applyShopSet("note", "note", "v1", "", `, helm: {valuesFrom: [{nameExpr: target.name, valuesKey: Values}],
    valuesExpr: '{"mnc": target.data.?n3Address.orValue("none") + " " + target.data["MNC"] + " " + string("Size" in target.data)}'}`)
	w.eventually("the injected address", w.folderHas("clusters/oslo/upf", "198.18.0.1/30"))
	w.awaitCounts(w.namedSet("upf"), v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 1, Published: 1})
	w.sluice("alice", "", "explain set/upf --site oslo Deployment/upf spec.replicas", true, `data.size in the row "oslo"`)
	w.eventually("the values", w.folderHas("clusters/oslo/note", "198.18.0.1/30 01 true", "huge"))
}

func TestABadInventoryHoldsTheSetAndRemovesNothing(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.releaseObjects("app", "v1", "app")
	set := w.applyShopSet("app", "app", "v1", "", "")
	w.awaitBothShops(set)
	for _, c := range [][2]string{
		{shopsHeader + oslo + oslo, `shops.csv:3: the name "oslo" is in line 2 too`},
		{shopsHeader + "oslo,oslo\n", "shops.csv:2: the row has 2 of 6 cells"},
		{shopsHeader + strings.TrimSuffix(oslo, "ll\n"), "shops.csv:2: the file seems cut off"},
		{" ", "shops.csv:1: the file ends before its first site"},
		{"name\noslo\n", `no column "Region"`},
	} {
		w.setShops(c[0])
		await(w, set, v1alpha1.InvalidInventoryReason, func(s *v1alpha1.PackageVariantSet) bool {
			return strings.Contains(s.Status.Ready().Message, c[1]) && s.Status.Plan == nil
		})
	}
	w.commit(w.blueprints, files("shops.csv", ""))
	await(w, set, v1alpha1.InvalidInventoryReason, func(s *v1alpha1.PackageVariantSet) bool {
		return strings.Contains(s.Status.Ready().Message, `has no file "shops.csv"`)
	})
	w.setShops(shopsHeader + oslo + bergen)
	w.awaitBothShops(set)
	for _, h := range w.children() {
		if h.Generation != 1 {
			t.Errorf("%s was changed meanwhile", h.Name)
		}
	}
	w.assertPushes(1)
}

// A plan, a rebuilt cluster and a manager with a new store have all read no earlier version.
func TestACutInventoryIsFoundFromGitAlone(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.setShops(shopsHeader + strings.TrimSuffix(oslo, "l\n"))
	w.setShops(shopsHeader + strings.TrimSuffix(oslo, "ll\n"))
	w.release("note", "v1", note("note"))
	set := w.applyShopSet("note", "note", "v1", "", `, helm: {valuesExpr: '{"size": target.data.size}'}`)
	const cut = "shops.csv:2: the file seems cut off"
	await(w, set, v1alpha1.InvalidInventoryReason, nil, cut)
	w.sluice("alice", w.objects(false), "plan -f -", false, cut)

	w.setShops(shopsHeader + oslo + strings.TrimSpace(bergen))
	w.awaitBothShops(set)
	w.assertPublished(w.planOffline(false))
}

func TestAClusterProfileGivesItsVersion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterprofiles.multicluster.x-k8s.io}
spec:
  group: multicluster.x-k8s.io
  scope: Namespaced
  names: {kind: ClusterProfile, plural: clusterprofiles}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`)
	w.release("note", "v1", note("note"))
	w.applyTargets("note", "v1", `[{objectSelector: {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ClusterProfile},
    template: {downstream: {repo: fleet, under: .}}}]`)
	await(w, w.set(), v1alpha1.NoTargetsReason, nil)
	for _, version := range []string{"v1.31.2+k3s1", "v1.33.0"} {
		w.apply(`{apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ClusterProfile, metadata: {name: lab},
  status: {version: {kubernetes: %s}}}`,
			version)
		w.eventually("the version", w.folderHas("lab/note", version[:7]))
	}
}
