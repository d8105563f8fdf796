package hook

import "github.com/sluice-gitops/sluice/internal/content/manifest"

// Exposed reports whether an agent prunes a published object that Helm would leave in the cluster.
// Only a chart's render protects such objects, and an older Sluice's did not.
func Exposed(o *manifest.Object) bool { return outlivesRelease(o) && !isProtected(o) }
