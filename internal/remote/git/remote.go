package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

const uploadPack = "git-upload-pack"

// Reader is a repository to read from: a Remote, or a Local.
type Reader interface {
	List(ctx context.Context) (gittree.Refs, error)
	Fetch(ctx context.Context, hash string) (gittree.Snapshot, error)
	Find(ctx context.Context, hash string) (gittree.Snapshot, error)
	History(ctx context.Context, hash string, depth int) (history []gittree.Revision, whole bool, err error)
}

// List returns the remote's refs. An empty repository has none.
func (r *Remote) List(ctx context.Context) (gittree.Refs, error) {
	refs := gittree.Refs{Branches: map[string]string{}, Tags: map[string]string{}}
	err := r.call(ctx, listTimeout, uploadPack, func(advertised *packp.AdvRefs, _ sender) error {
		collectRefs(advertised, "refs/heads/", refs.Branches)
		collectRefs(advertised, "refs/tags/", refs.Tags)
		return nil
	})
	return refs, err
}

func collectRefs(advertised *packp.AdvRefs, prefix string, into map[string]string) {
	for name, hash := range advertised.References {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			into[short] = hash.String()
		}
	}
}

// Fetch returns the files of a commit or tag that List gave.
func (r *Remote) Fetch(ctx context.Context, hash string) (gittree.Snapshot, error) {
	want := plumbing.NewHash(hash)
	objects, err := r.shallow(ctx, want, 1, unbounded)
	if err != nil {
		return gittree.Snapshot{}, err
	}
	return gittree.Load(objects, want)
}

func (r *Remote) shallow(ctx context.Context, want plumbing.Hash, depth int, maxBytes int64) (*memory.Storage, error) {
	return r.download(ctx, maxBytes, func(req *packp.UploadPackRequest, server *packp.AdvRefs) error {
		req.Wants = []plumbing.Hash{want}
		if !server.Capabilities.Supports(capability.Shallow) {
			return nil
		}
		req.Depth = packp.DepthCommits(depth)
		return req.Capabilities.Set(capability.Shallow)
	})
}

// Find returns the files of any commit that a branch or tag reaches. Servers
// need not hand out a commit by its hash, and their refusals all differ, so
// after any failure it searches the whole history.
func (r *Remote) Find(ctx context.Context, hash string) (gittree.Snapshot, error) {
	if snapshot, err := r.Fetch(ctx, hash); err == nil {
		return snapshot, nil
	}
	objects, err := r.download(ctx, unbounded, func(req *packp.UploadPackRequest, server *packp.AdvRefs) error {
		for name, hash := range server.References {
			if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
				req.Wants = append(req.Wants, hash)
			}
		}
		return nil
	})
	want := plumbing.NewHash(hash)
	if err == nil && objects.HasEncodedObject(want) != nil {
		return gittree.Snapshot{}, gittree.ErrNoCommit
	} else if err != nil {
		return gittree.Snapshot{}, err
	}
	return gittree.Load(objects, want)
}

// download fetches the objects that ask puts into the request.
func (r *Remote) download(
	ctx context.Context, maxBytes int64, ask func(*packp.UploadPackRequest, *packp.AdvRefs) error,
) (*memory.Storage, error) {
	objects := &boundedStorage{memory.NewStorage(), maxBytes}
	return objects.Storage, r.call(ctx, transferTimeout, uploadPack, func(advertised *packp.AdvRefs, send sender) error {
		// The request takes multi_ack where it is offered, as Azure DevOps demands.
		// That changes nothing else, since it names no commit that is here already.
		req := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
		req.Capabilities.Delete(capability.ThinPack)
		if err := ask(req, advertised); err != nil || len(req.Wants) == 0 {
			return err
		}
		var request bytes.Buffer
		if err := errors.Join(req.UploadRequest.Encode(&request), pktline.NewEncoder(&request).EncodeString("done\n")); err != nil {
			return err
		}
		return send(request.Bytes(), func(answer io.Reader) error {
			return limit(answer, maxPackBytes, func(answer io.Reader) error { return unpack(req, answer, objects) })
		})
	})
}

func unpack(req *packp.UploadPackRequest, answer io.Reader, objects *boundedStorage) error {
	response := packp.NewUploadPackResponse(req)
	if err := response.Decode(io.NopCloser(answer)); err != nil {
		return err
	}
	var pack io.Reader = response
	if req.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, pack)
	} else if req.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband, pack)
	}
	if err := packfile.UpdateObjectStorage(objects, pack); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, answer) // A connection that is read to its end can be used again.
	return nil
}
