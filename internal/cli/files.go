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

// files returns the way to the manager's packages and drafts.
func (c *Cluster) files(api client.Reader, timeout time.Duration) (*serve.Client, error) {
	cfg, err := c.Config()
	if err != nil {
		return nil, err
	}
	return serve.NewClient(cfg, api, timeout)
}

// shelf is a Repository with its catalog.
type shelf struct {
	repo *v1alpha1.Repository
	*catalog.Catalog
}

// library is the catalogs of some Repositories.
type library struct {
	files   *serve.Client
	shelves []shelf
	// unread says which Repositories have none, and why.
	unread error
}

// library reads the Repositories of the namespace or of all: the one that is
// named, or else each.
func (c *Cluster) library(ctx context.Context, name string, timeout time.Duration) (*library, error) {
	api, namespace, err := c.connect()
	if err != nil {
		return nil, err
	}
	l := &library{}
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
		if repo.Status.Catalog != nil {
			c, err = l.files.Catalog(ctx, repo)
		} else if err = errors.New(text.Line(repo.Status.Ready().Message, maxMessage)); repo.Status.ObservedGeneration < 0 {
			err = errors.New("no manager has read it: check that one runs")
		}
		switch {
		case errors.Is(err, serve.ErrUnreachable), ctx.Err() != nil:
			return nil, err
		case err != nil:
			l.unread = errors.Join(l.unread, fmt.Errorf("the packages of Repository %s/%s are unknown: %w", repo.Namespace, repo.Name, err))
		default:
			l.shelves = append(l.shelves, shelf{repo, c})
		}
	}
	return l, nil
}

// awaitRepositories gives the manager time to read one that was just applied.
func awaitRepositories(ctx context.Context, api client.Reader, namespace, name string, timeout time.Duration) ([]v1alpha1.Repository, error) {
	var list v1alpha1.RepositoryList
	err := poll(ctx, timeout, func() (bool, error) {
		var err error
		switch list = (v1alpha1.RepositoryList{}); {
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
