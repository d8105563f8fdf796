package mirror

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/forge"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
)

// link is the way to one address. It outlives a mirror, so that neither a lost
// store nor a new branch costs a new token.
type link struct {
	// mu is for the readers of files, who dial beside the reconciler.
	mu     sync.Mutex
	remote *git.Remote
	// secrets is the digest of what remote was made from. While it holds, remote
	// keeps its opened key or its token.
	secrets string
	// host and hostKey are the same for the host's API.
	host    forge.Host
	hostKey string
}

// linkOf returns the link of repo's mirror, or a new one.
func (r *Remotes) linkOf(repo *v1alpha1.Repository) *link {
	stored, _ := r.mirrors.Load(client.ObjectKeyFromObject(repo))
	if m, ok := stored.(*Mirror); ok && m.Spec.URL == repo.Spec.Git.URL {
		return m.link
	}
	return &link{}
}

// dial returns repo's remote, with the credentials as they are now.
func (r *Remotes) dial(ctx context.Context, repo *v1alpha1.Repository) (*git.Remote, error) {
	url := cmp.Or(r.StandIns[client.ObjectKeyFromObject(repo)].URL, repo.Spec.Git.URL)
	if _, err := git.ParseURL(url); err != nil {
		return nil, problem.Stall(v1alpha1.FetchFailedReason, "spec.git.url: %w", err)
	}
	secret, proxy, err := r.credentials(ctx, repo)
	if err != nil {
		return nil, err
	}
	l := r.linkOf(repo)
	l.mu.Lock()
	defer l.mu.Unlock()
	if digest := blob.SumJSON([]any{secret, proxy}); digest != l.secrets {
		remote, err := git.NewRemote(url, git.Options{Secret: secret, Proxy: proxy, Hosts: &r.hosts})
		if err != nil {
			return nil, problem.Retry(v1alpha1.AuthenticationFailedReason, "the credentials cannot be used: %w", err)
		}
		l.remote, l.secrets = remote, digest
	}
	return l.remote, nil
}

// Via returns the way to one of repo's remotes, with the Secret that field names, and the proxy.
func (r *Remotes) Via(ctx context.Context, repo *v1alpha1.Repository, field string, ref *v1alpha1.SecretReference) (registry.Via, error) {
	secret, err := r.optionalSecret(ctx, repo, ref)
	if err != nil {
		return registry.Via{}, problem.Retry(v1alpha1.AuthenticationFailedReason, "%s: %w", field, err)
	}
	proxy, err := r.optionalSecret(ctx, repo, repo.Spec.ProxySecretRef)
	if err != nil {
		return registry.Via{}, problem.Retry(v1alpha1.AuthenticationFailedReason, "spec.proxySecretRef: %w", err)
	}
	return registry.Via{Auth: secret, Proxy: proxy, Hosts: &r.hosts}, nil
}

// credentials returns the data of the Secrets for repo's remote and its proxy.
func (r *Remotes) credentials(ctx context.Context, repo *v1alpha1.Repository) (secret, proxy map[string][]byte, _ error) {
	via, err := r.Via(ctx, repo, "spec.secretRef", repo.Spec.SecretRef)
	return via.Auth, via.Proxy, err
}

// optionalSecret returns nil only for no reference, so that an empty Secret is
// not taken for anonymous access, or for no proxy.
func (r *Remotes) optionalSecret(ctx context.Context, repo *v1alpha1.Repository, ref *v1alpha1.SecretReference) (map[string][]byte, error) {
	if ref == nil {
		return nil, nil
	}
	data, err := r.Secret(ctx, repo, *ref)
	if data == nil {
		data = map[string][]byte{}
	}
	return data, err
}

// Secret reads past the cache: caching Secrets would take the right to list
// them all. So a rotated one takes effect with the next pass.
func (r *Remotes) Secret(ctx context.Context, repo *v1alpha1.Repository, ref v1alpha1.SecretReference) (map[string][]byte, error) {
	var secret corev1.Secret
	if err := r.Live.Get(ctx, client.ObjectKey{Namespace: repo.Namespace, Name: ref.Name}, &secret); err != nil {
		return nil, fmt.Errorf("read the Secret: %w", err)
	}
	return secret.Data, nil
}
