package imageserver

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Pull returns the files and the digest of an artifact with one layer.
func Pull(ctx context.Context, ref name.Reference) (files map[string][]byte, digest string, _ error) {
	found, err := remote.Get(ref, remote.WithContext(ctx))
	if err != nil {
		return nil, "", err
	}
	image, err := found.Image()
	if err != nil {
		return nil, "", err
	}
	layers, err := image.Layers()
	if err != nil || len(layers) != 1 {
		return nil, "", errors.Join(err, fmt.Errorf("it has %d layers", len(layers)))
	}
	tarball, err := layers[0].Uncompressed()
	if err != nil {
		return nil, "", err
	}
	defer tarball.Close()
	files = map[string][]byte{}
	for r := tar.NewReader(tarball); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files, found.Digest.String(), nil
		} else if err == nil && header.Typeflag != tar.TypeDir {
			files[header.Name], err = io.ReadAll(r)
		}
		if err != nil {
			return nil, "", err
		}
	}
}
