// Package registry asks image registries for tags and digests, and pushes artifacts. It uses only the
// credentials that it is given: no Docker config, helper or cloud identity.
package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/access"
)

const (
	// stepTimeout bounds the handshake, a digest, and each page of tags.
	stepTimeout = 10 * time.Second
	maxTags     = 200_000
	maxPages    = 2000
)

// Access says how to reach registries. Each Secret can be nil.
type Access struct {
	Logins, Certificates, Proxy map[string][]byte
	PlainHTTP                   []string
	// Hosts, if set, carries pauses and refusals from one call to the next.
	Hosts *access.Hosts
}

// Resolve answers p's question. If p has a pin, only a higher tag in its range
// replaces that. An error has a reason and holds no credential, and it reads the
// same for as long as its cause lasts.
func (a Access) Resolve(ctx context.Context, p images.Ref) (images.Ref, error) {
	repo, err := name.NewRepository(p.Name)
	if err != nil {
		return p, problem.Retry(v1alpha1.InvalidImageReason, "%w", err)
	}
	login, err := LoginFor(a.Logins, repo)
	if err != nil {
		return p, problem.Retry(v1alpha1.RegistryDeniedReason, "registries.secretRef: %w", err)
	}
	base, err := a.Hosts.Transport(a.Certificates, a.Proxy)
	if err != nil {
		return p, problem.Retry(v1alpha1.RegistryDeniedReason, "the certificates or the proxy: %w", err)
	}
	s := session{repo: repo, login: login, proxy: a.Proxy}
	gate := NewGate(a.Hosts, repo.Registry, login, guard{base, repo.RegistryStr(), a.PlainHTTP}, a.Certificates, a.Proxy)
	var next images.Ref
	err = gate.Try(ctx, repo.RepositoryStr(), func() (err error) {
		next, err = s.resolve(ctx, gate.Transport, p)
		return err
	})
	switch {
	case err != nil:
		return p, s.explain(err)
	case p.Range != "" && next.Tag == "":
		return p, problem.Retry(v1alpha1.ImageNotFoundReason, "the registry has no tag such as 1.2.3 or v1.2.3 in that range")
	}
	return next, nil
}

// session talks about one repository.
type session struct {
	repo   name.Repository
	login  authn.AuthConfig
	proxy  map[string][]byte
	puller *remote.Puller
}

// resolve returns a Ref without a tag if none is in p's range.
func (s *session) resolve(ctx context.Context, base http.RoundTripper, p images.Ref) (next images.Ref, err error) {
	if err := s.open(ctx, base); err != nil {
		return p, err
	}
	next = p
	if p.Range != "" {
		tags, err := s.tags(ctx)
		if err != nil {
			return p, err
		}
		next.Tag = images.Highest(p.Range, tags)
		switch {
		case next.Tag == "":
			return next, nil
		case !images.Higher(next.Tag, p.Tag):
			return p, nil
		}
	}
	next.Digest, err = s.digest(ctx, next.Tag)
	return next, err
}

// open authenticates up front, since the library would otherwise do it and retry by itself.
func (s *session) open(ctx context.Context, base http.RoundTripper) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	scopes := []string{s.repo.Scope(transport.PullScope)}
	t, err := transport.NewWithContext(ctx, s.repo.Registry, Authenticator(s.login), transport.NewUserAgent(base, "sluice"), scopes)
	if err == nil {
		s.puller, err = remote.NewPuller(remote.WithTransport(t))
	}
	return err
}

// digest returns the digest that a tag points to. For a multi-platform image, that is its index.
func (s *session) digest(ctx context.Context, tag string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	// HEAD counts against no quota of pulls, but not every registry answers it in full.
	head, err := s.puller.Head(ctx, s.repo.Tag(tag))
	if err == nil && head.Digest.Algorithm == "sha256" {
		return head.Digest.String(), nil
	}
	refusal, refused := errors.AsType[*transport.Error](err)
	if refused && refusal.StatusCode != http.StatusMethodNotAllowed || !PausedUntil(err).IsZero() {
		return "", err
	}
	manifest, err := s.puller.Get(ctx, s.repo.Tag(tag))
	if err != nil {
		return "", err
	}
	return manifest.Digest.String(), nil
}

func (s *session) tags(ctx context.Context) (tags []string, err error) {
	var lister *remote.Lister
	next := func() (page *remote.Tags, err error) {
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		defer cancel()
		if lister == nil {
			if lister, err = s.puller.Lister(ctx, s.repo); err != nil {
				return nil, err
			}
		}
		return lister.Next(ctx)
	}
	for pages := 0; lister == nil || lister.HasNext(); pages++ {
		page, err := next()
		if err != nil {
			return nil, err
		}
		tags = append(tags, page.Tags...)
		if len(tags) > maxTags || pages >= maxPages {
			return nil, fmt.Errorf("it lists more than %d tags or %d pages", maxTags, maxPages)
		}
	}
	return tags, nil
}
