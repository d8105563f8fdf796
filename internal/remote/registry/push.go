package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
)

const (
	// maxManifest is the size that the distribution specification has every registry take.
	maxManifest = 4 << 20
	// moveWithin is how soon after a tag was read it has to be moved. A manager that was paused for longer may have a successor.
	moveWithin = 5 * time.Second
)

// anyManifest lets a registry show a tag that someone else has pushed, whatever it is.
var anyManifest = strings.Join([]string{
	string(types.OCIManifestSchema1), string(types.OCIImageIndex), string(types.DockerManifestSchema2), string(types.DockerManifestList),
}, ",")

// ErrMoved says that a tag no longer has what it had when it was read.
var ErrMoved = errors.New("someone else has just moved the tag")

// Writer reads and writes one repository, with one request at a time.
type Writer struct {
	repo   name.Repository
	client *http.Client
	pusher *remote.Pusher
}

// Write logs in to the repository at a path below the address, and calls do. Its error is redacted.
func (c *Connection) Write(ctx context.Context, below string, do func(*Writer) error) error {
	repo, err := c.Repository(below)
	if err != nil {
		return err
	}
	return c.Try(ctx, "push "+repo.RepositoryStr(), func() error {
		login, cancel := context.WithTimeout(ctx, stepTimeout)
		defer cancel()
		scopes := []string{repo.Scope(transport.PushScope)}
		t, err := transport.NewWithContext(login, c.Registry, Authenticator(c.Auth), transport.NewUserAgent(c.Transport, "sluice"), scopes)
		if err != nil {
			return err
		}
		pusher, err := remote.NewPusher(c.Options(t)...)
		if err != nil {
			return err
		}
		return do(&Writer{repo, &http.Client{Transport: t}, pusher})
	})
}

// Manifest returns what a tag has, or nil if there is no such tag.
func (w *Writer) Manifest(ctx context.Context, tag string) ([]byte, error) {
	manifest, _, err := w.read(ctx, tag)
	return manifest, err
}

// read also returns the response's ETag. The library's calls hide that, and send no condition.
func (w *Writer) read(ctx context.Context, tag string) (manifest []byte, etag string, _ error) {
	resp, err := w.send(ctx, http.MethodGet, tag, http.Header{"Accept": {anyManifest}}, nil)
	if err != nil {
		return nil, "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound {
		_, _ = io.CopyN(io.Discard, resp.Body, maxManifest) // This lets the connection be used again.
		return nil, "", nil
	} else if err := transport.CheckError(resp, http.StatusOK); err != nil {
		return nil, "", err
	}
	manifest, err = io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxManifest))
	return manifest, resp.Header.Get("ETag"), err
}

func (w *Writer) send(ctx context.Context, method, reference string, header http.Header, body []byte) (*http.Response, error) {
	url := fmt.Sprintf("%s://%s/v2/%s/manifests/%s", w.repo.Scheme(), w.repo.RegistryStr(), w.repo.RepositoryStr(), reference)
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	return w.client.Do(req)
}

// Upload sends those of an image's blobs that the registry lacks.
func (w *Writer) Upload(ctx context.Context, image artifact.Image) error {
	for _, data := range image.Blobs {
		if err := w.pusher.Upload(ctx, w.repo, static.NewLayer(data, types.OCILayer)); err != nil {
			return err
		}
	}
	return nil
}

// Push uploads an image, and then puts its manifest at a digest or a tag.
func (w *Writer) Push(ctx context.Context, image artifact.Image, reference string) error {
	if err := w.Upload(ctx, image); err != nil {
		return err
	}
	return w.put(ctx, image, reference, http.Header{})
}

func (w *Writer) put(ctx context.Context, image artifact.Image, reference string, header http.Header) error {
	header.Set("Content-Type", string(types.OCIManifestSchema1))
	resp, err := w.send(ctx, http.MethodPut, reference, header, image.Manifest)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusPreconditionFailed && header.Get("If-Match") != "" {
		return ErrMoved
	}
	return transport.CheckError(resp, http.StatusOK, http.StatusCreated, http.StatusAccepted)
}

// Move points a tag at an image that has been pushed, if the tag still has the manifest from, and
// may returns nil. Registries need not compare and swap, so it reads the tag once more just before.
func (w *Writer) Move(ctx context.Context, tag string, from []byte, to artifact.Image, may func() error) error {
	start := time.Now()
	now, etag, err := w.read(ctx, tag)
	switch {
	case err != nil:
		return err
	case !bytes.Equal(now, from):
		return ErrMoved
	case time.Since(start) > moveWithin:
		return fmt.Errorf("the tag took more than %s to read, and may have moved since", moveWithin)
	}
	if err := errors.Join(ctx.Err(), may()); err != nil {
		return err
	}
	header := http.Header{}
	if etag == strconv.Quote(blob.Sum(from)) {
		header.Set("If-Match", etag)
	}
	// A request that is given up can still arrive, even after the next one. So this one is seen to its end.
	return w.put(context.WithoutCancel(ctx), to, tag, header)
}
