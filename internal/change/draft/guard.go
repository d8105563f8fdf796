package draft

import (
	"bytes"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/hook"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// guardedKinds take other objects or data with them when they are pruned.
var guardedKinds = []manifest.ID{
	{Kind: "Namespace"},
	{Kind: "PersistentVolume"},
	{Kind: "PersistentVolumeClaim"},
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
}

// workloadKinds are those of Kubernetes' own kinds that run containers.
var workloadKinds = []string{"CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "ReplicationController", "StatefulSet"}

// removals names the objects that a write takes out of a folder. Each list of names is sorted.
type removals struct {
	all []string
	// guarded are those that take allowDeletions.
	guarded []string
	// prunes are the workloads, volumes and custom resources.
	prunes []string
	// placed are the objects with data that gain a namespace. They are no removals, but an agent
	// that has put them in another one would prune them there.
	placed []string
	// unplaced are those that lose their namespace, and that no agent would prune.
	unplaced []string
	// objects are those of all that do not just lose their namespace.
	objects []object
}

// removed finds the objects that the listing base has and the listing output
// lacks, which is all of them if output is "". It reads only the files that differ.
func removed(get blob.Getter, base, output string) (removals, error) {
	before, err := get.Listing(base)
	if err != nil {
		return removals{}, err
	}
	var after blob.Listing
	if output != "" {
		if after, err = get.Listing(output); err != nil {
			return removals{}, err
		}
	}
	had, unreadable, err := changedObjects(get, before, after)
	if err != nil {
		return removals{}, err
	}
	has, stillUnreadable, err := changedObjects(get, after, before)
	if err != nil {
		return removals{}, err
	}
	r := missing(had, has)
	for name, data := range unreadable {
		if stillUnreadable[name] == nil {
			_, replaced := after[name]
			r.add("whatever the unreadable "+name+" holds", mayBeGuarded(data), !replaced)
		}
	}
	slices.Sort(r.all)
	slices.Sort(r.guarded)
	slices.Sort(r.prunes)
	slices.Sort(r.placed)
	slices.Sort(r.unplaced)
	return r, nil
}

// missing returns the objects of had that has lacks, unsorted.
func missing(had, has map[manifest.ID]object) (r removals) {
	// v0.1.0 left out the release's namespace, so an upgrade adds it and a rollback takes it away.
	placed, unplaced := map[manifest.ID]bool{}, map[manifest.ID]bool{}
	for key, o := range has {
		switch was, ok := had[key]; {
		case o.id.Namespace != "" && (!ok || was.id.Namespace == ""):
			placed[withoutNamespace(key)] = true
		case o.id.Namespace == "" && !ok:
			unplaced[o.id] = true
		}
	}
	for key, o := range had {
		_, kept := has[key]
		switch {
		case placed[o.id] && (o.guarded || key.Kind == "StatefulSet"):
			r.placed = append(r.placed, o.id.String())
		case !kept && o.protected && unplaced[withoutNamespace(key)]:
			r.unplaced = append(r.unplaced, o.id.String())
		case !kept && !placed[o.id] && !o.runsOnce:
			r.add(o.id.String(), o.guarded, isWorkloadOrCustom(key))
			if !unplaced[withoutNamespace(key)] {
				r.objects = append(r.objects, o)
			}
		}
	}
	return r
}

func withoutNamespace(id manifest.ID) manifest.ID {
	id.Namespace = ""
	return id
}

func (r *removals) add(name string, guarded, prunes bool) {
	r.all = append(r.all, name)
	if guarded {
		r.guarded = append(r.guarded, name)
	}
	if guarded || prunes {
		r.prunes = append(r.prunes, name)
	}
}

// object is what a removal depends on of one deployed object.
type object struct {
	id      manifest.ID
	guarded bool
	// lasts is set if Helm would leave it in the cluster, and mustStay if that takes its staying in Git.
	lasts, mustStay bool
	// protected is set if it has the annotations that stop a prune.
	protected bool
	// defines is the group and kind that a CRD adds.
	defines manifest.ID
	// runsOnce is set for a hook that the next change is meant to replace.
	runsOnce bool
	// file is the name of its file.
	file string
}

func (o object) isNamespace() bool { return o.id.Group == "" && o.id.Kind == "Namespace" }

// needs reports whether other is o's Namespace or CRD. An agent can put an object without a namespace in any.
func (o object) needs(other object) bool {
	if other.isNamespace() {
		return !o.id.IsClusterScoped() && (o.id.Namespace == "" || o.id.Namespace == other.id.Name)
	}
	return other.defines == manifest.ID{Group: o.id.Group, Kind: o.id.Kind}
}

// changedObjects reads the files that other does not have in the same form. It
// returns their deployed objects, and the files that do not parse.
func changedObjects(get blob.Getter, files, other blob.Listing) (map[manifest.ID]object, map[string][]byte, error) {
	objects := map[manifest.ID]object{}
	unreadable := map[string][]byte{}
	for name, digest := range files {
		if other[name] == digest || !manifest.HasExtension(name) {
			continue
		}
		file, err := summary.Of(get, name, digest)
		if err == nil && file.Broken {
			unreadable[name], err = get(digest)
		}
		if err != nil {
			return nil, nil, err
		}
		for _, o := range file.Objects {
			objects[o.ID.Key()] = objectOf(o, name)
		}
	}
	return objects, unreadable, nil
}

func objectOf(o summary.Object, file string) object {
	kept := isKeptFile(file)
	found := object{
		id: o.ID, guarded: o.IsKept || slices.Contains(guardedKinds, manifest.ID{Group: o.ID.Group, Kind: o.ID.Kind}),
		lasts: o.Lasts || kept, mustStay: o.MustStay || kept, protected: o.IsProtected, runsOnce: o.RunsOnce, file: file,
	}
	if crd := o.Definition; crd != nil {
		found.defines = manifest.ID{Group: crd.Group, Kind: crd.Kind}
	}
	return found
}

// mayBeGuarded reports whether a file that does not parse may hold a guarded object.
func mayBeGuarded(data []byte) bool {
	mentions := func(id manifest.ID) bool { return bytes.Contains(data, []byte(id.Kind)) }
	return slices.ContainsFunc(guardedKinds, mentions) || bytes.Contains(data, []byte(hook.ResourcePolicy))
}

func isWorkloadOrCustom(id manifest.ID) bool {
	_, builtIn := manifest.Scope(id.Group, id.Kind)
	return !builtIn || slices.Contains(workloadKinds, id.Kind)
}
