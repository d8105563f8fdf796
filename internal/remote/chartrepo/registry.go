package chartrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/download"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// The media types that `helm push` gives. Before 3.7 it gave the last.
const (
	chartConfig = "application/vnd.cncf.helm.config.v1+json"
	chartLayer  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	oldLayer    = "application/tar+gzip"
)

// maxTagPages ends a list of tags whose pages never do.
const maxTagPages = 1000

// Registry is a path of an OCI registry. It keeps its tokens, so make one for each poll.
type Registry struct {
	conn   *registry.Connection
	puller *remote.Puller
}

// NewRegistry fails if the address or the Secrets are unusable.
func NewRegistry(spec v1alpha1.HelmRemote, via registry.Via) (*Registry, error) {
	conn, err := registry.Connect(spec.URL, spec.PlainHTTP, "helm.plainHTTP", via)
	if err != nil {
		return nil, err
	}
	puller, err := remote.NewPuller(conn.Options(conn.Transport)...)
	return &Registry{conn, puller}, err
}

// Retry ends the wait that follows a refusal.
func (r *Registry) Retry() { r.conn.Login.Retry() }

// try runs one step for a chart, and redacts its error.
func (r *Registry) try(ctx context.Context, step string, repo name.Repository, call func() error) error {
	return r.conn.Try(ctx, step+" "+repo.RepositoryStr(), call)
}

// Ping fails if no registry answers.
func (r *Registry) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	_, err := transport.Ping(ctx, r.conn.Registry, r.conn.Transport)
	return r.conn.Redact(err)
}

func (r *Registry) repository(chart string) (name.Repository, error) {
	if err := tree.CheckPath(chart); err != nil {
		return name.Repository{}, err
	}
	return r.conn.Repository(chart)
}

// Versions returns the chart's tags that are versions, highest first.
func (r *Registry) Versions(ctx context.Context, chart string) ([]string, error) {
	repo, invalid := r.repository(chart)
	if invalid != nil {
		return nil, nil //nolint:nilerr // No registry has a chart of that name.
	}
	var tags []string
	err := r.try(ctx, "list", repo, func() (err error) {
		tags, err = r.tags(ctx, repo)
		return err
	})
	if access.StatusCode(err) == http.StatusNotFound {
		return nil, nil
	}
	for i, tag := range tags {
		tags[i] = strings.ReplaceAll(tag, "_", "+")
	}
	return catalog.ChartVersions(tags), err
}

func (r *Registry) tags(ctx context.Context, repo name.Repository) (tags []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	lister, err := r.puller.Lister(ctx, repo)
	if err != nil {
		return nil, err
	}
	for pages := 0; lister.HasNext(); pages++ {
		page, err := lister.Next(ctx)
		if err != nil {
			return nil, err
		}
		tags = append(tags, page.Tags...)
		if len(tags) > maxVersions || pages == maxTagPages {
			return nil, fmt.Errorf("it has more than %d tags, or %d pages of them", maxVersions, maxTagPages)
		}
	}
	return tags, nil
}

// Locate returns the digest of a version's manifest. It asks with HEAD, which
// registries do not count as a pull.
func (r *Registry) Locate(ctx context.Context, chart, version string) (digest string, err error) {
	repo, err := r.repository(chart)
	if err != nil {
		return "", err
	}
	err = r.try(ctx, "locate "+version, repo, func() (err error) {
		// A tag cannot hold a plus.
		digest, err = r.digest(ctx, repo.Tag(strings.ReplaceAll(version, "+", "_")))
		return err
	})
	return digest, err
}

func (r *Registry) digest(ctx context.Context, tag name.Tag) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	head, err := r.puller.Head(ctx, tag)
	if err == nil {
		return head.Digest.String(), nil
	}
	if code := access.StatusCode(r.conn.Redact(err)); code != 0 && code != http.StatusMethodNotAllowed {
		return "", err
	}
	// Not every registry answers HEAD in full.
	found, err := r.puller.Get(ctx, tag)
	if err != nil {
		return "", err
	}
	return found.Digest.String(), nil
}

// Download returns the chart's archive from the manifest that Locate has named.
func (r *Registry) Download(ctx context.Context, chart, _, located string) (data []byte, err error) {
	repo, err := r.repository(chart)
	if err != nil {
		return nil, err
	}
	err = r.try(ctx, "pull "+located, repo, func() (err error) {
		data, err = r.pull(ctx, repo.Digest(located))
		return err
	})
	return data, err
}

// pull leaves it to the library to check the manifest's digest and the layer's.
func (r *Registry) pull(ctx context.Context, ref name.Digest) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	found, err := r.puller.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	manifest, err := v1.ParseManifest(bytes.NewReader(found.Manifest))
	if err != nil {
		return nil, fmt.Errorf("read its manifest: %w", err)
	}
	i := slices.IndexFunc(manifest.Layers, func(l v1.Descriptor) bool {
		return l.MediaType == chartLayer || l.MediaType == oldLayer && manifest.Config.MediaType == chartConfig
	})
	if i < 0 {
		return nil, errors.New("it is no Helm chart: it has no layer of the type " + chartLayer)
	}
	layer, err := r.puller.Layer(ctx, ref.Context().Digest(manifest.Layers[i].Digest.String()))
	if err != nil {
		return nil, err
	}
	body, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return download.Read(body, manifest.Layers[i].Size, maxChartSize)
}
