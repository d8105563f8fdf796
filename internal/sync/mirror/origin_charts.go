package mirror

import (
	"context"
	"fmt"
	"path"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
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
	via, err := r.Via(ctx, repo, "spec.secretRef", repo.Spec.SecretRef)
	if err != nil {
		return nil, err
	}
	o, spec := &chartOrigin{catalog: catalog.Catalog{Origin: m.origin, Descriptions: map[string]string{}}}, *repo.Spec.Helm
	if spec.IsOCI() {
		registry, err := chartrepo.NewRegistry(spec, via)
		if err != nil {
			return nil, problem.Retry(v1alpha1.AuthenticationFailedReason, "reach %s: %w", spec.URL, err)
		}
		if conditions.Requested(repo) {
			registry.Retry()
		}
		o.charts = registry
		return o, o.failed("read", registry.Ping(ctx))
	}
	server, err := chartrepo.NewServer(spec.URL, via)
	if err != nil {
		return nil, problem.Retry(v1alpha1.AuthenticationFailedReason, "reach %s: %w", spec.URL, err)
	}
	if conditions.Requested(repo) {
		server.Retry()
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
	if o.index == nil {
		o.listRegistry(ctx, names, last)
		return o.catalog, nil
	}
	for _, name := range o.index.Charts() {
		versions, err := o.charts.Versions(ctx, name)
		if err != nil {
			return catalog.Catalog{}, err
		}
		o.catalog.AddChart(name, versions, o.index.Description(name))
	}
	return o.catalog, nil
}

// listRegistry asks for each chart. One that is refused although the login is good, and
// that was never read, is most likely misspelt. That is no failure of the Repository.
func (o *chartOrigin) listRegistry(ctx context.Context, names []string, last *catalog.Catalog) {
	versions, errs := make([][]string, len(names)), make([]error, len(names))
	anyRead := false
	for i, name := range names {
		versions[i], errs[i] = o.charts.Versions(ctx, name)
		anyRead = anyRead || len(versions[i]) > 0
	}
	c := &o.catalog
	c.Asked = map[string]string{}
	for i, name := range names {
		err := errs[i]
		if anyRead && access.Denied(err) {
			err = &access.ForbiddenError{Err: err}
		}
		c.Asked[name] = ""
		switch {
		case access.Forbidden(err) && !last.Has(name):
			c.Forbidden = append(c.Forbidden, name)
		case err != nil:
			versions[i] = last.Versions(name)
			c.Asked[name] = o.failed(fmt.Sprintf("list chart %q in", name), err).Error()
		}
		c.AddChart(name, versions[i], "")
	}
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

func (*chartOrigin) versions(context.Context, string, catalog.Ref) ([][]byte, error) { return nil, nil }

func (o *chartOrigin) outcome() (string, error) {
	charts := text.Count(len(o.catalog.Packages), "chart")
	if o.index == nil {
		return fmt.Sprintf("the registry answers, with %s in use", charts), o.err
	}
	return "the index lists " + charts, o.err
}
