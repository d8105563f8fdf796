package hook

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/text"
)

// TwinAnnotation marks an ordinary object that stands in for a pre hook of the same name,
// so that it comes before the hooks that use it. It is not published.
const TwinAnnotation = "sluice.dev/hook-twin"

const syncWave = "argocd.argoproj.io/sync-wave"

// Argo CD applies a wave once all objects of the waves before it are healthy, and a Job is healthy
// when it has finished. Waves span the site, so these lie far from any that people would choose.
const (
	firstWave = -2_000_000
	preWaves  = -1_000_000
	postWaves = 1_000_000
	// Each weight has a wave for its other objects, and then one for each of its Jobs.
	wavesPerWeight = 10
	maxWeight      = 49_999
)

// order returns the wave of each object that needs one.
func (r *Result) order(objects []*manifest.Object, revision int) map[*manifest.Object]int {
	phases := map[Phase][]*manifest.Object{}
	var ordinary, jobs []*manifest.Object
	for _, o := range objects {
		switch h := Of(o); {
		case o.IsSealed():
		case h == nil:
			ordinary = append(ordinary, o)
		default:
			phases[h.Phase(revision)] = append(phases[h.Phase(revision)], o)
			if Runs(o) {
				jobs = append(jobs, o)
			}
		}
	}
	if len(jobs) > 0 {
		r.warnf("%s: Flux starts a hook together with all other objects, and not before or after them as Helm does", filesOf(jobs))
	}

	waves := map[*manifest.Object]int{}
	for _, o := range phases[Sync] {
		waves[o] = Of(o).Weight
	}
	spread(waves, phases[Pre], preWaves, 0)
	if len(phases[Pre]) > 0 || slices.ContainsFunc(r.Carried, func(o *manifest.Object) bool { return waveOf(o) < 0 && Of(o) != nil }) {
		for _, o := range ordinary {
			if comesFirst(o) {
				waves[o] = firstWave
			}
		}
	}

	post := phases[Post]
	carriedPost := slices.DeleteFunc(slices.Clone(r.Carried), func(o *manifest.Object) bool { return Of(o) == nil || waveOf(o) < 0 })
	waiting := waitingFor(slices.Concat(post, carriedPost), ordinary)
	if len(waiting) == 0 {
		spread(waves, post, postWaves, postWaves+(maxWeight+1)*wavesPerWeight)
		return waves
	}
	for _, o := range post {
		waves[o] = 0
	}
	if slices.ContainsFunc(post, Runs) {
		r.warnf("%s: may not become healthy without the post hooks, so Argo CD starts those together with the other objects",
			filesOf(waiting))
	}
	return waves
}

// spread gives the hooks of one phase their waves around base. Helm waits only for Jobs and
// Pods, so any other hook that Argo CD would wait for joins the next Job, or else the last wave.
func spread(waves map[*manifest.Object]int, hooks []*manifest.Object, base, last int) {
	slices.SortStableFunc(hooks, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(Of(a).Weight, Of(b).Weight), cmp.Compare(a.Name(), b.Name()))
	})
	var jobs []*manifest.Object
	jobsOfWeight := map[int]int{}
	for _, o := range hooks {
		weight := min(max(Of(o).Weight, -maxWeight), maxWeight)
		waves[o] = base + weight*wavesPerWeight
		if Runs(o) {
			jobs = append(jobs, o)
			jobsOfWeight[weight]++
			waves[o] += min(jobsOfWeight[weight], wavesPerWeight-1)
		}
	}
	for _, o := range hooks {
		if Runs(o) || !hasHealth(o) {
			continue
		}
		next := slices.IndexFunc(jobs, func(job *manifest.Object) bool { return waves[job] > waves[o] && (!isClaim(o) || uses(job, o)) })
		if next >= 0 {
			waves[o] = waves[jobs[next]]
		} else {
			waves[o] = last
		}
	}
}

// comesFirst reports whether Helm has an ordinary object in place before the pre hooks.
func comesFirst(o *manifest.Object) bool {
	switch {
	case o.Is("v1", "Namespace"):
		return true
	case o.IsCRD():
		return !strings.Contains("/"+o.File(), "/templates/")
	}
	return o.Annotation(TwinAnnotation) != "" && !hasHealth(o)
}

// waitingFor returns the ordinary objects that may not become healthy until the post hooks
// have come. Helm does not wait for them, and Argo CD would wait for ever.
func waitingFor(post, ordinary []*manifest.Object) []*manifest.Object {
	var waiting []*manifest.Object
	for _, o := range ordinary {
		usesHook := func(hook *manifest.Object) bool { return !Runs(hook) && uses(o, hook) }
		usesClaim := func(user *manifest.Object) bool { return uses(user, o) }
		// An init container is how a workload waits for a migration.
		waits := len(manifest.Items(manifest.Get(podSpec(o), "initContainers"))) > 0 || slices.ContainsFunc(post, usesHook)
		// Many storage classes bind a claim only once a Pod uses it.
		unbound := isClaim(o) && !slices.ContainsFunc(ordinary, usesClaim)
		if waits || unbound {
			waiting = append(waiting, o)
		}
	}
	return waiting
}

// kindsWithHealth are those of Kubernetes' own kinds that Argo CD may wait for.
var kindsWithHealth = []string{
	"APIService", "DaemonSet", "Deployment", "HorizontalPodAutoscaler", "Ingress", "Job",
	"PersistentVolumeClaim", "Pod", "PodDisruptionBudget", "ReplicaSet", "StatefulSet",
}

func hasHealth(o *manifest.Object) bool {
	_, builtIn := manifest.Scope(o.Group(), o.Kind())
	return !builtIn || slices.Contains(kindsWithHealth, o.Kind()) || manifest.Text(o.Node, "spec", "type") == "LoadBalancer"
}

func isClaim(o *manifest.Object) bool { return o.Is("v1", "PersistentVolumeClaim") }

// podSpec returns nil for an object that is no workload.
func podSpec(o *manifest.Object) *yaml.Node {
	if o.Is("v1", "Pod") {
		return manifest.Get(o.Node, "spec")
	}
	return manifest.Get(o.Node, "spec", "template", "spec")
}

// referenceFields are the fields of a Pod that name an object, or hold its name, by the object's kind.
var referenceFields = map[string][]string{
	"ConfigMap":             {"configMap", "configMapRef", "configMapKeyRef"},
	"PersistentVolumeClaim": {"claimName"},
	"Secret":                {"secret", "secretName", "secretRef", "secretKeyRef", "imagePullSecrets"},
	"ServiceAccount":        {"serviceAccount", "serviceAccountName"},
}

// uses reports whether the Pods of a workload need an object in order to start.
func uses(workload, o *manifest.Object) bool {
	fields := referenceFields[o.Kind()]
	var refers func(field string, node *yaml.Node) bool
	refers = func(field string, node *yaml.Node) bool {
		if slices.Contains(fields, field) && (manifest.Text(node) == o.Name() || manifest.Text(node, "name") == o.Name()) {
			return true
		}
		for key, value := range manifest.Fields(node) {
			if refers(key.Value, value) {
				return true
			}
		}
		return slices.ContainsFunc(manifest.Items(node), func(item *yaml.Node) bool { return refers(field, item) })
	}
	return fields != nil && refers("", podSpec(workload))
}

func waveOf(o *manifest.Object) int {
	wave, _ := strconv.Atoi(o.Annotation(syncWave))
	return wave
}

func inWave(o *manifest.Object, wave int) *manifest.Object {
	return annotated(o, syncWave, strconv.Itoa(wave))
}

// filesOf names files and not objects, whose names may differ from site to site.
func filesOf(objects []*manifest.Object) string {
	var files []string
	for _, o := range objects {
		files = append(files, o.File())
	}
	slices.Sort(files)
	files = slices.Compact(files)
	return text.Names(files, len(files))
}
