package controllers

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// rootsOf returns the digests of the blobs that a custom resource needs. Some may be "".
func rootsOf(o runtime.Object) []string {
	switch o := o.(type) {
	case *v1alpha1.Repository:
		return repositoryRoots(&o.Status)
	case *v1alpha1.PackageVariantSet:
		return setRoots(&o.Status)
	case *v1alpha1.Hydration:
		return hydrationRoots(&o.Status)
	case *v1alpha1.Approval:
		return approvalRoots(o)
	}
	return nil
}

func repositoryRoots(s *v1alpha1.RepositoryStatus) (digests []string) {
	if s.Catalog != nil {
		digests = append(digests, s.Catalog.Digest)
	}
	if s.Ledger != nil {
		digests = append(digests, s.Ledger.Digest, s.Ledger.Acknowledged)
	}
	if s.Images != nil {
		digests = append(digests, s.Images.Digest)
	}
	if s.Artifacts != nil {
		digests = append(digests, s.Artifacts.Digest)
	}
	for _, pr := range s.PullRequests {
		digests = append(digests, pr.Sites)
	}
	return digests
}

func setRoots(s *v1alpha1.PackageVariantSetStatus) (digests []string) {
	if s.Plan != nil {
		digests = append(digests, s.Plan.Digest)
	}
	if s.Rollout != nil {
		digests = append(digests, s.Rollout.Schedule, s.Rollout.Places)
	}
	return append(digests, s.FailedTargets)
}

func hydrationRoots(s *v1alpha1.HydrationStatus) []string {
	digests := append([]string{s.Blueprint, s.RefusedOutput, s.ConflictedRender}, s.Superseded...)
	if s.Draft != nil {
		digests = append(digests, s.Draft.Digest)
	}
	if p := s.Published; p != nil {
		digests = append(digests, p.Digest, p.Output, p.Render, p.Matched)
	}
	if s.Drift != nil {
		digests = append(digests, s.Drift.Files)
	}
	return digests
}

func approvalRoots(a *v1alpha1.Approval) []string {
	if a.Status.Spent {
		return nil
	}
	digests := []string{a.Spec.Digest}
	if a.Status.Covers != nil {
		digests = append(digests, a.Status.Covers.Digest)
	}
	if a.Status.Release != nil {
		digests = append(digests, a.Status.Release.Digest)
	}
	return digests
}

// referencesOf returns the digests of the blobs that a stored blob needs. The store does not
// record a blob's kind, so each kind that has references reads it, and the others find none.
func referencesOf(data []byte) (digests []string) {
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil
	}
	kinds := []interface{ References() []string }{
		&blob.Listing{}, &catalog.Blueprint{}, &catalog.Catalog{}, &ledger.Stored{}, &ledger.Page{}, &gate.StoredPlan[gate.Entry]{},
		&draft.Draft{}, &draft.Conflicted{}, &artifact.Index{},
	}
	for _, kind := range kinds {
		if json.Unmarshal(data, kind) == nil {
			digests = append(digests, kind.References()...)
		}
	}
	return digests
}
