package hook

import (
	"sync"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// staysInGit marks an object that was once published without what stops an agent from pruning it. A
// cluster can skip any commit, so Sluice never knows that its copy has got those annotations since.
const staysInGit = "sluice.dev/stays-in-git"

// MustStay reports whether Helm would leave a published object in the cluster, and an agent may prune it if it leaves Git.
func MustStay(o *manifest.Object) bool {
	return o.Annotation(staysInGit) != "" || outlivesRelease(o) && !IsProtected(o)
}

// Lasts reports whether Helm would leave a published object in the cluster.
func Lasts(o *manifest.Object) bool {
	return MustStay(o) || IsProtected(o) && (IsKept(o) || o.Annotation(Annotation) != "")
}

// Staying returns an object that must stay as it is published from now on.
func Staying(o *manifest.Object) *manifest.Object {
	if o.IsSealed() || o.Annotation(staysInGit) != "" {
		return o
	}
	return annotated(protect(translate(o)), staysInGit, "true")
}

// markStaying marks the kept objects whose published versions have the mark, or lack what stops a prune.
// lasting are those of the published objects that are kept or are hooks.
func (r Release) markStaying(objects, lasting []*manifest.Object) {
	all := sync.OnceValue(r.publishedObjects)
	for i, o := range objects {
		if !IsProtected(o) || !Lasts(o) {
			continue
		}
		was := find(lasting, o)
		if was == nil {
			was = find(all(), o)
		}
		if was != nil && (MustStay(was) || !IsProtected(was)) {
			objects[i] = Staying(o)
		}
	}
}

func (r Release) publishedObjects() (objects []*manifest.Object) {
	for _, name := range r.Published.Paths() {
		if manifest.HasExtension(name) {
			file, _ := manifest.Read(name, r.Published[name]) // The draft reports a broken edit.
			objects = append(objects, file.Objects...)
		}
	}
	return objects
}
