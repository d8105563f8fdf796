// Package fluxsource reads the artifacts of Flux's source-controller.
package fluxsource

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/archive"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/download"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/text"
)

// +kubebuilder:rbac:groups=source.toolkit.fluxcd.io,resources=gitrepositories;ocirepositories;buckets;helmcharts,verbs=get;list;watch

const maxRevision = 512

// Kind returns the kind that ref names.
func Kind(ref v1alpha1.SourceReference) schema.GroupVersionKind {
	return sourcev1.GroupVersion.WithKind(ref.Kind)
}

// Offer is what a source's status says of its artifact.
type Offer struct {
	catalog.Stamp
	// address is where source-controller serves it.
	address string
	// chart is a HelmChart's name.
	chart string
}

type source interface {
	sourcev1.Source
	GetConditions() []metav1.Condition
}

// Read returns what a source offers now. o is nil if there is no such source.
func Read(ref v1alpha1.SourceReference, o *unstructured.Unstructured) (Offer, error) {
	if o == nil {
		return Offer{}, problem.Wait(v1alpha1.SourceNotReadyReason, "there is no %s in this namespace", ref)
	}
	s, ok := map[string]source{
		sourcev1.GitRepositoryKind: &sourcev1.GitRepository{}, sourcev1.OCIRepositoryKind: &sourcev1.OCIRepository{},
		sourcev1.BucketKind: &sourcev1.Bucket{}, sourcev1.HelmChartKind: &sourcev1.HelmChart{},
	}[ref.Kind]
	if !ok {
		return Offer{}, problem.Stall(v1alpha1.KindNotAllowedReason, "a %s cannot back a Repository", ref.Kind)
	} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, s); err != nil {
		return Offer{}, fmt.Errorf("read %s: %w", ref, err)
	}
	// While Flux builds the next artifact, Ready is Unknown and the last one holds.
	ready := meta.FindStatusCondition(s.GetConditions(), fluxmeta.ReadyCondition)
	if ready != nil && ready.Status == metav1.ConditionFalse {
		return Offer{}, problem.Wait(v1alpha1.SourceNotReadyReason, "%s is not ready: %s", ref, text.HideLogins(ready.Message))
	}
	artifact := s.GetArtifact()
	if artifact == nil {
		return Offer{}, problem.Wait(v1alpha1.SourceNotReadyReason, "%s has no artifact yet", ref)
	}
	stamp := catalog.Stamp{Revision: text.Line(artifact.Revision, maxRevision), Digest: artifact.Digest}
	offer := Offer{Stamp: stamp, address: artifact.URL}
	switch s := s.(type) {
	case *sourcev1.GitRepository:
		offer.URL = public(s.Spec.URL)
	case *sourcev1.OCIRepository:
		offer.URL = public(s.Spec.URL)
	case *sourcev1.Bucket:
		// An endpoint need not have a scheme, and Azure's can end in a token.
		endpoint, _, _ := strings.Cut(s.Spec.Endpoint[strings.LastIndexByte(s.Spec.Endpoint, '@')+1:], "?")
		offer.URL = path.Join(endpoint, s.Spec.BucketName)
	case *sourcev1.HelmChart:
		offer.chart = s.Status.ObservedChartName
		if tree.CheckPath(offer.chart) != nil {
			return Offer{}, problem.Wait(v1alpha1.SourceNotReadyReason, "%s names no valid chart in status.observedChartName", ref)
		}
	}
	return offer, nil
}

// public drops the parts of an address that can hold credentials.
func public(address string) string {
	u, err := url.Parse(text.WithoutLogin(address))
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// Download returns the artifact's files, with a chart's in a folder of its name.
// The error is stalled if the same artifact would fail again.
func (o Offer) Download(ctx context.Context) (tree.Files, error) {
	client, err := access.Client(o.address, nil, nil)
	if err != nil {
		return nil, err
	}
	data, err := o.fetch(ctx, client)
	if err != nil {
		return nil, problem.Retry(v1alpha1.FetchFailedReason, "download the artifact %s: %w", public(o.address), err)
	}
	files, err := o.unpack(data)
	if err != nil {
		return nil, problem.Stall(v1alpha1.FetchFailedReason, "revision %s: %w", o.Revision, err)
	}
	return files, nil
}

func (o Offer) fetch(ctx context.Context, client *http.Client) ([]byte, error) {
	data, err := download.Archive(ctx, client, o.address, archive.MaxArtifactSize)
	if err != nil {
		return nil, err
	}
	return data, download.Check(data, o.Digest)
}

func (o Offer) unpack(data []byte) (tree.Files, error) {
	if o.chart == "" {
		return archive.UnpackArtifact(data)
	}
	inside, err := archive.UnpackChart(data)
	files := make(tree.Files, len(inside))
	for name, content := range inside {
		files[path.Join(o.chart, name)] = content
	}
	return files, err
}
