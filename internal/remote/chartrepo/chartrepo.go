// Package chartrepo reads Helm repositories: those with an index.yaml, and OCI
// registries.
package chartrepo

import (
	"context"

	"github.com/sluice-gitops/sluice/internal/content/archive"
)

const (
	// maxChartSize bounds a chart's archive.
	maxChartSize = archive.MaxSize
	// maxVersions bounds what an index, or one chart of a registry, lists.
	maxVersions = 500_000
)

// Repository is what the two kinds have in common.
type Repository interface {
	// Versions returns a chart's versions, highest first, or none if there is no
	// such chart.
	Versions(ctx context.Context, chart string) ([]string, error)
	// Locate returns a text that changes with a version's bytes, as far as the
	// repository tells.
	Locate(ctx context.Context, chart, version string) (string, error)
	// Download returns the archive that Locate named, with its digest checked.
	Download(ctx context.Context, chart, version, located string) ([]byte, error)
}
