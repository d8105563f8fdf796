package hydrate

import (
	"context"
	"encoding/base64"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/archive"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Blueprint returns what a lock records of h's blueprint, and a function that reads its files.
func (r *Drafter) Blueprint(ctx context.Context, h *v1alpha1.Hydration) (lock.Blueprint, func() (render.Source, error), error) {
	if h.Spec.Upstream.ConfigMap != "" {
		return r.heldSource(ctx, h)
	}
	source, origin, err := r.Source(ctx, h.Namespace, h.Spec.Upstream)
	record := origin.Record(source)
	if versions := origin.Range(h.Spec.Upstream.Revision); err == nil && versions != "" {
		err = r.checkNotLower(ctx, h, versions, record)
	}
	return record, func() (render.Source, error) { return catalog.ReadBlueprint(r.Store.Getter(ctx), source.Digest) }, err
}

// checkNotLower holds a range whose published version has gone, since a stale
// mirror or a deleted tag must not downgrade a site.
func (r *Drafter) checkNotLower(ctx context.Context, h *v1alpha1.Hydration, versions string, record lock.Blueprint) error {
	repo := h.Spec.Downstream.Repo
	if published := h.Status.Published; published != nil {
		repo = published.Repo
	}
	l, err := r.LedgerOf(ctx, h.Namespace, repo)
	if problem.IsStalled(err) {
		return nil // That Repository is gone, or is no place to publish.
	} else if err != nil {
		return err
	}
	for _, f := range l.OwnedBy(draft.OwnerOf(h)) {
		sameFiles := f.Record.Blueprint == blob.Short(record.Digest, v1alpha1.ShortDigest)
		if sameFiles || !catalog.Above(versions, f.Record.Revision, record.Revision) {
			continue
		}
		// Another package's version is no measure. Without the draft, holding is the safe guess.
		if d, err := store.Read[draft.Draft](ctx, r.Store, f.Lock.Draft); err == nil && d.Write != nil {
			was := d.Write.Inputs.Blueprint
			if was.URL != record.URL || was.Directory != record.Directory || was.Package != record.Package {
				continue
			}
		}
		return problem.Stall(v1alpha1.RevisionNotFoundReason,
			"Repository %q does not offer the published version %s of package %q: to go back to %s, name that, or a range without %[2]s",
			h.Spec.Upstream.Repo, f.Record.Revision, record.Package, record.Revision)
	}
	return nil
}

// heldSource does what Blueprint does, for files that a ConfigMap holds.
func (r *Drafter) heldSource(ctx context.Context, h *v1alpha1.Hydration) (lock.Blueprint, func() (render.Source, error), error) {
	record := lock.Blueprint{ConfigMap: h.Spec.Upstream.ConfigMap, Package: h.Spec.Downstream.Package}
	o, err := r.inputs.Get(ctx, corev1.SchemeGroupVersion.WithKind("ConfigMap"), h.Namespace, record.ConfigMap)
	if err != nil {
		return record, nil, err
	} else if o == nil {
		return record, nil, problem.Stall(v1alpha1.InputMissingReason, "there is no ConfigMap %q", record.ConfigMap)
	}
	encoded, _, _ := unstructured.NestedString(o.Object, "binaryData", v1alpha1.ArchiveKey)
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 {
		return record, nil, problem.Stall(v1alpha1.InputMissingReason,
			"the ConfigMap %q has no binaryData %s", record.ConfigMap, v1alpha1.ArchiveKey)
	}
	record.Digest = blob.Sum(data)
	return record, func() (render.Source, error) {
		files, err := archive.Unpack(data)
		return render.Source{Files: files, Dir: "."}, renderFailed(err)
	}, nil
}
