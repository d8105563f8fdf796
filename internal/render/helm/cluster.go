package helm

import (
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Cluster is what Helm would learn from a site's cluster. The zero value is a first install.
type Cluster struct {
	// Revision is .Release.Revision. Above 1, the release is an upgrade.
	Revision int
	// Published is the folder that Git holds, decrypted as far as Sluice can. Lookup reads it.
	Published tree.Files
	// CRDs are those of the site's other packages.
	CRDs manifest.CRDs
	// Salt is a secret of a Repository that encrypts Secrets, and empty for any other.
	Salt []byte
}

// IsUpgrade reports whether the release has been installed before.
func (c Cluster) IsUpgrade() bool { return c.Revision > 1 }
