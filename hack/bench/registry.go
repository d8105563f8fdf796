package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sync/errgroup"

	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// registryJobs is how many sites are served at once. It is as many as the manager serves.
const registryJobs = 8

// signed is a site's artifact and its signature, in memory.
type signed struct {
	digest           string
	image, signature v1.Image
}

func eachSite(ctx context.Context, host string, sites int, do func(context.Context, int, name.Repository) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(registryJobs)
	for i := range sites {
		group.Go(func() error {
			repo, err := name.NewRepository(host + "/fleet/" + testbed.SiteFolder(i))
			if err != nil {
				return err
			}
			return do(ctx, i, repo)
		})
	}
	return group.Wait()
}

func pullAll(ctx context.Context, host string, sites int) ([]signed, error) {
	all := make([]signed, sites)
	return all, eachSite(ctx, host, sites, func(ctx context.Context, i int, repo name.Repository) (err error) {
		all[i], err = pullSigned(repo, remote.WithContext(ctx))
		return err
	})
}

// pushAll is the plain loop: one call of the library for each artifact, and one for its signature.
func pushAll(ctx context.Context, host string, all []signed) error {
	return eachSite(ctx, host, len(all), func(ctx context.Context, i int, repo name.Repository) error {
		if err := remote.Write(repo.Tag("main"), all[i].image, remote.WithContext(ctx)); err != nil {
			return err
		}
		return remote.Write(repo.Tag(artifact.SignatureTag(all[i].digest)), all[i].signature, remote.WithContext(ctx))
	})
}

// downloads are the bytes that a registry has sent, with their headers.
type downloads struct{ polls, pull int64 }

// pollAll does what each cluster's Flux does at its next poll. Just one must find a new artifact.
func pollAll(ctx context.Context, host string, before []signed) (downloads, error) {
	var polls, pull, changed atomic.Int64
	poller, puller := countingTransport(&polls), countingTransport(&pull)
	err := eachSite(ctx, host, len(before), func(ctx context.Context, i int, repo name.Repository) error {
		now, err := remote.Head(repo.Tag("main"), remote.WithContext(ctx), remote.WithTransport(poller))
		if err != nil || now.Digest.String() == before[i].digest {
			return err
		}
		changed.Add(1)
		_, err = pullSigned(repo, remote.WithContext(ctx), remote.WithTransport(puller))
		return err
	})
	if err == nil && changed.Load() != 1 {
		err = fmt.Errorf("one site has changed, and %d tags have moved", changed.Load())
	}
	return downloads{polls.Load(), pull.Load()}, err
}

func countingTransport(total *atomic.Int64) http.RoundTripper {
	return &http.Transport{MaxIdleConnsPerHost: registryJobs, DialContext: func(ctx context.Context, network, to string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, to)
		return countingConn{conn, countingBody{conn, total}}, err
	}}
}

type countingConn struct {
	net.Conn
	reads countingBody
}

func (c countingConn) Read(p []byte) (int, error) { return c.reads.Read(p) }

func pullSigned(repo name.Repository, options ...remote.Option) (s signed, err error) {
	if s.image, err = pullImage(repo.Tag("main"), options); err != nil {
		return s, err
	}
	digest, err := s.image.Digest()
	if err != nil {
		return s, err
	}
	s.digest = digest.String()
	s.signature, err = pullImage(repo.Tag(artifact.SignatureTag(s.digest)), options)
	return s, err
}

// heldImage is an image with one layer, byte for byte.
type heldImage struct{ manifest, config, layer []byte }

func (h heldImage) RawManifest() ([]byte, error)      { return h.manifest, nil }
func (h heldImage) RawConfigFile() ([]byte, error)    { return h.config, nil }
func (heldImage) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

func (h heldImage) LayerByDigest(v1.Hash) (partial.CompressedLayer, error) {
	return static.NewLayer(h.layer, types.OCILayer), nil
}

func pullImage(tag name.Tag, options []remote.Option) (v1.Image, error) {
	image, err := remote.Image(tag, options...)
	if err != nil {
		return nil, err
	}
	var h heldImage
	if h.manifest, err = image.RawManifest(); err != nil {
		return nil, err
	}
	if h.config, err = image.RawConfigFile(); err != nil {
		return nil, err
	}
	layers, err := image.Layers()
	if err != nil {
		return nil, err
	}
	body, err := layers[0].Compressed()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if h.layer, err = io.ReadAll(body); err != nil {
		return nil, err
	}
	return partial.CompressedToImage(h)
}
