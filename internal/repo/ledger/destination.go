package ledger

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// reserved are names that mean something to Sluice or Flux in any folder.
var reserved = []string{lock.FileName, KeepFile, ".sourceignore", "kustomization.yaml", "kustomization.yml"}

// CheckDestination reports why no folder can be published at a path. Servers
// refuse a folder called .gitmodules, and with it everyone else's push.
func CheckDestination(path string) error {
	if err := tree.CheckPath(path); err != nil {
		return problem.Stall(v1alpha1.InvalidPathReason, "downstream %w", err)
	}
	for segment := range strings.SplitSeq(path, "/") {
		if name := strings.ToLower(segment); strings.HasPrefix(name, ".git") || slices.Contains(reserved, name) {
			return problem.Stall(v1alpha1.InvalidPathReason, "downstream path %q must not contain %q", path, segment)
		}
	}
	return nil
}
