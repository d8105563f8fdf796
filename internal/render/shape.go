package render

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// shape returns a digest of the objects that a probe gives over the published output of r, or ""
// if there is no telling. Bytes cannot show whether other inputs change a release, since a chart
// draws values and looks its own objects up. If a later probe has the same shape, they do not.
func (b *Blueprint) shape(ctx context.Context, r *run, v Variant, output Output) string {
	if !v.Cluster.Probe && !r.blueprint.steady {
		v.Cluster.Probe = true
		v.Cluster.Published = output.Files
		v.Cluster.Since = output.Since
		probed, _ := b.render(ctx, v, nil) // A chart may refuse fake values. Every change of its inputs is then an upgrade.
		return probed.Shape
	}
	var digests []string
	for _, o := range r.objects {
		// As under Helm, a Namespace from createNamespace is no part of the release.
		if o.File() != NamespaceFile {
			digests = append(digests, digestOf(o))
		}
	}
	slices.Sort(digests)
	// The objects hold passwords, so the digest must not be one to test guesses against.
	mac := hmac.New(sha256.New, v.Cluster.Salt)
	for _, digest := range digests {
		mac.Write([]byte(digest))
	}
	return hex.EncodeToString(mac.Sum(nil))
}

type valueDigest struct{}

// digestOf ignores how an object is spelt, which encryption changes.
func digestOf(o *manifest.Object) string {
	digest := func() (string, error) {
		text, err := json.Marshal(manifest.Value(withoutBookkeeping(o.Node)))
		return blob.Sum(text), err
	}
	// Publishing has refused what JSON cannot hold.
	if o.Unchanged() {
		sum, _ := manifest.Memo(o.Origin, valueDigest{}, digest)
		return sum
	}
	sum, _ := digest()
	return sum
}
