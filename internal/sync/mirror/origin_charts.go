package mirror

import (
	"context"
	"fmt"
	"path"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/chartrepo"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/text"
)

// chartOrigin offers the charts of a Helm repository. One that cannot be read
// holds no other.
type chartOrigin struct {
	charts chartrepo.Repository
	// index is nil for a registry.
	index   *chartrepo.Index
	catalog catalog.Catalog
	// err is the first chart's that could not be read.
	err error
}

func (r *Remotes) reachCharts(ctx context.Context, repo *v1alpha1.Repository, m *memory) (origin, error) {
	// An object that was stored before the API server refused this can still have one.
	if text.HasLogin(repo.Spec.Helm.URL) {
		return nil, problem.Stall(v1alpha1.FetchFailedReason,
			"spec.helm.url: it must hold no credentials; use secretRef, and write an @ of the path as %%40")
	}
	if m.pause == nil {
		m.pause = &access.Pause{}
	}
	secret, proxy, err := r.credentials(ctx, repo)
	if err != nil {
		return nil, err
	}
	via := chartrepo.Access{Auth: secret, Proxy: proxy, Pause: m.pause}
	o, spec := &chartOrigin{catalog: catalog.Catalog{Origin: m.origin, Descriptions: map[string]string{}}}, *repo.Spec.Helm
	if spec.IsOCI() {
		registry, err := chartrepo.NewRegistry(spec, via)
		if err != nil {
			return nil, problem.Retry(v1alpha1.AuthenticationFailedReason, "reach %s: %w", spec.URL, err)
		}
		o.charts = registry
		return o, o.failed("read", registry.Ping(ctx))
	}
	server, err := chartrepo.NewServer(spec.URL, via)
	if err != nil {
		return nil, problem.Retry(v1alpha1.AuthenticationFailedReason, "reach %s: %w", spec.URL, err)
	}
	m.index, err = server.Refresh(ctx, m.index)
	o.charts, o.index = server, m.index
	return o, o.failed("read", err)
}

// failed notes err, which may be nil, and returns it with its reason.
func (o *chartOrigin) failed(action string, err error) error {
	if err == nil {
		return nil
	}
	if err = remoteFailed(v1alpha1.FetchFailedReason, action, o.catalog.Helm.URL, err); o.err == nil {
		o.err = err
	}
	return err
}

func (o *chartOrigin) list(ctx context.Context, names []string, last *catalog.Catalog) (catalog.Catalog, error) {
	c := &o.catalog
	if o.index != nil {
		names = o.index.Charts()
	} else {
		c.Asked = map[string]string{}
	}
	for _, name := range names {
		versions, err := o.charts.Versions(ctx, name)
		description := ""
		switch {
		case o.index != nil:
			description = o.index.Description(name)
		case err != nil:
			versions, c.Asked[name] = last.Versions(name), o.failed(fmt.Sprintf("list chart %q in", name), err).Error()
		default:
			c.Asked[name] = ""
		}
		c.AddChart(name, versions, description)
	}
	return *c, nil
}

func (o *chartOrigin) resolve(ctx context.Context, want catalog.Want) (catalog.Ref, catalog.Source) {
	ref, refusal := o.catalog.ResolveChart(want)
	if ref.Name == "" {
		return ref, refusal
	}
	var err error
	if ref.Hash, err = o.charts.Locate(ctx, want.Package, ref.Name); err != nil {
		return catalog.Ref{}, catalog.Unread(want, o.failed("find chart "+ref.Tag+" in", err))
	}
	return ref, refusal
}

func (o *chartOrigin) open(ctx context.Context, ref catalog.Ref) (extractor, error) {
	data, err := o.charts.Download(ctx, path.Dir(ref.Tag), ref.Name, ref.Hash)
	err = o.failed("download chart "+ref.Tag+" of", err)
	return func(want catalog.Want, blobs blob.Set) catalog.Source {
		if err != nil {
			return catalog.Unread(want, err)
		}
		return catalog.ExtractChart(want, ref, data, blobs)
	}, nil
}

func (o *chartOrigin) outcome() (string, error) {
	charts := text.Count(len(o.catalog.Packages), "chart")
	if o.index == nil {
		return fmt.Sprintf("the registry answers, with %s in use", charts), o.err
	}
	return "the index lists " + charts, o.err
}
