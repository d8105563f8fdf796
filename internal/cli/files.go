package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/text"
)

// files returns a client for the manager's packages and drafts.
func (c *Cluster) files(api client.Reader, timeout time.Duration) (*serve.Client, error) {
	cfg, err := c.Config()
	if err != nil {
		return nil, err
	}
	return serve.NewClient(cfg, api, timeout)
}

// repoCatalog is a Repository with its catalog.
type repoCatalog struct {
	repo *v1alpha1.Repository
	*catalog.Catalog
}

// catalogs holds the catalogs of some Repositories.
type catalogs struct {
	files *serve.Client
	repos []repoCatalog
	// unread says which Repositories have no catalog, and why.
	unread error
}

// catalogs reads the catalog of the Repository that is named, or of every Repository if name is "".
func (c *Cluster) catalogs(ctx context.Context, name string, timeout time.Duration) (*catalogs, error) {
	api, namespace, err := c.connect()
	if err != nil {
		return nil, err
	}
	l := &catalogs{}
	if l.files, err = c.files(api, timeout); err != nil {
		return nil, err
	}
	repos, err := awaitRepositories(ctx, api, namespace, name, timeout)
	if err != nil {
		return nil, err
	}
	for i := range repos {
		repo := &repos[i]
		var c *catalog.Catalog
		switch {
		case repo.Status.Catalog != nil:
			c, err = l.files.Catalog(ctx, repo)
		case repo.Status.ObservedGeneration < 0:
			err = errors.New("no manager has read it: check that one runs")
		default:
			err = errors.New(text.Line(repo.Status.Ready().Message, maxMessage))
		}
		switch {
		case errors.Is(err, serve.ErrUnreachable), ctx.Err() != nil:
			return nil, err
		case err != nil:
			l.unread = errors.Join(l.unread, fmt.Errorf("the packages of Repository %s/%s are unknown: %w", repo.Namespace, repo.Name, err))
		default:
			l.repos = append(l.repos, repoCatalog{repo, c})
		}
	}
	return l, nil
}

// awaitRepositories gives the manager time to read a Repository that was just applied.
func awaitRepositories(
	ctx context.Context, api client.Reader, namespace, name string, timeout time.Duration,
) ([]v1alpha1.Repository, error) {
	var list v1alpha1.RepositoryList
	err := poll(ctx, timeout, func() (bool, error) {
		var err error
		list = v1alpha1.RepositoryList{}
		switch {
		case name == "":
			err = api.List(ctx, &list, client.InNamespace(namespace))
		case namespace == "":
			err = api.List(ctx, &list, client.MatchingFields{"metadata.name": name})
		default:
			list.Items = make([]v1alpha1.Repository, 1)
			err = api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &list.Items[0])
		}
		for i := range list.Items {
			if list.Items[i].Status.ObservedGeneration != list.Items[i].Generation {
				return false, err
			}
		}
		return true, err
	})
	if !apierrors.IsNotFound(err) && (err != nil || len(list.Items) > 0) {
		return list.Items, err
	}
	what := "Repository"
	if name != "" {
		what += fmt.Sprintf(" %q", name)
	}
	return nil, fmt.Errorf("there is no %s in %s", what, describeNamespace(namespace))
}
