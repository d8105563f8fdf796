package draft

import (
	"maps"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/merge"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

type resolutions = map[v1alpha1.ConflictReference]v1alpha1.Side

// threeWay merges the edits of local with a new render. It sees through the Secrets that Sluice
// has encrypted, so that changes to different keys do not conflict.
func (d *decider) threeWay(local *ledger.Folder, base, upstream, edited tree.Files, take resolutions) (merge.Result, error) {
	if d.Encrypter == nil {
		result, err := merge.ThreeWay(manifest.Unwithhold(base, upstream), upstream, edited, take)
		return result, unreadable(local, err)
	}
	keys := d.Encrypter.Keys
	plainEdited, err := keys.Open(keys.Reclaim(edited, upstream))
	if err != nil {
		return merge.Result{}, d.encryptionFailed(err)
	}
	plainUpstream, err := keys.Open(upstream)
	if err != nil {
		return merge.Result{}, d.encryptionFailed(err)
	}
	// A Secret of the base whose key is lost stays encrypted, and conflicts as a whole.
	plainBase, err := keys.Open(manifest.Unwithhold(base, plainUpstream))
	if plainBase == nil {
		return merge.Result{}, d.encryptionFailed(err)
	}
	result, err := mergeKeyed(d.Encrypter.Digester(), plainBase, plainUpstream, plainEdited, take)
	if err != nil {
		return result, unreadable(local, err)
	} else if len(result.Conflicts) > 0 {
		return result, d.checkConflicting(upstream)
	}
	result.Files, err = d.Encrypter.Encrypt(result.Files, edited, upstream)
	return result, d.encryptionFailed(err)
}

// mergeKeyed is merge.ThreeWay with keyed references to conflicts, in take and in the result.
// Those of package merge are digests of the plain values.
func mergeKeyed(digester sops.Digester, base, upstream, edited tree.Files, take resolutions) (merge.Result, error) {
	keyed := func(digest string) string {
		return strings.TrimPrefix(digester.Digest("conflict", digest), "hmac:")[:len(digest)]
	}
	unkeyed := resolutions{}
	for {
		result, err := merge.ThreeWay(base, upstream, edited, unkeyed)
		known := maps.Clone(unkeyed)
		for i, c := range result.Conflicts {
			ref := v1alpha1.ConflictReference{ID: keyed(c.ID), Object: c.Object, From: keyed(c.From)}
			result.Conflicts[i].ConflictReference = ref
			if side, ok := take[ref]; ok {
				unkeyed[c.ConflictReference] = side
			}
		}
		if len(unkeyed) == len(known) {
			return result, err
		}
	}
}
