package hook

import "github.com/sluice-gitops/sluice/internal/content/manifest"

// staysInGit marks an object that was once published without what stops an agent from pruning it. A
// cluster can skip any commit, so Sluice never knows that its copy has got those annotations since.
const staysInGit = "sluice.dev/stays-in-git"

// MustStay reports whether Helm would leave a published object in the cluster, and an agent may prune it if it leaves Git.
func MustStay(o *manifest.Object) bool {
	return o.Annotation(staysInGit) != "" || outlivesRelease(o) && !isProtected(o)
}

// Staying returns an object that must stay as it is published from now on.
func Staying(o *manifest.Object) *manifest.Object {
	if o.IsSealed() || o.Annotation(staysInGit) != "" {
		return o
	}
	return annotated(protect(translate(o)), staysInGit, "true")
}

// markStaying passes the mark on from the published objects to their successors, unless the chart no longer keeps those.
func markStaying(objects, published []*manifest.Object) {
	for i, o := range objects {
		if was := find(published, o); was != nil && MustStay(was) && isProtected(o) {
			objects[i] = Staying(o)
		}
	}
}
